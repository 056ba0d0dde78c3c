//! A caller that makes its own value of the reply seldom wants the document too. So that is made on demand.

use std::sync::Arc;

use serde_json::Value;

use super::{DocumentPack, ReplyOptions};
use crate::report::Report;
use crate::syntax::divide;
use crate::vocabulary::Ending;

/// The document of a reply that needed no change. It is read from the reply again if it is asked for.
pub(crate) struct DeferredDocument {
    pack: Arc<DocumentPack>,
    reply: String,
    ending: Ending,
}

impl DeferredDocument {
    /// As [`DocumentPack::normalize`], but if the reply is a valid document and nothing else, the report lacks it.
    pub fn normalize(
        pack: &Arc<DocumentPack>,
        reply: &str,
        options: ReplyOptions<'_>,
    ) -> (Report, Option<Self>) {
        pack.with_outcome(reply, options, None, |mut outcome, reply| {
            let (document, is_unchanged) = (&outcome.document, outcome.findings.changes.is_empty());
            let is_bare =
                document.is_container() && document.origin.written(reply) == Some(reply.trim_ascii());
            if !(is_bare && is_unchanged && outcome.is_accepted()) || pack.is_message(document) {
                return (pack.conclude(outcome, reply, options), None);
            }
            let report = pack.report_findings(&mut outcome, reply, options);
            if !report.problems.is_empty() {
                return (pack.reject(report, Vec::new()), None);
            }
            let ending = pack.vocabulary.endings.meaning(options.finish_reason);
            (report, Some(Self { pack: Arc::clone(pack), reply: reply.into(), ending }))
        })
    }

    pub fn read(&self) -> Option<Value> {
        self.pack.with_room(|| {
            let only = divide(&self.reply, &self.pack.context(self.ending)).ok()?.candidates.pop()?;
            Some(only.read.ok()?.root.to_value())
        })
    }
}
