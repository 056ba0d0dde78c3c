//! One run in the history database.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::dialogue::Dialogue;
use crate::host::history::{AttemptRow, Recorder};

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct RecordedRun(Mutex<Recorder>);

impl RecordedRun {
    /// Another process may hold the database, and other threads need not wait for that.
    fn write(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Recorder) -> Result<(), String> + Send,
    ) -> PyResult<()> {
        let write = || work(&self.0.lock().unwrap_or_else(PoisonError::into_inner));
        py.detach(write).map_err(PyOSError::new_err)
    }

    pub fn add(&self, py: Python<'_>, attempt: &AttemptRow) -> PyResult<()> {
        self.write(py, |run| run.add(attempt))
    }
}

#[pymethods]
impl RecordedRun {
    #[new]
    fn new(
        py: Python<'_>,
        database: Option<PathBuf>,
        command: &str,
        file: Option<&str>,
        task: &str,
    ) -> PyResult<Self> {
        let begun = py.detach(|| Recorder::begin(database.as_deref(), command, file, task));
        begun.map(|run| Self(Mutex::new(run))).map_err(PyOSError::new_err)
    }

    fn add_last(&self, dialogue: PyRef<'_, Dialogue>, has_secrets: bool) -> PyResult<()> {
        let last = dialogue.dialogue.report().attempts.pop();
        last.map_or(Ok(()), |attempt| self.add(dialogue.py(), &AttemptRow::of_reply(&attempt, has_secrets)))
    }

    fn end(&self, py: Python<'_>, status: &str, error_type: Option<&str>) -> PyResult<()> {
        self.write(py, |run| run.end(status, error_type))
    }
}
