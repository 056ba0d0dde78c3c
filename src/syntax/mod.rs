//! From a model's text to trees, and from a document back to text.

pub(crate) mod calls;
mod comments;
pub(crate) mod emit;
mod escapes;
mod fence;
mod hints;
pub(crate) mod json;
mod markup;
pub(crate) mod number;
mod parsed;
mod spans;
mod split;
pub(crate) mod stream;
mod yaml;

pub(crate) use comments::{Omission, omission_in};
pub(crate) use escapes::doubt_other_strings;
pub(crate) use hints::SchemaHints;
pub(crate) use markup::{Span, SpanKind};
pub(crate) use parsed::{Notes, Parsed, Read, Unreadable};
pub(crate) use spans::{Candidate, Division, Wrapping, divide, reads_as_heading};
#[cfg(feature = "refine")]
pub(crate) use split::{Block, split_by, split_with_blocks};
pub use split::{SplitReply, split_reply};
pub(crate) use yaml::doubt_after as doubt_of_comment;

use crate::support::Limits;
use crate::vocabulary::{Ending, Vocabulary};

/// What reading a reply needs to know besides its text.
#[derive(Clone, Copy)]
pub(crate) struct Context<'c> {
    pub schema: &'c dyn SchemaHints,
    pub vocabulary: &'c Vocabulary,
    pub limits: &'c Limits,
    pub ending: Ending,
}

/// Reads a text that is one YAML or JSON document and nothing else. The error says why it is not.
pub(crate) fn parse_plain<'a>(text: &'a str, context: &Context<'_>) -> Result<Parsed<'a>, String> {
    let documents = yaml::parse_as_written(text, 0..text.len(), context).map_err(|fault| fault.message)?;
    let [only] = documents.try_into().map_err(|_| "expected one YAML or JSON document")?;
    Ok(only)
}

const OMITTED: &str = "part of the data is left out with `...`; write all of it";
