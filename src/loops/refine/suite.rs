//! Runs the tests on a version of the project: plainly for the verdict, and traced for the evidence.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::runner::{Isolation, Run, Runner};
use crate::code::diagnose::failing_line;
use crate::code::probe::{Failure, Findings, Launch, Probe, SCRIPT, Watch};
use crate::code::project::{
    Index, Kind, Patch, Project, Roles, Version, declared_as_utf8, entries_of, is_python,
};
use crate::code::source::Tests;
use crate::code::{CodePack, Language};
use crate::report::error::Error;
use crate::support::text::clip;

pub(super) const TIMED_OUT: &str = "the run timed out: it did not end within its time limit";
pub(super) const TIME_LIMIT: &str = "TimeLimitExceeded";
/// For a test that is known to be stuck, and for those beside it.
const LEAST_PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Clone, Default)]
pub(super) struct TestRun {
    pub findings: Findings,
    /// False if the runner gave only the end of a program's run, and not the outcome of each test.
    pub is_probed: bool,
    pub is_timed_out: bool,
    /// How long a test may take when it is run again.
    pub patience: Option<Duration>,
}

pub(super) struct Suite<'s> {
    pub pack: &'s CodePack,
    pub runner: &'s mut dyn Runner,
    pub project: &'s Project,
    pub roles: Roles<'s>,
    /// pytest's arguments. A lone file has none.
    pub asked: &'s [String],
    pub isolation: Isolation,
    pub language: Language,
    pub may_probe: bool,
    pub index: OnceCell<Index>,
}

