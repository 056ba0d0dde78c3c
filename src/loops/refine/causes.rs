//! Sorts failures by cause: the code, the sandbox, or something else that no patch could mend.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::suite::Suite;
use crate::code::probe::{Failure, Findings, Trace};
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
        let warning = |(cause, tests): (_, Vec<_>)| {
            let message = format!("{} cannot run here as in your own run: {cause}", listed(&tests));
            Problem::new(Code::Blocked, "", message)
        };
        by_cause.into_iter().take(5).map(warning).collect()
    }
}

/// The first few tests by name. A lone file's checks have none.
pub(super) fn listed(tests: &[impl AsRef<str>]) -> String {
    let named = tests.iter().map(AsRef::as_ref).filter(|test| test.contains('.'));
    let named: Vec<_> = named.take(3).map(|test| format!("`{}`", clip(test, 120))).collect();
    match (named.len(), tests.len()) {
        (0, _) => "the tests".into(),
        (shown, all) if shown == all => named.join(", "),
        (shown, all) => format!("{} and {} more", named.join(", "), all - shown),
    }
}

pub(super) fn withheld_message(variables: &[String]) -> String {
    let flags: Vec<_> = variables.iter().map(|name| format!("--env {name}")).collect();
    format!("the sandbox withholds {} of your environment; pass {}", variables.join(" and "), flags.join(" "))
}

impl Suite<'_> {
    /// Words a line of the sandbox's log, such as `memory 2048`, with the flag that helps.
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
        let key = |failure: &Failure| {
            failure.places.first().cloned().map(|place| (failure.exception.class.clone(), place))
        };
        let shared = findings.failures.iter().filter(|failure| failure.exception.class != "AssertionError");
        let shared: HashMap<_, _> =
            shared.filter_map(|failure| key(failure).zip(failure.refusal.as_ref())).collect();
        let failed = findings.failures.iter().filter_map(|failure| {
            let refusal = failure.refusal.as_ref().or_else(|| shared.get(&key(failure)?).copied());
            Some((failure.test.clone(), refusal?))
        });
        let skipped =
            findings.skipped.iter().filter_map(|(test, refusal)| Some((test.clone(), refusal.as_ref()?)));
        Blocked(failed.chain(skipped).map(|(test, refusal)| (test, self.cause_of(refusal))).collect())
    }

    pub fn reaches_code(&self, test: &str) -> bool {
        self.index().reach(test).iter().any(|(path, _)| self.roles.is_code(path))
    }

    /// Takes the failures that are not the code's out of `findings`. Gives those that are not the sandbox's either:
    /// tests that need a package that is not installed, or that use none of the code.
    pub fn set_aside(&self, findings: &mut Findings, blocked: &Blocked) -> Vec<String> {
        findings.failures.retain(|failure| !blocked.0.contains_key(&failure.test));
        // The cases of a parametrised test all reach the same code.
        let mut reach = HashMap::default();
        let is_other =
            |Failure { test, places, missing, exception, is_file, has_process, .. }: &mut Failure| {
                if places.is_empty() || !places.iter().all(|(path, _)| self.roles.is_test(path)) {
                    return false;
                } else if let Some(package) = missing.as_ref().and_then(|module| module.split('.').next()) {
                    return !self.project.has_module(package);
                }
                let function = test.split('[').next().unwrap_or(test).to_owned();
                let may_be_the_codes = *is_file || *has_process || exception.class == "NameError";
                !may_be_the_codes && !*reach.entry(function).or_insert_with(|| self.reaches_code(test))
            };
        findings.failures.extract_if(.., is_other).map(|failure| failure.test).collect()
    }

    /// Whether a blocked test could run one of the functions that the failing tests run.
    pub fn could_reach_fault(&self, blocked: &Blocked, trace: Option<&Trace>) -> bool {
        let Some(failing) = trace.filter(|_| self.roles.lone.is_none()).map(Trace::run_by_failing) else {
            return true;
        };
        let mut reached = blocked.0.keys().flat_map(|test| self.index().reach(test));
        reached.any(|(path, entry)| failing.contains(&(path, entry.lines[0])))
    }
}
