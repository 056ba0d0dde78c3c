//! Adds up the events of a stream to the body that would have come with no stream.

use serde_json::{Value, json};

use super::keys::in_value;
use crate::support::subschemas::items;
use crate::vocabulary::{Key, ProviderWords, Vocabulary};

/// No reply has more choices, blocks or calls. A larger index would only allocate.
const MOST_ITEMS: usize = 1024;

/// Takes the events of OpenAI's chat API and Responses API, and Anthropic's. Those of Gemini and Ollama have no
/// `type`, are each a body, and stay a list.
#[cfg(any(feature = "python", test))]
pub(crate) fn assemble(events: Vec<Value>) -> Value {
    let (mut assembler, mut untyped) = (Assembler::default(), Vec::new());
    for event in events.into_iter().filter(Value::is_object) {
        if is_error(&event) {
            return event;
        } else if event["choices"].is_array() || event["type"].is_string() {
            assembler.add(&event);
        } else {
            untyped.push(event);
        }
    }
    if untyped.is_empty() { assembler.finish() } else { untyped.into() }
}

pub(crate) fn is_error(event: &Value) -> bool {
    in_value(&Vocabulary::base().providers.error_keys, event).next().is_some()
}

#[derive(Default)]
pub(crate) struct Assembler {
    body: Value,
    /// The counts so far. Each event that has some replaces them.
    pub usage: Value,
    /// An SDK would add the calls up in another way, as when each part repeats the name.
    pub is_irregular: bool,
}

impl Assembler {
    pub fn add(&mut self, event: &Value) {
        let (words, body) = (&Vocabulary::base().providers, object(&mut self.body));
        let object_at = |keys: &[Key]| in_value(keys, event).find(|found| found.is_object());
        let whole = object_at(&words.event_body_keys);
        if let Some(choices) = event["choices"].as_array() {
            for choice in choices {
                self.is_irregular |= add_chunk(item(&mut body["choices"], choice), choice, words);
            }
        } else if let Some(whole) = whole {
            *body = whole.clone();
        } else if let Some(start) = object_at(&words.event_block_keys) {
            let block = item(&mut body["content"], event);
            *block = start.clone();
            // This `{}` only holds the place of the arguments.
            if block["input"] == json!({}) {
                block["input"] = "".into();
            }
        } else {
            add_delta(body, event, words);
        }
        let counts = whole.unwrap_or(event)["usage"].as_object().into_iter().flatten();
        for (name, count) in counts.filter(|(_, count)| !count.is_null()) {
            self.usage[name] = count.clone();
        }
    }

    pub fn finish(mut self) -> Value {
        object(&mut self.body).take()
    }
}

/// The object in `list` that `event` has the index of.
fn item<'l>(list: &'l mut Value, event: &Value) -> &'l mut Value {
    item_at(list, event["index"].as_u64().unwrap_or(0) as usize)
}

fn item_at(list: &mut Value, index: usize) -> &mut Value {
    let index = index.min(MOST_ITEMS);
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    items.resize(items.len().max(index + 1), Value::Null);
    *list = items.into();
    object(&mut list[index])
}

fn object(place: &mut Value) -> &mut Value {
    if !place.is_object() {
        *place = json!({});
    }
    place
}

fn append(text: &mut Value, more: &Value) {
    match (text, more) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (_, Value::Null) => {}
        (_, Value::String(more)) if more.is_empty() => {}
        (text, _) => *text = more.clone(),
    }
}

/// An event that adds to one block, or says why the reply ended.
fn add_delta(body: &mut Value, event: &Value, words: &ProviderWords) {
    let delta = &event["delta"];
    for (from, to) in words.block_delta_keys.iter().filter_map(|keys| keys.first().zip(keys.last())) {
        if !delta[from].is_null() {
            append(&mut item(&mut body["content"], event)[to], &delta[from]);
        }
    }
    if let Some(reason) = in_value(&words.finish_keys, delta).next() {
        body["stop_reason"] = reason.clone();
    }
}

