//! What the playground shows about a pack and a reply.

use serde_json::json;
use wasm_bindgen::prelude::*;

use super::convert::{Result, faults_to_json, to_json};
use super::pack::Pack;
use super::parser::Parser;
use super::tools::Toolset;
use crate::api::authoring::{RuleStory, editor};
use crate::{Reply, Report};

#[wasm_bindgen]
impl Pack {
    pub fn lint(&self) -> Result<String> {
        to_json(&faults_to_json(&editor::lint(&self.0)))
    }

    pub fn rules(&self) -> Result<String> {
        to_json(&editor::rules(&self.0))
    }
}

#[wasm_bindgen]
impl Parser {
    pub fn explain(&self, text: &str, source: Option<String>, rule: Option<String>) -> Result<String> {
        let reply = Reply::from(text).source(source.as_deref());
        let story = rule.map(|rule| editor::story(&self.0, reply, &rule)).transpose()?;
        explanation(self.0.try_parse(reply), story.flatten())
    }
}

#[wasm_bindgen]
impl Toolset {
    pub fn explain(&self, text: &str, source: Option<String>, rule: Option<String>) -> Result<String> {
        let report = self.0.try_parse(Reply::from(text).source(source.as_deref())).report;
        let story = rule.map(|rule| editor::story_of_calls(&self.0, text, &rule)).transpose()?;
        explanation(report, story.flatten())
    }
}

fn explanation(mut report: Report, story: Option<RuleStory>) -> Result<String> {
    let json = report.document.take().map(|document| format!("{document:#}"));
    to_json(&json!({"offsets": editor::offsets(&mut report), "report": report, "json": json, "story": story}))
}
