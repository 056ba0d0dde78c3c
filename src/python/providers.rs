//! Providers' forms, for the SDKs' clients and the frameworks' adapters.

use pyo3::prelude::*;
use serde_json::Value;

use super::convert::{body_of, deserialized, serialized, to_python, value_error};
use crate::api::providers;

#[pyfunction]
pub(super) fn response_format<'py>(schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    serialized(schema.py(), &providers::response_format(&deserialized(schema)?))
}

#[pyfunction]
pub(super) fn anthropic_format<'py>(schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let refused =
        |why| value_error(format!("Anthropic's structured output {why}; ask without structured=True"));
    serialized(schema.py(), &providers::anthropic_format(&deserialized(schema)?).map_err(refused)?)
}

#[pyfunction]
pub(super) fn read_completion<'py>(
    reply: &Bound<'py, PyAny>,
    as_json: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    serialized(reply.py(), &providers::completion_in(&body_of(reply, as_json)?)?)
}

/// The reply as plain data, if it has a provider's form. With `is_stream`, it is the list of its events.
#[pyfunction]
pub(super) fn message_of<'py>(
    reply: &Bound<'py, PyAny>,
    as_json: &Bound<'py, PyAny>,
    is_stream: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let body = match body_of(reply, as_json) {
        Ok(Value::Array(events)) if is_stream => providers::assemble_events(events),
        Ok(body) => body,
        Err(_) => return Ok(None),
    };
    providers::is_providers(&body).then(|| to_python(reply.py(), &body)).transpose()
}
