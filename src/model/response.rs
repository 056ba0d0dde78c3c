//! Reads the body of a chat completion, in the many forms that "OpenAI-compatible" servers give it.

use std::time::Duration;

use serde_json::Value;

use super::{Completion, Usage};

/// An error in a body, whatever the status line said.
#[derive(Default)]
pub(crate) struct BodyError {
    /// The HTTP status that the body itself gives.
    pub status: Option<u16>,
    pub message: String,
    pub is_filtered: bool,
    /// A quota is used up, which no wait of minutes will mend.
    pub is_final: bool,
    pub retry_after: Option<Duration>,
}

impl From<&Value> for BodyError {
    fn from(error: &Value) -> Self {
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
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let mut message = text(error.get("message").filter(|message| message.is_string()).unwrap_or(error));
        // OpenRouter keeps the provider's own words here.
        if let Some(raw) = error["metadata"].get("raw").filter(|raw| !raw.is_null()) {
            message = format!("{message}: {}", text(raw));
        }
        if let Some(field) = error["param"].as_str().filter(|field| !message.contains(field)) {
            message = format!("{message} ({field})");
        }
        let details = || error["details"].as_array().into_iter().flatten();
        let quotas = || details().filter_map(|detail| detail["violations"].as_array()).flatten();
        let is_daily =
            quotas().any(|quota| quota["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
        let delay =
            details().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        Self {
            status: fields().find_map(as_status).or_else(|| fields().find_map(by_name)),
            message: if is_daily { format!("the daily quota is used up: {message}") } else { message },
            is_filtered: error["code"] == "content_filter",
            is_final: is_daily || fields().any(|field| field == "insufficient_quota"),
            retry_after: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }
}

pub(crate) fn read(body: &str) -> Result<Completion, BodyError> {
    let plain = |message: String| BodyError { message, ..BodyError::default() };
    let parsed: Value = serde_json::from_str(body.trim_start_matches('\u{feff}'))
        .map_err(|_| plain(format!("the answer is not JSON: {}", body.trim())))?;
    let answer = parsed.get(0).unwrap_or(&parsed);
    let choice = &answer["choices"][0];
    if let Some(error) = [&answer["error"], &choice["error"]]
        .into_iter()
        .find(|error| error.is_string() || error.as_object().is_some_and(|fields| !fields.is_empty()))
    {
        return Err(error.into());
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
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
    let arguments = calls.chain([&message["function_call"]]).map(|function| match &function["arguments"] {
        object @ Value::Object(_) => object.to_string(),
        text => text_of(text),
    });
    let mut texts: Vec<_> = [of_kinds(&["text", "output_text"])].into_iter().chain(arguments).collect();
    texts.retain(|text| !text.is_empty());
    Ok(Completion {
        text: texts.join("\n"),
        reasoning: reasoning.into_iter().find(|text| !text.is_empty()).unwrap_or_default(),
        finish_reason: finish_reason.map(Into::into),
        usage: Usage::read(&answer["usage"]),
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
