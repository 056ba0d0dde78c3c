//! The code-repair loop: run, diagnose, ask for a patch, guard it, run it.

mod bench;
mod repair;
mod report;
mod start;
mod verdict;

use std::path::Path;
use std::sync::Arc;

use bench::Bench;
use repair::Repair;
pub use report::{AttemptOutcome, Evidence, RefineAttempt, RefineReport, RefineStatus};
use start::Start;

use super::retry::{RetryPolicy, delay_after, retry_setters};
use crate::code::probe::Pytest;
use crate::code::{Brief, CodePack, Language};
use crate::model::Model;
use crate::report::error::Error;
use crate::sandbox::Runner;
use crate::support::text::tidy;

/// A pack's fixes could lead from one to the next for ever.
const MOST_FIXES: usize = 12;

/// One job for the code-repair loop. [`Pack::refine`] makes it.
#[must_use]
pub struct Refine<'a> {
    pack: Arc<CodePack>,
    /// Making a job cannot fail, so this waits for `run`.
    wrong_pack: Option<Error>,
    task: &'a str,
    code: &'a str,
    stderr: Option<&'a str>,
    pytest: Option<Pytest>,
    language: Language,
    analysis: bool,
    retries: RetryPolicy<'a, RefineAttempt>,
}

impl<'a> Refine<'a> {
    pub(crate) fn new(pack: Arc<CodePack>, wrong_pack: Option<Error>, task: &'a str, code: &'a str) -> Self {
        let (language, retries) = (Language::English, RetryPolicy::default());
        Self { pack, wrong_pack, task, code, stderr: None, pytest: None, language, analysis: true, retries }
    }

    retry_setters!(RefineAttempt);

    /// What a run elsewhere wrote. If the runner cannot show a failure too, the status is `unverified`.
    pub fn stderr(self, stderr: &'a str) -> Self {
        Self { stderr: Some(stderr), ..self }
    }

    /// Tests the code with pytest, as the contents of `file`. Both paths are inside the runner's
    /// [`project`](crate::Sandbox::project); `tests` is a file or a folder.
    pub fn pytest(self, file: impl AsRef<Path>, tests: impl AsRef<Path>) -> Self {
        let [file, tests] = [file.as_ref(), tests.as_ref()].map(|path| path.to_string_lossy().into_owned());
        Self { pytest: Some(Pytest { file, tests }), ..self }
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
    pub fn run(self, model: &mut dyn Model, runner: &mut dyn Runner) -> Result<RefineReport, Error> {
        self.run_with(Some(model), runner)
    }

    /// Tries only the pack's own fixes. If they are not enough, the status is `exhausted`.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_without_model(self, runner: &mut dyn Runner) -> Result<RefineReport, Error> {
        self.run_with(None, runner)
    }

    pub(crate) fn run_with(
        mut self,
        mut model: Option<&mut dyn Model>,
        runner: &mut dyn Runner,
    ) -> Result<RefineReport, Error> {
        self.wrong_pack.take().map_or(Ok(()), Err)?;
        if self.code.len() > self.pack.limits.source_bytes {
            return Err(Error::Limit(self.pack.limits.source_message()));
        }
        let (pack, original, pytest) = (Arc::clone(&self.pack), tidy(self.code), self.pytest.clone());
        let (mut bench, mut report) =
            (Bench::new(&pack, runner, &original, pytest.as_ref(), self.language), RefineReport::new());
        let Some(Start { failing, banned }) = self.start(&mut bench, &mut report)? else {
            return Ok(report);
        };
        let brief = Brief { task: self.task, is_module: pytest.is_some(), moved: &[] };
        let mut repair = Repair { bench, brief, failing, analysis: None, banned, report };
        while repair.failing.diagnosis.fixable {
            let fixes = repair.report.attempts.iter().filter(|attempt| attempt.fix.is_some()).count();
            let asked = (repair.report.attempts.len() - fixes) as u32;
            let most =
                self.retries.max_attempts.min(repair.failing.diagnosis.max_attempts.unwrap_or(u32::MAX));
            let fix = if fixes < MOST_FIXES { repair.try_a_fix(&self)? } else { None };
            let attempt = match (fix, &mut model) {
                (Some(attempt), _) => attempt,
                (None, Some(model)) if asked < most => {
                    self.retries.wait(delay_after(asked, self.retries.backoff))?;
                    repair.ask(&self, *model)?
                }
                _ => return Ok(RefineReport { status: RefineStatus::Exhausted, ..repair.report }),
            };
            tracing::info!(attempt = attempt.number, outcome = ?attempt.outcome, "tried a patch");
            self.retries.observe(&attempt)?;
            let (outcome, code) = (attempt.outcome, attempt.code.clone());
            repair.report.attempts.push(attempt);
            match outcome {
                AttemptOutcome::Passed => {
                    return Ok(RefineReport { status: RefineStatus::Fixed, code, ..repair.report });
                }
                AttemptOutcome::ModelRefused | AttemptOutcome::ModelFailed => break,
                _ => {}
            }
        }
        Ok(repair.report)
    }
}
