//! One attempt: a patch from the pack or from the model, and what becomes of it.

use super::Refine;
use super::failing::Failing;
use super::others::Others;
use super::report::{AttemptOutcome, RefineAttempt, RefineReport, RefineStatus};
use super::start::Baseline;
use super::suite::Suite;
use super::verdict::Setback;
use crate::code::diagnose::Diagnosis;
use crate::code::edits::{Reading, Target, Unusable};
use crate::code::project::{Excerpts, Patch};
use crate::code::prompts::PromptInput;
use crate::loops::model::{Completion, Model};
use crate::report::Code;
use crate::report::error::Error;
use crate::support::text::clip;
use crate::syntax::{Block, SplitReply, split_with_blocks};
use crate::vocabulary::Ending;

/// A job under way.
pub(super) struct Repair<'r> {
    pub suite: Suite<'r>,
    pub task: &'r str,
    pub allow: &'r [String],
    pub before: Baseline,
    /// What the next prompt is about. A patch that runs and fails takes its place.
    pub failing: Failing,
    /// What the last prompt showed of it.
    pub excerpts: Excerpts,
    /// The pack's own fixes so far.
    pub base: Patch,
    /// The patch of each attempt that had one, with the attempt's number.
    pub tried: Vec<(Patch, u32)>,
    pub analysis: Option<SplitReply>,
    pub others: Option<Others>,
    /// The tests that failed for another reason in the last run.
    pub excused: Vec<String>,
    pub report: RefineReport,
}

/// The readings of one reply, in the order in which they are tried.
struct Readings {
    all: Vec<Reading>,
    /// The one that is reported if none is a fix.
    main: usize,
}

