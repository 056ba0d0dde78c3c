//! What a stream shows. Its result comes from the parser, which may have a class to ask.

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::NativePack;
use super::convert::to_python;
use crate::document::stream;

#[pyclass(module = "rulemend._native")]
pub(super) struct Stream(stream::Stream);

#[pymethods]
impl Stream {
    #[new]
    fn new(pack: &NativePack, is_judged: bool, in_reasoning: bool) -> PyResult<Self> {
        let stream = stream::Stream::new(pack.0.current().for_documents()?.clone(), is_judged);
        Ok(Self(if in_reasoning { stream.in_reasoning() } else { stream }))
    }

    fn feed(&mut self, delta: &Bound<'_, PyString>) {
        self.0.feed(&delta.to_string_lossy());
    }

    fn partial<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.partial().unwrap_or_default())
    }
}
