//! Decides what to ask next, and does no I/O.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use super::conversation::Conversation;
use super::refill::Refill;
use super::report::{GenerateAttempt, GenerateReport, GenerateStatus};
use crate::document::prompts::Rejection;
use crate::document::select::examples::Borrowing;
use crate::document::validator::Validator;
use crate::document::{DocumentPack, Options, ParserOptions, ReplyOptions};
use crate::loops::model::Completion;
use crate::loops::retry::{BACKOFF, MAX_ATTEMPTS, delay_after};
use crate::loops::{Message, Request};
use crate::provider::Usage;
use crate::report::{Code, Error, Problem, Report};
use crate::support::stack;
use crate::support::text::clip;
use crate::vocabulary::Ending;

/// The document loop with the calls left to you, so that any client or runtime can drive it.
///
/// ```
/// use rulemend::{Message, Pack};
///
/// let pack = Pack::from_schema(serde_json::json!({"properties": {"nights": {"type": "integer"}}}))?;
/// let mut dialogue = pack.dialogue([Message::new("user", "Book four nights.")])?.grounded(true);
/// let mut replies = ["nights: 2", "nights: 4"].into_iter();
/// while let Some(_request) = dialogue.request()? {
///     dialogue.feed(replies.next().unwrap())?;
/// }
/// assert_eq!(dialogue.report().document, Some(serde_json::json!({"nights": 4})));
/// # Ok::<(), rulemend::Error>(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("Dialogue {{ attempts: {}, .. }}", attempts.len())]
#[must_use]
pub struct Dialogue {
    pack: Arc<DocumentPack>,
    pub(super) conversation: Conversation,
    options: ParserOptions,
    source: Option<String>,
    is_grounded: bool,
    max_attempts: u32,
    backoff: Duration,
    attempts: Vec<GenerateAttempt>,
    /// The values that are settled, and the fields that are not.
    refill: Option<Refill>,
    /// Asking for just those fields has failed, so the next request has the whole form again.
    starts_afresh: bool,
    /// A doubt for each field that a reply filled with the source's own words, though they were none of its options.
    /// A later reply may not leave it empty.
    stated: Vec<Problem>,
    /// The model refused, or the server cuts the prompt, which another try would only make longer.
    is_hopeless: bool,
}

/// Whether the model gave the same reply again, or one with just the same faults.
fn repeats(before: &GenerateAttempt, last: &GenerateAttempt) -> bool {
    let faults = |GenerateAttempt { report, .. }: &GenerateAttempt| -> Vec<_> {
        report.problems.iter().map(|fault| (fault.pointer.clone(), fault.message.clone())).collect()
    };
    before.reply.trim() == last.reply.trim() || faults(before) == faults(last)
}

impl Dialogue {
    pub(crate) fn new(pack: Arc<DocumentPack>, options: ParserOptions, messages: Vec<Message>) -> Self {
        Self {
            pack,
            conversation: Conversation::new(messages),
            options,
            source: None,
            is_grounded: false,
            max_attempts: MAX_ATTEMPTS,
            backoff: BACKOFF,
            attempts: Vec::new(),
            refill: None,
            starts_afresh: false,
            stated: Vec::new(),
            is_hopeless: false,
        }
    }

