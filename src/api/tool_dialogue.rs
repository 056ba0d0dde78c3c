//! Asks again until a model's turn is valid calls or a final answer. It does no I/O.

use std::time::Duration;

use super::Toolset;
use super::reply::Reply;
use super::retry_turns::turns_after;
use crate::loops::retry::{BACKOFF, MAX_ATTEMPTS, delay_after};
use crate::loops::{Message, Request};
use crate::report::{Code, Error, Status, ToolReport};
use crate::support::stack;

/// One turn of an agent, with the calls to the model left to you. Send your tools with each request.
///
/// ```
/// use rulemend::{Message, Toolset};
/// let dim = serde_json::json!({"name": "dim", "input_schema": {"required": ["level"]}});
/// let mut dialogue = Toolset::new(&dim)?.dialogue([Message::new("user", "Dim it to 40.")]);
/// let mut replies = ["[dim()]", "[dim(level=40)]"].into_iter();
/// while let Some(_request) = dialogue.request() {
///     dialogue.feed(replies.next().unwrap())?;
/// }
/// assert_eq!(dialogue.attempts()[1].calls[0].arguments, Some(serde_json::json!({"level": 40})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("ToolDialogue {{ attempts: {}, .. }}", attempts.len())]
#[must_use]
pub struct ToolDialogue {
    tools: Toolset,
    messages: Vec<Message>,
    /// The last rejected reply and the answer to it.
    retry: Vec<Message>,
    attempts: Vec<ToolReport>,
    max_attempts: u32,
    backoff: Duration,
}

impl ToolDialogue {
    pub(super) fn new(tools: Toolset, messages: Vec<Message>) -> Self {
        let (retry, attempts) = Default::default();
        Self { tools, messages, retry, attempts, max_attempts: MAX_ATTEMPTS, backoff: BACKOFF }
    }

    /// How often the model is asked: 3 times unless set, and at least once.
    pub fn max_attempts(self, max_attempts: u32) -> Self {
        Self { max_attempts: max_attempts.max(1), ..self }
    }

    /// The [`delay`](Request::delay) of the second request, which then doubles: 1 second unless set.
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff, ..self }
    }

    /// What to ask the model now, or `None` at the end. It stays the same until a reply is fed.
    pub fn request(&self) -> Option<Request> {
        let delay = delay_after(self.attempts.len() as u32, self.backoff);
        let messages =
            || stack::with_room(self.tools.limits().depth, || [&self.messages[..], &self.retry].concat());
        (!self.is_over()).then(|| Request::of_chat(messages(), delay))
    }

    /// Takes the model's reply to the request.
    ///
    /// # Errors
    /// [`Error::Ended`] if there was no request.
    pub fn feed<'r>(&mut self, reply: impl Into<Reply<'r>>) -> Result<&ToolReport, Error> {
        let reply = reply.into();
        self.add(reply, self.tools.try_parse(reply))
    }

    /// The report on each reply so far. The last is the outcome.
    pub fn attempts(&self) -> &[ToolReport] {
        &self.attempts
    }

    /// Takes a reply that the toolset has read already.
    pub(crate) fn add(&mut self, reply: Reply<'_>, read: ToolReport) -> Result<&ToolReport, Error> {
        if self.is_over() {
            return Err(Error::Ended);
        }
        let turns = turns_after(&self.tools, reply.body, &read);
        if !turns.is_empty() {
            self.retry = turns;
        }
        Ok(self.attempts.push_mut(read))
    }

    fn is_over(&self) -> bool {
        let is_final = |last: &ToolReport| {
            last.report.status != Status::Rejected || last.has_no_call() || last.report.has(Code::Refusal)
        };
        self.attempts.last().is_some_and(is_final) || self.attempts.len() >= self.max_attempts as usize
    }
}
