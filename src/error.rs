//! Why a run stopped.

use std::io;
use std::path::{Path, PathBuf};

/// What stops a run. Damage inside a stream does not: it is an [`Event`](crate::Event).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input could not be read, or is no thread trace.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    Input {
        /// The file or folder.
        path: PathBuf,
        /// The cause, and the cure if there is one.
        problem: String,
    },
    /// An option cannot be applied to this input.
    #[error("{0}")]
    Option(String),
    /// The filters keep nothing.
    #[error("{0}")]
    NothingSelected(String),
    /// The output could not be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    /// A sink gave up for a reason of its own.
    #[error("{0}")]
    Sink(Box<dyn std::error::Error + Send + Sync>),
}

/// The result of anything that can stop a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn input(path: &Path, problem: impl ToString) -> Self {
        Self::Input { path: path.to_owned(), problem: problem.to_string() }
    }
}
