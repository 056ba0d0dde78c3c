//! What a provider says when it has no reply.

use std::time::Duration;

use serde_json::Value;

/// An error in a body, whatever the status line said.
#[derive(Default)]
pub(crate) struct ProviderError {
    /// The HTTP status that the body itself gives.
    pub status: Option<u16>,
    pub message: String,
    pub is_filtered: bool,
    /// A quota is used up, which no wait of minutes will mend.
    pub is_final: bool,
    pub retry_after: Option<Duration>,
}

impl From<&Value> for ProviderError {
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
