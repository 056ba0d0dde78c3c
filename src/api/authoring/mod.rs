//! What a rule author does with a pack, as functions that return data. A front end words the results.

mod cases;
mod editor_schemas;
pub(crate) mod examples;
mod explain;
mod same_name;
pub(crate) mod scaffold;
pub(crate) mod snapshot;
pub(crate) mod stats;
mod suggest;
mod workspace;

use std::path::Path;

pub use editor_schemas::editor_schemas;
pub(crate) use explain::{Explained, Match, Queried, RuleStory, Step, explain, explain_diagnosis, query};
use indexmap::IndexMap;
pub(crate) use suggest::{Suggestion, suggest};
pub(crate) use workspace::{CaseResult, Workspace, files_of};

use super::Reply;
pub(crate) use crate::code::diagnose::{Fit, Lookup};
use crate::report::Error;
pub(crate) use crate::rules::{Observation, QueryOutcome};

/// A reply from a log, to learn from.
pub(crate) struct LoggedReply {
    pub id: String,
    pub text: String,
    pub finish_reason: Option<String>,
}

impl LoggedReply {
    fn as_reply(&self) -> Reply<'_> {
        Reply::from(&self.text).finish_reason(self.finish_reason.as_deref())
    }
}

/// The name and the text of the snapshot of each case of a pack, for `cargo test`.
pub fn snapshots_of(manifest: &Path) -> Result<Vec<(String, String)>, Error> {
    let workspace = Workspace::open(manifest, &IndexMap::new())?;
    Ok(workspace.run_cases(&workspace.load()?)?.into_iter().map(|case| (case.snapshot, case.text)).collect())
}
