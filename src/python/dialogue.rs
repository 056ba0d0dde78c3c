//! The document loop's dialogue.

use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde_json::json;

use super::convert::{body_of, deserialized, serialized, value_error, with_room_to_convert};
use super::validator::validated;
use crate::api::providers::completion_of;
use crate::{Completion, Message, Request};

pub(super) fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| value_error(format_args!("{seconds} is not a number of seconds")))
}

pub(super) fn completion(reply: &Bound<'_, PyAny>) -> PyResult<Completion> {
    completion_of(deserialized(reply)?).map_err(value_error)
}

pub(super) fn messages_of(messages: &Bound<'_, PyAny>, as_json: &Bound<'_, PyAny>) -> PyResult<Vec<Message>> {
    serde_json::from_value(body_of(messages, as_json)?)
        .map_err(|error| PyTypeError::new_err(error.to_string()))
}

/// The fields of `rulemend.Request`.
pub(super) fn request_fields(py: Python<'_>, request: Option<Request>) -> PyResult<Bound<'_, PyAny>> {
    with_room_to_convert(|| {
        let fields = request.map(|Request { messages, prompt, schema, delay }| {
            json!({"messages": messages, "prompt": prompt, "schema": schema, "delay": delay.as_secs_f64()})
        });
        serialized(py, &fields)
    })
}

#[pyclass(module = "rulemend._native")]
pub(super) struct Dialogue {
    pub dialogue: crate::Dialogue,
    /// The text of the last message.
    #[pyo3(get)]
    pub task: String,
}

#[pymethods]
impl Dialogue {
    fn request<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        request_fields(py, self.dialogue.request()?)
    }

    /// If the validator raises, the reply does not count.
    fn feed<'py>(
        &mut self,
        reply: &Bound<'py, PyAny>,
        validator: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        with_room_to_convert(|| {
            let (py, reply, mut fed) = (reply.py(), completion(reply)?, self.dialogue.clone());
            let attempt = validated(
                validator,
                |validator| fed.feed_validated(reply, validator).cloned(),
                |attempt| attempt.as_ref().ok().map(|attempt| &attempt.report),
            )??;
            self.dialogue = fed;
            serialized(py, &attempt)
        })
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        serialized(py, &self.dialogue.report())
    }
}
