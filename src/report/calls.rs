//! What reading a reply's tool calls says about them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Code, Report};

/// The outcome of reading one reply's tool calls. In JSON, it is a report with two more keys, `calls` and `text`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolReport {
    /// Its document is a list of `{name, arguments}`.
    #[serde(flatten)]
    pub report: Report,
    /// The calls in the reply's order, the faulty ones too.
    pub calls: Vec<ToolCall>,
    /// What the model said, without its calls and its reasoning.
    #[serde(default)]
    pub text: String,
}

/// One call in a reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The provider's id for it, if it has one.
    pub id: Option<String>,
    /// The tool. In a rejected reply it may be unknown, or empty.
    pub name: String,
    /// Valid under the tool's schema; absent if the reply is rejected.
    pub arguments: Option<Value>,
    /// If the reply is rejected, what to send as this call's result.
    pub message: Option<String>,
}

impl ToolReport {
    /// Whether the reply is rejected only because it calls no tool, as a final answer does not.
    pub fn has_no_call(&self) -> bool {
        self.report.has(Code::NoCall)
    }
}
