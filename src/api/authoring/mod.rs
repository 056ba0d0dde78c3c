//! What a rule author does with a pack, as functions that return data. A front end words the results.
//!
//! Only the modules that need the feature `cli` touch the machine.

#[cfg(feature = "cli")]
mod cases;
#[cfg(feature = "js")]
pub(crate) mod editor;
#[cfg(feature = "cli")]
mod editor_schemas;
pub(crate) mod examples;
mod explain;
#[cfg(feature = "cli")]
mod history;
#[cfg(feature = "cli")]
pub(crate) mod scaffold;
pub(crate) mod snapshot;
pub(crate) mod stats;
mod suggest;
#[cfg(feature = "cli")]
mod workspace;

pub(crate) use explain::{Explained, Match, Queried, RuleStory, Step, explain, explain_diagnosis, query};
pub(crate) use suggest::{Suggestions, suggest};
#[cfg(feature = "cli")]
pub use {editor_schemas::editor_schemas, workspace::snapshots_of};
#[cfg(feature = "cli")]
pub(crate) use {
    history::replies_in_history,
    workspace::{CaseResult, Workspace, files_of, pack_in_folder},
};

use super::Reply;
pub(crate) use crate::code::diagnose::{Fit, Lookup};
pub(crate) use crate::rules::{Observation, QueryOutcome};

/// A reply from a log, to learn from.
pub(crate) struct LoggedReply {
    pub id: String,
    pub text: String,
    pub finish_reason: Option<String>,
    /// The document that was accepted in the end, or as a string the reply that held it.
    pub corrected: Option<serde_json::Value>,
}

impl LoggedReply {
    fn as_reply(&self) -> Reply<'_> {
        Reply::from(&self.text).finish_reason(self.finish_reason.as_deref())
    }
}