impl<'s> Suite<'s> {
    pub fn version<'v>(&self, patch: &'v Patch) -> Version<'v>
    where
        's: 'v,
    {
        Version { project: self.project, patch }
    }

    /// Of the original.
    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(self.version(&Patch::default())))
    }

    /// The text of the lone file, if that is what the project is.
    pub fn script<'v>(&self, patch: &'v Patch) -> Option<&'v str>
    where
        's: 'v,
    {
        self.version(patch).text(self.roles.lone?)
    }

    /// The run that the user would make. `selection` is for pytest.
    pub fn run(&mut self, patch: &Patch, selection: &[String]) -> Result<TestRun, Error> {
        match self.script(patch) {
            Some(code) => self.run_script(patch, code),
            None => self.run_pytest(patch, selection),
        }
    }

    fn run_pytest(&mut self, patch: &Patch, selection: &[String]) -> Result<TestRun, Error> {
        let (findings, said) = self.launch(patch, selection, None, None, &[])?;
        let findings = findings.filter(|findings| findings.end.is_some());
        let is_timed_out =
            said == Run::TimedOut || findings.as_ref().is_some_and(|findings| !findings.is_finished());
        let findings = findings.unwrap_or_else(|| match said {
            Run::Failed(stderr) => self.only_failure(
                stderr.lines().filter(|line| !line.starts_with('@')).collect::<Vec<_>>().join("\n"),
                None,
            ),
            Run::Passed => self.only_failure("the run ended before the tests were through".into(), None),
            _ => Findings::default(),
        });
        let patience =
            findings.failures.iter().any(|failure| failure.error == TIME_LIMIT).then_some(LEAST_PATIENCE);
        Ok(TestRun { findings, is_probed: true, is_timed_out, patience })
    }

    /// A plain run decides. The probe runs the tests that it does not reach, and tells more of a failure.
    fn run_script(&mut self, patch: &Patch, code: &str) -> Result<TestRun, Error> {
        let (start, is_original) = (Instant::now(), patch.0.is_empty());
        let plain = self.runner.run(&declared_as_utf8(code)).map_err(Error::Runner)?;
        // A run that failed stopped early, so a later check may be slow, or may never end.
        let mut run =
            TestRun { patience: Some((start.elapsed() * 3).max(LEAST_PATIENCE)), ..TestRun::default() };
        let stuck = || format!("{TIME_LIMIT}: {TIMED_OUT}");
        let failure = match plain {
            Run::Passed if !Tests::of(code).may_hide_failures => return Ok(run),
            Run::Passed => match self.launch(patch, &[], None, None, &[])? {
                (Some(findings), _) if findings.failures.is_empty() => {
                    return Ok(TestRun { findings, is_probed: true, ..run });
                }
                (Some(findings), _) => {
                    (run.patience, run.is_probed) = (None, true);
                    findings
                }
                (None, Run::TimedOut) => {
                    run.is_timed_out = true;
                    self.only_failure(stuck(), None)
                }
                (None, _) => return Ok(run),
            },
            Run::Failed(stderr) => {
                // Python never names an exception without a frame, so this runner does not pass on what it wrote.
                let is_bare = || {
                    self.pack.diagnose(&stderr, self.language).error_type != "UnknownError"
                        && !stderr.contains("File \"")
                };
                self.may_probe &= !(is_original && is_bare());
                self.only_failure(stderr, Some(code))
            }
            Run::TimedOut => {
                (run.patience, run.is_timed_out) = (Some(start.elapsed() / 4), true);
                self.only_failure(stuck(), None)
            }
        };
        let is_worth_tracing = is_original || !run.is_timed_out;
        let traced = if is_worth_tracing {
            self.watch(patch, &[], self.plan(patch, &failure), run.patience)?
        } else {
            None
        };
        let traced = traced.filter(|findings| !findings.failures.is_empty());
        Ok(TestRun {
            is_probed: run.is_probed || traced.is_some(),
            findings: traced.unwrap_or(failure),
            ..run
        })
    }

    pub fn only_failure(&self, stderr: String, code: Option<&str>) -> Findings {
        let diagnosis = self.pack.diagnose(&stderr, self.language);
        let line =
            diagnosis.line.zip(code).and_then(|(line, code)| Some(failing_line(&stderr, line, code)?.0));
        let places = Vec::from_iter(self.roles.lone.map(String::from).zip(line));
        Findings {
            failures: vec![Failure { error: diagnosis.error_type, stderr, places, ..Failure::default() }],
            ..Findings::default()
        }
    }

    /// What a watcher calls a file.
    pub fn watched_name<'p>(&self, path: &'p str) -> &'p str {
        if self.roles.lone.is_some() { SCRIPT } else { path }
    }

    /// Traces the tests that failed in `failed`, and keeps the calls to the functions of the patched files.
    pub fn plan<'v>(&self, patch: &'v Patch, failed: &'v Findings) -> Watch<'v>
    where
        's: 'v,
    {
        let (version, mut watch) =
            (self.version(patch), Watch { targets: failed.failed().collect(), ..Watch::default() });
        for path in version.paths().filter(|path| is_python(path) || self.roles.lone.is_some()) {
            let (name, text) = (self.watched_name(path), || version.text(path).unwrap_or_default());
            if self.roles.is_test(path) {
                watch.test_files.push(path);
            } else if !self.roles.is_module(path) {
                watch.test_lines.insert(name, Tests::of(text()).lines(text()));
            }
            if self.roles.lone.is_some() || patch.0.contains_key(path) {
                let functions = entries_of(text()).into_iter().filter(|entry| entry.kind == Kind::Function);
                watch.functions.extend(functions.map(|entry| (name, entry.lines[0], entry.name)));
            }
        }
        watch
    }

    /// `None` if the traced run did not get to its report.
    pub fn watch(
        &mut self,
        patch: &Patch,
        selection: &[String],
        plan: Watch<'_>,
        patience: Option<Duration>,
    ) -> Result<Option<Findings>, Error> {
        let (findings, _) = self.launch(patch, selection, Some(&plan), patience, &[])?;
        Ok(findings.filter(|findings| findings.watched.is_some()))
    }

    /// The outcome of each test of the original, with some of the variables that are withheld.
    pub fn run_with(
        &mut self,
        selection: &[String],
        variables: &[String],
        patience: Option<Duration>,
    ) -> Result<Findings, Error> {
        Ok(self.launch(&Patch::default(), selection, None, patience, variables)?.0.unwrap_or_default())
    }

    fn launch(
        &mut self,
        patch: &Patch,
        selection: &[String],
        watch: Option<&Watch<'_>>,
        patience: Option<Duration>,
        variables: &[String],
    ) -> Result<(Option<Findings>, Run), Error> {
        if !self.may_probe {
            return Ok((None, Run::Passed));
        }
        let probe = match self.script(patch) {
            Some(source) => {
                Probe::new(&Launch::Script { source, tests: &Tests::of(source) }, watch, patience)
            }
            None => {
                // A file that was given as text may differ from the one on disk.
                let given = self
                    .roles
                    .only
                    .and_then(|path| Some((path, self.project.file(path)?.ok()?.saved.clone())));
                let files = given
                    .into_iter()
                    .chain(self.version(patch).bytes().map_err(|why| Error::Runner(why.into()))?)
                    .collect();
                Probe::new(
                    &Launch::Pytest { tests: selection, files, named: self.roles.named },
                    watch,
                    patience,
                )
            }
        };
        let run = if variables.is_empty() {
            self.runner.run(&probe.program)
        } else {
            self.runner.run_with(&probe.program, variables)
        };
        let run = run.map_err(Error::Runner)?;
        match if let Run::Failed(stderr) = &run { probe.findings(stderr, self.roles.lone) } else { None } {
            Some(Findings { fault: Some(why), .. }) if variables.is_empty() => {
                Err(Error::Runner(clip(&why, 1000).into()))
            }
            findings => Ok((findings, run)),
        }
    }
}
