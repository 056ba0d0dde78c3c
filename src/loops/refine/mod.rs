//! The code-repair loop: run, diagnose, ask for a patch, guard it, run it.

mod report;

use std::sync::Arc;

pub use report::{AttemptOutcome, RefineAttempt, RefineReport, RefineStatus};

use super::retry::{RetryPolicy, delay_after, retry_setters};
use crate::code::diagnose::Diagnosis;
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::code::{CodePack, Language, guard};
use crate::model::{Completion, Model};
use crate::report::error::Error;
use crate::sandbox::{Run, Runner};
use crate::support::diff::unified;
use crate::support::text::{clip, tidy};
use crate::syntax::{Ending, SplitReply};

/// One job for the code-repair loop. [`Pack::refine`] makes it.
#[must_use]
pub struct Refine<'a> {
    pack: Arc<CodePack>,
    /// Making a job cannot fail, so this waits for `run`.
    wrong_pack: Option<Error>,
    task: &'a str,
    code: &'a str,
    stderr: Option<&'a str>,
    language: Language,
    analysis: bool,
    retries: RetryPolicy<'a, RefineAttempt>,
}

/// The failing code that the next prompt is about.
struct Failing {
    code: String,
    stderr: String,
    diagnosis: Diagnosis,
    analysis: Option<SplitReply>,
}

impl<'a> Refine<'a> {
    pub(crate) fn new(pack: Arc<CodePack>, wrong_pack: Option<Error>, task: &'a str, code: &'a str) -> Self {
        let (language, retries) = (Language::English, RetryPolicy::default());
        Self { pack, wrong_pack, task, code, stderr: None, language, analysis: true, retries }
    }

    retry_setters!(RefineAttempt);

    /// Takes the failure from a run that has happened already, in place of a first run.
    pub fn stderr(self, stderr: &'a str) -> Self {
        Self { stderr: Some(stderr), ..self }
    }

    /// The language of the prompts.
    pub fn language(self, language: Language) -> Self {
        Self { language, ..self }
    }

    /// Whether to ask for the root cause before a patch, as is the default.
    pub fn analysis(self, analysis: bool) -> Self {
        Self { analysis, ..self }
    }

    /// Runs the loop.
    ///
    /// # Errors
    /// If the model, the runner, the clock, the observer or a template fails, the code is too large, or
    /// the pack is for documents.
    pub fn run(mut self, model: &mut dyn Model, runner: &mut dyn Runner) -> Result<RefineReport, Error> {
        self.wrong_pack.take().map_or(Ok(()), Err)?;
        if self.code.len() > self.pack.limits.source_bytes {
            return Err(Error::Limit(self.pack.limits.source_message()));
        }
        let survey = guard::survey(self.code, &self.pack.policy);
        let mut report = RefineReport::new(survey.has_tests);
        let Some(mut failing) = self.first_failure(&survey.unallowed_imports, runner)? else {
            return Ok(RefineReport { status: RefineStatus::Fixed, code: Some(self.code.into()), ..report });
        };
        report.diagnosis = Some(failing.diagnosis.clone());
        while failing.diagnosis.fixable {
            let made = report.attempts.len() as u32;
            if made >= self.retries.max_attempts.min(failing.diagnosis.max_attempts.unwrap_or(u32::MAX)) {
                return Ok(RefineReport { status: RefineStatus::Exhausted, ..report });
            }
            self.retries.wait(delay_after(made, self.retries.backoff))?;
            let attempt = self.attempt(&mut failing, &mut report, model, runner)?;
            tracing::info!(attempt = attempt.number, outcome = ?attempt.outcome, "tried a patch");
            self.retries.observe(&attempt)?;
            let (outcome, code) = (attempt.outcome, attempt.code.clone());
            report.attempts.push(attempt);
            match outcome {
                AttemptOutcome::Passed => {
                    return Ok(RefineReport { status: RefineStatus::Fixed, code, ..report });
                }
                AttemptOutcome::ModelRefused => break,
                _ => {}
            }
        }
        Ok(report)
    }

    fn failing(&self, code: &str, stderr: String) -> Failing {
        Failing {
            code: code.into(),
            diagnosis: self.pack.diagnose(&stderr, self.language),
            stderr,
            analysis: None,
        }
    }

    /// `None` if there is nothing to repair.
    fn first_failure(
        &self,
        unallowed: &[(String, usize)],
        runner: &mut dyn Runner,
    ) -> Result<Option<Failing>, Error> {
        let as_failure = |(module, line): &(String, usize)| {
            let frame = format!("  File \"tool.py\", line {line}, in <module>");
            let error = format!("ImportError: Unallowed import: {module}");
            self.failing(self.code, format!("Traceback (most recent call last):\n{frame}\n{error}\n"))
        };
        let (fixable, hopeless): (Vec<_>, Vec<_>) =
            unallowed.iter().map(as_failure).partition(|import| import.diagnosis.fixable);
        // A module that is installed does not fail, but it must go all the same, and with the guide's help.
        Ok(
            match (
                self.stderr.map(|stderr| self.failing(self.code, stderr.into())),
                fixable.into_iter().next(),
            ) {
                (Some(given), Some(import)) if given.diagnosis.fixable && given.diagnosis.guide.is_none() => {
                    Some(import)
                }
                (Some(given), _) => Some(given),
                (None, Some(import)) => Some(import),
                (None, None) => match runner.run(self.code).map_err(Error::Runner)? {
                    Run::Passed => hopeless.into_iter().next(),
                    Run::Failed(stderr) => Some(self.failing(self.code, stderr)),
                    Run::TimedOut => Some(self.failing(self.code, format!("TimeLimitExceeded: {TIMED_OUT}"))),
                },
            },
        )
    }

