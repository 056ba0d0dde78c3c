//! The turns that are added to a chat to ask again: the rejected reply, and the answer to it.

use super::Toolset;
use super::reply::Body;
use crate::document::calls::Tools;
use crate::loops::Message;
use crate::provider::{self, is_providers, turns};
use crate::report::{Code, Report, ToolReport};
use crate::support::stack;
use crate::support::text::clip_middle;
use crate::syntax::Notes;
use crate::tree::{Node, nests_within};

/// How much of a rejected text the model is shown again, in characters.
const LONGEST_ECHO: usize = 8000;

/// A server's error is not the model's to mend, so it has no prompt, and the same request is sent again.
fn prompt_in(report: &Report) -> Option<&str> {
    report.retry_prompt.as_deref().filter(|_| !report.has(Code::ModelFailed))
}

/// Answers what the model `said` with the report's retry prompt.
pub(super) fn in_text(said: &str, report: &Report) -> Vec<Message> {
    let Some(prompt) = prompt_in(report) else { return Vec::new() };
    // Providers refuse an empty turn.
    let said = if said.trim().is_empty() { "…".into() } else { clip_middle(said, LONGEST_ECHO) };
    vec![Message::new("assistant", said), Message::new("user", prompt)]
}

/// Calls that the provider parsed are answered with tool results. Any other reply is answered in text.
pub(super) fn turns_after(tools: &Toolset, reply: Body<'_>, read: &ToolReport) -> Vec<Message> {
    // A reply that may hold a secret is not shown to the model again.
    if tools.has_secrets() || prompt_in(&read.report).is_none() {
        return in_text("", &read.report);
    }
    let (Tools { names, reading, .. }, text) =
        (&*tools.tools, if let Body::Text(text) = reply { text } else { "" });
    stack::with_room(reading.limits.depth, || {
        let response = serde_json::from_str(text).ok().filter(is_providers);
        match response.as_ref().map_or(reply, Body::Message) {
            Body::Value(value) | Body::Message(value) if nests_within(value, reading.limits.depth) => {
                let native = turns::with_errors(value, &read.calls);
                native.and_then(|turns| serde_json::from_value(turns.into()).ok()).unwrap_or_else(|| {
                    let (root, mut notes) = (Node::borrowing(value), Notes::default());
                    let reply = provider::Reply::read(root, &mut notes, names, &reading.vocabulary);
                    in_text(&turns::as_text(&reply), &read.report)
                })
            }
            _ => in_text(text, &read.report),
        }
    })
}
