//! The one reader of numbers, dates and times in text. It gives every reading, and its callers choose among them.

pub(crate) mod dates;
pub(crate) mod numbers;
pub(crate) mod tokens;
mod words;

pub(super) use words::FactsSpec;
pub(crate) use words::{FactWord, FactWords};
