//! A Python callable as the validator of documents.

use std::cell::RefCell;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use super::convert::deserialized;
use crate::Report;
use crate::api::Code;
use crate::api::validator::{Objection, Validator};

/// A validator may raise on a document that is yet to be repaired, so its exception waits for the outcome.
pub(super) struct PythonValidator<'py> {
    callable: Bound<'py, PyAny>,
    raised: RefCell<Option<PyErr>>,
}

impl Validator for PythonValidator<'_> {
    fn validate(&self, document: &str) -> Option<Vec<Objection>> {
        if self.is_interrupted() {
            return None;
        }
        // As bytes, since a `str` would be decoded here only to be encoded again by Pydantic.
        let objections =
            self.callable.call1((document.as_bytes(),)).and_then(|objections| deserialized(&objections));
        objections.map_err(|error| self.raised.replace(Some(error))).ok()
    }
}

impl<'py> PythonValidator<'py> {
    pub fn new(callable: Bound<'py, PyAny>) -> Self {
        Self { callable, raised: RefCell::new(None) }
    }

    fn is_interrupted(&self) -> bool {
        let py = self.callable.py();
        self.raised.borrow().as_ref().is_some_and(|error| !error.is_instance_of::<PyException>(py))
    }

    /// Raises what the validator raised, if that is why there is no document.
    pub fn finish(&self, report: Option<&Report>) -> PyResult<()> {
        let is_cause = report.is_some_and(|report| report.has(Code::Internal)) || self.is_interrupted();
        self.raised.take().filter(|_| is_cause).map_or(Ok(()), Err)
    }
}

/// Runs `work` with the callable as its validator, if there is one. `report` finds the report in the result.
pub(super) fn validated<T>(
    callable: Option<Bound<'_, PyAny>>,
    work: impl FnOnce(Option<&dyn Validator>) -> T,
    report: impl FnOnce(&T) -> Option<&Report>,
) -> PyResult<T> {
    let Some(validator) = callable.map(PythonValidator::new) else { return Ok(work(None)) };
    let result = work(Some(&validator));
    validator.finish(report(&result)).map(|()| result)
}