    /// The text that the document is to be drawn from. Each reply is checked against it.
    pub fn source(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// Adds to the parser's policy, and sets the source.
    pub fn options(self, options: Options) -> Self {
        Self { options: self.options.with(&options), source: options.source.or(self.source), ..self }
    }

    /// Takes the task for the [`source`](Self::source), unless one is set.
    pub fn grounded(self, is_grounded: bool) -> Self {
        Self { is_grounded, ..self }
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
    ///
    /// # Errors
    /// [`Error::Template`] if one of the pack's templates fails.
    pub fn request(&self) -> Result<Option<Request>, Error> {
        if self.is_over() {
            return Ok(None);
        }
        let brief =
            self.pack.brief(&self.conversation.task.content, &self.options.policy, self.grounds().is_some());
        let rejected = self.attempts.last().map(|GenerateAttempt { reply, report, .. }| Rejection {
            reply,
            problems: &report.problems,
            retry_prompt: report.retry_prompt.as_deref(),
            cut_off: report.has(Code::CutOff),
            is_repeated: self.starts_afresh
                || matches!(&self.attempts[..], [.., before, last] if repeats(before, last)),
        });
        let prompt = match (&self.refill, rejected) {
            (Some(Refill { paths, kept }), Some(last)) if !self.starts_afresh => {
                self.pack.prompts.refill(brief, paths, kept, last.problems)?
            }
            (_, rejected) => self.pack.prompts.generation(brief, rejected)?,
        };
        let (messages, prompt) = self.conversation.continued(prompt);
        let delay = delay_after(self.attempts.len() as u32, self.backoff);
        Ok(Some(Request { messages, prompt, schema: Some(self.pack.schema.for_providers()), delay }))
    }

    /// Takes the model's reply to the request.
    ///
    /// # Errors
    /// [`Error::Template`] if one of the pack's templates fails, [`Error::Ended`] if there was no request.
    pub fn feed(&mut self, reply: impl Into<Completion>) -> Result<&GenerateAttempt, Error> {
        self.feed_validated(reply.into(), None)
    }

    pub(crate) fn feed_validated(
        &mut self,
        reply: Completion,
        validator: Option<&dyn Validator>,
    ) -> Result<&GenerateAttempt, Error> {
        let request = self.request()?.ok_or(Error::Ended)?;
        let is_refused = reply.ending(&self.pack.vocabulary) == Ending::Refused;
        let report = match is_refused {
            true => self.pack.refusal(Problem::new(Code::Refusal, "", reply.refusal_message())),
            false => self.read(&reply, validator),
        };
        let goes_on_from_first = request.messages.len() > self.conversation.earlier.len() + 1;
        let first_tokens =
            self.attempts.first().filter(|_| goes_on_from_first).map_or(0, |first| first.usage.input_tokens);
        let cut = reply.usage.cut_of(&request.prompt, first_tokens);
        let is_blind = cut.as_ref().is_some_and(|cut| !self.options.policy.allows(cut));
        let report = self.pack.with_room(|| self.checked(report, cut))?;
        self.is_hopeless = is_refused || is_blind;
        let next = Arc::clone(&self.pack).with_room(|| self.refill_after(&reply, &report));
        // A model that is asked the same again answers the same.
        self.starts_afresh = self.refill.is_some() && (next.is_none() || next == self.refill);
        self.refill = next.or(self.refill.take().filter(|refill| refill.is_beyond(&report)));
        let number = self.attempts.len() as u32 + 1;
        tracing::info!(attempt = number, status = %report.status, "asked for a document");
        let Completion { text, finish_reason, usage, .. } = reply;
        Ok(self.attempts.push_mut(GenerateAttempt { number, reply: text, finish_reason, report, usage }))
    }

    /// The outcome so far.
    pub fn report(&self) -> GenerateReport {
        stack::with_room(self.pack.limits.depth, || self.outcome())
    }

    fn outcome(&self) -> GenerateReport {
        let last = self.attempts.last().map(|last| &last.report);
        let document = last.and_then(|last| last.document.clone());
        let status = match document {
            Some(_) => GenerateStatus::Valid,
            None if !self.is_over() => GenerateStatus::Unfinished,
            None if self.is_hopeless => GenerateStatus::Unfixable,
            None => GenerateStatus::Exhausted,
        };
        let mut usage = Usage::default();
        self.attempts.iter().for_each(|attempt| usage += attempt.usage);
        let warnings = last.map(|last| last.warnings.clone()).unwrap_or_default();
        let evidence = last.filter(|_| document.is_some()).and_then(|last| last.evidence.clone());
        GenerateReport { status, document, evidence, warnings, attempts: self.attempts.clone(), usage }
    }

    fn is_over(&self) -> bool {
        let has_document = self.attempts.last().is_some_and(|last| last.report.document.is_some());
        has_document || self.is_hopeless || self.attempts.len() >= self.max_attempts as usize
    }

    /// The source, and what else a document may draw on.
    fn grounds(&self) -> Option<(&str, String)> {
        let task = &*self.conversation.task.content;
        let source = self.source.as_deref().or(self.is_grounded.then_some(task))?;
        Some((source, self.conversation.background() + if self.source.is_some() { task } else { "" }))
    }

    fn read(&self, reply: &Completion, validator: Option<&dyn Validator>) -> Report {
        let (source, background) = self.grounds().unzip();
        let options = self.options.for_reply(reply.finish_reason.as_deref(), source);
        self.read_with(
            reply,
            ReplyOptions { background: &background.unwrap_or_default(), validator, ..options },
        )
    }

    fn read_with(&self, reply: &Completion, options: ReplyOptions<'_>) -> Report {
        match &self.refill {
            Some(refill) => refill.read(&self.pack, &reply.text, options),
            None => self.pack.normalize(&reply.text, options),
        }
    }

    /// The fields to ask for again, if nothing else is at fault. A secret is never shown to the model.
    fn refill_after(&mut self, reply: &Completion, report: &Report) -> Option<Refill> {
        let applies = report.document.is_none() && !self.pack.schema.has_secrets();
        let (source, background) = self.grounds().filter(|_| applies)?;
        let options = self.options.for_reply(reply.finish_reason.as_deref(), None);
        let draft =
            self.read_with(reply, ReplyOptions { is_fragment: true, check: None, ..options }).document?;
        let is_on_option =
            |problem: &Problem| problem.is(Code::Option) && draft.pointer(&problem.pointer).is_some();
        let faulty = report.problems.iter().filter(|_| !report.is_only_ungrounded());
        let mut fields: Vec<_> = faulty
            .map(|problem| is_on_option(problem).then(|| problem.pointer.clone()))
            .collect::<Option<_>>()?;
        let stated = fields.iter().filter_map(|pointer| {
            let words =
                draft.pointer(pointer)?.as_str().filter(|words| self.pack.is_quoted(words, source))?;
            let message = format!(
                "the given text has \"{}\" for this field; pick the option that means it",
                clip(words, 80)
            );
            Some(Problem::warning(Code::UnusedFact, pointer, message))
        });
        let (stated, doubted): (Vec<_>, _) =
            (stated.collect(), self.pack.doubted_fields(&draft, source, &background));
        self.stated.extend(stated);
        fields.extend(doubted?);
        Refill::new(draft, &fields)
    }

    /// Rejects a valid document that copies an example, or whose prompt was cut.
    fn checked(&self, mut report: Report, cut: Option<Problem>) -> Result<Report, Error> {
        let (mut problems, mut warnings) = (Vec::new(), Vec::from_iter(cut));
        if let Some(document) = &report.document {
            let source = self.source.as_deref().unwrap_or_default();
            let said = [&self.conversation.background(), &self.conversation.task.content, source].join("\n");
            match self.pack.borrowing(document, &said)? {
                Borrowing::Whole(copy) => problems.push(copy),
                // With a source, they are `ungrounded` already.
                Borrowing::Values(_)
                    if report.warnings.iter().any(|warning| warning.is(Code::Ungrounded)) => {}
                Borrowing::Values(values) => warnings.extend(values),
            }
            let is_empty = |doubt: &&Problem| document.pointer(&doubt.pointer).is_none_or(Value::is_null);
            warnings.extend(self.stated.iter().filter(is_empty).unique_by(|doubt| &doubt.pointer).cloned());
            let policy = &self.options.policy;
            problems.extend(warnings.extract_if(.., |warning| warning.doubt && !policy.allows(warning)));
            problems.extend(warnings.iter().filter(|_| policy.deny_warnings).cloned());
        }
        report.warnings.append(&mut warnings);
        Ok(if problems.is_empty() { report } else { self.pack.reject(report, problems) })
    }
}
