//! The document loop: ask, repair locally, and ask again only where that is not enough.

mod conversation;
mod dialogue;
mod refill;
mod report;

pub use dialogue::Dialogue;
pub use report::{GenerateAttempt, GenerateReport, GenerateStatus};

use super::Message;
use super::broken_off::BrokenOff;
use super::model::{Clock, Model};
use super::retry::{RetryPolicy, retry_setters};
use crate::document::Options;
use crate::report::Error;

/// One job for the document loop, which runs a [`Dialogue`] with a [`Model`]. [`Parser::generate`](crate::Parser::generate)
/// makes it.
#[must_use]
pub struct Generate<'a> {
    /// Making a job cannot fail, so an error waits for `run`.
    dialogue: Result<Dialogue, Error>,
    retries: RetryPolicy<'a, GenerateAttempt>,
}

impl<'a> Generate<'a> {
    pub(crate) fn new(dialogue: Result<Dialogue, Error>, clock: impl Clock + 'a) -> Self {
        Self { dialogue, retries: RetryPolicy::new(clock) }
    }

    retry_setters!(GenerateAttempt);

    /// How each reply is normalized.
    pub fn options(self, options: Options) -> Self {
        Self { dialogue: self.dialogue.map(|dialogue| dialogue.options(options)), ..self }
    }

    /// As [`Dialogue::grounded`].
    pub fn grounded(self, is_grounded: bool) -> Self {
        Self { dialogue: self.dialogue.map(|dialogue| dialogue.grounded(is_grounded)), ..self }
    }

    /// Starts each request with a system prompt.
    pub fn system(mut self, prompt: &str) -> Self {
        if let Ok(dialogue) = &mut self.dialogue {
            dialogue.conversation.earlier.push(Message::new("system", prompt));
        }
        self
    }

    /// Runs the loop.
    ///
    /// # Errors
    /// If the model, the clock, the observer or a template fails, or the pack is for code. If it was the model,
    /// [`Error::generate_report`] has the attempts so far.
    pub fn run(mut self, model: &mut dyn Model) -> Result<GenerateReport, Error> {
        let mut dialogue =
            self.dialogue?.max_attempts(self.retries.max_attempts).backoff(self.retries.backoff);
        while let Some(request) = dialogue.request()? {
            self.retries.wait(request.delay)?;
            let reply = model.complete(&request).map_err(|cause| {
                BrokenOff::error(cause, GenerateReport { status: GenerateStatus::Error, ..dialogue.report() })
            })?;
            self.retries.observe(dialogue.feed(reply)?)?;
        }
        Ok(dialogue.report())
    }
}
