//! One attempt: a patch from the pack or from the model, and what becomes of it.

use super::Refine;
use super::bench::{Bench, Failing, Outcome, TIMED_OUT};
use super::report::{AttemptOutcome, RefineAttempt, RefineReport};
use crate::code::diagnose::{Diagnosis, failing_line};
use crate::code::edits::{Target, Unusable, has_readable_tests};
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::code::{Brief, guard};
use crate::model::{Completion, Model};
use crate::report::error::Error;
use crate::support::diff::unified;
use crate::support::text::clip;
use crate::syntax::{Ending, SplitReply, split_with_blocks};

/// An outcome, and its reason as the next prompt says it.
type Setback = (AttemptOutcome, String);

/// A job under way.
pub(super) struct Repair<'r> {
    pub bench: Bench<'r>,
    pub brief: Brief<'r>,
    /// What the next prompt is about. A patch that runs and fails takes its place.
    pub failing: Failing,
    pub analysis: Option<SplitReply>,
    pub banned: Vec<String>,
    pub report: RefineReport,
}

impl Repair<'_> {
    fn target(&self) -> Target<'_> {
        let Failing { code, shown, diagnosis, .. } = &self.failing;
        let unwanted = self.banned.iter().chain(diagnosis.captures.get("module")).cloned().collect();
        Target { code, shown, original: self.bench.original, unwanted, brief: self.brief }
    }

    fn blank_attempt(&self) -> RefineAttempt {
        RefineAttempt {
            number: self.report.attempts.len() as u32 + 1,
            error_type: self.failing.diagnosis.error_type.clone(),
            root_cause: String::new(),
            approach: String::new(),
            code: None,
            diff: None,
            outcome: AttemptOutcome::Passed,
            failure_reason: None,
            reply: String::new(),
            fix: None,
        }
    }

    /// `None` if the pack has no fix for this failure that has not been tried.
    pub fn try_a_fix(&mut self, job: &Refine<'_>) -> Result<Option<RefineAttempt>, Error> {
        let found = job.pack.fixes.iter().find_map(|fix| {
            let code = fix.apply(&self.target(), &self.failing.diagnosis)?;
            self.earlier_with(&code).is_none().then_some((&fix.spec, code))
        });
        let Some((fix, code)) = found else { return Ok(None) };
        let (root_cause, approach) = (fix.why.clone(), approach("", &self.failing.code, Some(&code)));
        let attempt =
            RefineAttempt { root_cause, approach, fix: Some(fix.id.clone()), ..self.blank_attempt() };
        self.conclude(job, attempt, Ok(code)).map(Some)
    }

    pub fn ask(&mut self, job: &Refine<'_>, model: &mut dyn Model) -> Result<RefineAttempt, Error> {
        let vocabulary = &job.pack.vocabulary;
        let mut last_word = None;
        if job.analysis && self.analysis.is_none() {
            let reply = self.call(job, model, "analysis")?;
            self.analysis = Some(reply.split(vocabulary));
            last_word = Some(reply).filter(|reply| {
                reply.ending(vocabulary) == Ending::Refused || job.pack.errors.is_failure_text(&reply.text)
            });
            self.analysis.take_if(|_| last_word.is_some());
        }
        let reply = last_word.map_or_else(|| self.call(job, model, "patch"), Ok)?;
        let (SplitReply { text_response, .. }, blocks) = split_with_blocks(&vocabulary.marks, &reply.text);
        let code = match reply.ending(vocabulary) {
            Ending::Refused => Err((AttemptOutcome::ModelRefused, reply.refusal_message())),
            Ending::CutOff => Err((
                AttemptOutcome::CutOff,
                "the reply was cut off at the length limit; write a shorter one".into(),
            )),
            Ending::Failed => Err((AttemptOutcome::CutOff, "the server broke off the reply".into())),
            _ if job.pack.errors.is_failure_text(&reply.text) => Err((
                AttemptOutcome::ModelFailed,
                format!("the model's service failed: {}", clip(reply.text.trim(), 300)),
            )),
            _ => self.target().patched_by(&text_response, &blocks).map_err(|unusable| match unusable {
                Unusable::NoCode => {
                    (AttemptOutcome::NoCode, "the reply held no code in a closed python fence".into())
                }
                Unusable::BadEdit(why) => (AttemptOutcome::BadEdit, why),
            }),
        };
        let attempt = RefineAttempt {
            root_cause: PromptInput { analysis: self.analysis.as_ref(), ..PromptInput::default() }
                .root_cause(&self.failing.diagnosis),
            approach: approach(&text_response, &self.failing.code, code.as_deref().ok()),
            reply: reply.text,
            ..self.blank_attempt()
        };
        self.conclude(job, attempt, code)
    }

    fn call(&mut self, job: &Refine<'_>, model: &mut dyn Model, name: &str) -> Result<Completion, Error> {
        // A fix that led on to another failure is in the code, and is nothing to avoid.
        let tried = self
            .report
            .attempts
            .iter()
            .filter(|tried| tried.fix.is_none() || tried.outcome != AttemptOutcome::Failed);
        let history: Vec<_> = tried
            .map(|tried| {
                EarlierAttempt::new(&tried.approach, tried.failure_reason.as_deref().unwrap_or_default())
            })
            .collect();
        let input = PromptInput {
            language: job.language,
            history: &history,
            analysis: self.analysis.as_ref(),
            test: self.failing.test.as_deref(),
            held_back: self.bench.held_back.0.len(),
            takes_parts: has_readable_tests(&self.failing.code),
            ..PromptInput::new(job.task, &self.failing.shown, &self.failing.stderr)
        };
        let prompt = job.pack.prompt(name, &input)?;
        let reply = model.complete(&prompt).map_err(Error::Model)?;
        self.report.usage += reply.usage;
        self.report.warnings.extend(reply.usage.cut_of(&prompt, 0));
        Ok(reply)
    }

    fn conclude(
        &mut self,
        job: &Refine<'_>,
        mut attempt: RefineAttempt,
        code: Result<String, Setback>,
    ) -> Result<RefineAttempt, Error> {
        let setback = match code {
            Ok(code) => {
                attempt.diff = Some(unified(("original", self.bench.original), ("patched", &code)));
                self.judge(job, attempt.code.insert(code))?
            }
            Err(setback) => Some(setback),
        };
        if let Some((outcome, reason)) = setback {
            (attempt.outcome, attempt.failure_reason) = (outcome, Some(reason));
        }
        Ok(attempt)
    }

    fn earlier_with(&self, code: &str) -> Option<&RefineAttempt> {
        self.report
            .attempts
            .iter()
            .find(|tried| tried.code.as_ref().is_some_and(|tried| guard::is_same_code(tried, code)))
    }

    /// `None` if the patch is a fix.
    fn judge(&mut self, job: &Refine<'_>, code: &str) -> Result<Option<Setback>, Error> {
        let refused =
            |why: String| Ok(Some((AttemptOutcome::Refused, format!("the patch was refused: {why}"))));
        if let Some(RefineAttempt { number, failure_reason, .. }) = self.earlier_with(code) {
            let why = failure_reason.as_deref().unwrap_or_default();
            let reason = format!(
                "it repeats the patch of attempt {number}, so try something else; that failed because {why}"
            );
            return Ok(Some((AttemptOutcome::Repeated, reason)));
        }
        let verdict = job.pack.guard(self.bench.original, code, self.brief);
        if !verdict.allowed {
            return refused(
                verdict.problems.iter().take(4).map(ToString::to_string).collect::<Vec<_>>().join("; "),
            );
        }
        let imports = job.pack.unallowed_imports(code);
        if let Some(kept) = imports.iter().find(|import| self.banned.contains(&import.module)) {
            return refused(format!("`{}` may not be imported; do without it", kept.module));
        }
        match self.bench.run_patch(code)? {
            Outcome::TimedOut => Ok(Some((AttemptOutcome::TimedOut, TIMED_OUT.into()))),
            Outcome::Failed(failing) => {
                (self.failing, self.analysis) = (*failing, None);
                Ok(Some((AttemptOutcome::Failed, reason_of(&self.failing))))
            }
            Outcome::Passed(probed) => match self.bench.accept(code, &probed, self.brief) {
                Ok(accepted) => {
                    self.report.evidence = Some(accepted.evidence);
                    self.report.warnings.extend(accepted.doubt);
                    Ok(None)
                }
                Err(why) => refused(why),
            },
        }
    }
}

fn reason_of(
    Failing { shown, stderr, diagnosis: Diagnosis { error_type, message, line, .. }, .. }: &Failing,
) -> String {
    let source = line
        .and_then(|line| failing_line(stderr, line, shown))
        .map(|(_, text)| format!(" at `{}`", clip(text.trim(), 120)));
    let colon = if message.is_empty() { "" } else { ": " };
    format!("it raised {error_type}{}{colon}{}", source.unwrap_or_default(), clip(message, 300))
}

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
