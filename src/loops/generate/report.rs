//! What the document loop says about a job.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::provider::Usage;
use crate::report::{Problem, Report, ValueEvidence};

/// The outcome of the document loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GenerateReport {
    /// How the loop ended.
    pub status: GenerateStatus,
    /// The valid document; absent unless `status` is `valid`.
    pub document: Option<Value>,
    /// With a source: where each value of the document stands in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<ValueEvidence>>,
    /// Every reply, the oldest first.
    pub attempts: Vec<GenerateAttempt>,
    /// What leaves the document usable, and the doubts that were allowed.
    #[serde(default)]
    pub warnings: Vec<Problem>,
    /// The tokens of all attempts.
    #[serde(default)]
    pub usage: Usage,
}

/// How the document loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GenerateStatus {
    /// There is a valid document.
    Valid,
    /// The model or its content filter refused, or the server cuts the prompt short.
    Unfixable,
    /// The attempts are used up.
    Exhausted,
    /// The [`Dialogue`](crate::Dialogue) has more to ask.
    Unfinished,
    /// The model could not be asked. Such a report comes with the [error](crate::Error::generate_report).
    Error,
}

/// One reply, and what normalizing it gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GenerateAttempt {
    /// From 1.
    pub number: u32,
    /// The reply, as it came.
    pub reply: String,
    /// Why the model stopped, if its server said.
    pub finish_reason: Option<String>,
    /// The reply's report.
    pub report: Report,
    /// The tokens of this call.
    #[serde(default)]
    pub usage: Usage,
}
