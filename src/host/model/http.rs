//! A model behind an OpenAI-compatible endpoint.

use std::time::{Duration, SystemTime};

use serde_json::{Map, Value};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use super::{LARGEST_ANSWER, hide_keys, transport};
use crate::host::clock;
use crate::loops::Request;
use crate::loops::model::{Clock, Completion, Model};
use crate::provider::ProviderError;
use crate::provider::request::{Body, RESERVED_FIELDS};
use crate::support::BoxError;
use crate::support::text::{cause, clip};

const MOST_RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// An error that has one of these is about structured output, whatever its status.
const STRUCTURE_WORDS: &[&str] =
    &["response_format", "json_schema", "json schema", "structured output", "grammar"];

/// A [`Model`] that posts to `/chat/completions`.
///
/// It retries a lost connection and the statuses 408, 409, 429 and 5xx up to four times, waiting as
/// the server asks (up to 120 seconds) or else twice as long each time, with jitter.
#[derive(derive_more::Debug)]
#[debug("HttpModel {{ model: {:?}, .. }}", body.model)]
#[must_use]
pub struct HttpModel {
    url: String,
    body: Body,
    key: Option<String>,
    headers: Vec<(String, String)>,
    is_structured: bool,
    timeout: Duration,
    backoff: Duration,
    clock: Box<dyn Clock + Send>,
    /// Making a client cannot fail, so an error waits for the first call.
    agent: Result<ureq::Agent, String>,
}

impl HttpModel {
    /// `base_url` usually ends in `/v1`. A reply may take 10 minutes, and has no limit of tokens.
    pub fn new(base_url: &str, model: impl Into<String>) -> Self {
        let base_url = base_url.trim();
        let (base, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
        let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = format!("{base}/chat/completions{query}");
        Self {
            agent: transport::agent(&url),
            url,
            body: Body { model: model.into(), ..Body::default() },
            key: None,
            headers: Vec::new(),
            is_structured: false,
            timeout: Duration::from_secs(600),
            backoff: Duration::from_millis(500),
            clock: Box::new(clock::sleep),
        }
    }

    /// Sent as a bearer token, and kept out of errors.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into().trim().to_owned()).filter(|key| !key.is_empty()), ..self }
    }

    /// One more request header, such as Azure's `api-key`. Its value is kept out of errors.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends the document loop's schema as `response_format`. The reply is checked all the same.
    pub fn structured(self, is_structured: bool) -> Self {
        Self { is_structured, ..self }
    }

