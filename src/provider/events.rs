//! Adds up the events of a stream to the body that would have come with no stream.

use serde_json::{Value, json};

use super::keys::in_value;
use crate::vocabulary::{Key, ProviderWords, Vocabulary};

/// No reply has more blocks or calls. A larger index would only allocate.
const MOST_ITEMS: usize = 1024;

/// Takes the events of OpenAI's chat API and Responses API, and Anthropic's. Those of Gemini and Ollama have no
/// `type`, are each a body, and stay a list.
pub(crate) fn assemble(events: Vec<Value>) -> Value {
    let words = &Vocabulary::base().providers;
    let (mut body, mut untyped) = (json!({}), Vec::new());
    for event in events.into_iter().filter(Value::is_object) {
        let object_at = |keys: &[Key]| in_value(keys, &event).find(|found| found.is_object());
        if in_value(&words.error_keys, &event).next().is_some() {
            return event;
        } else if event["choices"].is_array() {
            add_chunk(&mut body, &event["choices"][0], words);
        } else if !event["type"].is_string() {
            untyped.push(event);
        } else if let Some(whole) = object_at(&words.event_body_keys) {
            body = whole.clone();
        } else if let Some(start) = object_at(&words.event_block_keys) {
            let block = item(&mut body["content"], &event);
            *block = start.clone();
            // This `{}` only holds the place of the arguments.
            if block["input"] == json!({}) {
                block["input"] = "".into();
            }
        } else {
            add_delta(&mut body, &event, words);
        }
    }
    if untyped.is_empty() { body } else { untyped.into() }
}

/// The object in `list` that `event` has the index of.
fn item<'l>(list: &'l mut Value, event: &Value) -> &'l mut Value {
    let index = event["index"].as_u64().map_or(0, |index| (index as usize).min(MOST_ITEMS));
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

/// A chunk of a chat completion.
fn add_chunk(body: &mut Value, choice: &Value, words: &ProviderWords) {
    let (whole, delta) = (item(&mut body["choices"], &Value::Null), &choice["delta"]);
    append(&mut whole["finish_reason"], &choice["finish_reason"]);
    let message = object(&mut whole["message"]);
    message["role"] = "assistant".into();
    for key in &words.message_delta_keys {
        append(&mut message[key], &delta[key]);
    }
    for part in delta["tool_calls"].as_array().into_iter().flatten() {
        let call = item(&mut message["tool_calls"], part);
        // Some servers send the id and the name with every part.
        if call["id"].is_null() {
            append(&mut call["id"], &part["id"]);
        }
        let function = object(&mut call["function"]);
        if function["name"] != part["function"]["name"] {
            append(&mut function["name"], &part["function"]["name"]);
        }
        if function["arguments"].is_null() {
            function["arguments"] = "".into();
        }
        append(&mut function["arguments"], &part["function"]["arguments"]);
    }
    if let Some(calls) = message["tool_calls"].as_array_mut().filter(|_| !choice["finish_reason"].is_null()) {
        calls.retain(Value::is_object);
    }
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
}
