//! What the released manual shows, and what users stored. A test here changes only with an upgrade step in
//! CHANGELOG.md, and a file in `stored/` never does.

#[path = "../common/mod.rs"]
mod common;

mod command;
mod library;
mod stored;
