//! Reads the facts of a text.

mod claims;
mod codes;
mod facts;
mod moments;
mod numbers;
mod tokens;
