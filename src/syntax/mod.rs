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
pub(crate) struct Context<'c> {
    pub schema: &'c dyn SchemaHints,
    pub vocabulary: &'c Vocabulary,
    pub limits: &'c Limits,
    pub ending: Ending,
}

const OMITTED: &str = "part of the data is left out with `...`; write all of it";

/// Whether a comment such as `// ... more items` takes the place of data.
fn stands_for_omitted_data(comment: &str) -> bool {
    let words = comment.trim_matches(|c: char| c.is_whitespace() || matches!(c, '/' | '*' | '#'));
    let trails_off = words.ends_with("...")
        && ["more", "rest", "other", "etc"].iter().any(|word| words.to_lowercase().contains(word));
    words.starts_with("...") || words.starts_with('…') || trails_off
}
