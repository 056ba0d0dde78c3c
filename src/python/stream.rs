//! What a stream shows. Its result comes from the parser, which may have a class to ask.

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::convert::to_python;
use super::parser::Parser;

#[pyclass(module = "rulemend._native")]
pub(super) struct Stream(crate::Stream);

#[pymethods]
impl Stream {
    #[new]
    fn new(parser: &Parser, is_judged: bool, in_reasoning: bool) -> Self {
        let stream = parser.parser.stream_judged(is_judged);
        Self(if in_reasoning { stream.in_reasoning() } else { stream })
    }

    fn feed(&mut self, delta: &Bound<'_, PyString>) {
        self.0.feed(&delta.to_string_lossy());
    }

    fn partial<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.partial().unwrap_or_default())
    }
}
