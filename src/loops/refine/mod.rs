//! The code-repair loop: run, diagnose, ask for a patch, guard it, run it.

mod causes;
mod environment;
mod evidence;
mod failing;
mod others;
mod prompt;
mod repair;
mod report;
mod runner;
mod start;
mod suite;
mod suspects;
mod verdict;

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use repair::Repair;
pub use report::{AttemptOutcome, Evidence, RefineAttempt, RefineReport, RefineStatus};
pub use runner::{Isolation, Run, Runner};
use suite::Suite;

use super::broken_off::BrokenOff;
use super::model::{Clock, Model};
use super::retry::{RetryPolicy, delay_after, retry_setters};
use crate::code::project::{LONE_FILE, Patch, Project, Roles, SourceFile};
use crate::code::{CodePack, Language};
use crate::report::doubts::EVERY_DOUBT;
use crate::report::{Code, Error};

/// A pack's fixes could lead from one to the next for ever.
const MOST_FIXES: usize = 40;
/// What [`Refine::allow`] takes.
pub(crate) const DOUBTS: [&str; 3] = [Code::WeakEvidence.as_str(), Code::Blocked.as_str(), EVERY_DOUBT];

/// One job for the code-repair loop. [`Pack::refine`](crate::Pack::refine) and
/// [`Pack::refine_project`](crate::Pack::refine_project) make it.
#[must_use]
pub struct Refine<'a> {
    pack: Arc<CodePack>,
    /// The pack is for documents. Making a job cannot fail, so this waits for `run`.
    error: Option<Error>,
    task: &'a str,
    /// The text of the one file in `files`, which alone may then change.
    code: Option<&'a str>,
    files: Vec<String>,
    /// pytest's arguments. With none, the one file is run as a program.
    tests: Vec<String>,
    /// In place of the runner's.
    project: Option<Project>,
    stderr: Option<&'a str>,
    language: Language,
    analysis: Option<bool>,
    allow: Vec<String>,
    retries: RetryPolicy<'a, RefineAttempt>,
}

/// A path as a [`Project`] spells it. What follows `::` is a part of a node id.
fn project_path(path: &Path) -> String {
    let whole = path.to_string_lossy();
    let (file, test) = whole.split_at(whole.find("::").unwrap_or(whole.len()));
    let parts = Path::new(file).components().filter(|part| *part != Component::CurDir);
    let file = PathBuf::from_iter(parts).to_string_lossy().replace(MAIN_SEPARATOR, "/");
    // pytest would take a name that starts with a dash for an option.
    let prefix = if file.starts_with('-') { "./" } else { "" };
    format!("{prefix}{}{test}", if file.is_empty() { "." } else { &file })
}

impl<'a> Refine<'a> {
    pub(crate) fn new(
        pack: Arc<CodePack>,
        error: Option<Error>,
        task: &'a str,
        code: Option<&'a str>,
        clock: impl Clock + 'a,
    ) -> Self {
        let files = Vec::from_iter(code.map(|_| LONE_FILE.into()));
        let (tests, project, stderr, language, analysis, allow) = Default::default();
        let retries = RetryPolicy::new(clock);
        Self { pack, error, task, code, files, tests, project, stderr, language, analysis, allow, retries }
    }

    retry_setters!(RefineAttempt);

    /// What a run elsewhere wrote. If the runner cannot show a failure too, the status is `unverified`.
    pub fn stderr(self, stderr: &'a str) -> Self {
        Self { stderr: Some(stderr), ..self }
    }

    /// Tests the code with pytest, as the contents of `file`, which alone may change. Both paths are inside the
    /// runner's [`project`](crate::Sandbox::project); `tests` is a file, a folder or a node id.
    pub fn pytest(self, file: impl AsRef<Path>, tests: impl AsRef<Path>) -> Self {
        self.files([file]).tests([tests])
    }

    pub(crate) fn tests(self, tests: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { tests: tests.into_iter().map(|test| project_path(test.as_ref())).collect(), ..self }
    }

    /// The files in which the fault is thought to be. Prompts show them first; a patch may change others too.
    pub fn files(self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { files: files.into_iter().map(|path| project_path(path.as_ref())).collect(), ..self }
    }

    /// For a caller that will write the patch, and so must know which bytes it was made for.
    pub(crate) fn project(self, project: Project) -> Self {
        Self { project: Some(project), ..self }
    }

    /// Takes a patch with one of these doubts, with a warning: `weak-evidence`, `blocked` or `all`.
    pub fn allow(self, doubts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { allow: doubts.into_iter().map(Into::into).collect(), ..self }
    }

