//! How a command ends.

use std::io;
use std::path::Path;

use sqtt2perfetto::Error;

use crate::{cures, messages};

/// The exit status of a command that ran to its end, or why it did not.
pub type Outcome = Result<u8, Failure>;

pub const DONE: u8 = 0;
pub const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;
pub const DAMAGED: u8 = 3;
pub const CONDITION_HOLDS: u8 = 4;
/// This is what a shell reports for a program that Ctrl-C has killed.
pub const INTERRUPTED: u8 = 130;

/// The exit status of a command whose inputs were all read. Damage counts only if the user asked to be `strict`.
pub fn status(is_sound: bool, strict: bool) -> u8 {
    if strict && !is_sound { DAMAGED } else { DONE }
}

/// Why the program stops.
pub enum Failure {
    Usage(String),
    Failed(String),
    /// A batch passes over such a capture; elsewhere it is a failure.
    NothingSelected(String),
    /// The reader of a listing has seen enough, as `head` does.
    PipeClosed,
}

impl Failure {
    /// Tells the user, and gives the exit status.
    pub fn report(self) -> u8 {
        let (message, status) = match self {
            Self::PipeClosed => return DONE,
            Self::Failed(message) | Self::NothingSelected(message) => (message, FAILED),
            Self::Usage(message) => (message, WRONG_USAGE),
        };
        messages::error(&message);
        status
    }

    /// `action` completes the words "cannot ...".
    pub fn cannot(action: &str, error: &io::Error) -> Self {
        Self::Failed(format!("cannot {action}: {}", cures::explain_io(error)))
    }

    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        let name = if path == Path::new("-") { "standard output".into() } else { path.display().to_string() };
        Self::cannot(&format!("write {name}"), error)
    }

    /// The failure of a temporary file that this program, and not the library, has made.
    pub fn cannot_spool(error: &io::Error) -> Self {
        let folder = std::env::temp_dir();
        Self::Failed(format!(
            "cannot write in the temporary folder {}: {error}; {}",
            folder.display(),
            cures::OTHER_TMPDIR
        ))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => Self::PipeClosed,
            // All of this program's sinks write, so that is what has failed.
            Error::Output(error) => Self::cannot("write the output", &error),
            Error::NothingSelected(reason) => Self::NothingSelected(reason),
            error => Self::Failed(cures::explain(&error)),
        }
    }
}
