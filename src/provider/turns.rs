//! The turns of a chat that answer a reply's tool calls, in the form in which the reply came.

use serde_json::{Value, json};

/// An SDK's object has null for each absent field, and a server may refuse those in a request.
fn without_nulls(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    object
}

/// The model's own turn, and then `results`: a call's id and the text of its error.
///
/// `None` unless the reply is in OpenAI's chat form or Anthropic's, and a server would take it back.
pub(crate) fn with_errors(reply: &Value, results: &[(&str, &str)]) -> Option<Vec<Value>> {
    let message = reply.pointer("/choices/0/message").unwrap_or(reply);
    let are_answered = |calls: Vec<&Value>| {
        !calls.is_empty()
            && calls.iter().map(|call| call["id"].as_str()).eq(results.iter().map(|(id, _)| Some(*id)))
    };
    if let Some(calls) = message["tool_calls"].as_array().filter(|calls| are_answered(calls.iter().collect()))
    {
        // Servers parse the arguments of earlier turns, and refuse the request if they cannot.
        let parses = |call: &Value| {
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            serde_json::from_str::<serde_json::Map<_, _>>(arguments).is_ok()
        };
        let mut own = without_nulls(message);
        own["role"] = "assistant".into();
        let results =
            results.iter().map(|(id, text)| json!({"role": "tool", "tool_call_id": id, "content": text}));
        return calls.iter().all(parses).then(|| [own].into_iter().chain(results).collect());
    }
    let blocks = message.as_array().or(message["content"].as_array())?;
    let result = |(id, text): &(&str, &str)| json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": true});
    are_answered(blocks.iter().filter(|block| block["type"] == "tool_use").collect()).then(|| {
        vec![
            json!({"role": "assistant", "content": Value::from_iter(blocks.iter().map(without_nulls))}),
            json!({"role": "user", "content": Value::from_iter(results.iter().map(result))}),
        ]
    })
}
