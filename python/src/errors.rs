//! Turns failures and remarks into the package's exceptions and warnings.

use pyo3::import_exception;
use pyo3::prelude::*;
use sqtt2perfetto::cli::embedded::{Failure, Remark};
use sqtt2perfetto::printable;

import_exception!(sqtt2perfetto.errors, Error);
import_exception!(sqtt2perfetto.errors, InputError);
import_exception!(sqtt2perfetto.errors, NothingSelected);
import_exception!(sqtt2perfetto.errors, OutputError);
import_exception!(sqtt2perfetto.errors, UsageError);

pub fn exception(failure: Failure) -> PyErr {
    // Only our own text of a wrong usage has several lines.
    let message = match &failure {
        Failure::Usage(message) => Vec::from_iter(message.lines().map(printable)).join("\n"),
        _ => printable(failure.message()),
    };
    match failure {
        Failure::Usage(_) => UsageError::new_err(message),
        Failure::BadInput(_) => InputError::new_err(message),
        Failure::CannotWrite(_) | Failure::PipeClosed => OutputError::new_err(message),
        Failure::NothingSelected(_) => NothingSelected::new_err(message),
        Failure::Failed(_) => Error::new_err(message),
    }
}

/// Fails if the user's filters turn a warning into an exception.
pub fn warn(py: Python, remarks: impl IntoIterator<Item = Remark>) -> PyResult<()> {
    let errors = py.import("sqtt2perfetto.errors")?;
    for remark in remarks {
        let (text, is_damage) = match remark {
            Remark::Note(text) => (text, false),
            Remark::Damage { places, cure } => (format!("{}; {cure}", places.join("; ")), true),
            Remark::PassedOver(text) => (text, true),
        };
        errors.call_method1("_warn", (printable(&text), is_damage))?;
    }
    Ok(())
}
