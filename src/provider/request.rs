//! The body of a request for a chat completion.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::structured::response_format;

/// The client sets these itself.
pub(crate) const RESERVED_FIELDS: [&str; 3] = ["model", "messages", "stream"];
const OLD_LIMIT: &str = "max_tokens";
const NEW_LIMIT: &str = "max_completion_tokens";

#[derive(Default)]
pub(crate) struct Body {
    pub model: String,
    pub max_tokens: Option<u32>,
    pub extra: Map<String, Value>,
    /// The server has asked for the limit under its newer name.
    pub renames_limit: bool,
}

impl Body {
    pub fn json(&self, messages: &impl Serialize, schema: Option<&Value>) -> Value {
        let mut body = self.extra.clone();
        body.retain(|field, _| !RESERVED_FIELDS.contains(&field.as_str()));
        let name = if self.renames_limit || body.contains_key(NEW_LIMIT) { NEW_LIMIT } else { OLD_LIMIT };
        let limits =
            [self.max_tokens.map(Into::into), body.shift_remove(NEW_LIMIT), body.shift_remove(OLD_LIMIT)];
        body.extend(limits.into_iter().flatten().next().map(|limit| (name.into(), limit)));
        body.extend([("model".into(), json!(self.model)), ("messages".into(), json!(messages))]);
        body.extend(schema.map(|schema| ("response_format".into(), response_format(schema))));
        body.into()
    }

    /// Whether the request is worth another try, since `error` only objects to the name of its limit.
    pub fn adapts_to(&mut self, error: &str) -> bool {
        let has_old_name = self.json(&(), None).get(OLD_LIMIT).is_some();
        self.renames_limit |= has_old_name && error.contains(NEW_LIMIT);
        has_old_name && self.renames_limit
    }
}
