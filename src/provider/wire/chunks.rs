//! Writes the chunks of a streamed chat completion.

use serde_json::{Map, Value, json};

use super::response::set_calls;
use super::{Api, Cargo, Edit, EventWriter, set_text, text_of};
use crate::support::subschemas::items;

pub(super) struct ChunkWriter {
    api: Api,
    /// The first chunk that had a choice, without its choices and its usage.
    head: Option<Map<String, Value>>,
    /// The indexes of the choices that have been given their role.
    begun: Vec<u64>,
    /// The text and the calls of these choices have been written by their edit.
    written: Vec<u64>,
    is_retry: bool,
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

impl ChunkWriter {
    pub fn new(api: Api) -> Self {
        Self { api, head: None, begun: Vec::new(), written: Vec::new(), is_retry: false }
    }

    fn chunk(&self, index: u64, delta: Map<String, Value>, finish_reason: Option<&str>) -> Value {
        let mut chunk = self.head.clone().unwrap_or_default();
        chunk.insert(
            "choices".into(),
            json!([{"index": index, "delta": delta, "finish_reason": finish_reason}]),
        );
        chunk.into()
    }

    /// The chunks with an edit's text and calls, the first time that they are asked for.
    fn content(&mut self, index: u64, edit: &mut Edit) -> Vec<Value> {
        if self.written.contains(&index) {
            return Vec::new();
        }
        self.written.push(index);
        let text = edit.text.iter().filter(|text| !text.is_empty());
        let mut deltas: Vec<_> =
            text.map(|text| Map::from_iter([("content".into(), text.as_str().into())])).collect();
        for (position, mut call) in std::mem::take(&mut edit.calls).into_iter().enumerate() {
            call["index"] = position.into();
            set_calls(self.api, deltas.push_mut(Map::new()), vec![call]);
        }
        if let Some(first) = deltas.first_mut().filter(|_| !self.begun.contains(&index)) {
            first.insert("role".into(), "assistant".into());
            self.begun.push(index);
        }
        deltas.into_iter().map(|delta| self.chunk(index, delta, None)).collect()
    }

    /// Returns whether the choice still says anything.
    fn rewrite_choice(
        &mut self,
        choice: &mut Value,
        edits: &mut [Option<Edit>],
        before: &mut Vec<Value>,
    ) -> bool {
        let (index, is_end) = (choice["index"].as_u64().unwrap_or(0), !is_empty(&choice["finish_reason"]));
        let mut edit = edits.get_mut(index as usize).and_then(Option::as_mut);
        if let Some(edit) = edit.as_mut().filter(|_| is_end) {
            before.extend(self.content(index, edit));
            edit.finish_reason.into_iter().for_each(|reason| choice["finish_reason"] = reason.into());
        }
        let Some(delta) = choice.get_mut("delta").and_then(Value::as_object_mut) else { return true };
        if let Some(edit) = &edit {
            set_calls(self.api, delta, Vec::new());
            let content = delta.get_mut("content").filter(|_| edit.text.is_some());
            content.into_iter().for_each(|content| set_text(content, String::new()));
        }
        let is_rewritten = edit.is_some() || self.is_retry;
        // An SDK may join the roles as it joins the texts.
        match self.begun.contains(&index) {
            true if is_rewritten => _ = delta.shift_remove("role"),
            false if delta.get("role").is_some_and(Value::is_string) => self.begun.push(index),
            _ => {}
        }
        !is_rewritten || is_end || !delta.values().all(is_empty)
    }
}

impl EventWriter for ChunkWriter {
    fn cargo(&self, event: &Value) -> Cargo {
        let is_held = |choice: &Value| {
            [&choice["finish_reason"], &choice["delta"]["tool_calls"], &choice["delta"]["function_call"]]
                .into_iter()
                .any(|part| !is_empty(part))
        };
        let text: String =
            items(&event["choices"]).map(|choice| text_of(&choice["delta"]["content"])).collect();
        match items(&event["choices"]).any(is_held) {
            true => Cargo::Held,
            false if text.is_empty() => Cargo::Free,
            false => Cargo::Text(text),
        }
    }

    fn rewrite(&mut self, mut event: Value, edits: &mut [Option<Edit>]) -> Vec<Value> {
        // The usage comes last, even where the upstream has sent no finish reason.
        let is_usage = event["usage"].is_object() && is_empty(&event["choices"]);
        let mut chunks = if is_usage && !edits.is_empty() { self.close(edits) } else { Vec::new() };
        match (&self.head, event.as_object().filter(|_| event["choices"][0].is_object())) {
            (None, Some(first)) => {
                let head = first.iter().filter(|(key, _)| *key != "choices" && *key != "usage");
                self.head = Some(head.map(|(key, value)| (key.clone(), value.clone())).collect());
            }
            // OpenAI's JavaScript SDK takes a new id for a new completion.
            (Some(head), _) if self.is_retry && event.get("id").is_some() => {
                event["id"] = head.get("id").cloned().unwrap_or_default();
            }
            _ => {}
        }
        let mut is_emptied = false;
        if let Some(choices) =
            event.get_mut("choices").and_then(Value::as_array_mut).filter(|all| !all.is_empty())
        {
            choices
                .retain_mut(|choice| !choice.is_object() || self.rewrite_choice(choice, edits, &mut chunks));
            is_emptied = choices.is_empty();
        }
        if !is_emptied || event["usage"].is_object() {
            chunks.push(event);
        }
        chunks
    }

    fn close(&mut self, edits: &mut [Option<Edit>]) -> Vec<Value> {
        let mut chunks = Vec::new();
        for (index, edit) in (0..).zip(edits) {
            let Some(edit) = edit.as_mut().filter(|_| !self.written.contains(&index)) else { continue };
            chunks.extend(self.content(index, edit));
            chunks.push(self.chunk(index, Map::new(), edit.finish_reason));
        }
        self.is_retry = true;
        chunks
    }
}
