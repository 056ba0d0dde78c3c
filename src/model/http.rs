//! A model behind an OpenAI-compatible endpoint.

use std::time::Duration;

use serde_json::{Map, Value, json};
use ureq::http::{HeaderMap, Uri};

use super::{Clock, Completion, LARGEST_ANSWER, Model, really_sleep, response, without_key};
use crate::support::BoxError;
use crate::support::text::clip;

const MOST_RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A [`Model`] that posts to `/chat/completions`.
///
/// It retries a lost connection and the statuses 408, 409, 429 and 5xx up to four times, waiting as
/// the server asks (up to 120 seconds) or else twice as long each time, with jitter.
#[must_use]
pub struct HttpModel {
    url: String,
    model: String,
    key: Option<String>,
    max_tokens: u32,
    tokens_field: &'static str,
    extra_body: Map<String, Value>,
    timeout: Duration,
    backoff: Duration,
    clock: Box<dyn Clock + Send>,
    agent: ureq::Agent,
}

/// A request that gave no completion.
struct Fault {
    message: String,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl HttpModel {
    /// `base_url` usually ends in `/v1`. A reply may take 10 minutes and 4,096 tokens.
    pub fn new(base_url: &str, model: impl Into<String>) -> Self {
        let (base, query) =
            base_url.trim().split_at(base_url.trim().find('?').unwrap_or(base_url.trim().len()));
        let url = format!(
            "{}/chat/completions{query}",
            base.trim_end_matches('/').trim_end_matches("/chat/completions")
        );
        let is_local = url
            .parse::<Uri>()
            .is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
        // A redirect could carry the prompt to another host.
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("rulemend/", env!("CARGO_PKG_VERSION")));
        Self {
            url,
            model: model.into(),
            key: None,
            max_tokens: 4096,
            tokens_field: "max_tokens",
            extra_body: Map::new(),
            timeout: Duration::from_secs(600),
            backoff: Duration::from_millis(500),
            clock: Box::new(really_sleep),
            agent: if is_local { config.proxy(None) } else { config }.build().into(),
        }
    }

