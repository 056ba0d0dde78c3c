//! The verdicts on the replies to one request of the AI SDK.

use wasm_bindgen::prelude::*;

use super::convert::{Result, from_json, to_json};
use super::pack::{Pack, Setup};
use super::validator::{JsValidator, Validators};
use crate::api::middleware::{self, Shown};

#[wasm_bindgen]
pub struct Middleware(middleware::Middleware);

#[wasm_bindgen]
impl Middleware {
    #[wasm_bindgen(constructor)]
    pub fn new(pack: &Pack, setup: &str, tool_choice: &str) -> Result<Self> {
        let mut setup: Setup = from_json(setup)?;
        let tools = setup.tools.is_some().then(|| setup.toolset(pack)).transpose()?;
        let parser = setup.schema.is_some().then(|| setup.parser(pack)).transpose()?;
        Ok(Self(middleware::Middleware::new(&pack.0, parser, tools, from_json(tool_choice)?)))
    }

    pub fn gate(&self, has_validator: bool) -> Gate {
        Gate(self.0.gate(has_validator))
    }

    /// The caller has been shown the first `bytes` of `text`.
    pub fn judge(
        &self,
        choice: &str,
        text: &str,
        bytes: usize,
        is_of_earlier_attempt: bool,
        validators: Option<Validators>,
    ) -> Result<String> {
        let of = |tool| JsValidator::of(validators.as_ref(), tool);
        let names = self.0.tools().into_iter().flat_map(crate::Toolset::names);
        let (document, tools) = (of(""), names.map(of).collect::<Vec<_>>());
        let tools: Vec<_> = tools.iter().map(|one| one.as_ref().map(JsValidator::as_dyn)).collect();
        let validators =
            middleware::Validators { document: document.as_ref().map(JsValidator::as_dyn), tools: &tools };
        to_json(&self.0.judge(&from_json(choice)?, Shown { text, bytes, is_of_earlier_attempt }, validators))
    }
}

#[wasm_bindgen]
pub struct Gate(middleware::Gate);

#[wasm_bindgen]
impl Gate {
    /// Returns the length of the text so far, in bytes.
    pub fn feed(&mut self, delta: &str) -> usize {
        self.0.feed(delta)
    }

    pub fn clear(&mut self) -> usize {
        self.0.clear()
    }
}
