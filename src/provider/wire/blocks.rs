//! Writes the events of a streamed message of Anthropic's. The client's blocks are numbered without a gap.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::response::set_stop_reason;
use super::{Cargo, Edit, EventWriter};

#[derive(Default)]
pub(super) struct BlockWriter {
    has_started: bool,
    /// How many blocks the client has been sent.
    count: u64,
    /// The client's index for each block of this attempt that it has been sent and that has not stopped.
    open: HashMap<u64, u64>,
    /// The first events of text blocks that an edit may leave blank, by their index in this attempt.
    waiting: HashMap<u64, Vec<Value>>,
}

fn text_in(event: &Value) -> Option<&str> {
    event["delta"]["text"].as_str().or(event["content_block"]["text"].as_str())
}

impl BlockWriter {
    fn start(&mut self, index: u64, mut events: Vec<Value>) -> Vec<Value> {
        self.open.insert(index, self.count);
        events.iter_mut().for_each(|event| event["index"] = self.count.into());
        self.count += 1;
        events
    }

    /// A whole block of ours.
    fn block(&mut self, start: Value, delta: Value) -> [Value; 3] {
        let index = self.count;
        self.count += 1;
        [
            json!({"type": "content_block_start", "index": index, "content_block": start}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]
    }

    fn call(&mut self, mut call: Value) -> [Value; 3] {
        let arguments = std::mem::replace(&mut call["input"], json!({}));
        self.block(call, json!({"type": "input_json_delta", "partial_json": arguments}))
    }

    /// Puts all of an edit's text in the first delta of text, and leaves the later ones out.
    fn edit_text(&mut self, index: u64, mut event: Value, text: &mut String) -> Vec<Value> {
        if event["content_block"].is_object() {
            event["content_block"]["text"] = "".into();
            self.waiting.insert(index, vec![event]);
            return Vec::new();
        } else if text.trim().is_empty() && self.waiting.contains_key(&index)
            || text.is_empty()
            || !event["delta"].is_object()
        {
            return Vec::new();
        }
        let start = self.waiting.remove(&index).map(|start| self.start(index, start));
        let Some(own) = self.open.get(&index) else { return Vec::new() };
        (event["index"], event["delta"]["text"]) = ((*own).into(), std::mem::take(text).into());
        start.into_iter().flatten().chain([event]).collect()
    }
}

impl EventWriter for BlockWriter {
    fn cargo(&self, event: &Value) -> Cargo {
        let has_blocks = event["message"]["content"].get(0).is_some();
        match (event["type"].as_str(), text_in(event)) {
            (Some("message_stop"), _) => Cargo::Last,
            (Some("message_delta"), _) => Cargo::Held,
            _ if has_blocks || event["content_block"]["type"] == "tool_use" => Cargo::Held,
            _ if event["delta"]["type"] == "citations_delta" => Cargo::Leading,
            (Some("ping"), _) | (_, Some("")) => Cargo::Leading,
            (_, Some(text)) => Cargo::Text(text.into()),
            _ => Cargo::Free,
        }
    }

    fn rewrite(&mut self, mut event: Value, edits: &mut [Option<Edit>]) -> Vec<Value> {
        let (index, mut edit) =
            (event["index"].as_u64().unwrap_or(0), edits.first_mut().and_then(Option::as_mut));
        if let Some(Edit { text: Some(text), kept_from, .. }) =
            edit.as_mut().filter(|_| text_in(&event).is_some())
        {
            if kept_from.is_none_or(|first| index < first) {
                return self.edit_text(index, event, text);
            } else if let Some(Value::String(own)) = event.pointer_mut("/delta/text") {
                own.insert_str(0, &std::mem::take(text));
            }
        }
        match (event["type"].as_str().unwrap_or_default(), edit) {
            ("message_start", _) if self.has_started => Vec::new(),
            ("message_start", edit) => {
                self.has_started = true;
                let blocks = event.pointer_mut("/message/content").and_then(Value::as_array_mut);
                if let Some((blocks, edit)) = blocks.zip(edit) {
                    blocks.retain(|block| {
                        block["type"] != "tool_use" && (block["type"] != "text" || edit.text.is_none())
                    });
                    self.count = blocks.len() as u64;
                }
                vec![event]
            }
            ("content_block_start", Some(edit)) if event["content_block"]["type"] == "tool_use" => {
                let next = (!edit.calls.is_empty()).then(|| edit.calls.remove(0));
                next.into_iter().flat_map(|call| self.call(call)).collect()
            }
            ("content_block_start", _) => self.start(index, vec![event]),
            ("content_block_delta", _) if self.waiting.contains_key(&index) => {
                self.waiting.entry(index).or_default().push(event);
                Vec::new()
            }
            (kind @ ("content_block_delta" | "content_block_stop"), edit) => {
                let own = if kind == "content_block_stop" {
                    self.open.remove(&index)
                } else {
                    self.open.get(&index).copied()
                };
                match own {
                    Some(own) => event["index"] = own.into(),
                    None if edit.is_some() => return Vec::new(),
                    None => {}
                }
                vec![event]
            }
            ("message_delta" | "message_stop", Some(edit)) => {
                if let Some(reason) = edit.finish_reason.filter(|_| event["delta"].is_object()) {
                    set_stop_reason(&mut event["delta"], reason);
                }
                self.close(edits).into_iter().chain([event]).collect()
            }
            _ => vec![event],
        }
    }

    fn close(&mut self, edits: &mut [Option<Edit>]) -> Vec<Value> {
        self.waiting.clear();
        let mut events: Vec<_> = self
            .open
            .drain()
            .map(|(_, index)| json!({"type": "content_block_stop", "index": index}))
            .collect();
        for Edit { text, calls, .. } in edits.iter_mut().flatten() {
            if let Some(text) = text.as_mut().map(std::mem::take).filter(|text| !text.trim().is_empty()) {
                events.extend(
                    self.block(
                        json!({"type": "text", "text": ""}),
                        json!({"type": "text_delta", "text": text}),
                    ),
                );
            }
            events.extend(std::mem::take(calls).into_iter().flat_map(|call| self.call(call)));
        }
        events
    }
}
