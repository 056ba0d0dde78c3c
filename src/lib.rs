//! Repairs what language models get almost right.
//!
//! Load a [`Pack`] once, then call it for each reply. It repairs what has one safe reading, lists
//! every change, and turns everything else into a prompt for another try.
#![doc = include_str!("../docs/rust.md")]
#![deny(missing_docs)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diagnose;
mod document;
mod generate;
mod model;
mod pack;
mod prompt;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "refine")]
mod refine;
mod report;
mod rules;
mod schema;
pub mod strategy;
mod support;
mod syntax;
mod tree;

pub use diagnose::Diagnosis;
pub use document::Options;
pub use generate::{Generate, GenerateAttempt, GenerateReport, GenerateStatus};
pub use model::{Clock, Completion, Model};
#[cfg(feature = "model")]
pub use model::{CommandModel, HttpModel};
pub use pack::Pack;
pub use prompt::{EarlierAttempt, Language, PromptInput};
#[cfg(feature = "refine")]
pub use refine::{
    AttemptOutcome, Refine, RefineAttempt, RefineReport, RefineStatus, Run, Runner, Sandbox, Verdict,
};
pub use report::error::{BoxError, Error, Fault};
pub use report::{Action, Change, Grade, PatchOperation, Problem, Report, Status};
#[doc(inline)]
pub use strategy::Strategy;
pub use support::limits::Limits;
pub use syntax::emit::to_yaml;
pub use syntax::{SplitReply, split_reply};