    /// Sent as a bearer token, and removed from whatever the server says back.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into().trim().to_owned()).filter(|key| !key.is_empty()), ..self }
    }

    /// The longest reply to ask for.
    pub fn max_tokens(self, max_tokens: u32) -> Self {
        Self { max_tokens, ..self }
    }

    /// More fields for each request, such as `temperature`.
    pub fn extra_body(self, extra_body: Map<String, Value>) -> Self {
        Self { extra_body, ..self }
    }

    /// The time that one request may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The wait before the first retry, if the server names none: half a second unless set.
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff, ..self }
    }

    /// Waits by this clock.
    pub fn clock(self, clock: impl Clock + Send + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    fn body(&self, prompt: &str) -> Value {
        let mut body = self.extra_body.clone();
        let most = body.shift_remove("max_tokens").unwrap_or(self.max_tokens.into());
        if !body.contains_key("max_completion_tokens") {
            body.insert(self.tokens_field.into(), most);
        }
        body.shift_remove("stream");
        body.extend([
            ("model".into(), self.model.as_str().into()),
            ("messages".into(), json!([{"role": "user", "content": prompt}])),
        ]);
        body.into()
    }

    fn request(&self, prompt: &str) -> Result<Completion, Fault> {
        let mut request = self
            .agent
            .post(&self.url)
            .config()
            .timeout_global(Some(self.timeout))
            .build()
            .content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let transport = |error: ureq::Error| Fault {
            may_pass: matches!(
                error,
                ureq::Error::Io(_)
                    | ureq::Error::Timeout(_)
                    | ureq::Error::ConnectionFailed
                    | ureq::Error::Protocol(_)
            ),
            retry_after: None,
            message: match error {
                ureq::Error::BodyExceedsLimit(_) => {
                    format!("the answer is larger than {LARGEST_ANSWER} bytes")
                }
                ureq::Error::Timeout(_) => format!("the request timed out after {:?}", self.timeout),
                ureq::Error::Io(error) => crate::support::text::cause(&error),
                ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
                    "the base URL or the key is not well formed; a URL starts with http:// or https://".into()
                }
                other => other.to_string(),
            },
        };
        let mut answer = request.send(self.body(prompt).to_string()).map_err(transport)?;
        let body =
            answer.body_mut().with_config().limit(LARGEST_ANSWER as u64).read_to_vec().map_err(transport)?;
        let status = answer.status();
        let error = match response::read(&String::from_utf8_lossy(&body)) {
            Ok(completion) if status.is_success() => return Ok(completion),
            Ok(_) => response::BodyError { status: None, message: String::new(), is_filtered: false },
            Err(error) if error.is_filtered => {
                return Ok(Completion {
                    finish_reason: Some("content_filter".into()),
                    ..Completion::default()
                });
            }
            Err(error) => error,
        };
        let status = error.status.filter(|_| status.is_success()).unwrap_or(status.as_u16());
        let message = format!("status {status}: {}", error.message);
        Err(Fault {
            message,
            may_pass: matches!(status, 408 | 409 | 429 | 500..600),
            retry_after: self.retry_after(answer.headers()),
        })
    }

    fn retry_after(&self, headers: &HeaderMap) -> Option<Duration> {
        let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
        let number = |name: &str, per_second: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
        };
        let date = || {
            Some(
                httpdate::parse_http_date(header("retry-after")?)
                    .ok()?
                    .duration_since(self.clock.now())
                    .unwrap_or_default(),
            )
        };
        number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
    }

    fn give_up(&self, message: &str) -> BoxError {
        // Only the host, since the rest of a URL may hold a secret.
        let host = self
            .url
            .parse::<Uri>()
            .ok()
            .and_then(|uri| Some(format!(" at {}", uri.authority()?.as_str().rsplit('@').next()?)));
        let message = self.key.as_deref().map_or_else(|| message.into(), |key| message.replace(key, "[key]"));
        format!("the model endpoint{} failed: {}", host.unwrap_or_default(), clip(&message, 600)).into()
    }
}

impl Model for HttpModel {
    fn complete(&mut self, prompt: &str) -> Result<Completion, BoxError> {
        let mut retries = 0;
        loop {
            let fault = match self.request(prompt) {
                Ok(Completion { text, reasoning, finish_reason, refusal }) => {
                    let clean = |text: String| without_key(&text, self.key.as_deref());
                    return Ok(Completion {
                        text: clean(text),
                        reasoning: clean(reasoning),
                        finish_reason: finish_reason.map(clean),
                        refusal: refusal.map(clean),
                    });
                }
                Err(fault) => fault,
            };
            if self.tokens_field == "max_tokens"
                && fault.message.contains("max_completion_tokens")
                && !fault.may_pass
            {
                self.tokens_field = "max_completion_tokens";
                continue;
            }
            if !fault.may_pass || retries == MOST_RETRIES {
                return Err(self.give_up(&fault.message));
            }
            let jittered = || {
                self.backoff
                    .saturating_mul(1 << retries)
                    .min(LONGEST_WAIT)
                    .mul_f64(1.0 - fastrand::f64() / 4.0)
            };
            let wait = fault.retry_after.unwrap_or_else(jittered);
            if wait > LONGEST_WAIT {
                return Err(self.give_up(&format!(
                    "it asks for a wait of {} seconds, and the most is 120; {}",
                    wait.as_secs(),
                    fault.message
                )));
            }
            tracing::warn!(?wait, "the model endpoint failed; trying again");
            self.clock.sleep(wait)?;
            retries += 1;
        }
    }
}

impl std::fmt::Debug for HttpModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpModel").field("model", &self.model).finish_non_exhaustive()
    }
}
