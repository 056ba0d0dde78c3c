//! What release 0.1.0 offered, and what its users stored. Every later release must pass these as they are:
//! add to them, but change neither a test nor a file in `stored/`.

#[path = "../common/mod.rs"]
mod common;

mod command;
mod library;
mod stored;
