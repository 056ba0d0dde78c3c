//! A parser, its streams and its dialogues.

use std::cell::Cell;

use serde::de::IgnoredAny;
use wasm_bindgen::prelude::*;

use super::convert::{Chat, Form, Given, Result, from_json, request_to_json, to_json};
use super::pack::{Pack, Setup};
use super::validator::{JsValidator, Validators};
use crate::api::DeferredDocument;
use crate::api::providers::completion_in;
use crate::{Completion, Error, Report};

thread_local! {
    /// Most callers want only the value, so the last report waits here until it is asked for.
    static LAST: Cell<Option<(Report, Option<DeferredDocument>)>> = const { Cell::new(None) };
}

#[wasm_bindgen(js_name = takeLastReport)]
pub fn take_last_report() -> Result<Option<String>> {
    let whole = |(report, deferred): (Report, Option<DeferredDocument>)| match deferred {
        Some(deferred) => Report { document: deferred.read(), ..report },
        None => report,
    };
    LAST.take().map(|last| to_json(&whole(last))).transpose()
}

#[wasm_bindgen]
pub struct Parser(pub(super) crate::Parser);

#[wasm_bindgen]
impl Parser {
    #[wasm_bindgen(constructor)]
    pub fn new(pack: &Pack, setup: &str) -> Result<Self> {
        from_json::<Setup>(setup)?.parser(pack).map(Self)
    }

    /// The document, or `None` if the reply is rejected. It is empty if the reply is that document's JSON already.
    pub fn read(
        &self,
        reply: &str,
        form: Form,
        finish_reason: Option<String>,
        source: Option<String>,
        validators: Option<Validators>,
    ) -> Result<Option<String>> {
        let (given, validator) = (Given::new(reply, form), JsValidator::of(validators.as_ref(), ""));
        let known = given.reply().finish_reason(finish_reason.as_deref()).source(source.as_deref());
        let is_json = || serde_json::from_str::<IgnoredAny>(reply).is_ok();
        let (mut report, mut deferred) =
            self.0.try_parse_validated(known, validator.as_ref().map(JsValidator::as_dyn), true);
        if let Some(yaml) = deferred.take_if(|_| !is_json()) {
            report.document = yaml.read();
        }
        let document = report.document.as_ref().map(to_json).transpose()?;
        let document = document.or(deferred.as_ref().map(|_| String::new()));
        LAST.set(Some((report, deferred)));
        Ok(document)
    }

    pub fn stream(&self, has_validator: bool, in_reasoning: bool) -> Stream {
        let stream = self.0.stream_validated(has_validator);
        Stream(if in_reasoning { stream.in_reasoning() } else { stream })
    }

    pub fn dialogue(&self, chat: &str) -> Result<Dialogue> {
        let chat: Chat = from_json(chat)?;
        let (backoff, Chat { messages, max_attempts, grounded, source, .. }) = (chat.backoff(), chat);
        let dialogue =
            self.0.dialogue(messages).max_attempts(max_attempts).backoff(backoff).grounded(grounded);
        Ok(Dialogue(source.into_iter().fold(dialogue, crate::Dialogue::source)))
    }
}

#[wasm_bindgen]
pub struct Stream(crate::Stream);

#[wasm_bindgen]
impl Stream {
    /// Returns whether any of `delta` was kept. Past the limit `reply_bytes`, none is.
    pub fn feed(&mut self, delta: &str) -> bool {
        let before = self.0.text().len();
        self.0.feed(delta);
        self.0.text().len() > before
    }

    pub fn partial(&self) -> Result<Option<String>> {
        self.0.partial().map(to_json).transpose()
    }
}

#[wasm_bindgen]
pub struct Dialogue(crate::Dialogue);

#[wasm_bindgen]
impl Dialogue {
    pub fn request(&self) -> Result<String> {
        request_to_json(self.0.request()?)
    }

    /// Returns the report on the reply.
    pub fn feed(
        &mut self,
        reply: &str,
        form: Form,
        finish_reason: Option<String>,
        validators: Option<Validators>,
    ) -> Result<String> {
        let mut reply = match form {
            Form::Text => Completion::from(reply),
            Form::Json => completion_in(&from_json(reply)?)?,
            Form::Fault => return Err(Error::Input(reply.into()).into()),
        };
        reply.finish_reason = reply.finish_reason.or(finish_reason);
        let validator = JsValidator::of(validators.as_ref(), "");
        to_json(&self.0.feed_validated(reply, validator.as_ref().map(JsValidator::as_dyn))?.report)
    }
}
