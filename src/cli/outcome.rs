//! How a command ends.

use std::io;
use std::path::Path;

use crate::Error;
use crate::cli::{cures, messages};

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
#[derive(Debug)]
pub enum Failure {
    /// The arguments are wrong.
    Usage(String),
    /// An input cannot be read, or is no capture.
    BadInput(String),
    /// An output or a temporary file cannot be written.
    CannotWrite(String),
    /// Anything else went wrong.
    Failed(String),
    /// A batch passes over such a capture; elsewhere it is a failure.
    NothingSelected(String),
    /// The reader of a listing has seen enough, as `head` does.
    PipeClosed,
}

impl Failure {
    /// Tells the user, and gives the exit status.
    pub(super) fn report(self) -> u8 {
        let status = match self {
            Self::PipeClosed => return DONE,
            Self::Usage(_) => WRONG_USAGE,
            _ => FAILED,
        };
        messages::error(self.message());
        status
    }

    /// The problem, followed by its cure.
    pub fn message(&self) -> &str {
        match self {
            Self::Usage(message)
            | Self::BadInput(message)
            | Self::CannotWrite(message)
            | Self::Failed(message)
            | Self::NothingSelected(message) => message,
            Self::PipeClosed => "the output's pipe was closed",
        }
    }

    /// `action` completes the words "cannot ...".
    pub(super) fn cannot(action: &str, error: &io::Error) -> Self {
        Self::Failed(format!("cannot {action}: {}", cures::explain_io(error)))
    }

    pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Self {
        let name = if path == Path::new("-") { "standard output".into() } else { path.display().to_string() };
        Self::cannot_write_to(&name, error)
    }

    fn cannot_write_to(name: &str, error: &io::Error) -> Self {
        Self::CannotWrite(format!("cannot write {name}: {}", cures::explain_io(error)))
    }

    /// The failure of a temporary file that this program, and not the library, has made.
    pub(super) fn cannot_spool(error: &io::Error) -> Self {
        let folder = std::env::temp_dir();
        Self::CannotWrite(format!(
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
            Error::Output(error) => Self::cannot_write_to("the output", &error),
            Error::NothingSelected(reason) => Self::NothingSelected(reason),
            Error::Input { .. } => Self::BadInput(cures::explain(&error)),
            error => Self::Failed(cures::explain(&error)),
        }
    }
}
