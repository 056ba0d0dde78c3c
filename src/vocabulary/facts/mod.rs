//! The one reader of numbers, dates and times in text. It gives every reading.
//!
//! Grounding matches any of a value's readings. A schema repair takes a value only if it has just one.

pub(crate) mod dates;
pub(crate) mod numbers;
pub(crate) mod numerals;
pub(crate) mod times;
pub(crate) mod tokens;
mod words;

pub(super) use words::FactsSpec;
pub(crate) use words::{Comparison, FactWord, FactWords, Topic};
