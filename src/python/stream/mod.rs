//! What a stream shows. Its result comes from the parser, which may have a class to ask.

mod copies;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::convert::with_room_to_convert;
use super::parser::Parser;
use copies::Copies;

#[pyclass(module = "rulemend._native")]
pub(super) struct Stream {
    inner: crate::Stream,
    copies: Copies,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(parser: &Parser, has_validator: bool, in_reasoning: bool) -> Self {
        let stream = parser.parser.stream_validated(has_validator);
        Self { inner: if in_reasoning { stream.in_reasoning() } else { stream }, copies: Copies::default() }
    }

    /// Returns whether any of `delta` was kept. Past the limit `reply_bytes`, none is.
    fn feed(&mut self, delta: &Bound<'_, PyString>) -> bool {
        let (bytes, withdrawals) = (self.inner.text().len(), self.inner.withdrawals());
        self.inner.feed(&delta.to_string_lossy());
        if self.inner.withdrawals() > withdrawals {
            self.copies = Copies::default();
        }
        self.inner.text().len() > bytes
    }

    fn partial<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.inner.partial().map(|partial| with_room_to_convert(|| self.copies.make(py, partial))).transpose()
    }
}
