//! A parser, whose documents a Python callable may validate.

use pyo3::prelude::*;

use super::convert::{deserialized, to_json};
use super::dialogue::{Dialogue, messages_of, seconds};
use super::pack::Pack;
use super::reply::{Given, options_of};
use super::report::Report;
use super::threads::{on_every_core, without_gil};
use super::validator::validated;
use crate::api::validator::Validator;
use crate::{Options, Policy, Reply};

/// Below this size a reply is done sooner than the GIL could be handed over and back.
const WORTH_RELEASING: usize = 16 * 1024;
/// Between batches of this many replies, Ctrl-C is heard.
const BATCH: usize = 8192;

#[pyclass(frozen, module = "rulemend._native")]
pub(super) struct Parser {
    pub parser: crate::Parser,
    /// Its finish reason and its source stand for those of a reply that has none.
    options: Options,
}

impl Parser {
    fn given<'r>(&self, reply: &'r Bound<'_, PyAny>, as_json: Option<&Bound<'_, PyAny>>) -> Given<'r> {
        Given::of(reply, || self.parser.pack().limits(), as_json)
    }

    fn read(&self, reply: Reply<'_>, validator: Option<Bound<'_, PyAny>>) -> PyResult<Report> {
        let read = |validator: Option<&dyn Validator>| {
            self.parser.try_parse_validated(reply, validator, validator.is_some())
        };
        let (report, deferred) = validated(validator, read, |(report, _)| Some(report))?;
        Ok(Report::with_deferred(report, deferred))
    }
}

#[pymethods]
impl Parser {
    #[new]
    fn new(pack: &Pack, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        let options = options_of(options)?;
        Ok(Self { parser: pack.0.parser()?.policy(options.added_to(&Policy::default()))?, options })
    }

    #[pyo3(signature = (reply, finish_reason=None, source=None, validator=None, as_json=None))]
    fn try_parse<'py>(
        &self,
        reply: &Bound<'py, PyAny>,
        finish_reason: Option<&str>,
        source: Option<&str>,
        validator: Option<Bound<'py, PyAny>>,
        as_json: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Report> {
        let (py, given) = (reply.py(), self.given(reply, as_json));
        let reply = given.reply().finish_reason(finish_reason).source(source).or(&self.options);
        if validator.is_none() && matches!(given, Given::Text(text) if text.len() > WORTH_RELEASING) {
            return Ok(without_gil(py, || self.parser.try_parse(reply)).into());
        }
        self.read(reply, validator)
    }

    fn try_parse_message<'py>(
        &self,
        message: &Bound<'py, PyAny>,
        finish_reason: Option<&str>,
        source: Option<&str>,
        validator: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Report> {
        let message = deserialized(message)?;
        let reply = Reply::message(&message).finish_reason(finish_reason).source(source);
        self.read(reply.or(&self.options), validator)
    }

    fn try_parse_fragment(&self, reply: &Bound<'_, PyAny>) -> Report {
        self.parser.try_parse_fragment(self.given(reply, None).reply().or(&self.options)).into()
    }

    fn try_parse_many(&self, py: Python<'_>, replies: Vec<Bound<'_, PyAny>>) -> PyResult<Vec<Report>> {
        let mut reports = Vec::with_capacity(replies.len());
        for batch in replies.chunks(BATCH) {
            let batch: Vec<_> = batch.iter().map(|reply| self.given(reply, None)).collect();
            let read = |given: &Given<'_>| self.parser.try_parse(given.reply().or(&self.options));
            reports.extend(without_gil(py, || on_every_core(&batch, read)).into_iter().map(Report::from));
            py.check_signals()?;
        }
        Ok(reports)
    }

    fn is_message(&self, reply: &Bound<'_, PyAny>, as_json: &Bound<'_, PyAny>) -> bool {
        to_json(reply, &self.parser.pack().limits(), Some(as_json))
            .is_ok_and(|value| self.parser.is_message(&value))
    }

    #[pyo3(signature = (messages, as_json, *, max_attempts, backoff, grounded))]
    fn dialogue(
        &self,
        messages: &Bound<'_, PyAny>,
        as_json: &Bound<'_, PyAny>,
        max_attempts: u32,
        backoff: f64,
        grounded: bool,
    ) -> PyResult<Dialogue> {
        let messages = messages_of(messages, as_json)?;
        let task = messages.last().map(|last| last.content.clone()).unwrap_or_default();
        let dialogue = self.parser.dialogue(messages).max_attempts(max_attempts).backoff(seconds(backoff)?);
        let dialogue = self.options.source.iter().fold(dialogue.grounded(grounded), crate::Dialogue::source);
        Ok(Dialogue { dialogue, task })
    }
}
