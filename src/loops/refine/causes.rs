//! Tells a failure of the code from one of ours, and from one that no patch to the code could mend.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::suite::{Suite, TestRun};
use crate::code::probe::{Failure, Findings};
use crate::report::error::Error;
use crate::report::{Code, Problem};
use crate::support::text::clip;

/// The tests that cannot run here as they would for the user, each with the cause and what to pass.
#[derive(Clone, Default)]
pub(super) struct Blocked(pub IndexMap<String, String>);

impl Blocked {
    /// One for each cause.
    pub fn warnings(&self) -> Vec<Problem> {
        let mut by_cause = IndexMap::<_, Vec<_>>::new();
        self.0.iter().for_each(|(test, cause)| by_cause.entry(cause).or_default().push(&**test));
        by_cause
            .into_iter()
            .take(5)
            .map(|(cause, tests)| format!("{} cannot run here as in your own run: {cause}", listed(&tests)))
            .map(|message| Problem::new(Code::Blocked, "", message))
            .collect()
    }
}

/// The first few tests by name. A lone file's checks have none.
pub(super) fn listed(tests: &[&str]) -> String {
    let named: Vec<_> = tests
        .iter()
        .filter(|test| test.contains('.'))
        .take(3)
        .map(|test| format!("`{}`", clip(test, 120)))
        .collect();
    match (named.len(), tests.len()) {
        (0, _) => "the tests".into(),
        (shown, all) if shown == all => named.join(", "),
        (shown, all) => format!("{} and {} more", named.join(", "), all - shown),
    }
}

pub(super) fn in_want_of(variables: &[String]) -> String {
    let flags: Vec<_> = variables.iter().map(|name| format!("--env {name}")).collect();
    format!("the sandbox withholds {} of your environment; pass {}", variables.join(" and "), flags.join(" "))
}

impl Suite<'_> {
    pub fn cause_of(&self, refusal: &str) -> String {
        match refusal.split_once(' ').unwrap_or(("", refusal)) {
            ("copy", what) if self.roles.lone.is_some() => {
                format!("the file is run alone, without {what}; pass --tests to test it in its project")
            }
            ("copy", what) => format!(
                "the project's copy lacks {what}, as it lacks version control, environments and caches"
            ),
            ("memory", cap) => {
                format!("it asks for more than the {cap} MiB that a run may have; pass a larger --memory")
            }
            (_, what) => format!("the sandbox does not allow {}; pass --no-sandbox", clip(what, 200)),
        }
    }

    /// The tests that failed or were skipped after the sandbox had refused them something.
    pub fn refused(&self, findings: &Findings) -> Blocked {
        // A fixture that many tests share fails once, and they all report its error.
        let key =
            |failure: &Failure| failure.places.first().cloned().map(|place| (failure.error.clone(), place));
        let shared = findings.failures.iter().filter(|failure| failure.error != "AssertionError");
        let shared: HashMap<_, _> =
            shared.filter_map(|failure| key(failure).zip(failure.refusal.as_ref())).collect();
        let failed = findings.failures.iter().filter_map(|failure| {
            Some((
                failure.test.clone().unwrap_or_default(),
                failure.refusal.as_ref().or(key(failure).and_then(|key| shared.get(&key).copied()))?,
            ))
        });
        let skipped =
            findings.skipped.iter().filter_map(|(test, refusal)| Some((test.clone(), refusal.as_ref()?)));
        Blocked(failed.chain(skipped).map(|(test, refusal)| (test, self.cause_of(refusal))).collect())
    }

    /// `run` is of the original.
    pub fn in_want(&mut self, selection: &[String], run: &TestRun) -> Result<Blocked, Error> {
        let (tests, variables) = self.in_want_of_variables(selection, run)?;
        Ok(Blocked(tests.into_iter().map(|test| (test, in_want_of(&variables))).collect()))
    }

    pub fn reaches_code(&self, test: &str) -> bool {
        self.index().reach(test).iter().any(|(path, _)| self.roles.is_code(path))
    }

    /// It needs a package that is not installed, or has nothing to do with the code.
    pub fn fails_for_another_reason(
        &self,
        failure: &Failure,
        executing: &mut dyn FnMut(&str) -> bool,
    ) -> bool {
        let is_in_tests =
            !failure.places.is_empty() && failure.places.iter().all(|(path, _)| self.roles.is_test(path));
        let package = failure.missing.as_ref().and_then(|module| module.split('.').next());
        let is_apart = || {
            !failure.is_file
                && !failure.has_process
                && failure.error != "NameError"
                && failure.test.as_deref().is_some_and(|test| !executing(test))
        };
        is_in_tests && package.map_or_else(is_apart, |package| !self.project.has_module(package))
    }

    /// Takes the failures that are not the code's out of `findings`, and gives those that are not ours either.
    pub fn set_aside(&self, findings: &mut Findings, blocked: &Blocked) -> Vec<String> {
        let (mut others, mut known) = (Vec::new(), HashMap::default());
        let mut reaches_code = |test: &str| {
            *known
                .entry(test.split('[').next().unwrap_or(test).to_owned())
                .or_insert_with(|| self.reaches_code(test))
        };
        findings.failures.retain(|failure| {
            let test = failure.test.clone().unwrap_or_default();
            let is_ours = blocked.0.contains_key(&test);
            let is_other = !is_ours && self.fails_for_another_reason(failure, &mut reaches_code);
            others.extend(is_other.then_some(test));
            !is_ours && !is_other
        });
        others
    }

    /// Whether a blocked test could run one of the functions that the failing tests run.
    pub fn is_in_the_way(&self, blocked: &Blocked, traced: Option<&Findings>) -> bool {
        let Some(watched) =
            traced.and_then(|findings| findings.watched.as_ref()).filter(|_| self.roles.lone.is_none())
        else {
            return true;
        };
        let failing = watched.executed.iter().filter(|ran| ran.failing > 0);
        let failing: HashSet<_> = failing.map(|ran| (&*ran.path, ran.line)).collect();
        blocked.0.keys().any(|test| {
            self.index().reach(test).iter().any(|(path, entry)| failing.contains(&(*path, entry.lines[0])))
        })
    }
}
