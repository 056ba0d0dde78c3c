//! From what the repair found to the report: the source, the policy and the caller's check have their say.

use serde_json::Value;

use super::grounding::{Given, Grounding};
use super::repair::Outcome;
use super::secrets::Secrets;
use super::{DocumentPack, ReplyOptions};
use crate::report::{Code, Findings, Grade, Place, Problem, Report, Status, ValueEvidence};
use crate::support::stack;
use crate::tree::{Node, diff, nests_within};

impl DocumentPack {
    /// The report on input that is not read at all.
    pub fn refusal(&self, problem: Problem) -> Report {
        self.report(Findings::from(problem).into(), "", ReplyOptions::default())
    }

    pub(super) fn report(&self, outcome: Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        let report = self.assess(outcome, reply, options);
        if report.problems.is_empty() { report } else { self.reject(report, Vec::new()) }
    }

    /// A report with problems still needs [`reject`](Self::reject).
    pub(super) fn assess(&self, mut outcome: Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        let report = self.report_findings(&mut outcome, reply, options);
        if !report.problems.is_empty() {
            return report;
        }
        let parsed = outcome.parsed.filter(|_| report.status == Status::Repaired);
        let patch = parsed.map(|parsed| diff(&parsed, &outcome.document)).unwrap_or_default();
        Report { document: Some(outcome.document.to_value()), patch, ..report }
    }

    /// Moves the findings into a report that has no document and no patch yet.
    pub(super) fn report_findings(
        &self,
        outcome: &mut Outcome<'_>,
        reply: &str,
        options: ReplyOptions<'_>,
    ) -> Report {
        let mut findings = std::mem::take(&mut outcome.findings);
        let (Outcome { parsed, document, .. }, policy) = (&*outcome, options.policy);
        let evidence = options.source.map(|source| self.ground(document, source, options, &mut findings));
        findings.reject_doubts(|doubt| policy.allows(doubt));
        if let Some(check) = options.check.filter(|_| findings.problems.is_empty()) {
            for problem in check(options.tool, &document.to_value()) {
                let at = document.place_of(&problem.pointer).at;
                // As a rule's, so that no code of the caller's is taken for one of the engine's.
                findings.problems.push((Problem { rule: Some(problem.code.clone()), ..problem }, at));
            }
        }
        if let Some(secrets) = Secrets::of(&self.schema, reply, parsed.iter().chain([document])) {
            findings.changes.iter_mut().for_each(|change| secrets.hide_in_change(change));
            let listed = findings.problems.iter_mut().chain(findings.warnings.iter_mut());
            listed.for_each(|problem| secrets.hide_in_problem(problem));
        }
        let Findings { changes, mut problems, warnings } = findings;
        let (code, kind) = if policy.strict { (Code::Strict, "a") } else { (Code::SafeOnly, "an assumed") };
        let is_refused = |grade| policy.strict || policy.safe_only && grade == Grade::Assumed;
        for change in changes.iter().filter(|change| is_refused(change.grade)) {
            let message = format!("this needs {kind} repair, which is not allowed: {}", change.describe());
            problems.add_for_rule(code, Some(&change.rule), document.place_of(&change.pointer), message);
        }
        if policy.deny_warnings {
            problems.append(warnings.clone());
        }
        let (problems, warnings) = (problems.locate(reply), warnings.locate(reply));
        tracing::debug!(changes = changes.len(), problems = problems.len(), "normalized a reply");
        let status = if changes.is_empty() { Status::Valid } else { Status::Repaired };
        Report {
            status,
            document: None,
            patch: Vec::new(),
            changes,
            problems,
            warnings,
            retry_prompt: None,
            evidence,
        }
    }

    pub(super) fn grounding(&self) -> Grounding<'_> {
        Grounding { schema: &self.schema, vocabulary: &self.vocabulary, exemptions: &self.exemptions }
    }

    /// The pointers of the fields of a valid document that its source casts doubt on, unless a doubt is about no field.
    pub fn doubted_fields(&self, document: &Value, source: &str, background: &str) -> Option<Vec<String>> {
        let given = Given { source, background, is_shared: false };
        self.grounding().check(&Node::borrowing(document), given).doubted
    }

    /// Whether `source` has these words, whatever their case and punctuation.
    pub fn is_quoted(&self, words: &str, source: &str) -> bool {
        self.grounding().is_quoted(words, source)
    }

    fn ground(
        &self,
        document: &Node<'_>,
        source: &str,
        options: ReplyOptions<'_>,
        findings: &mut Findings,
    ) -> Vec<ValueEvidence> {
        let most = self.limits.reply_bytes;
        if findings.problems.is_empty() && source.len() > most {
            let message = format!("the source is larger than {most} bytes (limit `reply_bytes`)");
            findings.problems.add(Code::Limit, Place::default(), message);
        }
        if !findings.problems.is_empty() {
            return Vec::new();
        }
        let given = Given { source, background: options.background, is_shared: !options.tool.is_empty() };
        let verdict = self.grounding().check(document, given);
        verdict.doubts.into_iter().for_each(|(code, place, message)| findings.warn(code, place, message));
        verdict.evidence
    }

    /// Rejects a reply for the problems of its report, and for those that the caller found.
    pub fn reject(&self, mut report: Report, mut problems: Vec<Problem>) -> Report {
        if let Some(document) = report.document.as_ref().filter(|_| self.schema.has_secrets()) {
            stack::with_room(self.limits.depth, || {
                let root = nests_within(document, self.limits.depth).then(|| Node::borrowing(document));
                if let Some(secrets) = root.as_ref().and_then(|root| Secrets::of(&self.schema, "", [root])) {
                    problems.iter_mut().for_each(|problem| secrets.hide_in_problem(problem));
                }
            });
        }
        let cut_off = report.has(Code::CutOff);
        report.problems.extend(problems);
        let name = if report.is_only_ungrounded() { "recheck" } else { "retry" };
        let retry_prompt =
            Some(self.prompts.asking_again(name, &report.problems, cut_off, &mut report.warnings));
        Report { status: Status::Rejected, document: None, patch: Vec::new(), retry_prompt, ..report }
    }
}
