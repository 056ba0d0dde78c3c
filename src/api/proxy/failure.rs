//! Why a client gets no reply, in its provider's form of an error.

use serde_json::{Value, json};

use super::Api;
use crate::report::Error;
use crate::support::text::clip;

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: u16,
    /// An object with a `message`.
    pub(super) details: Value,
    /// The upstream's own error event.
    pub(super) event: Option<Vec<u8>>,
}

impl Failure {
    pub fn new(status: u16, code: &str, message: impl std::fmt::Display) -> Self {
        Self {
            status,
            details: json!({"message": format!("rulemend: {message}"), "code": code}),
            event: None,
        }
    }

    pub fn bad_request(message: impl std::fmt::Display) -> Self {
        Self::new(400, "bad_request", message)
    }

    pub fn unreadable(error: serde_json::Error) -> Self {
        Self::bad_request(format!("the request cannot be read as JSON: {error}"))
    }

    pub fn internal() -> Self {
        Self::new(500, "internal", "the check itself failed, which is a bug")
    }

    pub fn bad_upstream(message: impl std::fmt::Display) -> Self {
        Self::new(502, "bad_upstream", message)
    }

    /// The upstream's own error, for a stream that has begun.
    pub fn of_upstream(status: u16, body: &[u8]) -> Self {
        match serde_json::from_slice::<Value>(body) {
            Ok(mut body) if body["error"]["message"].is_string() => {
                Self { status, details: body["error"].take(), event: None }
            }
            _ => Self::bad_upstream(format!(
                "the upstream answered {status}: {}",
                clip(&String::from_utf8_lossy(body), 300)
            )),
        }
    }

    pub fn body(self, api: Api) -> Vec<u8> {
        api.error(self.status, self.details).to_string().into()
    }

    pub fn event(self, api: Api) -> Vec<u8> {
        self.event.unwrap_or_else(|| {
            let mut event = Vec::new();
            api.write_event(&api.error(self.status, self.details), &mut event);
            event
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(400, "bad_schema", error)
    }
}
