//! Reads the body of a chat completion, in the many forms that "OpenAI-compatible" servers give it.

use serde_json::Value;

use super::Completion;

/// An error in a body, whatever the status line said.
pub(super) struct BodyError {
    /// The HTTP status that the body itself gives.
    pub status: Option<u16>,
    pub message: String,
    pub is_filtered: bool,
}

pub(super) fn read(body: &str) -> Result<Completion, BodyError> {
    let plain = |message: String| BodyError { status: None, message, is_filtered: false };
    let parsed: Value = serde_json::from_str(body.trim_start_matches('\u{feff}'))
        .map_err(|_| plain(format!("the answer is not JSON: {}", body.trim())))?;
    let answer = parsed.get(0).unwrap_or(&parsed);
    let choice = &answer["choices"][0];
    if let Some(error) = [&answer["error"], &choice["error"]]
        .into_iter()
        .find(|error| error.is_string() || error.as_object().is_some_and(|fields| !fields.is_empty()))
    {
        let as_status = |code: &Value| {
            u16::try_from(code.as_u64().or_else(|| code.as_str()?.parse().ok())?)
                .ok()
                .filter(|status| (400..600).contains(status))
        };
        let by_name = |name: &Value| match name.as_str()? {
            "rate_limit_exceeded" | "rate_limit_error" | "RESOURCE_EXHAUSTED" => Some(429),
            "server_error" | "overloaded_error" | "UNAVAILABLE" => Some(503),
            _ => None,
        };
        let fields = || ["code", "status", "type"].into_iter().map(|key| &error[key]);
        return Err(BodyError {
            status: fields().find_map(as_status).or_else(|| fields().find_map(by_name)),
            message: error["message"]
                .as_str()
                .or(error.as_str())
                .map_or_else(|| error.to_string(), Into::into),
            is_filtered: error["code"] == "content_filter",
        });
    }
    let (message, finish_reason) = (&choice["message"], choice["finish_reason"].as_str());
    if finish_reason == Some("error") {
        return Err(BodyError { status: Some(502), ..plain("the reply broke off with an error".into()) });
    }
    if !message.is_object() && finish_reason.is_none() {
        return Err(plain(
            answer["message"]
                .as_str()
                .map_or_else(|| format!("the answer is not a chat completion: {}", body.trim()), Into::into),
        ));
    }
    let parts =
        message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
    let of_kinds = |kinds: &[&str]| -> String {
        let kind = |part: &&Value| {
            kinds.contains(&if part["thought"] == true {
                "thinking"
            } else {
                part["type"].as_str().unwrap_or("text")
            })
        };
        parts.iter().filter(kind).map(text_of).collect()
    };
    let reasoning = [
        text_of(&message["reasoning_content"]),
        text_of(&message["reasoning"]),
        of_kinds(&["thinking", "reasoning"]),
    ];
    Ok(Completion {
        text: of_kinds(&["text", "output_text"]),
        reasoning: reasoning.into_iter().find(|text| !text.is_empty()).unwrap_or_default(),
        finish_reason: finish_reason.map(Into::into),
        refusal: [text_of(&message["refusal"]), of_kinds(&["refusal"])]
            .into_iter()
            .find(|text| !text.is_empty()),
    })
}

fn text_of(part: &Value) -> String {
    match part {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(fields) => ["text", "thinking", "reasoning", "refusal"]
            .iter()
            .find_map(|key| fields.get(*key))
            .map(text_of)
            .unwrap_or_default(),
        _ => String::new(),
    }
}
