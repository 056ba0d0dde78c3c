//! Where the values of a document stand in its source.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a source says for one value of a document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ValueEvidence {
    /// A JSON Pointer to the value.
    pub pointer: String,
    /// How the source supports it.
    pub kind: EvidenceKind,
    /// Where its place starts, in Unicode code points of the source; absent (null in JSON) if it has none.
    pub start: Option<usize>,
    /// Where its place ends.
    pub end: Option<usize>,
}

/// How a source supports a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, derive_more::Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EvidenceKind {
    /// The source has it, whatever the case, spacing and punctuation.
    Quoted,
    /// The source has it in another notation or unit.
    Converted,
    /// It is a sum or a product of stated numbers, a date plus a term, or the term between two dates.
    Derived,
    /// The schema offers it, as an option or a default.
    Offered,
    /// The source need not have it: it is a summary, a judgement, a boolean, or exempt.
    Unchecked,
    /// The source should have it for this field, and does not.
    Unsupported,
}
