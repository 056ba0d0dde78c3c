//! A toolset, its streams and its dialogues.

use wasm_bindgen::prelude::*;

use super::convert::{Chat, Form, Given, Result, from_json, request_to_json, to_json};
use super::pack::{Pack, Setup};
use super::validator::{JsValidator, Validators};
use crate::{Reply, ToolReport};

#[wasm_bindgen]
pub struct Toolset(pub(super) crate::Toolset);

fn read(tools: &crate::Toolset, reply: Reply<'_>, validators: Option<&Validators>) -> ToolReport {
    let own: Vec<_> = tools.names().map(|name| JsValidator::of(validators, name)).collect();
    let validators: Vec<_> = own.iter().map(|one| one.as_ref().map(JsValidator::as_dyn)).collect();
    tools.try_parse_validated(reply, &validators)
}

#[wasm_bindgen]
impl Toolset {
    #[wasm_bindgen(constructor)]
    pub fn new(pack: &Pack, setup: &str) -> Result<Self> {
        from_json::<Setup>(setup)?.toolset(pack).map(Self)
    }

    pub fn read(
        &self,
        reply: &str,
        form: Form,
        finish_reason: Option<String>,
        source: Option<String>,
        validators: Option<Validators>,
    ) -> Result<String> {
        let given = Given::new(reply, form);
        let reply = given.reply().finish_reason(finish_reason.as_deref()).source(source.as_deref());
        to_json(&read(&self.0, reply, validators.as_ref()))
    }

    pub fn stream(&self, in_reasoning: bool) -> ToolStream {
        ToolStream(if in_reasoning { self.0.stream().in_reasoning() } else { self.0.stream() })
    }

    pub fn dialogue(&self, chat: &str) -> Result<ToolDialogue> {
        let chat: Chat = from_json(chat)?;
        let (backoff, Chat { messages, max_attempts, source, .. }) = (chat.backoff(), chat);
        let dialogue = self.0.dialogue(messages).max_attempts(max_attempts).backoff(backoff);
        Ok(ToolDialogue { dialogue, tools: self.0.clone(), source })
    }
}

#[wasm_bindgen]
pub struct ToolStream(crate::ToolStream);

#[wasm_bindgen]
impl ToolStream {
    /// The text that can now be shown, or `None` if the reply is past the limit `reply_bytes` and `delta` was not kept.
    pub fn feed(&mut self, delta: &str) -> Option<String> {
        let (before, text) = (self.0.text().len(), self.0.feed(delta).to_owned());
        (self.0.text().len() > before).then_some(text)
    }

    pub fn flush(&mut self) -> String {
        self.0.flush()
    }
}

#[wasm_bindgen]
pub struct ToolDialogue {
    dialogue: crate::ToolDialogue,
    tools: crate::Toolset,
    source: Option<String>,
}

#[wasm_bindgen]
impl ToolDialogue {
    pub fn request(&self) -> Result<String> {
        request_to_json(self.dialogue.request())
    }

    /// Returns the report on the reply.
    pub fn feed(
        &mut self,
        reply: &str,
        form: Form,
        finish_reason: Option<String>,
        validators: Option<Validators>,
    ) -> Result<String> {
        let given = Given::new(reply, form);
        let reply = given.reply().finish_reason(finish_reason.as_deref()).source(self.source.as_deref());
        to_json(self.dialogue.add(reply, read(&self.tools, reply, validators.as_ref()))?)
    }
}
