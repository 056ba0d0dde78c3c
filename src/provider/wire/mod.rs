//! OpenAI's chat API and Anthropic's messages as a proxy meets them: it reads what a client sends, and writes what
//! a client reads.

mod blocks;
mod chunks;
mod request;
mod response;
mod verbatim;

use std::collections::VecDeque;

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

/// Puts `text` in place of all the text in `content`. A part with which it starts or ends stays whole, since that may
/// have citations. Anthropic does not take a blank text block back, so blanks join a neighbour.
fn set_text(content: &mut Value, text: String) {
    let Value::Array(parts) = content else { return *content = (!text.is_empty()).then_some(text).into() };
    let mut rest = text.as_str();
    let own = |position: usize| parts[position]["text"].as_str();
    let mut changed: VecDeque<_> = (0..parts.len()).filter(|&position| own(position).is_some()).collect();
    let can_stand = |rest: &&str| rest.is_empty() || !rest.trim().is_empty();
    // One part is left to take the rest.
    while changed.len() > 1 {
        if let Some(after) = own(changed[0]).and_then(|own| rest.strip_prefix(own)).filter(can_stand) {
            rest = after;
            changed.pop_front();
        } else if let Some(before) =
            own(changed[changed.len() - 1]).and_then(|own| rest.strip_suffix(own)).filter(can_stand)
        {
            rest = before;
            changed.pop_back();
        } else {
            break;
        }
    }
    if !rest.is_empty() {
        let neighbour =
            changed.iter().position(|&position| own(position).map(str::trim) == Some(rest.trim()));
        match changed.remove(neighbour.unwrap_or(changed.len().saturating_sub(1))) {
            Some(position) => parts[position]["text"] = rest.into(),
            None => parts.push(json!({"type": "text", "text": rest})),
        }
    }
    let mut positions = 0..;
    parts.retain(|_| positions.next().is_some_and(|position| changed.binary_search(&position).is_err()));
}
