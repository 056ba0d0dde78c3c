//! A toolset, with a Python validator for each tool that has a class.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::convert::{deserialized, serialized};
use super::dialogue::{messages_of, request_fields, seconds};
use super::pack::Pack;
use super::reply::{Given, options_of};
use super::report::Report;
use super::validator::PythonValidator;
use crate::api::validator::Validator;
use crate::{Options, Policy};

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Toolset {
    tools: crate::Toolset,
    /// Its finish reason and its source stand for those of a reply that has none.
    options: Options,
}

#[pymethods]
impl Toolset {
    #[new]
    fn new(pack: Option<&Pack>, tools: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (tools, options) = (deserialized(tools)?, options_of(options)?);
        let tools = pack.map_or_else(|| crate::Toolset::new(&tools), |pack| pack.0.toolset(&tools))?;
        Ok(Self { tools: tools.policy(options.added_to(&Policy::default()))?, options })
    }

    fn has_secrets(&self) -> bool {
        self.tools.has_secrets()
    }

    fn names(&self) -> Vec<&str> {
        self.tools.names().collect()
    }

    /// `validators` is by the tools' names. With a `dialogue`, the reply is fed to that too.
    fn try_parse<'py>(
        &self,
        reply: &Bound<'py, PyAny>,
        finish_reason: Option<&str>,
        source: Option<&str>,
        validators: &Bound<'py, PyDict>,
        as_json: &Bound<'py, PyAny>,
        dialogue: Option<&mut ToolDialogue>,
    ) -> PyResult<(Report, Bound<'py, PyAny>, String)> {
        let (py, given) = (reply.py(), Given::of(reply, || self.tools.limits(), Some(as_json)));
        let reply = given.reply().finish_reason(finish_reason).source(source).or(&self.options);
        let of_tool = |name| Ok(validators.get_item(name)?.map(PythonValidator::new));
        let names = self.tools.names().take_while(|_| !validators.is_empty());
        let validators: Vec<_> = names.map(of_tool).collect::<PyResult<_>>()?;
        let asks: Vec<_> =
            validators.iter().map(|one| one.as_ref().map(|one| one as &dyn Validator)).collect();
        let read = self.tools.try_parse_validated(reply, &asks);
        validators.iter().flatten().try_for_each(|validator| validator.finish(Some(&read.report)))?;
        if let Some(dialogue) = dialogue {
            super::convert::with_room_to_convert(|| dialogue.0.add(reply, read.clone()))?;
        }
        Ok((read.report.into(), serialized(py, &read.calls)?, read.text))
    }

    fn stream(&self, in_reasoning: bool) -> ToolStream {
        ToolStream(if in_reasoning { self.tools.stream().in_reasoning() } else { self.tools.stream() })
    }

    #[pyo3(signature = (messages, as_json, *, max_attempts, backoff))]
    fn dialogue(
        &self,
        messages: &Bound<'_, PyAny>,
        as_json: &Bound<'_, PyAny>,
        max_attempts: u32,
        backoff: f64,
    ) -> PyResult<ToolDialogue> {
        let dialogue = self.tools.dialogue(messages_of(messages, as_json)?);
        Ok(ToolDialogue(dialogue.max_attempts(max_attempts).backoff(seconds(backoff)?)))
    }
}

#[pyclass(module = "rulemend._native")]
pub(super) struct ToolDialogue(crate::ToolDialogue);

#[pymethods]
impl ToolDialogue {
    fn request<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        request_fields(py, self.0.request())
    }
}

/// The text of a reply that is arriving. Its calls come from the toolset, which may have classes to ask.
#[pyclass(module = "rulemend._native")]
pub(super) struct ToolStream(crate::ToolStream);

#[pymethods]
impl ToolStream {
    /// Also returns whether any of `delta` was kept. Past the limit `reply_bytes`, none is.
    fn feed(&mut self, delta: &Bound<'_, PyString>) -> (String, bool) {
        let before = self.0.text().len();
        (self.0.feed(&delta.to_string_lossy()).into(), self.0.text().len() > before)
    }

    fn flush(&mut self) -> String {
        self.0.flush()
    }
}
