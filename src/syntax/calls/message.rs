//! The calls in what a provider returns: a response, a message, its blocks, or a list of calls.

use super::envelope::{call_of, has_form_of_call};
use super::{Call, MOST_CALLS};
use crate::syntax::Vocabulary;
use crate::syntax::parsed::{Notes, Unreadable};
use crate::tree::{Data, Node, Object};

const FINISH_KEYS: &[&str] = &["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"];
/// Where a message lists its calls.
const LIST_KEYS: &[&str] = &["tool_calls", "invalid_tool_calls"];
/// The layers of a response, and the places where a message may have the same calls again.
const LAYER_KEYS: &[&str] =
    &["choices", "candidates", "message", "output", "content", "parts", "function_call", "response_metadata"];
/// Blocks that ask nothing of the caller: reasoning, and tools that the provider has run itself.
const IDLE_BLOCKS: &[&str] = &[
    "thinking",
    "redacted_thinking",
    "reasoning",
    "server_tool_use",
    "mcp_tool_use",
    "mcp_call",
    "mcp_list_tools",
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
];

#[derive(Default)]
pub(crate) struct Message<'a> {
    pub calls: Vec<Call<'a>>,
    /// What the model wrote beside them.
    pub texts: Vec<String>,
    pub finish_reason: Option<String>,
    /// Something has the form of a call, or stands in a list of calls.
    pub(super) has_form: bool,
}

fn has_any(object: &Object<'_>, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.get(key).is_some())
}

impl<'a> Message<'a> {
    /// Whether `node` is a provider's response or message, and not something that a model wrote.
    pub fn is_providers(node: &Node<'_>) -> bool {
        node.as_object().is_some_and(|object| has_any(object, &["role", "choices", "candidates"]))
    }

    /// Takes the notes on each call's arguments out of `notes`.
    pub fn of(node: Node<'a>, notes: &mut Notes, vocabulary: &Vocabulary) -> Self {
        let mut message = Self::default();
        message.take(node, notes, vocabulary);
        message
    }

    fn take(&mut self, node: Node<'a>, notes: &mut Notes, vocabulary: &Vocabulary) {
        let kind = node.get("type").and_then(Node::as_str);
        let is_call = has_form_of_call(&node, vocabulary) && !Self::is_providers(&node);
        let is_idle = kind.is_some_and(|kind| IDLE_BLOCKS.contains(&kind) || kind.ends_with("_tool_result"))
            || node.get("thought").is_some_and(|flag| flag.equals(&true.into()))
            || node.get("reasoningContent").is_some();
        let is_idle = is_idle && (kind.is_some() || !is_call);
        let is_text = kind.map_or(node.get("name").is_none(), |kind| kind.ends_with("text"));
        let is_layer = |object: &Object<'_>| {
            !is_call
                && (has_any(object, &["role", "choices", "candidates", "parts"])
                    || has_any(object, LIST_KEYS)
                    || has_any(object, FINISH_KEYS)
                    || ["message", "output"]
                        .iter()
                        .any(|key| object.get(key).is_some_and(Node::is_container))
                        && object.get("name").is_none())
        };
        if let Some(text) =
            node.get("text").and_then(Node::as_str).filter(|_| is_text && !is_call && !is_idle)
        {
            return self.texts.push(text.into());
        }
        match node.data {
            _ if self.calls.len() > MOST_CALLS || is_idle => {}
            Data::Null => {}
            Data::List(items) => items.into_iter().for_each(|item| self.take(item, notes, vocabulary)),
            Data::Object(object) if is_layer(&object) => self.open(object, notes, vocabulary),
            data => {
                self.has_form |= is_call;
                self.calls.push(call_of(Node { data, origin: node.origin }, notes, vocabulary));
            }
        }
    }

    fn open(&mut self, mut layer: Object<'a>, notes: &mut Notes, vocabulary: &Vocabulary) {
        let text = |key: &str| layer.get(key).and_then(Node::as_str);
        let has_choice = |key: &&str| layer.get(key).is_some_and(|choices| choices.child_count() > 1);
        let fault = match text("role") {
            Some("assistant" | "model") | None => ["choices", "candidates"]
                .iter()
                .any(has_choice)
                .then_some("the response has several choices; give one of them"),
            Some(_) => Some("this message is not the model's; give its reply alone"),
        };
        if let Some(fault) = fault {
            return self.calls.push(Call { at: None, ..Call::broken(0, Unreadable::ambiguous(0, fault)) });
        }
        let reason = FINISH_KEYS.iter().find_map(|key| text(key));
        let reason = text("refusal").filter(|why| !why.is_empty()).map(|_| "refusal").or(reason);
        let reason = reason.or_else(|| text("status").filter(|_| layer.get("role").is_none()));
        self.finish_reason = reason.map(Into::into).or(self.finish_reason.take());
        let mut take = |key: &str| Some(layer.take(layer.position(key)?)?.value);
        let first = self.calls.len();
        LIST_KEYS.iter().filter_map(|key| take(key)).for_each(|calls| self.take(calls, notes, vocabulary));
        let listed = first..self.calls.len();
        self.has_form |= !listed.is_empty();
        for (key, inner) in LAYER_KEYS.iter().filter_map(|key| Some((*key, take(key)?))) {
            match inner.data {
                Data::String(text) => self.texts.push(text.into()),
                Data::Object(inner) if key == "response_metadata" => self.open(inner, notes, vocabulary),
                _ => self.take(inner, notes, vocabulary),
            }
        }
        let later = self.calls.split_off(listed.end);
        for call in later {
            let is_same = |own: &Call<'_>| own.name == call.name && (call.id.is_none() || own.id == call.id);
            if !self.calls[listed.clone()].iter().any(is_same) {
                self.calls.push(call);
            }
        }
    }
}
