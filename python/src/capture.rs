//! Open captures as a Python object.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use sqtt2perfetto::Table;
use sqtt2perfetto::arrow_array::ffi_stream::FFI_ArrowArrayStream;
use sqtt2perfetto::arrow_schema::ffi::FFI_ArrowSchema;
use sqtt2perfetto::cli::embedded::{self, Cancel, Done, Failure, Input, Views};

use crate::errors::{self, UsageError};
use crate::stream::Stream;
use crate::work;

/// JSON, text, Markdown and HTML.
pub type Texts = (String, String, String, String);

pub fn texts(views: Views) -> Texts {
    (views.json, views.text, views.markdown, views.html)
}

#[pyclass(frozen, module = "sqtt2perfetto._native")]
pub struct Opened(Arc<embedded::Opened>);

#[pymethods]
impl Opened {
    #[staticmethod]
    fn of_paths(py: Python, paths: Vec<PathBuf>, only: Option<Vec<String>>, flags: Vec<OsString>) -> PyResult<Self> {
        Self::open(py, Input::Paths { paths, only: only.map(HashSet::from_iter) }, flags)
    }

    #[staticmethod]
    fn of_bytes(py: Python, data: &[u8], flags: Vec<OsString>) -> PyResult<Self> {
        Self::open(py, Input::Bytes(data.into()), flags)
    }

    fn names(&self) -> &[String] {
        self.0.names()
    }

    fn warn_of_passed_over(&self, py: Python) -> PyResult<()> {
        errors::warn(py, self.0.passed_over())
    }

    fn check(&self, py: Python) -> PyResult<String> {
        self.totals_of(py, |opened, cancel| opened.check(cancel))
    }

    fn convert(&self, py: Python, path: PathBuf, flags: Vec<OsString>) -> PyResult<String> {
        self.totals_of(py, move |opened, cancel| opened.convert(&path, flags, cancel))
    }

    fn export(&self, py: Python, folder: PathBuf, flags: Vec<OsString>, skip_existing: bool) -> PyResult<String> {
        self.totals_of(py, move |opened, cancel| opened.export(&folder, flags, skip_existing, cancel))
    }

    fn report(&self, py: Python, with_pictures: bool) -> PyResult<Texts> {
        let opened = self.0.clone();
        let (views, done) = work::run(py, move |cancel| opened.report(with_pictures, cancel))?;
        errors::warn(py, done.remarks)?;
        Ok(texts(views))
    }

    #[staticmethod]
    fn schema<'py>(py: Python<'py>, table: &str) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*table_named(table)?.schema()).expect("Arrow has all our types");
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    fn stream<'py>(&self, py: Python<'py>, table: &str) -> PyResult<Bound<'py, PyCapsule>> {
        let stream = Stream::start(py, self.0.clone(), table_named(table)?)?;
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(stream)), c"arrow_array_stream")
    }
}

impl Opened {
    fn open(py: Python, input: Input, flags: Vec<OsString>) -> PyResult<Self> {
        Ok(Self(work::run(py, move |_| embedded::Opened::new(input, flags))?.into()))
    }

    fn totals_of(
        &self,
        py: Python,
        run: impl FnOnce(&embedded::Opened, Cancel) -> Result<Done, Failure> + Send + 'static,
    ) -> PyResult<String> {
        let opened = self.0.clone();
        let done = work::run(py, move |cancel| run(&opened, cancel))?;
        errors::warn(py, done.remarks)?;
        Ok(done.totals)
    }
}

fn table_named(name: &str) -> PyResult<Table> {
    Table::named(name).ok_or_else(|| UsageError::new_err(format!("there is no table {name:?}")))
}
