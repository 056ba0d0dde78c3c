//! From a model's text to trees, and from a document back to text.

pub(crate) mod emit;
mod escapes;
mod extract;
mod fence;
mod hints;
pub(crate) mod json;
pub(crate) mod number;
mod parsed;
mod split;
mod unfenced;
pub(crate) mod vocabulary;
mod yaml;

pub(crate) use extract::{Candidate, Wrapping, candidates};
pub(crate) use hints::SchemaHints;
pub(crate) use parsed::{Parsed, Unreadable};
#[cfg(feature = "refine")]
pub(crate) use split::split_by;
pub use split::{SplitReply, split_reply};
pub(crate) use vocabulary::{Ending, Phrase, Vocabulary};

use crate::support::limits::Limits;

/// What reading a reply needs to know besides its text.
#[derive(Clone, Copy)]
pub(crate) struct Context<'c> {
    pub schema: &'c dyn SchemaHints,
    pub vocabulary: &'c Vocabulary,
    pub limits: &'c Limits,
    pub ending: Ending,
}

const OMITTED: &str = "part of the data is left out with `...`; write all of it";
