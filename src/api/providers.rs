//! Providers' forms, for a front end that works with an SDK's client or a framework.

use serde_json::{Map, Value};

use crate::loops::model::Completion;
use crate::provider::Usage;
#[cfg(feature = "python")]
pub(crate) use crate::provider::{
    anthropic::output_format as anthropic_format, events::assemble as assemble_events, is_providers,
    structured::response_format,
};
use crate::report::Error;
use crate::support::text::clip;
use crate::tree::Node;
use crate::vocabulary::Vocabulary;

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
