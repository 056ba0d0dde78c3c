//! Adds up the events of a stream to the body that would have come with no stream.

use serde_json::{Value, json};

/// No reply has more blocks or calls, so a larger index is not made room for.
const MOST_ITEMS: usize = 1024;

/// Takes the events of OpenAI's chat API and Responses API, and Anthropic's. Those of Gemini and Ollama are each a
/// body, and stay a list.
pub(crate) fn assemble(events: Vec<Value>) -> Value {
    let (mut body, mut others) = (json!({}), Vec::new());
    for mut event in events.into_iter().filter(Value::is_object) {
        match event["type"].as_str().map(str::to_owned).as_deref() {
            _ if !event["error"].is_null() => return event,
            _ if event["choices"].is_array() => add_chunk(&mut body, &event["choices"][0]),
            Some("message_start") if event["message"].is_object() => body = event["message"].take(),
            Some("message_delta") => body["stop_reason"] = event["delta"]["stop_reason"].clone(),
            Some("content_block_start") => {
                let block = item(&mut body["content"], &event);
                *block = event["content_block"].clone();
                // This `{}` only holds the place of the arguments.
                if block["input"] == json!({}) {
                    block["input"] = "".into();
                }
            }
            Some("content_block_delta") => add_to_block(item(&mut body["content"], &event), &event["delta"]),
            Some(_) if event["response"].is_object() => body = event["response"].take(),
            Some(_) => {}
            None => others.push(event),
        }
    }
    if others.is_empty() { body } else { others.into() }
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

fn add_to_block(block: &mut Value, delta: &Value) {
    for (key, own) in [("text", "text"), ("thinking", "thinking"), ("partial_json", "input")] {
        if !delta[key].is_null() {
            append(&mut block[own], &delta[key]);
        }
    }
}

fn add_chunk(body: &mut Value, choice: &Value) {
    let (whole, delta) = (item(&mut body["choices"], &Value::Null), &choice["delta"]);
    append(&mut whole["finish_reason"], &choice["finish_reason"]);
    let message = object(&mut whole["message"]);
    message["role"] = "assistant".into();
    for key in ["content", "refusal", "reasoning", "reasoning_content"] {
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
