//! Providers' forms, for the SDKs' clients and the frameworks' adapters.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde_json::Value;

use super::convert::{deserialized, serialized, to_json, to_python, value_error};
use crate::loops::model::Completion;
use crate::provider::{anthropic, events, signs_of, structured};
use crate::support::limits::Limits;
use crate::support::text::clip;
use crate::tree::Node;
use crate::vocabulary::Vocabulary;

/// The limits on a reply's text are applied when that is read.
fn body_of(reply: &Bound<'_, PyAny>, as_json: &Bound<'_, PyAny>) -> PyResult<Value> {
    let limits = Limits { reply_bytes: usize::MAX, ..Limits::default() };
    to_json(reply, &limits, Some(as_json)).map_err(value_error)
}

#[pyfunction]
pub(super) fn response_format<'py>(schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    serialized(schema.py(), &structured::response_format(&deserialized(schema)?))
}

#[pyfunction]
pub(super) fn anthropic_format<'py>(schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let refused =
        |why| value_error(format!("Anthropic's structured output {why}; ask without structured=True"));
    serialized(schema.py(), &anthropic::output_format(&deserialized(schema)?).map_err(refused)?)
}

#[pyfunction]
pub(super) fn read_completion<'py>(
    reply: &Bound<'py, PyAny>,
    as_json: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    match Completion::read(&body_of(reply, as_json)?) {
        Ok(completion) => serialized(reply.py(), &completion),
        Err(error) => {
            Err(PyRuntimeError::new_err(format!("the model endpoint failed: {}", clip(&error.message, 1000))))
        }
    }
}

/// The reply as plain data, if it has a provider's form. With `is_stream`, it is the list of its events.
#[pyfunction]
pub(super) fn message_of<'py>(
    reply: &Bound<'py, PyAny>,
    as_json: &Bound<'py, PyAny>,
    is_stream: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let body = match body_of(reply, as_json) {
        Ok(Value::Array(events)) if is_stream => events::assemble(events),
        Ok(body) => body,
        Err(_) => return Ok(None),
    };
    let (root, words) = (Node::borrowing(&body), &Vocabulary::base().providers);
    let is_known = !signs_of(&root, words).is_empty() || crate::provider::is_error(&root, words);
    is_known.then(|| to_python(reply.py(), &body)).transpose()
}
