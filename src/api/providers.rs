//! Providers' forms, for a front end that works with an SDK's client or a framework.

use serde_json::{Map, Value};

use crate::loops::model::Completion;
pub(crate) use crate::provider::anthropic::output_format as anthropic_format;
pub(crate) use crate::provider::events::assemble as assemble_events;
pub(crate) use crate::provider::structured::response_format;
use crate::provider::{Usage, is_error, signs_of};
use crate::report::Error;
use crate::support::text::clip;
use crate::tree::Node;
use crate::vocabulary::Vocabulary;

/// Whether `body` is a provider's response, message, blocks or error.
pub(crate) fn is_providers(body: &Value) -> bool {
    let (root, words) = (Node::borrowing(body), &Vocabulary::base().providers);
    !signs_of(&root, words).is_empty() || is_error(&root, words)
}

pub(crate) fn completion_in(body: &Value) -> Result<Completion, Error> {
    Completion::read(body).map_err(|error| {
        Error::Model(format!("the model endpoint failed: {}", clip(&error.message, 1000)).into())
    })
}

/// From the fields of a [`Completion`], whose `usage` may be in any provider's words.
pub(crate) fn completion_of(mut fields: Map<String, Value>) -> serde_json::Result<Completion> {
    let usage = fields.shift_remove("usage").unwrap_or_default();
    let usage = Usage::read(&Node::borrowing(&usage), &Vocabulary::base().providers);
    Ok(Completion { usage, ..serde_json::from_value(fields.into())? })
}