    /// The longest reply to ask for. It wins over a limit in the extra body.
    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        self.body.max_tokens = Some(max_tokens);
        self
    }

    /// More fields for each request, such as `temperature`. `model`, `messages` and `stream` are left out, with a
    /// warning in the log.
    pub fn extra_body(mut self, extra_body: Map<String, Value>) -> Self {
        for field in RESERVED_FIELDS.into_iter().filter(|field| extra_body.contains_key(*field)) {
            tracing::warn!(field, "this field of the extra body is not sent");
        }
        self.body.extra = extra_body;
        self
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

    /// Later headers replace earlier ones of the same name.
    fn all_headers(&self) -> Result<HeaderMap, String> {
        let bearer = self.key.as_ref().map(|key| ("authorization".into(), format!("Bearer {key}")));
        let json = ("content-type".into(), "application/json".into());
        let mut headers = HeaderMap::new();
        for (name, value) in [&json].into_iter().chain(&bearer).chain(&self.headers) {
            let name = HeaderName::try_from(name.trim()).map_err(|_| "a header's name is not well formed")?;
            let mut value = HeaderValue::try_from(value.trim())
                .map_err(|_| format!("the key or value for the header `{name}` is not well formed"))?;
            value.set_sensitive(true);
            headers.try_insert(name, value).map_err(|_| "there are too many headers")?;
        }
        Ok(headers)
    }

    fn request(&self, body: &Value) -> Result<Completion, ProviderError> {
        let lasting = |message| ProviderError { message, is_final: true, ..ProviderError::default() };
        let agent = self.agent.clone().map_err(lasting)?;
        let mut request = agent.post(&self.url).config().timeout_global(Some(self.timeout)).build();
        for (name, value) in &self.all_headers().map_err(lasting)? {
            request = request.header(name, value);
        }
        let mut answer = request.send(body.to_string()).map_err(|error| self.explain(error))?;
        let body = answer.body_mut().with_config().limit(LARGEST_ANSWER as u64).read_to_vec();
        let body = body.map_err(|error| self.explain(error))?;
        let (status, headers) = (answer.status(), answer.headers());
        let mut error = match completion_in(&String::from_utf8_lossy(&body)) {
            Ok(completion) if status.is_success() => return Ok(completion),
            Err(error) if error.is_filtered => {
                return Ok(Completion { finish_reason: Some("content_filter".into()), ..Default::default() });
            }
            other => other.err().unwrap_or_default(),
        };
        let status = error.status.filter(|_| status.is_success()).unwrap_or(status.as_u16());
        let advice = headers.get("x-should-retry").and_then(|advice| advice.to_str().ok()?.parse().ok());
        error.message = format!("status {status}: {}", error.message);
        if status == 404 {
            error.message += "; check the model's name, and whether the base URL needs /v1";
        }
        error.is_final |= !advice.unwrap_or(matches!(status, 408 | 409 | 429 | 500..600));
        error.retry_after = retry_after(headers).filter(|wait| !wait.is_zero()).or(error.retry_after);
        Err(error)
    }

    fn explain(&self, error: ureq::Error) -> ProviderError {
        use ureq::Error as E;
        let (message, may_pass) = match error {
            E::BodyExceedsLimit(_) => (format!("the answer is larger than {LARGEST_ANSWER} bytes"), false),
            E::Timeout(_) => (format!("the request timed out after {:?}", self.timeout), true),
            E::BadUri(_) | E::Http(_) => {
                ("the base URL is not well formed; a URL starts with http:// or https://".into(), false)
            }
            other if other.to_string().contains("invalid peer certificate") => {
                (format!("{other}; for a private certificate authority, set SSL_CERT_FILE"), false)
            }
            E::Io(error) => (cause(&error), true),
            other => (other.to_string(), matches!(other, E::ConnectionFailed | E::Protocol(_))),
        };
        ProviderError { message, is_final: !may_pass, ..ProviderError::default() }
    }

    fn give_up(&self, message: &str) -> BoxError {
        // Only the host, since the rest of a URL may hold a secret.
        let uri: Uri = self.url.parse().unwrap_or_default();
        let host = uri.authority().and_then(|all| Some(format!(" at {}", all.as_str().rsplit('@').next()?)));
        let message = hide_keys(message, self.headers.iter().map(|(_, value)| value).chain(&self.key));
        format!("the model endpoint{} failed: {}", host.unwrap_or_default(), clip(&message, 1000)).into()
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let number = |name: &str, per_second: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let date = |name: &str| httpdate::parse_http_date(header(name)?).ok();
    // By the server's own clock, which may differ from ours.
    let now = date("date").unwrap_or_else(SystemTime::now);
    let until_date = || Some(date("retry-after")?.duration_since(now).unwrap_or_default());
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(until_date)
}

fn completion_in(body: &str) -> Result<Completion, ProviderError> {
    let body = body.trim_start_matches('\u{feff}').trim();
    Completion::read(&serde_json::from_str(body).map_err(|_| {
        let message = format!("the answer is not JSON: {body}");
        ProviderError { status: body.is_empty().then_some(502), message, ..ProviderError::default() }
    })?)
}

impl Model for HttpModel {
    fn complete(&mut self, request: &Request) -> Result<Completion, BoxError> {
        let (schema, mut retries) = (request.schema.as_deref().filter(|_| self.is_structured), 0);
        let why = loop {
            let error = match self.request(&self.body.json(&request.messages, schema)) {
                Ok(completion) => return Ok(completion),
                Err(error) if error.is_final && self.body.adapts_to(&error.message) => continue,
                Err(error) => error,
            };
            let said = error.message;
            if schema.is_some() && STRUCTURE_WORDS.iter().any(|word| said.to_lowercase().contains(word)) {
                let why = "it has no structured output, or none for this schema";
                break format!("{why}; ask without `--structured`. It says {said}");
            }
            let backoff = self.backoff.saturating_mul(1 << retries).min(LONGEST_WAIT);
            let wait = error.retry_after.unwrap_or(backoff.mul_f64(1.0 - fastrand::f64() / 4.0));
            if error.is_final || retries == MOST_RETRIES {
                break said;
            } else if wait > LONGEST_WAIT {
                let seconds = wait.as_secs();
                break format!("it asks for a wait of {seconds} seconds, and the most is 120; {said}");
            }
            tracing::warn!(?wait, "the model endpoint failed; trying again");
            self.clock.sleep(wait)?;
            retries += 1;
        };
        Err(self.give_up(&why))
    }
}