impl Repair<'_> {
    pub fn allows(&self, doubt: Code) -> bool {
        super::allows(self.allow, doubt)
    }

    fn target<'t>(&'t self, patch: &'t Patch) -> Target<'t> {
        let (Failing { shown, diagnosis, .. }, is_current) = (&self.failing, *patch == self.failing.patch);
        Target {
            version: self.suite.version(patch),
            roles: &self.suite.roles,
            excerpts: &self.excerpts,
            shown: shown.as_deref().filter(|_| is_current),
            blamed: self.failing.blamed().filter(|_| is_current),
            unwanted: self.before.banned.iter().chain(diagnosis.captures.get("module")).cloned().collect(),
        }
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
    pub fn try_a_fix(&mut self) -> Result<Option<RefineAttempt>, Error> {
        let pack = self.suite.pack;
        let found = pack.fixes.iter().find_map(|fix| {
            let patch = fix.apply(&self.target(&self.failing.patch), &self.failing.unconcealed)?;
            self.earlier_with(&patch).is_none().then_some((&fix.spec, patch))
        });
        let Some((fix, patch)) = found else { return Ok(None) };
        let (root_cause, approach) = (fix.why.clone(), self.approach("", Some(&patch)));
        let attempt =
            RefineAttempt { root_cause, approach, fix: Some(fix.id.clone()), ..self.blank_attempt() };
        let has_only_fixes = self.failing.patch == self.base;
        let attempt =
            self.conclude(attempt, Ok(Readings { all: vec![Reading { patch, doubt: None }], main: 0 }))?;
        if has_only_fixes {
            self.base.clone_from(&self.failing.patch);
        }
        Ok(Some(attempt))
    }

    pub fn ask(&mut self, job: &Refine<'_>, model: &mut dyn Model) -> Result<RefineAttempt, Error> {
        let (vocabulary, suspects) = (&job.pack.vocabulary, self.suspects()?);
        let mut last_word = None;
        let has_asked = self.report.attempts.iter().any(|attempt| attempt.fix.is_none());
        if job.analysis.unwrap_or(has_asked) && self.analysis.is_none() {
            let prompt = self.prompt("analysis", &suspects)?;
            let reply = self.call(model, &prompt)?;
            self.analysis = Some(reply.split(vocabulary));
            last_word = Some(reply).filter(|reply| {
                reply.ending(vocabulary) == Ending::Refused || job.pack.errors.is_failure_text(&reply.text)
            });
            self.analysis.take_if(|_| last_word.is_some());
        }
        let reply = last_word.map_or_else(
            || self.prompt("patch", &suspects).and_then(|prompt| self.call(model, &prompt)),
            Ok,
        )?;
        let (SplitReply { text_response, .. }, prose, blocks) =
            split_with_blocks(&vocabulary.marks, &reply.text);
        let setback = |outcome, reason: &str| Err(Setback::Other(outcome, reason.into()));
        let readings = match reply.ending(vocabulary) {
            Ending::Refused => setback(AttemptOutcome::ModelRefused, &reply.refusal_message()),
            Ending::CutOff => setback(
                AttemptOutcome::CutOff,
                "the reply was cut off at the length limit; write a shorter one",
            ),
            Ending::Failed => setback(AttemptOutcome::CutOff, "the server broke off the reply"),
            _ if job.pack.errors.is_failure_text(&reply.text) => setback(
                AttemptOutcome::ModelFailed,
                &format!("the model's service failed: {}", clip(reply.text.trim(), 300)),
            ),
            _ => self.readings(&prose, &blocks),
        };
        let attempt = RefineAttempt {
            root_cause: PromptInput { analysis: self.analysis.as_ref(), ..PromptInput::default() }
                .root_cause(&self.failing.diagnosis),
            approach: self.approach(
                &text_response,
                readings.as_ref().ok().map(|readings| &readings.all[readings.main].patch),
            ),
            reply: reply.text,
            ..self.blank_attempt()
        };
        self.conclude(attempt, readings)
    }

    /// A reply is about the last patch that failed. If it is a fix without that patch, it is taken alone.
    fn readings(&self, prose: &str, blocks: &[Block]) -> Result<Readings, Setback> {
        let alone = (self.base != self.failing.patch)
            .then(|| self.target(&self.base).patches(prose, blocks).ok())
            .flatten();
        let alone = alone.and_then(|patches| patches.into_iter().next());
        let on_top = match (self.target(&self.failing.patch).patches(prose, blocks), &alone) {
            (Ok(patches), _) => patches,
            (Err(_), Some(alone)) => vec![alone.clone()],
            (Err(Unusable::NoCode), _) => {
                return Err(Setback::Other(
                    AttemptOutcome::NoCode,
                    "the reply held no code in a closed python fence".into(),
                ));
            }
            (Err(Unusable::BadEdit(why)), _) => return Err(Setback::Other(AttemptOutcome::BadEdit, why)),
            (Err(Unusable::Refused(why)), _) => return Err(Setback::refused(why)),
        };
        let alone = alone.filter(|alone| on_top.iter().all(|other| other.patch != alone.patch));
        let only_removes = on_top.len() > 1 && on_top[0].patch.has_same_code(&self.failing.patch);
        Ok(Readings {
            main: usize::from(alone.is_some()) + usize::from(only_removes),
            all: alone.into_iter().chain(on_top).collect(),
        })
    }

    fn call(&mut self, model: &mut dyn Model, prompt: &str) -> Result<Completion, Error> {
        let reply = model.complete(&prompt.into()).map_err(Error::Model)?;
        self.report.usage += reply.usage;
        self.report.warnings.extend(reply.usage.cut_of(prompt, 0));
        Ok(reply)
    }

    fn earlier_with(&self, patch: &Patch) -> Option<&RefineAttempt> {
        let (_, number) = self.tried.iter().find(|(tried, _)| tried.has_same_code(patch))?;
        self.report.attempts.get(*number as usize - 1)
    }

    /// The one file that the caller gave, if `patch` changes no other.
    pub fn code_of(suite: &Suite<'_>, patch: &Patch) -> Option<String> {
        let [only] = suite.roles.named else { return None };
        suite.version(patch).text(only).filter(|_| patch.0.keys().all(|path| path == only)).map(String::from)
    }

    fn conclude(
        &mut self,
        mut attempt: RefineAttempt,
        readings: Result<Readings, Setback>,
    ) -> Result<RefineAttempt, Error> {
        let (patch, judged) = match readings {
            Ok(readings) => self.best_of(readings).map(|(patch, judged)| (Some(patch), judged))?,
            Err(setback) => (None, Some(setback)),
        };
        if let Some(patch) = patch {
            (attempt.code, attempt.diff) =
                (Self::code_of(&self.suite, &patch), Some(self.suite.version(&patch).diff()));
            // The same patch may come again in a reply that leaves no doubt.
            if !matches!(judged, Some(Setback::Other(AttemptOutcome::BadEdit, _))) {
                self.tried.push((patch, attempt.number));
            }
        }
        let (outcome, reason) = match judged {
            None => return Ok(attempt),
            Some(Setback::Other(outcome, reason)) => (outcome, reason),
            Some(Setback::Failed(failing)) => {
                (self.failing, self.analysis) = (*failing, None);
                (AttemptOutcome::Failed, reason_of(&self.failing))
            }
            Some(Setback::Doubted(why)) => {
                let message = format!(
                    "attempt {} passes the tests, and was not taken; to take such a patch, pass --allow weak-evidence",
                    attempt.number
                );
                self.report.warn(Code::WeakEvidence, message);
                (AttemptOutcome::Refused, format!("the patch was refused: {why}"))
            }
            Some(Setback::Blocked(blocked)) => {
                blocked
                    .warnings()
                    .into_iter()
                    .for_each(|warning| self.report.warn(Code::Blocked, warning.message));
                self.report.status = RefineStatus::Unverified;
                (AttemptOutcome::Refused, "the patch cannot be tested in full here".into())
            }
        };
        Ok(RefineAttempt { outcome, failure_reason: Some(reason), ..attempt })
    }

    /// The first reading that is a fix, or else the main one with its setback.
    fn best_of(&mut self, Readings { all, main }: Readings) -> Result<(Patch, Option<Setback>), Error> {
        let mut setbacks = Vec::new();
        for Reading { patch, doubt } in &all {
            if let Some(RefineAttempt { number, failure_reason, .. }) = self.earlier_with(patch) {
                let why = failure_reason.as_deref().unwrap_or_default();
                let reason = format!(
                    "it repeats the patch of attempt {number}, so try something else; that failed because {why}"
                );
                setbacks.push(Setback::Other(AttemptOutcome::Repeated, reason));
                continue;
            }
            match (self.judge(patch)?, doubt) {
                (Ok(_), Some(why)) => {
                    return Ok((patch.clone(), Some(Setback::Other(AttemptOutcome::BadEdit, why.clone()))));
                }
                (Ok(acceptance), None) => {
                    self.report.warnings.retain(|warning| {
                        warning.code != Code::WeakEvidence.as_str() && !acceptance.warnings.contains(warning)
                    });
                    self.report.warnings.extend(acceptance.warnings);
                    (self.report.status, self.report.evidence) =
                        (RefineStatus::Fixed, Some(acceptance.evidence));
                    (self.report.code, self.report.files) =
                        (Self::code_of(&self.suite, patch), self.suite.version(patch).exact_texts());
                    return Ok((patch.clone(), None));
                }
                (Err(setback), _) => setbacks.push(setback),
            }
            // What a reply leaves out is removed only if the tests fail with it in place.
            let is_last = setbacks.len() > main
                && setbacks.last().is_some_and(|last| !matches!(last, Setback::Failed(_)));
            if is_last {
                break;
            }
        }
        Ok((all[main].patch.clone(), setbacks.into_iter().nth(main)))
    }

    /// What the model said it did, or else the first lines that it added.
    fn approach(&self, said: &str, patch: Option<&Patch>) -> String {
        if !said.is_empty() {
            return clip(said, 400).into_owned();
        }
        let added = patch.iter().flat_map(|patch| &patch.0).flat_map(|(path, text)| {
            let old: foldhash::HashSet<_> = self
                .suite
                .version(&self.failing.patch)
                .text(path)
                .unwrap_or_default()
                .lines()
                .map(str::trim)
                .collect();
            text.lines().map(str::trim).filter(move |line| !old.contains(line))
        });
        let added: Vec<_> = added.take(4).collect();
        if added.is_empty() {
            "no new code".into()
        } else {
            format!("wrote `{}`", clip(&added.join("; "), 300))
        }
    }
}

fn reason_of(
    Failing { line, diagnosis: Diagnosis { error_type, message, file, .. }, .. }: &Failing,
) -> String {
    let source = line.as_ref().map(|text| format!(" at `{}`", clip(text, 120))).unwrap_or_default();
    let file = file.as_ref().map(|path| format!(" in `{path}`")).unwrap_or_default();
    let colon = if message.is_empty() { "" } else { ": " };
    format!("it raised {error_type}{source}{file}{colon}{}", clip(message, 300))
}
