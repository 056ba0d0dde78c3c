//! Reads a provider's error.

use std::time::Duration;

use serde_json::Value;

use super::keys::{in_value, is_among};
use crate::vocabulary::ProviderWords;

/// An error in a body, whatever the status line said.
#[derive(Default)]
pub(crate) struct ProviderError {
    /// The HTTP status that the body itself gives.
    pub status: Option<u16>,
    pub message: String,
    pub is_filtered: bool,
    /// A quota is used up, so a retry within minutes is useless.
    pub is_final: bool,
    pub retry_after: Option<Duration>,
}

impl ProviderError {
    pub(super) fn read(error: &Value, words: &ProviderWords) -> Self {
        let codes = || words.error_code_keys.iter().filter_map(|key| in_value(key, error));
        let is_named = |names: &[String]| codes().any(|code| is_among(names, code.as_str()));
        let as_status = |code: &Value| {
            let status = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
            (400..600).contains(&status).then_some(status as u16)
        };
        let status_by_name = [(&words.rate_limit_errors, 429), (&words.server_errors, 503)]
            .into_iter()
            .find_map(|(names, status)| is_named(names).then_some(status));
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let mut message = text(error.get("message").filter(|message| message.is_string()).unwrap_or(error));
        if let Some(cause) = words.error_cause_keys.iter().find_map(|key| in_value(key, error)) {
            message = format!("{message}: {}", text(cause));
        }
        if let Some(field) = error["param"].as_str().filter(|field| !message.contains(field)) {
            message = format!("{message} ({field})");
        }
        // Google's APIs list typed details, with the quota that was hit and the time to wait.
        let details = || error["details"].as_array().into_iter().flatten();
        let quotas = || details().filter_map(|detail| detail["violations"].as_array()).flatten();
        let is_daily =
            quotas().any(|quota| quota["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
        let delay =
            details().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        Self {
            status: codes().find_map(as_status).or(status_by_name),
            message: if is_daily { format!("the daily quota is used up: {message}") } else { message },
            is_filtered: is_named(&words.filter_errors),
            is_final: is_daily || is_named(&words.quota_errors),
            retry_after: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }
}
