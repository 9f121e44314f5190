//! `sqtt2perfetto._native`. The package beside it has the API that users see; this only carries values across.

mod capture;
mod errors;
mod stream;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use sqtt2perfetto::Table;
    use sqtt2perfetto::cli::embedded::{self, DiffSide};

    #[pymodule_export]
    use crate::capture::Opened;
    use crate::capture::{Texts, texts};
    use crate::{errors, work};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| sqtt2perfetto::cli::main(arguments))
    }

    #[pyfunction]
    fn table_names() -> Vec<&'static str> {
        Table::ALL.iter().map(|table| table.name()).collect()
    }

    #[pyfunction]
    fn is_saved_report(path: PathBuf) -> bool {
        embedded::is_saved_report(&path)
    }

    /// Text is a report's JSON, so it must be tried before a path, which would take it too.
    #[derive(FromPyObject)]
    enum Side {
        Json(String),
        Saved(PathBuf),
    }

    #[pyfunction]
    fn compare(py: Python, before: Side, after: Side, conditions: Vec<String>) -> PyResult<(Texts, Vec<String>)> {
        let [before, after] = [before, after].map(|side| match side {
            Side::Json(json) => DiffSide::Json(json),
            Side::Saved(path) => DiffSide::Saved(path),
        });
        let (views, judgement) = work::run(py, move |_| embedded::compare(&before, &after, &conditions))?;
        errors::warn(py, judgement.warnings.into_iter().map(embedded::Remark::Note))?;
        Ok((texts(views), judgement.failed))
    }
}
