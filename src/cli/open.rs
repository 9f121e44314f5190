//! `open`: serve one trace, once, on loopback, to ui.perfetto.dev. The trace goes to the browser and no further.

use std::fs::File;
use std::io::{BufWriter, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::cli::args::{Selection, Timeline};
use crate::cli::format::Format;
use crate::cli::inputs::Inputs;
use crate::cli::outcome::{DONE, Failure, Outcome};
use crate::cli::server::{self, TRACE_PATH, UI};
use crate::cli::{messages, stdout};
use crate::{Error, PerfettoSink};

/// This is the only port from which the UI's content policy lets it fetch.
const UI_PORT: u16 = 9001;
/// The UI shows this many in about 15 seconds.
const USUAL_EVENTS: u64 = 1_000_000;
/// A browser has usually fetched the trace within this time.
const PATIENCE: Duration = Duration::from_secs(20);
/// These start-up commands open each capture's root and its instruction lanes.
const EXPAND_LANES: &str = r#"[{"id":"dev.perfetto.ExpandTracksByRegex","args":[" · |instructions$"]}]"#;

#[derive(Args)]
pub struct Open {
    /// A Perfetto trace, or streams, RGP files or folders to convert
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Only print the URL
    #[arg(long)]
    no_browser: bool,
    /// The port to listen on. The browser must reach it as 9001, so another needs a tunnel
    #[arg(long, default_value_t = UI_PORT)]
    port: u16,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    timeline: Timeline,
}

impl Open {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        // A port that is taken should be known before a long conversion.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).map_err(|error| {
            Failure::Failed(format!(
                "cannot listen on 127.0.0.1:{} ({error}). Stop the other `sqtt2perfetto open` or trace_processor that \
                 has the port, or convert to a file and drop that on {UI}. Over ssh, --port chooses another",
                self.port
            ))
        })?;
        let trace = self.trace()?;

        let cannot_serve = |error| Failure::cannot("serve the trace", &error);
        let port = listener.local_addr().map_err(cannot_serve)?.port();
        messages::say(&format!(
            "serving http://127.0.0.1:{port}{TRACE_PATH} once. From another machine, first run: \
             ssh -L {UI_PORT}:127.0.0.1:{port} HOST"
        ));
        let commands = utf8_percent_encode(EXPAND_LANES, NON_ALPHANUMERIC);
        let url = format!("{UI}/#!/?url=http://127.0.0.1:{UI_PORT}{TRACE_PATH}&startupCommands={commands}");
        stdout::print(|out| writeln!(out, "{url}"))?;
        if !self.no_browser && port == UI_PORT && has_display() {
            start_browser(url);
        }
        std::thread::spawn(|| {
            std::thread::sleep(PATIENCE);
            messages::say(
                "the trace has not been fetched yet. If Chrome asks whether the page may reach devices on the local \
                 network, allow that and reload it",
            );
        });
        server::serve_once(listener, trace).map_err(cannot_serve)?;
        Ok(DONE)
    }

    fn trace(&self) -> Result<File, Failure> {
        if let [path] = &self.paths[..]
            && path.is_file()
            && Format::of_file(path) == Some(Format::Perfetto)
        {
            if !self.selection.options()?.filter.in_force().is_empty() {
                messages::warn(&format!("{} is a trace already, so the filters do not apply to it", path.display()));
            }
            return File::open(path).map_err(|error| Error::input(path, error).into());
        }
        self.convert()
    }

    /// Writes the trace into a temporary file that has no name.
    fn convert(&self) -> Result<File, Failure> {
        let mut options = self.selection.options()?;
        self.timeline.add_to(&mut options);
        let file = tempfile::tempfile().map_err(|error| Failure::cannot_spool(&error))?;
        let inputs = Inputs::open(&self.paths, &self.selection)?;
        let mut sink = PerfettoSink::new(BufWriter::new(&file), self.timeline.perfetto_within(USUAL_EVENTS));
        let converted = messages::with_progress(&options, |options| crate::run(&inputs.captures, options, &mut sink));
        drop(sink);
        let summary = converted.map_err(|error| match error {
            Error::Output(error) if error.kind() == ErrorKind::StorageFull => Failure::cannot_spool(&error),
            error => error.into(),
        })?;
        inputs.print_remarks(&summary);
        messages::say(&format!("converted {}", inputs.totals(&summary)));
        Ok(file)
    }
}

/// Without a display, the browser would be one for text that takes over the terminal.
fn has_display() -> bool {
    if !cfg!(target_os = "linux") {
        return true;
    }
    ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].iter().any(|name| std::env::var_os(name).is_some())
}

fn start_browser(url: String) {
    // Some browsers return only when they are closed, and the server must answer meanwhile.
    std::thread::spawn(move || {
        if webbrowser::open(&url).is_err() {
            messages::say("no browser could be started; open the URL yourself");
        }
    });
}
