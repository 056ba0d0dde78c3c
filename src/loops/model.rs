//! What the two loops need from outside: a model to ask, and a clock to wait by.

use std::time::Duration;

use super::Request;
use crate::provider::{ProviderError, Reply, Usage};
use crate::support::BoxError;
use crate::syntax::Notes;
use crate::syntax::calls::Names;
use crate::tree::Node;
use crate::vocabulary::{Ending, Vocabulary};

/// A language model. Any closure from a prompt to `Result<String, BoxError>` is one.
pub trait Model {
    /// Answers one request, with no memory of earlier ones.
    ///
    /// # Errors
    /// An error ends the loop, so retry what may pass before returning it.
    fn complete(&mut self, request: &Request) -> Result<Completion, BoxError>;
}

impl<F: FnMut(&str) -> Result<R, BoxError>, R: Into<Completion>> Model for F {
    fn complete(&mut self, request: &Request) -> Result<Completion, BoxError> {
        self(&request.prompt).map(Into::into)
    }
}

/// A model's answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Completion {
    /// The reply.
    pub text: String,
    /// Reasoning that the server sent beside it. It is never taken for the answer.
    pub reasoning: String,
    /// Why the model stopped, such as `stop` or `length`.
    pub finish_reason: Option<String>,
    /// The server's refusal, which ends a loop.
    pub refusal: Option<String>,
    /// What the call cost.
    pub usage: Usage,
}

impl<T: Into<String>> From<T> for Completion {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Completion {
    /// Reads what a provider returned. Of several choices, the first counts.
    pub(crate) fn read(body: &serde_json::Value) -> Result<Self, ProviderError> {
        let vocabulary = Vocabulary::base();
        let reply = Reply::read(Node::borrowing(body), &mut Notes::default(), &Names::default(), vocabulary);
        let (text, Reply { reasoning, finish_reason, refusal, usage, error, has_message, .. }) =
            (reply.answer(), reply);
        let message = match error {
            Some(error) => return Err(error),
            None if finish_reason.as_deref() == Some("error") => "the reply broke off with an error".into(),
            None if has_message || finish_reason.is_some() || refusal.is_some() || !text.is_empty() => {
                return Ok(Self { text, reasoning, finish_reason, refusal, usage });
            }
            None => body["message"]
                .as_str()
                .map_or_else(|| format!("the answer has no reply in it: {body}"), Into::into),
        };
        // A gateway may say 200 before its upstream fails.
        Err(ProviderError { status: Some(502), message, ..ProviderError::default() })
    }

    pub(crate) fn ending(&self, vocabulary: &Vocabulary) -> Ending {
        let stated = vocabulary.endings.meaning(self.finish_reason.as_deref());
        if self.refusal.is_some() { Ending::Refused } else { stated }
    }

    pub(crate) fn refusal_message(&self) -> String {
        self.refusal.as_ref().map_or("the content filter stopped the reply".into(), |why| {
            format!("the model refused: {}", crate::support::text::clip(why, 300))
        })
    }

    #[cfg(feature = "refine")]
    pub(crate) fn split(&self, vocabulary: &Vocabulary) -> crate::syntax::SplitReply {
        let mut parts = crate::syntax::split_by(&vocabulary.marks, &self.text);
        parts.thought_trace = format!("{}\n\n{}", self.reasoning, parts.thought_trace).trim().into();
        parts
    }
}

/// The passing of time, so that tests need not wait. Any closure that takes a `Duration` is one.
pub trait Clock {
    /// Waits.
    ///
    /// # Errors
    /// An error ends the loop.
    fn sleep(&mut self, duration: Duration) -> Result<(), BoxError>;
}

impl<F: FnMut(Duration) -> Result<(), BoxError>> Clock for F {
    fn sleep(&mut self, duration: Duration) -> Result<(), BoxError> {
        self(duration)
    }
}
