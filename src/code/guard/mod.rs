//! Refuses patches that would pass their tests without fixing anything. It never runs the code.

mod elisions;
mod fetching;
mod imports;
mod interface;
mod names;
mod placeholders;
mod removals;
mod self_tests;
mod special_cases;
mod test_detection;

use ruff_text_size::Ranged;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::source::program::Program;
use super::source::{on_deep_stack, recover, syntax};
use super::{Brief, CodePack};
use crate::report::findings::{Place, ProblemList};
use crate::report::{Code, Problem};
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

impl CodePack {
    pub fn guard(&self, original: &str, patched: &str, brief: Brief<'_>) -> Verdict {
        let whole_file =
            |code: Code, message: String| vec![Problem { line: Some(1), ..Problem::new(code, "", message) }];
        // A project's files are as large as they are.
        let size = if brief.is_module {
            patched.len().saturating_sub(original.len())
        } else {
            original.len().max(patched.len())
        };
        let problems = if size > self.limits.source_bytes {
            whole_file(Code::Limit, self.limits.source_message())
        } else {
            let (original, patched) = (&*tidy(original), &*tidy(patched));
            let problems = on_deep_stack(|| refusals(original, patched, self, brief).0.locate(patched));
            problems
                .unwrap_or_else(|| whole_file(Code::Internal, "the guard could not check this patch".into()))
        };
        Verdict { allowed: problems.is_empty(), problems }
    }
}

fn refusals(original_text: &str, patched_text: &str, pack: &CodePack, brief: Brief<'_>) -> Refusals {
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
    let original = Program::new(&readable, original_tree.suite(), brief);
    let patched = Program::patched(patched_text, patched_tree.suite(), &original);
    let policy = &pack.policy;
    self_tests::check(&original, &patched, &mut refusals);
    interface::check(policy, &original, &patched, &mut refusals);
    imports::check(pack, original_text, &original, &patched, &mut refusals);
    names::check(policy, original_text, &original, &patched, &mut refusals);
    let known = refusals.0.iter().count();
    placeholders::check(policy, original_text, &original, (&patched, patched_tree.tokens()), &mut refusals);
    if refusals.0.iter().count() == known {
        elisions::check(policy, original_text, (patched_text, patched_tree.tokens()), &mut refusals);
    }
    test_detection::check(policy, &original, &patched, &mut refusals);
    fetching::check(policy, brief.task, &original, &patched, &mut refusals);
    special_cases::check(original_text, &original, &patched, &mut refusals);
    // What went wrong above often loses something on the way.
    if refusals.0.iter().next().is_none() {
        removals::check(policy, brief, &original, &patched, &mut refusals);
    }
    refusals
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
