//! Reads a provider's error.

use std::time::Duration;

use serde_json::Value;

use super::keys::{in_value, is_among};
use crate::vocabulary::ProviderWords;

/// Why a request gave no reply. A body may hold one, whatever the status line said.
#[derive(Default)]
pub(crate) struct ProviderError {
    /// The HTTP status that the body itself gives.
    pub status: Option<u16>,
    pub message: String,
    pub is_filtered: bool,
    /// A retry within minutes is useless, as when a quota is used up.
    pub is_final: bool,
    pub retry_after: Option<Duration>,
}

impl ProviderError {
    pub(super) fn read(error: &Value, words: &ProviderWords) -> Self {
        let codes = || in_value(&words.error_code_keys, error);
        let is_named = |names: &[String]| codes().any(|code| is_among(names, code.as_str()));
        let as_status = |code: &Value| {
            let status = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
            (400..600).contains(&status).then_some(status as u16)
        };
        let rate_limit = is_named(&words.rate_limit_errors).then_some(429);
        let status_by_name = rate_limit.or(is_named(&words.server_errors).then_some(503));
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let mut message = text(error.get("message").filter(|message| message.is_string()).unwrap_or(error));
        if let Some(cause) = in_value(&words.error_cause_keys, error).next() {
            message = format!("{message}: {}", text(cause));
        }
        if let Some(field) = error["param"].as_str().filter(|field| !message.contains(field)) {
            message = format!("{message} ({field})");
        }
        // Google's APIs list typed details, with the quota that was hit and the time to wait.
        let details = || error["details"].as_array().into_iter().flatten();
        let mut quotas = details().filter_map(|detail| detail["violations"].as_array()).flatten();
        let is_daily = quotas.any(|quota| quota["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
        let delay = details().find_map(|each| each["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        Self {
            status: codes().find_map(as_status).or(status_by_name),
            message: if is_daily { format!("the daily quota is used up: {message}") } else { message },
            is_filtered: is_named(&words.filter_errors),
            is_final: is_daily || is_named(&words.quota_errors),
            retry_after: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }
}
