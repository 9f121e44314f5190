//! What all writers of CSV share.

use std::borrow::Cow;
use std::io;

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
pub(super) fn without_formula(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}

/// The `csv` crate's own conversion hides the error's kind, by which a caller knows a closed pipe.
pub(super) fn io_error(error: csv::Error) -> io::Error {
    if !error.is_io_error() {
        return error.into();
    }
    let csv::ErrorKind::Io(cause) = error.into_kind() else { unreachable!("it is an I/O error") };
    cause
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_becomes_a_formula() {
        assert_eq!(without_formula("=HYPERLINK(A1)"), "'=HYPERLINK(A1)");
        assert_eq!(without_formula(" @a"), "' @a");
        assert_eq!(without_formula("v_add v0, -v1"), "v_add v0, -v1");
    }

    #[test]
    fn a_closed_pipe_is_still_known_as_one() {
        let error = csv::Error::from(io::Error::from(io::ErrorKind::BrokenPipe));
        assert_eq!(io_error(error).kind(), io::ErrorKind::BrokenPipe);
    }
}
