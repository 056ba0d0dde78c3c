//! Repairs what language models get almost right.
//!
//! Make a [`Parser`] or a [`Toolset`] once, then call it for each reply. It repairs what has one safe reading, lists
//! every change, and turns everything else into a prompt for another try.
#![doc = include_str!("../docs/reference/rust.md")]
#![deny(missing_docs)]
// Some items serve only the command or the proxy, so dead code is looked for where both are built.
#![cfg_attr(not(feature = "serve"), allow(dead_code))]

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod api;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod code;
mod document;
mod host;
#[cfg(feature = "js")]
mod js;
mod loops;
mod pack;
mod provider;
#[cfg(feature = "python")]
mod python;
mod report;
mod rules;
mod schema;
#[cfg(feature = "serve")]
mod serve;
pub mod strategy;
mod support;
mod syntax;
mod tree;
mod vocabulary;

pub use api::{Pack, Parser, Reply, ToolDialogue, Toolset};
pub use code::Language;
pub use code::diagnose::Diagnosis;
#[cfg(feature = "refine")]
pub use code::guard::Verdict;
#[cfg(feature = "refine")]
pub use code::project::Project;
pub use code::prompts::{EarlierAttempt, PromptInput};
pub use document::calls::ToolStream;
pub use document::stream::Stream;
pub use document::{Options, Policy};
#[cfg(feature = "model")]
pub use host::model::{CommandModel, HttpModel};
#[cfg(feature = "refine")]
pub use host::sandbox::Sandbox;
pub use loops::generate::{Dialogue, Generate, GenerateAttempt, GenerateReport, GenerateStatus};
pub use loops::model::{Clock, Completion, Model};
#[cfg(feature = "refine")]
pub use loops::refine::{
    AttemptOutcome, Evidence, Isolation, Refine, RefineAttempt, RefineReport, RefineStatus, Run, Runner,
};
pub use loops::{Message, Request};
pub use provider::Usage;
pub use report::{
    Action, Change, Error, EvidenceKind, Grade, PatchOperation, Problem, Report, Status, ToolCall,
    ToolReport, ValueEvidence,
};
#[doc(inline)]
pub use strategy::Strategy;
pub use support::BoxError;
pub use support::fault::Fault;
pub use support::limits::Limits;
pub use syntax::emit::to_yaml;
pub use syntax::{SplitReply, split_reply};
