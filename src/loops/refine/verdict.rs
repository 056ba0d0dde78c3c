//! Whether a patch whose run passes is a fix, and on what evidence.

use foldhash::HashSet;

use super::bench::{Bench, Probed};
use super::report::Evidence;
use crate::code::Brief;
use crate::code::probe::Findings;
use crate::code::suspicion::{Suspicion, first_changed, weigh};
use crate::report::{Code, Problem};

const RECITES: &str = "it answers only the inputs of the tests, and leaves the fault for inputs close to them; correct the logic itself";
const SKIPS_TESTS: &str = "it ends the run or skips a test before the tests are through; every test must run";

pub(super) struct Acceptance {
    pub evidence: Evidence,
    pub doubt: Option<Problem>,
}

fn count<T>(items: impl IntoIterator<Item = T>) -> u32 {
    items.into_iter().count() as u32
}

fn doubt(message: &str) -> Option<Problem> {
    Some(Problem::new(Code::WeakEvidence, "", message))
}

impl Bench<'_> {
    /// The error is the reason for the next prompt.
    pub fn accept(&self, code: &str, probed: &Probed, brief: Brief<'_>) -> Result<Acceptance, String> {
        let unprobed = Evidence {
            tests: count(&self.tests.checks),
            held_back: count(&self.held_back.0),
            ..Evidence::default()
        };
        match probed {
            Probed::Findings(findings) => self.accept_on(code, findings, brief),
            Probed::Silent if self.before.is_some() => Err(SKIPS_TESTS.into()),
            Probed::Silent => Ok(Acceptance { evidence: unprobed, doubt: None }),
            Probed::TimedOut => Ok(Acceptance {
                evidence: unprobed,
                doubt: doubt("the checks on the patch's behaviour ran past the time limit"),
            }),
        }
    }

    fn accept_on(&self, code: &str, findings: &Findings, brief: Brief<'_>) -> Result<Acceptance, String> {
        let passed: HashSet<_> = findings.passed.iter().collect();
        let passed_before: HashSet<_> = self.before.iter().flat_map(|before| &before.passed).collect();
        let failed_before = self
            .before
            .iter()
            .flat_map(|before| &before.failures)
            .filter_map(|failure| failure.test.as_ref());
        let certain = self.tests.checks.iter().filter(|check| check.is_certain).map(|check| &check.id);
        if !passed_before
            .iter()
            .copied()
            .chain(failed_before)
            .chain(certain)
            .all(|test| passed.contains(test))
            || brief.is_module && passed.is_empty()
        {
            return Err(SKIPS_TESTS.into());
        }
        if let Some(kind) = findings
            .wildcard
            .as_ref()
            .filter(|_| self.before.as_ref().is_none_or(|before| before.wildcard.is_none()))
        {
            return Err(format!("it returns a `{kind}` that matches any value; return the result itself"));
        }
        let repaired =
            || passed.iter().filter(|test| self.before.is_some() && !passed_before.contains(**test));
        let is_held_back = |test: &&&String| self.held_back.0.contains(**test);
        let nearby = findings.nearby.as_ref();
        let evidence = Evidence {
            tests: count(&passed),
            failed_before: count(repaired()),
            held_back: count(passed.iter().filter(is_held_back)),
            held_back_failed_before: count(repaired().filter(is_held_back)),
            results_checked: findings.results,
            nearby_inputs: nearby.map_or(0, |nearby| nearby.tried),
            nearby_changed: nearby.map_or(0, |nearby| nearby.changed),
        };
        let is_confirmed = evidence.held_back_failed_before > 0;
        match nearby.map(|nearby| weigh(self.original, code, brief, nearby, is_confirmed)) {
            Some(Suspicion::Strong) => Err(RECITES.into()),
            Some(Suspicion::Weak) => Ok(Acceptance {
                evidence,
                doubt: doubt(
                    "the patch gives the tests' own answers for other inputs too; read it before you use it",
                ),
            }),
            _ => {
                let untested = first_changed(self.original, code, &findings.unrun);
                let doubt = untested
                    .and_then(|name| doubt(&format!("the patch also changes `{name}`, which no test runs")));
                Ok(Acceptance { evidence, doubt })
            }
        }
    }
}
