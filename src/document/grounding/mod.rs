//! Reads the facts of a text.

mod codes;
mod facts;
mod moments;
mod numbers;
mod tokens;
