//! OpenAI's chat API and Anthropic's messages as a proxy meets them: it reads what a client sends, and writes what
//! a client reads.

mod blocks;
mod chunks;
mod request;
mod response;
mod verbatim;

use serde_json::{Value, json};

pub(crate) use request::{ClientRequest, ToolChoice};
pub(crate) use response::{Choice, Edit, Response, add_usage};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    Chat,
    /// The chat API with `functions` for `tools`. A reply has one call at most, and that has no id.
    Functions,
    Messages,
}

/// What an event of a stream holds, which decides when the client may see it.
pub(crate) enum Cargo {
    /// Nothing that is judged, such as reasoning.
    Free,
    /// Nothing by itself, such as the start of a text block. It goes with the next event.
    Leading,
    Text(String),
    /// A part of a call, or the end of the reply.
    Held,
    /// The last event.
    Last,
}

/// Turns the events of one attempt after another into one stream.
pub(crate) trait EventWriter: Send {
    fn cargo(&self, event: &Value) -> Cargo;

    /// What the client gets for `event`. There is an edit for each choice that was judged and must change.
    fn rewrite(&mut self, event: Value, edits: &mut [Option<Edit>]) -> Vec<Value>;

    /// What the client still needs at the end of an attempt: edits that found no place, and ends of open blocks.
    fn close(&mut self, edits: &mut [Option<Edit>]) -> Vec<Value>;
}

/// The data of the last event of a chat completion, which is no JSON.
pub(crate) const DONE: &str = "[DONE]";

impl Api {
    pub fn event_writer(self) -> Box<dyn EventWriter> {
        match self {
            Self::Messages => Box::new(blocks::BlockWriter::default()),
            _ => Box::new(chunks::ChunkWriter::new(self)),
        }
    }

    pub fn write_event(self, event: &Value, output: &mut Vec<u8>) {
        // Anthropic's SDK drops an event that has no name.
        if let Some(name) =
            event["type"].as_str().filter(|name| self == Self::Messages && !name.contains(['\r', '\n']))
        {
            output.extend(["event: ", name, "\n"].concat().bytes());
        }
        output.extend(format!("data: {event}\n\n").bytes());
    }

    /// OpenAI's SDK raises at an event that has no data, so it gets a comment.
    pub fn keep_alive(self) -> &'static str {
        if self == Self::Messages { "event: ping\ndata: {\"type\":\"ping\"}\n\n" } else { ": keep-alive\n\n" }
    }

    /// The body of an error, which is also the error event. `details` is an object with a `message`.
    pub fn error(self, status: u16, mut details: Value) -> Value {
        if !details["type"].is_string() {
            details["type"] = match status {
                403 => "permission_error",
                404 => "not_found_error",
                413 => "request_too_large",
                503 => "overloaded_error",
                504 => "timeout_error",
                ..500 => "invalid_request_error",
                _ => "api_error",
            }
            .into();
        }
        if self == Self::Messages {
            json!({"type": "error", "error": details})
        } else {
            json!({"error": details})
        }
    }
}

/// The text of a message's content, which may be a list of parts.
fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().into(),
    }
}

/// Puts `text` in place of all the text in `content`. Anthropic does not take an empty text block back, so none is left.
fn set_text(content: &mut Value, text: String) {
    let text = Some(text).filter(|text| !text.is_empty());
    let Value::Array(parts) = content else { return *content = text.into() };
    let last = parts.iter().rposition(|part| part["text"].is_string());
    for (position, mut part) in std::mem::take(parts).into_iter().enumerate() {
        match &text {
            _ if !part["text"].is_string() => {}
            Some(text) if Some(position) == last => part["text"] = text.as_str().into(),
            _ => continue,
        }
        parts.push(part);
    }
    parts.extend(text.filter(|_| last.is_none()).map(|text| json!({"type": "text", "text": text})));
}
