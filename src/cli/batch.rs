//! `--out-dir`: one trace for each capture, in parallel, going on past a bad one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use sha2::{Digest, Sha256};
use sqtt2perfetto::{Capture, Grouped, InputOptions, Options, Source, Summary, TraceSink, printable};

use crate::convert::{Convert, Runner};
use crate::output::{self, Format};
use crate::{Failure, Outcome, inputs, messages};

#[derive(Args, Default)]
#[command(next_help_heading = "Batch")]
pub struct Batch {
    /// Write one trace for each capture into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "merge"])]
    pub out_dir: Option<PathBuf>,
    /// Pass over captures whose trace is already there
    #[arg(long, requires = "out_dir")]
    skip_existing: bool,
    /// Convert only the Kth of every N captures, counting from 1
    #[arg(long, value_name = "K/N", value_parser = shard, requires = "out_dir")]
    shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parsed = text.split_once('/').and_then(|(task, tasks)| Some((task.parse().ok()?, tasks.parse().ok()?)));
    parsed
        .filter(|&(task, tasks)| (1..=tasks).contains(&task))
        .ok_or("expected K/N with K from 1 to N, such as 2/8".into())
}

#[derive(Clone)]
enum Status {
    Converted(Summary),
    Skipped(&'static str),
    Failed(String),
}

struct Job {
    name: String,
    source: sqtt2perfetto::Result<Source>,
}

struct Quiet<'a>(Capture, &'a Options);

impl Runner for Quiet<'_> {
    fn run(&mut self, sink: &mut impl TraceSink) -> sqtt2perfetto::Result<Summary> {
        sqtt2perfetto::run(std::slice::from_ref(&self.0), self.1, sink)
    }
}

/// Names each capture after its subfolder and its own name. Names that would collide, even on a file system that
/// ignores case, each get a hash of their path. All shards see the same list, and so choose the same names.
fn jobs(sources: Vec<sqtt2perfetto::Result<Source>>, format: Format) -> Vec<Job> {
    let stem = |source: &Source| {
        output::file_stem(&source.subfolder().unwrap_or(Path::new("")).join(source.name()).to_string_lossy())
    };
    let mut uses = HashMap::new();
    sources.iter().flatten().for_each(|source| *uses.entry(stem(source).to_lowercase()).or_insert(0) += 1);
    let name = |source: &Source| {
        let mut stem = stem(source);
        if let Some(path) = source.files().next().filter(|_| uses[&stem.to_lowercase()] > 1) {
            stem.push('+');
            stem.extend(
                Sha256::digest(path.as_os_str().as_encoded_bytes()).iter().take(6).map(|byte| format!("{byte:02x}")),
            );
        }
        format!("{stem}.{}", format.extension())
    };
    sources.into_iter().map(|source| Job { name: source.as_ref().map_or("-".into(), name), source }).collect()
}

impl Batch {
    pub fn run(&self, convert: &Convert, folder: &Path, format: Format, options: Options) -> Outcome {
        let input_options = convert.selection.input_options()?;
        let (task, tasks) = self.shard.unwrap_or((1, 1));
        let all = jobs(inputs::sources(&convert.paths, &convert.selection), format);
        let jobs: Vec<_> = all.into_iter().skip(task - 1).step_by(tasks).collect();
        std::fs::create_dir_all(folder).map_err(|error| output::cannot_write(folder, error))?;

        // As many captures are open at a time as there are threads; their streams share the one pool.
        let (queue, results) = (Mutex::new(jobs.iter().enumerate()), Mutex::new(Vec::new()));
        messages::with_progress(options, |options| {
            let work = || {
                while let Some((index, job)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let status = rayon::scope(|_| {
                        self.convert(convert, job, &folder.join(&job.name), format, &input_options, options)
                    });
                    results
                        .lock()
                        .into_iter()
                        .for_each(|mut results| results.push((index, job.name.as_str(), status.clone())));
                }
            };
            std::thread::scope(|scope| {
                (0..rayon::current_num_threads().min(jobs.len())).for_each(|_| _ = scope.spawn(work))
            });
        });
        let mut results = results.into_inner().unwrap_or_default();
        results.sort_by_key(|&(index, ..)| index);
        let results: Vec<_> = results.into_iter().map(|(_, name, status)| (name, status)).collect();
        report(&results, folder, convert.strict)
    }

    fn convert(
        &self,
        convert: &Convert,
        job: &Job,
        path: &Path,
        format: Format,
        input_options: &InputOptions,
        options: &Options,
    ) -> Status {
        let capture = match &job.source {
            Ok(_) if self.skip_existing && path.metadata().is_ok_and(|file| file.len() > 0) => {
                return Status::Skipped("already there");
            }
            Ok(source) => source.open(input_options).map_err(Failure::from),
            Err(error) => return Status::Failed(error.to_string()),
        };
        match capture.and_then(|capture| convert.write(&mut Quiet(capture, options), Some(path), format)) {
            Ok((summary, _)) => Status::Converted(summary),
            Err(Failure::NothingSelected(_)) => Status::Skipped("excluded by the filters"),
            Err(Failure::Failed(problem) | Failure::Usage(problem)) => Status::Failed(problem),
            Err(Failure::PipeClosed) => Status::Failed("its pipe was closed".into()),
        }
    }
}

fn report(results: &[(&str, Status)], folder: &Path, strict: bool) -> Outcome {
    let (mut all, mut failed) = (Summary::default(), 0);
    for (name, status) in results {
        match status {
            Status::Converted(summary) => {
                // Captures in different folders can have the same name.
                all.captures.extend(summary.captures.iter().cloned());
                all.captures.last_mut().into_iter().for_each(|capture| capture.name = name.to_string());
            }
            Status::Skipped(_) => {}
            Status::Failed(problem) => {
                failed += 1;
                messages::say(&format!("error: {problem}"));
            }
        }
    }
    messages::findings(&all);
    let width = results.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).max(5);
    let table = crate::print(|out| {
        writeln!(out, "{:<width$} {:>4} {:>9} {:>13}  result", "trace", "SEs", "waves", "instructions")?;
        results.iter().try_for_each(|(name, status)| {
            let (figures, result) = match status {
                Status::Converted(summary) => {
                    let totals = [
                        summary.total(|one| one.streams),
                        summary.total(|one| one.waves),
                        summary.total(|one| one.instructions),
                    ];
                    (
                        totals.map(|total| Grouped(total).to_string()),
                        if summary.is_sound() { "ok".into() } else { "damaged".into() },
                    )
                }
                Status::Skipped(why) => (Default::default(), format!("skipped: {why}")),
                Status::Failed(_) => (Default::default(), "FAILED".into()),
            };
            writeln!(
                out,
                "{:<width$} {:>4} {:>9} {:>13}  {result}",
                printable(name),
                figures[0],
                figures[1],
                figures[2]
            )
        })
    });
    let converted = all.captures.len();
    let (written, skipped) = (messages::counted(converted as u64, "trace"), results.len() - converted - failed);
    messages::say(&format!("wrote {written} to {}; {skipped} skipped, {failed} failed", folder.display()));
    match (failed, strict && !all.is_sound()) {
        (0, false) => table.map(|()| crate::DONE),
        (0, true) => Ok(crate::DAMAGED),
        _ => Ok(crate::FAILED),
    }
}
