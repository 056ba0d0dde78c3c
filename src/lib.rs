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
mod generate;
mod model;
mod normalize;
mod pack;
mod prompt;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "refine")]
mod refine;
mod reply;
mod report;
mod rewrite;
mod schema;
pub mod strategy;
mod support;
mod tree;

pub use diagnose::Diagnosis;
pub use generate::{Generate, GenerateAttempt, GenerateReport, GenerateStatus};
pub use model::{Clock, Completion, Model};
#[cfg(feature = "model")]
pub use model::{CommandModel, HttpModel};
pub use normalize::Options;
pub use pack::Pack;
pub use prompt::{EarlierAttempt, Language, PromptInput};
#[cfg(feature = "refine")]
pub use refine::{
    AttemptOutcome, Refine, RefineAttempt, RefineReport, RefineStatus, Run, Runner, Sandbox, Verdict,
};
pub use reply::emit::to_yaml;
pub use reply::{SplitReply, split_reply};
pub use report::error::{BoxError, Error, Fault};
pub use report::{Action, Change, Grade, PatchOperation, Problem, Report, Status};
#[doc(inline)]
pub use strategy::Strategy;
pub use support::limits::Limits;
