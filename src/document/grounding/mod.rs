//! Reads the facts of a text.

mod numbers;
mod tokens;
