//! `report`: where the cycles go, or what edits changed.

pub mod gate;
pub mod side;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use self::gate::Gate;
use self::side::{Analysed, Side};
use crate::Diff;
use crate::analysis::Condition;
use crate::cli::format::Content;
use crate::cli::inputs::{InputArgs, Inputs};
use crate::cli::outcome::{self, CONDITION_HOLDS, Failure, Outcome};
use crate::cli::output::{self, Output};
use crate::cli::{messages, stdout};

#[derive(Args)]
#[command(group(ArgGroup::new("short").args(["json", "markdown"])))]
pub struct Report {
    /// Write one web page with the findings, the code and pictures
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, for a pull request or a coding agent
    #[arg(long)]
    markdown: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// With --json or --markdown: keep at most N items of each list
    #[arg(long, value_name = "N", requires = "short")]
    top: Option<NonZeroUsize>,
    /// Print rocprofv3's table of statistics for each instruction
    #[arg(long, conflicts_with_all = ["short", "diff"])]
    csv: bool,
    /// Write a profile for `go tool pprof` and other flame graphs
    #[arg(long, value_name = "FILE", conflicts_with = "diff")]
    pprof: Option<PathBuf>,
    /// Compare the inputs, in the order of the edits; each may be a saved `report --json`
    #[arg(long)]
    diff: bool,
    /// Exit with status 4 if this holds, as in 'dispatch_cycles>+3%' or 'spills>0'; may be repeated
    #[arg(long, value_name = "CONDITION", value_parser = gate::condition)]
    fail_if: Vec<Condition>,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Report {
    pub fn run(self) -> Outcome {
        self.check_outputs()?;
        if self.diff { self.compare() } else { self.describe() }
    }

    fn describe(&self) -> Outcome {
        if let Some(condition) = self.fail_if.iter().find(|condition| condition.is_on_change()) {
            return Err(Failure::Usage(format!("'{condition}' is about a change, so it needs --diff and two inputs")));
        }
        if let Some(path) = self.input.paths.iter().find(|path| side::is_saved_report(path)) {
            return Err(Failure::Usage(format!("{} is a saved report, which only --diff reads", path.display())));
        }
        let (inputs, options) = self.input.open()?;
        self.keep_inputs(&inputs)?;
        let Analysed { report, is_sound } = Analysed::new(&inputs, &options, self.html.is_some())?;

        let gate =
            if self.fail_if.is_empty() { Gate::default() } else { Gate::of_one(&self.fail_if, &report.version("")) };
        write_file(self.html.as_deref(), Content::Text, |out| report.write_html(out))?;
        write_file(self.pprof.as_deref(), Content::Binary, |out| report.write_pprof(out))?;
        self.print(&gate, |out| match self.top() {
            Some(top) if self.json => report.write_short_json(top, out),
            None if self.json => report.write_json(out),
            top if self.markdown => report.write_markdown(top, out),
            _ if self.csv => report.write_csv(out),
            _ => report.write_text(out),
        })?;
        Ok(self.status(is_sound, gate.conclude()?))
    }

    fn compare(&self) -> Outcome {
        let InputArgs { paths, selection } = &self.input;
        if paths.len() < 2 {
            return Err(Failure::Usage("--diff takes two inputs or more: before an edit, and after it".into()));
        }
        selection.start_threads()?;
        let options = selection.options()?;
        let (mut versions, mut reports, mut is_sound) = (Vec::new(), Vec::new(), true);
        for (path, name) in paths.iter().zip(side::names(paths)) {
            let side = if side::is_saved_report(path) {
                Side::saved(path, &name, &options.filter)?
            } else {
                let mut inputs = Inputs::open(std::slice::from_ref(path), selection)?;
                inputs.is_one_of_several = true;
                self.keep_inputs(&inputs)?;
                Side::analysed(Analysed::new(&inputs, &options, self.html.is_some())?, &name)
            };
            is_sound &= side.is_sound;
            versions.push(side.version);
            reports.push(side.report);
        }

        let diff = Diff::new(&versions);
        let gate = Gate::of_series(&self.fail_if, diff.comparisons());
        let reports: Vec<_> = reports.iter().map(Option::as_ref).collect();
        write_file(self.html.as_deref(), Content::Text, |out| diff.write_html(&reports, out))?;
        self.print(&gate, |out| match self.top() {
            top if self.json => diff.write_json(top, out),
            top if self.markdown => diff.write_markdown(top, out),
            _ => diff.write_text(out),
        })?;
        Ok(self.status(is_sound, gate.conclude()?))
    }

    fn top(&self) -> Option<usize> {
        self.top.map(NonZeroUsize::get)
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.html.iter().chain(&self.pprof).map(PathBuf::as_path)
    }

    fn prints_other_form(&self) -> bool {
        self.json || self.markdown || self.csv
    }

    /// The text is left out if a file takes its place.
    fn print(&self, gate: &Gate, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        if self.files().next().is_some() && !self.prints_other_form() {
            return Ok(());
        }
        let verdicts = if self.markdown { gate.as_markdown() } else { String::new() };
        match stdout::print(|out| out.write_all(verdicts.as_bytes()).and_then(|()| write(out))) {
            // A reader that stops early, as `head` does, must not turn a failed condition into a success.
            Err(Failure::PipeClosed) if !self.fail_if.is_empty() => Ok(()),
            printed => printed,
        }
    }

    fn status(&self, is_sound: bool, condition_holds: bool) -> u8 {
        if condition_holds { CONDITION_HOLDS } else { outcome::status(is_sound, self.strict) }
    }

    fn check_outputs(&self) -> Result<(), Failure> {
        let places: Vec<_> = self.files().map(|path| std::path::absolute(path).ok()).collect();
        let is_one_file = matches!(&places[..], [page, profile] if page == profile);
        let to_stdout = self.files().filter(|path| *path == Path::new("-")).count();
        if to_stdout + usize::from(self.prints_other_form()) > 1 || is_one_file {
            return Err(Failure::Usage("two outputs would go to the same place; give each a file of its own".into()));
        }
        for path in self.files() {
            if path.is_dir() {
                return Err(Failure::Usage(format!("{} is a folder; --html and --pprof name a file", path.display())));
            }
            output::keep_inputs(path, &self.input.paths)?;
            // `report --diff --html a.json b.json c.json` would take the first input for the output.
            if (path.is_file() && side::is_saved_report(path)) || output::is_capture(path) {
                return Err(Failure::Usage(format!(
                    "{} is a capture or a saved report, and will not be overwritten; --html and --pprof name a new file",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    fn keep_inputs(&self, inputs: &Inputs) -> Result<(), Failure> {
        self.files().try_for_each(|path| inputs.keep_from(path))
    }
}

fn write_file(
    path: Option<&Path>,
    content: Content,
    write: impl FnOnce(&mut Output) -> io::Result<()>,
) -> Result<(), Failure> {
    let Some(path) = path else { return Ok(()) };
    let mut output = Output::create(path, content)?;
    let written = write(&mut output).and_then(|()| output.finish());
    let bytes = written.map_err(|error| Failure::cannot_write(path, &error))?;
    if path != Path::new("-") {
        messages::say(&format!("wrote {} ({})", path.display(), messages::size(bytes)));
    }
    Ok(())
}
