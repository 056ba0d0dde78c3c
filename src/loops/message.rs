//! One turn of a chat, kept in its provider's own form.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One turn of a chat.
///
/// It deserializes from a provider's message, and serializes back with its images, calls and tool results.
///
/// ```
/// let given = serde_json::json!({"role": "user", "content": [
///     {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
///     {"type": "text", "text": "What does it weigh?"},
/// ]});
/// let message: rulemend::Message = serde_json::from_value(given.clone())?;
/// assert_eq!(message.content, "What does it weigh?");
/// assert_eq!(serde_json::to_value(message)?, given);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>", into = "Map<String, Value>")]
#[non_exhaustive]
pub struct Message {
    /// Such as `system`, `user`, `assistant` or `tool`.
    pub role: String,
    /// The text. Of a list of parts, it is the text parts, one to a line.
    pub content: String,
    /// The message as it was given.
    fields: Map<String, Value>,
}

impl Message {
    /// A turn of `role` that has only text.
    pub fn new(role: impl Into<String>, content: impl Into<String>) -> Self {
        let (role, content) = (role.into(), content.into());
        Self { role, content, fields: Map::new() }
    }

    /// The texts of the tool results among its parts.
    pub(crate) fn tool_results(&self) -> impl Iterator<Item = String> {
        let parts = self.fields.get("content").and_then(Value::as_array).into_iter().flatten();
        parts.filter_map(|part| text_of(part.get("content")?))
    }
}

/// `None` if `content` is of no type that a message's content can have.
fn text_of(content: &Value) -> Option<String> {
    match content {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => {
            Some(Vec::from_iter(parts.iter().filter_map(|part| part["text"].as_str())).join("\n"))
        }
        _ => None,
    }
}

impl TryFrom<Map<String, Value>> for Message {
    type Error = &'static str;

    fn try_from(fields: Map<String, Value>) -> Result<Self, Self::Error> {
        let role = fields.get("role").and_then(Value::as_str).ok_or("a message needs a `role`")?.into();
        let content = text_of(fields.get("content").unwrap_or_default());
        let content = content.ok_or("a message's content is a text or a list of parts")?;
        let is_plain = fields.len() == 2 && fields.get("content").is_some_and(Value::is_string);
        Ok(Self { role, content, fields: if is_plain { Map::new() } else { fields } })
    }
}

impl From<Message> for Map<String, Value> {
    /// If the text was changed, it takes the place of the text parts, after the other parts.
    fn from(Message { role, content, mut fields }: Message) -> Self {
        let is_unchanged = !fields.is_empty()
            && text_of(fields.get("content").unwrap_or_default()).is_some_and(|text| text == content);
        fields.insert("role".into(), role.into());
        match fields.get_mut("content") {
            _ if is_unchanged => {}
            Some(Value::Array(parts)) => {
                let texts: Vec<_> = parts.extract_if(.., |part| part["text"].is_string()).collect();
                let mut part = texts.into_iter().next().unwrap_or_else(|| json!({"type": "text"}));
                part["text"] = content.into();
                parts.push(part);
            }
            _ => _ = fields.insert("content".into(), content.into()),
        }
        fields
    }
}

/// A chat for a model that takes only one text.
pub(super) fn as_text(messages: &[Message]) -> String {
    let spoken = messages.iter().map(|Message { role, content, .. }| match role.as_str() {
        "system" | "developer" => format!("{content}\n\n"),
        _ => format!("{role}: {content}\n\n"),
    });
    spoken.collect()
}
