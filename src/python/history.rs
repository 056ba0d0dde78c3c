//! One run in the history database.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::dialogue::Dialogue;
use crate::host::history::{AttemptRow, Recorder, RunRecord};

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct RecordedRun {
    recorder: Mutex<Recorder>,
    id: i64,
}

impl RecordedRun {
    /// Another process may hold the database, and other threads need not wait for that.
    fn write(
        &self,
        py: Python<'_>,
        work: impl FnOnce(RunRecord<'_>) -> Result<(), String> + Send,
    ) -> PyResult<()> {
        let write = || {
            work(RunRecord {
                recorder: &self.recorder.lock().unwrap_or_else(PoisonError::into_inner),
                id: self.id,
            })
        };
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
        let begin = || {
            let recorder = Recorder::open(database.as_deref())?;
            let id = recorder.begin(command, file, task)?.id;
            Ok(Self { recorder: Mutex::new(recorder), id })
        };
        py.detach(begin).map_err(PyOSError::new_err::<String>)
    }

    fn add_last(&self, dialogue: PyRef<'_, Dialogue>, has_secrets: bool) -> PyResult<()> {
        let last = dialogue.0.report().attempts.pop();
        last.map_or(Ok(()), |attempt| self.add(dialogue.py(), &AttemptRow::of_reply(&attempt, has_secrets)))
    }

    fn end(&self, py: Python<'_>, status: &str, error_type: Option<&str>) -> PyResult<()> {
        self.write(py, |run| run.end(status, error_type))
    }
}