    fn attempt(
        &self,
        failing: &mut Failing,
        RefineReport { attempts: earlier, usage, warnings, .. }: &mut RefineReport,
        model: &mut dyn Model,
        runner: &mut dyn Runner,
    ) -> Result<RefineAttempt, Error> {
        let history: Vec<_> = earlier
            .iter()
            .map(|tried| {
                EarlierAttempt::new(&tried.approach, tried.failure_reason.as_deref().unwrap_or_default())
            })
            .collect();
        let input = PromptInput {
            language: self.language,
            history: &history,
            ..PromptInput::new(self.task, &failing.code, &failing.stderr)
        };
        let mut ask = |name: &str, input: &PromptInput<'_>| {
            let prompt = self.pack.prompt(name, input)?;
            let reply = model.complete(&prompt).map_err(Error::Model)?;
            *usage += reply.usage;
            warnings.extend(reply.usage.cut_of(&prompt, 0));
            Ok::<_, Error>(reply)
        };
        let mut refusal = None;
        if self.analysis && failing.analysis.is_none() {
            let reply = ask("analysis", &input)?;
            failing.analysis = Some(reply.split(&self.pack.vocabulary));
            refusal = Some(reply).filter(|reply| reply.ending(&self.pack.vocabulary) == Ending::Refused);
        }
        let input = PromptInput { analysis: failing.analysis.as_ref(), ..input };
        let reply = refusal.map_or_else(|| ask("patch", &input), Ok)?;
        let SplitReply { code_payload, text_response, .. } = reply.split(&self.pack.vocabulary);
        let code = code_payload
            .filter(|_| !matches!(reply.ending(&self.pack.vocabulary), Ending::CutOff | Ending::Failed));
        let mut attempt = RefineAttempt {
            number: earlier.len() as u32 + 1,
            error_type: failing.diagnosis.error_type.clone(),
            root_cause: input.root_cause(&failing.diagnosis),
            approach: approach(&text_response, &failing.code, code.as_deref()),
            diff: code.as_ref().map(|code| unified(("original", &tidy(self.code)), ("patched", code))),
            code,
            outcome: AttemptOutcome::Passed,
            failure_reason: None,
            reply: reply.text.clone(),
        };
        if let Some((outcome, reason)) =
            self.try_patch(&reply, attempt.code.as_deref(), earlier, failing, runner)?
        {
            (attempt.outcome, attempt.failure_reason) = (outcome, Some(reason));
        }
        Ok(attempt)
    }

    /// `None` if the patch passes. One that runs and fails becomes the code that the next prompt shows.
    fn try_patch(
        &self,
        reply: &Completion,
        code: Option<&str>,
        earlier: &[RefineAttempt],
        failing: &mut Failing,
        runner: &mut dyn Runner,
    ) -> Result<Option<(AttemptOutcome, String)>, Error> {
        let code = match (reply.ending(&self.pack.vocabulary), code) {
            (Ending::Refused, _) => return Ok(Some((AttemptOutcome::ModelRefused, reply.refusal_message()))),
            (Ending::CutOff, _) => {
                return Ok(Some((
                    AttemptOutcome::CutOff,
                    "the reply was cut off at the length limit; write a shorter one".into(),
                )));
            }
            (Ending::Failed, _) => {
                return Ok(Some((AttemptOutcome::CutOff, "the server broke off the reply".into())));
            }
            (_, None) => {
                return Ok(Some((
                    AttemptOutcome::NoCode,
                    "the reply held no code in a closed python fence".into(),
                )));
            }
            (_, Some(code)) => code,
        };
        if let Some(same) = earlier
            .iter()
            .find(|tried| tried.code.as_ref().is_some_and(|tried| guard::is_same_code(tried, code)))
        {
            let why = same.failure_reason.as_deref().unwrap_or_default();
            return Ok(Some((
                AttemptOutcome::Repeated,
                format!(
                    "it repeats the patch of attempt {}, so try something else; that failed because {why}",
                    same.number
                ),
            )));
        }
        let verdict = self.pack.guard(self.code, code);
        if !verdict.allowed {
            let reasons: Vec<_> = verdict.problems.iter().take(4).map(ToString::to_string).collect();
            return Ok(Some((
                AttemptOutcome::Refused,
                format!("the patch was refused: {}", reasons.join("; ")),
            )));
        }
        Ok(match runner.run(code).map_err(Error::Runner)? {
            Run::Passed => None,
            Run::TimedOut => Some((AttemptOutcome::TimedOut, TIMED_OUT.into())),
            Run::Failed(stderr) => {
                *failing = self.failing(code, stderr);
                let Diagnosis { error_type, message, line, .. } = &failing.diagnosis;
                let source = line
                    .and_then(|line| code.lines().nth(line.checked_sub(1)?))
                    .map(|text| format!(" at `{}`", clip(text.trim(), 120)));
                let colon = if message.is_empty() { "" } else { ": " };
                Some((
                    AttemptOutcome::Failed,
                    format!(
                        "it raised {error_type}{}{colon}{}",
                        source.unwrap_or_default(),
                        clip(message, 300)
                    ),
                ))
            }
        })
    }
}

const TIMED_OUT: &str = "the run timed out: it did not end within its time limit";

/// What the model said it did, or else the first lines that it added.
fn approach(said: &str, before: &str, after: Option<&str>) -> String {
    if !said.is_empty() {
        return clip(said, 400).into_owned();
    }
    let old: foldhash::HashSet<_> = before.lines().map(str::trim).collect();
    let added: Vec<_> = after
        .into_iter()
        .flat_map(str::lines)
        .map(str::trim)
        .filter(|line| !old.contains(line))
        .take(4)
        .collect();
    if added.is_empty() { "no new code".into() } else { format!("wrote `{}`", clip(&added.join("; "), 300)) }
}
