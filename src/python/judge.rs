//! A Python callable as the judge of documents.

use std::cell::RefCell;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use super::convert::deserialized;
use crate::Report;
use crate::api::{Code, Judge, Objection};

/// A validator may raise on a document that is yet to be repaired, so its exception waits for the outcome.
pub(super) struct PythonJudge<'py> {
    callable: Bound<'py, PyAny>,
    raised: RefCell<Option<PyErr>>,
}

impl<'py> PythonJudge<'py> {
    pub fn new(callable: Bound<'py, PyAny>) -> Self {
        Self { callable, raised: RefCell::new(None) }
    }

    fn is_interrupted(&self) -> bool {
        self.raised
            .borrow()
            .as_ref()
            .is_some_and(|error| !error.is_instance_of::<PyException>(self.callable.py()))
    }

    pub fn ask(&self, document: &str) -> Option<Vec<Objection>> {
        if self.is_interrupted() {
            return None;
        }
        // As bytes, since a `str` would be decoded here only to be encoded again by Pydantic.
        let objections =
            self.callable.call1((document.as_bytes(),)).and_then(|objections| deserialized(&objections));
        objections.map_err(|error| self.raised.replace(Some(error))).ok()
    }

    /// Raises what the judge raised, if that is why there is no document.
    pub fn finish(&self, report: Option<&Report>) -> PyResult<()> {
        let is_cause = report.is_some_and(|report| report.has(Code::Internal)) || self.is_interrupted();
        self.raised.take().filter(|_| is_cause).map_or(Ok(()), Err)
    }
}

/// Runs `work` with the callable as its judge, if there is one. `report` finds the report in the result.
pub(super) fn judged<T>(
    callable: Option<Bound<'_, PyAny>>,
    work: impl FnOnce(Option<Judge<'_>>) -> T,
    report: impl FnOnce(&T) -> Option<&Report>,
) -> PyResult<T> {
    let Some(judge) = callable.map(PythonJudge::new) else { return Ok(work(None)) };
    let result = work(Some(&|text| judge.ask(text)));
    judge.finish(report(&result)).map(|()| result)
}
