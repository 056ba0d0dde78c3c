//! Ways to look inside a repair, for the authoring commands.

use serde_json::Value;

use super::repair::{Outcome, Repairer};
use super::{DocumentPack, Policy, ReplyOptions, secrets};
use crate::report::{Findings, Report};
use crate::rules::{Trace, Watch};
use crate::support::text;
use crate::syntax::{self, Parsed};
use crate::vocabulary::Ending;

impl DocumentPack {
    /// The report, with each run of a rule that matched something, and all that the rule `watched` met.
    pub fn trace(&self, reply: &str, options: ReplyOptions<'_>, watched: Option<&str>) -> (Report, Trace) {
        let mut trace = Trace { watch: watched.map(Watch::of), ..Trace::default() };
        let conclude = |outcome: Outcome<'_>, reply: &str| self.conclude(outcome, reply, options);
        let report = self.with_outcome(reply, options, Some(&mut trace), conclude);
        // A step may be about a candidate that was not chosen, whose secrets are not known, so all values are hidden.
        if self.schema.has_secrets() {
            trace.steps.iter_mut().flat_map(|step| &mut step.changes).for_each(secrets::hide_values);
            if let Some(Watch { queries, matches, result, .. }) = &mut trace.watch {
                let seen =
                    queries.values_mut().flat_map(|query| &mut query.dead_ends).chain(matches.values_mut());
                seen.flat_map(|place| &mut place.earlier).for_each(secrets::hide_values);
                *result = None;
            }
        }
        (report, trace)
    }

    /// The document as far as it was repaired, and a report that has only the findings. `None` if nothing was read.
    pub fn draft(&self, reply: &str, options: ReplyOptions<'_>) -> (Option<Value>, Report) {
        self.with_outcome(reply, options, None, |mut outcome, reply| {
            let report = self.report_findings(&mut outcome, reply, options);
            ((!outcome.document.is_gone()).then(|| outcome.document.to_value()), report)
        })
    }

    /// The document in a reply before any repair, or else why there is none.
    pub fn as_parsed(&self, reply: &str) -> Result<Value, String> {
        let policy = &Policy { no_normalize: true, ..Policy::default() };
        let (document, report) = self.draft(reply, ReplyOptions { policy, ..ReplyOptions::default() });
        document.ok_or_else(|| report.problems.first().map(ToString::to_string).unwrap_or_default())
    }

    /// Reads a text that is all YAML or JSON. The error says why it is not.
    fn with_plain<T>(
        &self,
        text: &str,
        then: impl for<'t> FnOnce(Parsed<'t>, &'t str) -> T,
    ) -> Result<T, String> {
        let text = &*text::tidy(text);
        self.with_room(|| Ok(then(syntax::parse_plain(text, &self.context(Ending::Finished))?, text)))
    }

    pub fn read_plain(&self, text: &str) -> Result<Value, String> {
        self.with_plain(text, |parsed, _| parsed.root.to_value())
    }

    /// Runs every phase on part of a document, and watches one rule.
    pub fn try_example(&self, input: &str, rule: &str) -> Result<(Findings, Watch), String> {
        let mut trace = Trace { watch: Some(Watch::of(rule)), ..Trace::default() };
        let findings = self.with_plain(input, |parsed: Parsed<'_>, input| {
            let mut repairer =
                Repairer { trace: Some(&mut trace), ..self.repairer(input, ReplyOptions::default()) };
            repairer.repair_parsed(parsed).findings
        })?;
        Ok((findings, trace.watch.unwrap_or_default()))
    }
}
