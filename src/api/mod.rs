//! All that a front end uses: the command, Python, JavaScript, and a program that embeds the crate.

#[cfg_attr(not(feature = "cli"), allow(unused_imports))]
pub(crate) mod authoring;
mod cache;
#[cfg(any(feature = "js", feature = "serve"))]
mod check;
#[cfg(feature = "refine")]
pub(crate) mod code;
#[cfg(any(feature = "js", all(test, feature = "serve")))]
#[cfg_attr(not(feature = "js"), allow(dead_code))]
pub(crate) mod middleware;
mod pack;
mod parser;
#[cfg(any(feature = "js", feature = "python"))]
pub(crate) mod providers;
#[cfg(feature = "serve")]
pub(crate) mod proxy;
mod reply;
mod retry_turns;
mod tool_dialogue;
mod toolset;
#[cfg(any(feature = "js", feature = "python"))]
pub(crate) mod validator_schema;

pub use pack::Pack;
pub use parser::Parser;
pub use reply::Reply;
pub use tool_dialogue::ToolDialogue;
pub use toolset::Toolset;

// What front ends need beside the public types, to convert arguments and to print results.
#[cfg(any(feature = "js", feature = "python"))]
pub(crate) use crate::document::{deferred::DeferredDocument, validator};
#[cfg(any(feature = "cli", feature = "js"))]
pub(crate) use crate::report::Code;
#[cfg(feature = "python")]
pub(crate) use crate::tree::push_token;
#[cfg(feature = "cli")]
pub(crate) use crate::{
    pack::schema_files::parse as parse_by_extension,
    support::{diff, fault::toml_fault, text},
};