/// One choice of a chunk of a chat completion. Returns whether it is irregular.
fn add_chunk(whole: &mut Value, choice: &Value, words: &ProviderWords) -> bool {
    let (delta, reason) = (&choice["delta"], &mut whole["finish_reason"]);
    if is_given(&choice["finish_reason"]) {
        // A server may send a second reason, with the usage.
        let both = [&*reason, &choice["finish_reason"]].into_iter().filter_map(Value::as_str);
        *reason = Vocabulary::base().endings.worst(both).into();
    }
    let message = object(&mut whole["message"]);
    message["role"] = "assistant".into();
    for (key, more) in words.message_delta_keys.iter().filter_map(|key| Some((key, delta.get(key)?))) {
        match more {
            Value::Array(parts) if key == "content" => {
                parts.iter().for_each(|part| append(&mut message[key], &part["text"]))
            }
            _ => append(&mut message[key], more),
        }
    }
    let mut is_irregular = false;
    if delta["function_call"].is_object() {
        is_irregular |= add_part(object(&mut message["function_call"]), &delta["function_call"]);
    }
    for part in items(&delta["tool_calls"]) {
        let calls = message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        let known = calls.iter().rposition(|call| call["index"] == part["index"]);
        // Some servers give every call the same index, or none.
        let is_next = |known: &usize| {
            let own = &calls[*known]["id"];
            is_given(own)
                && is_given(&part["id"])
                && *own != part["id"]
                && is_given(&part["function"]["name"])
        };
        is_irregular |= !part["index"].is_u64() || known.as_ref().is_some_and(is_next);
        let position = known.filter(|known| !is_next(known)).unwrap_or(calls.len());
        is_irregular |= add_part(item_at(&mut message["tool_calls"], position), part);
    }
    is_irregular
}

fn is_given(text: &Value) -> bool {
    text.as_str().is_some_and(|text| !text.is_empty())
}

/// Adds a part of a call, with any keys of the server's own. Returns whether it is irregular.
fn add_part(call: &mut Value, part: &Value) -> bool {
    let mut is_irregular = false;
    for (key, more) in part.as_object().into_iter().flatten().filter(|(_, more)| !more.is_null()) {
        let own = &mut call[key];
        match key.as_str() {
            "function" | "custom" => is_irregular |= add_part(object(own), more),
            // Some servers send the id and the name with every part.
            "id" if is_given(own) => is_irregular |= is_given(more),
            "name" if is_given(own) && own == more => is_irregular = true,
            "arguments" if !more.is_string() => {
                append(own, &more.to_string().into());
                is_irregular = true;
            }
            _ if own.is_null() => *own = more.clone(),
            "id" | "name" | "arguments" | "input" => append(own, more),
            _ => {}
        }
    }
    if let Some(function) = call.get_mut("function").and_then(Value::as_object_mut) {
        function.entry("arguments").or_insert("".into());
    }
    is_irregular
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::assemble;

    #[test]
    fn typed_events_add_up_to_a_message() {
        let arguments =
            |part| json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": part}});
        let body = assemble(vec![
            json!({"type": "message_start", "message": {"content": [], "stop_reason": null}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"name": "f", "input": {}}}),
            arguments("{"),
            json!({"type": "ping"}),
            arguments("}"),
            json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}),
        ]);
        assert_eq!(body, json!({"content": [{"name": "f", "input": "{}"}], "stop_reason": "max_tokens"}));
    }

    #[test]
    fn chunks_add_up_to_a_completion_unless_one_is_an_error() {
        let chunk = |text| json!({"choices": [{"delta": {"content": text}}]});
        assert_eq!(assemble(vec![chunk("a"), chunk("b")])["choices"][0]["message"]["content"], "ab");
        let error = json!({"error": {"message": "overloaded"}});
        assert_eq!(assemble(vec![chunk("a"), error.clone()]), error);
    }

    #[test]
    fn calls_that_share_an_index_are_told_apart_by_their_ids() {
        let part = |id, name, arguments| {
            let call = json!({"index": 0, "id": id, "function": {"name": name, "arguments": arguments}});
            json!({"choices": [{"delta": {"tool_calls": [call]}}]})
        };
        let body = assemble(vec![part("a", "f", "{"), part("a", "f", "}"), part("b", "g", "{}")]);
        let call = |id, name| json!({"index": 0, "id": id, "function": {"name": name, "arguments": "{}"}});
        assert_eq!(body["choices"][0]["message"]["tool_calls"], json!([call("a", "f"), call("b", "g")]));
    }
}