    /// The language of the prompts.
    pub fn language(self, language: Language) -> Self {
        Self { language, ..self }
    }

    /// Whether to ask for the root cause before each patch, or never. Unless set, it is asked after a failed attempt.
    pub fn analysis(self, analysis: bool) -> Self {
        Self { analysis: Some(analysis), ..self }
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

    fn load(&mut self, runner: &dyn Runner) -> Result<Project, Error> {
        self.error.take().map_or(Ok(()), Err)?;
        let fault = |why: String| Err(Error::Runner(why.into()));
        if let Some(unknown) = self.allow.iter().find(|code| !DOUBTS.contains(&code.as_str())) {
            let known = DOUBTS.join(", ");
            return fault(format!("`{unknown}` cannot be allowed: the doubts about a patch are {known}"));
        } else if (self.tests.is_empty() || self.code.is_some()) && self.files.len() != 1 {
            return fault("give one file, or the tests of a project".into());
        }
        let listed = || {
            if self.tests.is_empty() { Ok(Project::default()) } else { runner.files().map_err(Error::Runner) }
        };
        let (mut project, limits) = (self.project.clone().map_or_else(listed, Ok)?, &self.pack.limits);
        for path in &self.files {
            if let Some(code) = self.code.filter(|_| project.has(path) || project.has_room_for(path)) {
                project = project.with(path.clone(), Ok(SourceFile::of_text(code)));
            }
            match project.file(path) {
                Some(Ok(file)) if file.source.len() <= limits.source_bytes || !self.tests.is_empty() => {}
                Some(Ok(_)) => return Err(Error::Limit(limits.source_message())),
                Some(Err(why)) => return fault(format!("cannot read {path}: {why}")),
                None => return fault(format!("{path} is not a file inside the project")),
            }
        }
        Ok(project)
    }

    pub(crate) fn run_with(
        mut self,
        mut model: Option<&mut dyn Model>,
        runner: &mut dyn Runner,
    ) -> Result<RefineReport, Error> {
        let project = &self.load(runner)?;
        let (pack, named, asked, allow) = (&*self.pack, &self.files, &self.tests, &self.allow);
        let only = named.first().map(String::as_str).filter(|_| self.code.is_some() || asked.is_empty());
        let lone = only.filter(|_| asked.is_empty());
        let roles = Roles { project, policy: &pack.policy, named, lone, only, collected: Default::default() };
        let (isolation, language) = (runner.isolation(), self.language);
        let (may_probe, index) = (true, Default::default());
        let mut suite =
            Suite { pack, runner, project, roles, asked, allow, isolation, language, may_probe, index };
        let mut report = RefineReport::new();
        let start = suite.start(self.task, self.stderr, &mut report)?;
        let Some((before, failing)) = start else {
            let code = self.code.map(String::from).or(suite.code_of(&Patch::default()));
            let code = code.filter(|_| report.status == RefineStatus::Fixed);
            return Ok(RefineReport { code, ..report });
        };
        let (task, (excerpts, base, tried, analysis, others)) = (self.task, Default::default());
        let mut repair =
            Repair { suite, task, before, failing, excerpts, base, tried, analysis, others, report };
        while repair.failing.diagnosis.fixable && repair.report.status == RefineStatus::Unfixable {
            let fixes = repair.report.attempts.iter().filter(|attempt| attempt.fix.is_some()).count();
            let asked = (repair.report.attempts.len() - fixes) as u32;
            let most =
                self.retries.max_attempts.min(repair.failing.diagnosis.max_attempts.unwrap_or(u32::MAX));
            let fix = if fixes < MOST_FIXES { repair.try_a_fix()? } else { None };
            let attempt = match (fix, &mut model) {
                (Some(attempt), _) => attempt,
                (None, Some(model)) if asked < most => {
                    self.retries.wait(delay_after(asked, self.retries.backoff))?;
                    match repair.ask(self.analysis, *model) {
                        Err(Error::Model(cause)) => {
                            return Err(BrokenOff::error(
                                cause,
                                RefineReport { status: RefineStatus::Error, ..repair.report },
                            ));
                        }
                        attempt => attempt?,
                    }
                }
                _ => return Ok(RefineReport { status: RefineStatus::Exhausted, ..repair.report }),
            };
            tracing::info!(attempt = attempt.number, outcome = ?attempt.outcome, "tried a patch");
            self.retries.observe(&attempt)?;
            let outcome = attempt.outcome;
            repair.report.attempts.push(attempt);
            if matches!(outcome, AttemptOutcome::ModelRefused | AttemptOutcome::ModelFailed) {
                break;
            }
        }
        Ok(repair.report)
    }
}
