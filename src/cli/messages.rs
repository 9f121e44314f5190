//! What goes to standard error: progress, warnings, damage and the closing summary.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::{Grouped, Options, Progress, Summary, printable};

/// The progress bar first appears after this time, so a quick run shows none.
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

pub fn say(line: &str) {
    // If standard error is closed, there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

pub fn note(line: &str) {
    say(&format!("note: {line}"));
}

pub fn warn(line: &str) {
    say(&format!("warning: {line}"));
}

pub fn error(line: &str) {
    say(&format!("error: {line}"));
}

/// `1 wave`, `2 waves`.
pub fn counted(count: u64, thing: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {thing}{plural}", Grouped(count))
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..10_000 => counted(bytes, "byte"),
        10_000..1_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// On a terminal, shows a bar for the runs that `work` makes with the options that it is given.
pub fn with_progress<T>(options: &Options, work: impl FnOnce(&Options) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(options);
    }
    let progress = Arc::new(Progress::default());
    let mut options = options.clone();
    options.progress = Some(progress.clone());
    std::thread::scope(|scope| {
        let (working, work_ended) = mpsc::channel();
        scope.spawn(|| draw_progress(&progress, work_ended));
        let result = work(&options);
        drop(working);
        result
    })
}

/// Redraws the bar until the sender of `work_ended` is dropped.
fn draw_progress(progress: &Progress, work_ended: Receiver<()>) {
    let style = ProgressStyle::with_template("decoding {wide_bar} {percent:>3} %").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    while work_ended.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let (done, expected) = progress.bytes();
        bar.set_length(expected.max(1));
        bar.set_position(done);
    }
    bar.finish_and_clear();
}

/// `1 capture, 4 SEs, 832 waves (48 with instructions), 396,912 instructions, no damage`
pub fn totals(summary: &Summary, unread_inputs: u64) -> String {
    let places = summary.total(|capture| capture.damage.iter().map(|report| report.damage.places()).sum());
    let mut faults = Vec::new();
    if places > 0 {
        faults.push(format!("damage in {}", counted(places, "place")));
    }
    if unread_inputs > 0 {
        faults.push(format!("{} not read", counted(unread_inputs, "input")));
    }
    let damage = if faults.is_empty() { "no damage".into() } else { faults.join(", ") };
    let shader_data = match summary.total(|capture| capture.shader_data_words) {
        0 => String::new(),
        words => format!("{} of shader data, ", counted(words, "word")),
    };
    format!(
        "{}, {}, {} ({} with instructions), {}, {shader_data}{damage}",
        counted(summary.captures.len() as u64, "capture"),
        counted(summary.total(|capture| capture.streams), "SE"),
        counted(summary.total(|capture| capture.waves), "wave"),
        Grouped(summary.total(|capture| capture.waves_with_instructions)),
        counted(summary.total(|capture| capture.instructions), "instruction"),
    )
}
