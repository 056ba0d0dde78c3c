//! Refuses patches that would pass their tests without fixing anything. It never runs the code.

mod interface;
mod policy;
mod self_tests;
mod special_cases;

use ruff_text_size::Ranged;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::policy::Policy;
use super::source::program::Program;
use super::source::{on_deep_stack, recover, syntax};
use crate::report::findings::{Place, ProblemList};
use crate::report::{Code, Problem};
use crate::support::limits::Limits;
use crate::support::text::tidy;

/// Whether a patch may be run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// True if there are no problems.
    pub allowed: bool,
    /// Each has a line in the patched file, and a message fit for the next prompt.
    pub problems: Vec<Problem>,
}

impl Verdict {
    /// On a patch that was not checked at all.
    pub(crate) fn refusal(code: Code, message: String) -> Self {
        Self { allowed: false, problems: vec![Problem::new(code, "", message)] }
    }
}

#[derive(Default)]
struct Refusals(ProblemList);

impl Refusals {
    fn add(&mut self, code: Code, node: impl Ranged, message: impl Into<String>) {
        self.0.add(code, Place::in_reply(node.start().to_usize()), message);
    }

    /// More would only crowd the next prompt.
    fn is_full(&self) -> bool {
        self.0.iter().count() >= 10
    }
}

/// What the loop needs to know about a file before it is run.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub has_tests: bool,
    /// Each module outside the policy, with its line.
    pub unallowed_imports: Vec<(String, usize)>,
}

pub(super) fn check(original: &str, patched: &str, policy: &Policy, limits: &Limits) -> Verdict {
    let whole_file =
        |code: Code, message: String| vec![Problem { line: Some(1), ..Problem::new(code, "", message) }];
    let problems = if original.len().max(patched.len()) > limits.source_bytes {
        whole_file(Code::Limit, limits.source_message())
    } else {
        let (original, patched) = (&*tidy(original), &*tidy(patched));
        let problems = on_deep_stack(|| refusals(original, patched, policy).0.locate(patched));
        problems.unwrap_or_else(|| whole_file(Code::Internal, "the guard could not check this patch".into()))
    };
    Verdict { allowed: problems.is_empty(), problems }
}

fn refusals(original_text: &str, patched_text: &str, policy: &Policy) -> Refusals {
    let mut refusals = Refusals::default();
    let start = ruff_text_size::TextRange::default();
    let patched_tree = match syntax::parse(patched_text) {
        Ok(tree) => tree,
        Err(fault) => {
            refusals.add(fault.code, fault.at, fault.message);
            return refusals;
        }
    };
    let (readable, original_tree) = match recover::parse(original_text) {
        Ok(recovered) => recovered,
        Err(fault) => {
            refusals.add(fault.code, start, format!("the original cannot be checked: {}", fault.message));
            return refusals;
        }
    };
    if syntax::is_same(original_tree.suite(), patched_tree.suite()) && readable == original_text {
        refusals.add(Code::Unchanged, start, "the patch changes no code; fix the cause of the failure");
        return refusals;
    }
    let original = Program::new(&readable, original_tree.suite());
    let patched = Program::patched(patched_text, patched_tree.suite(), &original);
    let kept_tests = self_tests::check(&original, &patched, &mut refusals);
    interface::check(&original, &patched, &mut refusals);
    policy.check_imports(&patched, &mut refusals);
    policy.check_names(&patched, &kept_tests, &mut refusals);
    policy.check_placeholders(original_text, &original, (&patched, patched_tree.tokens()), &mut refusals);
    special_cases::check(original_text, &original, &patched, &mut refusals);
    refusals
}

pub(crate) fn survey(code: &str, policy: &Policy) -> Survey {
    let code = &*tidy(code);
    let survey = || {
        let Ok((readable, tree)) = recover::parse(code) else { return Survey::default() };
        let program = Program::new(&readable, tree.suite());
        let line = |at: usize| readable[..at].matches('\n').count() + 1;
        let imports = policy
            .unallowed_imports(&program)
            .into_iter()
            .take(20)
            .map(|(module, at)| (module, line(at.start().to_usize())));
        Survey { has_tests: program.has_checks(), unallowed_imports: imports.collect() }
    };
    on_deep_stack(survey).unwrap_or_default()
}

/// Whether two files differ at most in layout and comments.
pub(crate) fn is_same_code(a: &str, b: &str) -> bool {
    let compare = || {
        syntax::parse(a)
            .ok()
            .zip(syntax::parse(b).ok())
            .is_some_and(|(a, b)| syntax::is_same(a.suite(), b.suite()))
    };
    a == b || on_deep_stack(compare).unwrap_or(false)
}
