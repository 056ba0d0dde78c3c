//! The document loop: ask, repair locally, and ask again only on a rejection.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::retry::{RetryPolicy, retry_setters};
use crate::document::judge::Judge;
use crate::document::prompts::Rejection;
use crate::document::{DocumentPack, Options};
use crate::model::{Completion, Model};
use crate::report::error::Error;
use crate::report::{Code, Problem, Report, Status};
use crate::support::BoxError;
use crate::syntax::Ending;

/// The outcome of the document loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GenerateReport {
    /// How the loop ended.
    pub status: GenerateStatus,
    /// The valid document; absent unless `status` is `valid`.
    pub document: Option<Value>,
    /// Every reply, the oldest first.
    pub attempts: Vec<GenerateAttempt>,
}

/// How the document loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GenerateStatus {
    /// There is a valid document.
    Valid,
    /// The model or its content filter refused.
    Unfixable,
    /// The attempts are used up.
    Exhausted,
}

/// One reply, and what normalizing it gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GenerateAttempt {
    /// From 1.
    pub number: u32,
    /// The reply, as it came.
    pub reply: String,
    /// Why the model stopped, if its server said.
    pub finish_reason: Option<String>,
    /// The reply's report.
    pub report: Report,
}

type Check<'a> = Box<dyn FnMut(&Value) -> Result<Vec<Problem>, BoxError> + 'a>;

/// One job for the document loop. [`Pack::generate`] makes it.
#[must_use]
pub struct Generate<'a> {
    pack: Arc<DocumentPack>,
    /// Making a job cannot fail, so this waits for `run`.
    wrong_pack: Option<Error>,
    task: &'a str,
    options: Options,
    check: Option<Check<'a>>,
    judge: Option<Judge<'a>>,
    retries: RetryPolicy<'a, GenerateAttempt>,
}

impl<'a> Generate<'a> {
    pub(crate) fn new(pack: Arc<DocumentPack>, wrong_pack: Option<Error>, task: &'a str) -> Self {
        Self {
            pack,
            wrong_pack,
            task,
            options: Options::default(),
            check: None,
            judge: None,
            retries: RetryPolicy::default(),
        }
    }

    retry_setters!(GenerateAttempt);

    /// How each reply is normalized.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The caller's own check of a valid document. Problems reject it, and an error ends the loop.
    pub fn check(self, check: impl FnMut(&Value) -> Result<Vec<Problem>, BoxError> + 'a) -> Self {
        Self { check: Some(Box::new(check)), ..self }
    }

    #[cfg(feature = "python")]
    pub(crate) fn judge(self, judge: Option<Judge<'a>>) -> Self {
        Self { judge, ..self }
    }

    /// Runs the loop.
    ///
    /// # Errors
    /// If the model, the clock, the check, the observer or a template fails, or the pack is for code.
    pub fn run(mut self, model: &mut dyn Model) -> Result<GenerateReport, Error> {
        self.wrong_pack.take().map_or(Ok(()), Err)?;
        let (mut attempts, mut were_cut_off) = (Vec::<GenerateAttempt>::new(), Vec::new());
        for number in 1..=self.retries.max_attempts {
            self.retries.wait_after(number - 1)?;
            let rejected: Vec<_> = attempts
                .iter()
                .zip(&were_cut_off)
                .map(|(GenerateAttempt { reply, report, .. }, &cut_off)| Rejection { reply, report, cut_off })
                .collect();
            let prompt = self.pack.prompts.generation(&self.pack.schema, self.task, &rejected)?;
            let reply = model.complete(&prompt).map_err(Error::Model)?;
            let (report, ending) = (self.normalize(&reply), reply.ending(&self.pack.vocabulary));
            were_cut_off.push(report.has(Code::CutOff));
            let report = self.checked(report)?;
            tracing::info!(attempt = number, status = %report.status, "asked for a document");
            let document = report.document.clone();
            let attempt =
                GenerateAttempt { number, reply: reply.text, finish_reason: reply.finish_reason, report };
            self.retries.observe(&attempt)?;
            attempts.push(attempt);
            if document.is_some() || ending == Ending::Refused {
                let status =
                    if document.is_some() { GenerateStatus::Valid } else { GenerateStatus::Unfixable };
                return Ok(GenerateReport { status, document, attempts });
            }
        }
        Ok(GenerateReport { status: GenerateStatus::Exhausted, document: None, attempts })
    }

    /// The valid documents that the template itself shows.
    fn examples(&self) -> Result<Vec<Value>, Error> {
        let prompt = self.pack.prompts.generation(&self.pack.schema, "", &[])?;
        let fenced =
            prompt.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
        Ok(fenced
            .filter_map(|block| self.pack.normalize(block, &Options::default(), None).document)
            .collect())
    }

    fn normalize(&self, reply: &Completion) -> Report {
        if reply.ending(&self.pack.vocabulary) == Ending::Refused {
            return self.pack.refusal(Code::Refusal, reply.refusal_message());
        }
        let options = Options { finish_reason: reply.finish_reason.clone(), ..self.options.clone() };
        self.pack.normalize_for(&reply.text, &options, self.judge)
    }

    /// Rejects a valid document that copies the example, or that fails the caller's check.
    fn checked(&mut self, report: Report) -> Result<Report, Error> {
        let Some(document) = report.document.as_ref().filter(|_| report.status != Status::Rejected) else {
            return Ok(report);
        };
        let is_copy = self.examples()?.contains(document);
        let problems = match &mut self.check {
            _ if is_copy => vec![Problem::new(
                Code::CopiedExample,
                "",
                "this is a copy of the example; write a document of your own for the task",
            )],
            Some(check) => check(document).map_err(Error::Interrupted)?,
            None => Vec::new(),
        };
        Ok(if problems.is_empty() { report } else { self.pack.reject(report, problems) })
    }
}
