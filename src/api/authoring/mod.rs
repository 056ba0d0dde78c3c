//! What a rule author does with a pack, as functions that return data. A front end words the results.

mod cases;
mod editor_schemas;
mod same_name;
pub(crate) mod scaffold;
pub(crate) mod snapshot;
pub(crate) mod stats;
mod suggest;
mod workspace;

use std::path::Path;

pub use editor_schemas::editor_schemas;
use indexmap::IndexMap;
pub(crate) use suggest::{Suggestion, suggest};
pub(crate) use workspace::{CaseResult, Workspace, files_of};

use super::reply::Body;
use super::{Parser, Reply};
use crate::report::{Error, Report};
use crate::rules::TraceStep;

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

pub(crate) struct Step {
    pub trace: TraceStep,
    /// The rule's own reason. A repair that the schema leads has none.
    pub why: Option<String>,
}

/// The report on a text, with each rule that matched on the way to it.
pub(crate) fn explain(parser: &Parser, reply: Reply<'_>) -> (Report, Vec<Step>) {
    let Body::Text(text) = reply.body else { return (parser.try_parse(reply), Vec::new()) };
    let pack = parser.documents();
    let (report, trace) = pack.trace(text, reply.options(&parser.options));
    let why = |id: &str| pack.phases.engine.rules().find(|rule| rule.id == id).map(|rule| rule.why.clone());
    (report, trace.into_iter().map(|trace| Step { why: why(&trace.rule), trace }).collect())
}

/// The name and the text of the snapshot of each case of a pack, for `cargo test`.
pub fn snapshots_of(manifest: &Path) -> Result<Vec<(String, String)>, Error> {
    let workspace = Workspace::open(manifest, &IndexMap::new())?;
    Ok(workspace.run_cases(&workspace.load()?)?.into_iter().map(|case| (case.snapshot, case.text)).collect())
}
