//! A report that stays in Rust until one of its attributes is read.

use std::borrow::Cow;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use serde::Serialize;

use super::convert::{deserialized, serialized, to_python, with_room_to_convert};
use crate::api::DeferredDocument;

/// The outcome of normalizing one reply.
#[pyclass(frozen, module = "rulemend")]
pub(super) struct Report {
    inner: crate::Report,
    /// The document, if `inner` was made without it.
    deferred: Option<DeferredDocument>,
    document: PyOnceLock<Py<PyAny>>,
}

impl From<crate::Report> for Report {
    fn from(inner: crate::Report) -> Self {
        Self::with_deferred(inner, None)
    }
}

impl Report {
    pub fn with_deferred(inner: crate::Report, deferred: Option<DeferredDocument>) -> Self {
        Self { inner, deferred, document: PyOnceLock::new() }
    }

    fn whole(&self) -> Cow<'_, crate::Report> {
        let Some(deferred) = &self.deferred else { return Cow::Borrowed(&self.inner) };
        Cow::Owned(crate::Report { document: deferred.read(), ..self.inner.clone() })
    }
}

fn records<'py>(py: Python<'py>, class: &str, items: &[impl Serialize]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let class = py.import("rulemend._records")?.getattr(class)?;
    items.iter().map(|item| class.call1((serialized(py, item)?,))).collect()
}

#[pymethods]
impl Report {
    #[new]
    fn new(fields: &Bound<'_, PyAny>) -> PyResult<Self> {
        deserialized::<crate::Report>(fields).map(Into::into)
    }

    #[getter]
    fn status(&self) -> String {
        self.inner.status.to_string()
    }

    #[getter]
    fn document(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let convert = || to_python(py, self.whole().document.as_ref().unwrap_or_default()).map(Bound::unbind);
        Ok(self.document.get_or_try_init(py, || with_room_to_convert(convert))?.clone_ref(py))
    }

    #[getter]
    fn changes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records(py, "Change", &self.inner.changes)
    }

    #[getter]
    fn patch<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        serialized(py, &self.inner.patch)
    }

    #[getter]
    fn problems<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records(py, "Problem", &self.inner.problems)
    }

    #[getter]
    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records(py, "Problem", &self.inner.warnings)
    }

    #[getter]
    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records(py, "ValueEvidence", self.inner.evidence.as_deref().unwrap_or_default())
    }

    #[getter]
    fn retry_prompt(&self) -> Option<&str> {
        self.inner.retry_prompt.as_deref()
    }

    /// The report as the command prints it with `--report`.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        serialized(py, &self.whole())
    }

    /// `to_dict` as JSON text.
    fn to_json(&self) -> PyResult<String> {
        with_room_to_convert(|| serde_json::to_string(&self.whole())).map_err(super::convert::value_error)
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, key: &str) -> PyResult<Bound<'py, PyAny>> {
        this.getattr(key).map_err(|_| PyKeyError::new_err(key.to_owned()))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyAny>,))> {
        Ok((this.get_type().into_any(), (this.get().to_dict(this.py())?,)))
    }

    fn __eq__(&self, other: &Self) -> bool {
        with_room_to_convert(|| self.whole() == other.whole())
    }

    fn __repr__(&self) -> String {
        let crate::Report { status, changes, problems, warnings, .. } = &self.inner;
        let (changes, problems, warnings) = (changes.len(), problems.len(), warnings.len());
        format!("<Report {status}: changes={changes}, problems={problems}, warnings={warnings}>")
    }
}
