//! Finds the tests whose outcome depends on an environment variable that the sandbox withholds.
//!
//! The original is run once more with the variables. Only the outcomes are compared, so no value gets out.

use foldhash::HashMap;

use super::causes::{Blocked, withheld_message};
use super::suite::{Suite, TestRun};
use crate::code::probe::Findings;
use crate::code::project::Patch;
use crate::report::Error;

#[derive(PartialEq)]
enum Outcome<'f> {
    Passed,
    Skipped,
    /// With the error and its place.
    Failed(&'f str, Option<&'f (String, usize)>),
}

fn outcomes(findings: &Findings) -> HashMap<&str, Outcome<'_>> {
    let failed = findings.failures.iter().map(|failure| {
        (failure.test.as_str(), Outcome::Failed(&failure.exception.class, failure.places.first()))
    });
    let passed = findings.passed.iter().map(|test| (&**test, Outcome::Passed));
    passed.chain(findings.skipped.keys().map(|test| (&**test, Outcome::Skipped))).chain(failed).collect()
}

/// The tests of `clean` that end otherwise in `other`. An empty id stands for tests that only `other` has.
fn differing(clean: &Findings, other: &Findings) -> Vec<String> {
    let (here, there) = (outcomes(clean), outcomes(other));
    // A variable may lead out of the sandbox, or slow a run down.
    let is_side_effect = |test: &str| {
        let failure = other.failures.iter().find(|failure| failure.test == test);
        failure.is_some_and(|failure| {
            failure.is_time_out() || failure.refusal.is_some() && here.get(test) != Some(&Outcome::Skipped)
        })
    };
    let differs = |test: &&&str| match (&here[**test], there.get(**test)) {
        (own, Some(theirs)) => own != theirs && !is_side_effect(test),
        // A file that could not be loaded, or was skipped, has tests there.
        (Outcome::Failed(..) | Outcome::Skipped, None) => {
            !test.contains("::") && there.len() > here.len() - 1 && !there.is_empty()
        }
        (Outcome::Passed, None) => false,
    };
    let mut found: Vec<_> = here.keys().filter(differs).map(|test| (*test).to_owned()).collect();
    let count = |findings: &Findings| {
        findings.passed.len() + findings.failures.iter().filter(|failure| !failure.is_file).count()
    };
    if found.is_empty() && count(other) > count(clean) && clean.is_finished() {
        found.push(String::new());
    }
    found.sort();
    found
}

impl Suite<'_> {
    /// Those tests, with the fewest variables that they need. `run` is of the original.
    pub fn lacking_variables(&mut self, selection: &[String], run: &TestRun) -> Result<Blocked, Error> {
        let run_with = |suite: &mut Self, variables: &[String]| {
            let (findings, _) = suite.probe(&Patch::default(), selection, None, run.test_limit, variables)?;
            Ok::<_, Error>(findings.unwrap_or_default())
        };
        let all = self.isolation.withheld.clone();
        if all.is_empty() || !run.is_probed {
            return Ok(Blocked::default());
        }
        let given = run_with(self, &all)?;
        let mut tests = differing(&run.findings, &given);
        // A test that passes here may fail in the user's run. Only real values show that, and only a sandbox gets them.
        let may_matter =
            |test: &str| self.isolation.is_confined && self.roles.lone.is_none() && self.reaches_code(test);
        tests.retain(|test| !run.findings.passed.contains(test) || may_matter(test));
        if tests.is_empty() {
            return Ok(Blocked::default());
        }
        // A flaky test differs between two runs without the variables too.
        let again = run_with(self, &[])?;
        let (steady, unsteady) = (differing(&again, &given), differing(&run.findings, &again));
        tests.retain(|test| steady.binary_search(test).is_ok() && unsteady.binary_search(test).is_err());
        if tests.is_empty() {
            return Ok(Blocked::default());
        }
        let mut is_enough = |variables: &[String]| {
            let tried = run_with(self, variables)?;
            let (moved, apart) = (differing(&again, &tried), differing(&given, &tried));
            let is_explained = |test| moved.binary_search(test).is_ok() && apart.binary_search(test).is_err();
            Ok(tests.iter().all(is_explained))
        };
        let cause = withheld_message(&fewest(&[], &all, &mut is_enough)?);
        Ok(Blocked(tests.into_iter().map(|test| (test, cause.clone())).collect()))
    }
}

/// Delta debugging: a minimal part of `candidates` that is enough together with `base`. All of them are enough.
fn fewest(
    base: &[String],
    candidates: &[String],
    is_enough: &mut dyn FnMut(&[String]) -> Result<bool, Error>,
) -> Result<Vec<String>, Error> {
    if candidates.len() < 2 {
        return Ok(candidates.to_vec());
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    for half in [first, second] {
        if is_enough(&[base, half].concat())? {
            return fewest(base, half, is_enough);
        }
    }
    let from_second = fewest(&[base, first].concat(), second, is_enough)?;
    Ok([fewest(&[base, &from_second].concat(), first, is_enough)?, from_second].concat())
}
