//! What the code-repair loop says about a job.

use serde::{Deserialize, Serialize};

use crate::code::diagnose::Diagnosis;
use crate::model::Usage;
use crate::report::{Code, Problem};

/// The outcome of the code-repair loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RefineReport {
    /// How the loop ended.
    pub status: RefineStatus,
    /// The file that passes; absent unless `status` is `fixed`.
    pub code: Option<String>,
    /// The failure that the loop started from; absent if the code passed as it was.
    pub diagnosis: Option<Diagnosis>,
    /// Every patch that was asked for.
    pub attempts: Vec<RefineAttempt>,
    /// What weakens the result, such as a file with no self-tests.
    pub warnings: Vec<Problem>,
    /// The tokens of all calls.
    #[serde(default)]
    pub usage: Usage,
}

impl RefineReport {
    pub(super) fn new(has_tests: bool) -> Self {
        let untested = Problem::new(
            Code::NoSelfTests,
            "",
            "the file has no self-tests, so a pass shows only that it runs",
        );
        let warnings = if has_tests { Vec::new() } else { vec![untested] };
        Self {
            status: RefineStatus::Unfixable,
            code: None,
            diagnosis: None,
            attempts: Vec::new(),
            warnings,
            usage: Usage::default(),
        }
    }
}

/// How the code-repair loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RefineStatus {
    /// The code passes. With no attempts, it did so from the start.
    Fixed,
    /// No patch can help, or the model refused.
    Unfixable,
    /// The attempts are used up.
    Exhausted,
}

/// One request for a patch, and what came of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RefineAttempt {
    /// From 1.
    pub number: u32,
    /// The failure that the patch was to fix.
    pub error_type: String,
    /// Its root cause, as the prompt gave it.
    pub root_cause: String,
    /// What the model said it changed.
    pub approach: String,
    /// The patched file, if the reply held one.
    pub code: Option<String>,
    /// A unified diff from the original to that file.
    pub diff: Option<String>,
    /// What came of it.
    pub outcome: AttemptOutcome,
    /// Why it failed, as the next prompt says it.
    pub failure_reason: Option<String>,
    /// The model's reply, as it came.
    pub reply: String,
}

/// What came of one attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttemptOutcome {
    /// The patch passed the guard and the tests.
    Passed,
    /// It ran and failed.
    Failed,
    /// It ran past the time limit.
    TimedOut,
    /// The guard refused it.
    Refused,
    /// An earlier attempt had the same code.
    Repeated,
    /// The reply held no code.
    NoCode,
    /// The reply was cut off.
    CutOff,
    /// The model or its content filter refused.
    ModelRefused,
}
