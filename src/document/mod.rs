//! From a reply to a report: find the answer, repair it, validate it, and say what happened.

pub(crate) mod calls;
mod ending;
pub(crate) mod grounding;
pub(crate) mod judge;
mod messages;
mod omissions;
mod options;
pub(crate) mod phases;
pub(crate) mod prompts;
mod repair;
mod secrets;
pub(super) mod select;
pub(crate) mod stream;
mod validation;

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::report::doubts::{DOUBTS, EVERY_DOUBT};
use crate::report::findings::{Findings, Place};
use crate::report::{Code, Grade, Problem, Report, Status};
use crate::rules::TraceStep;
use crate::schema::{Coercion, Schema};
use crate::support::limits::Limits;
use crate::support::spelling::hint;
use crate::support::{stack, text};
use crate::syntax::{Context, json};
use crate::tree::{Node, diff, nests_within};
use crate::vocabulary::{Ending, Vocabulary};
use grounding::{Exemptions, Grounding};
use judge::Judge;
pub use options::{Options, Policy};
pub(crate) use options::{ParserOptions, ReplyOptions};
use phases::Phases;
use prompts::{Brief, DocumentPrompts};
use repair::{Outcome, Repairer};
use secrets::Secrets;

/// The part of a pack that repairs documents, as opposed to code.
pub(crate) struct DocumentPack {
    pub limits: Limits,
    pub schema: Schema,
    /// Without one, `schema` allows any object or list.
    pub has_schema: bool,
    pub vocabulary: Arc<Vocabulary>,
    pub phases: Phases,
    pub prompts: DocumentPrompts,
    pub exemptions: Exemptions,
    pub examples: OnceLock<Vec<Value>>,
}

/// The document of a reply that needed no change. It is read from the reply again if it is asked for.
#[cfg(feature = "python")]
pub(crate) struct DeferredDocument {
    pack: Arc<DocumentPack>,
    reply: String,
    ending: Ending,
}

#[cfg(feature = "python")]
impl DeferredDocument {
    /// As [`DocumentPack::normalize_for`], but if the reply is a valid document and nothing else, the report lacks it.
    /// A caller with a Pydantic class has the instance, and seldom wants the document too.
    pub fn normalize(
        pack: Arc<DocumentPack>,
        reply: &str,
        options: ReplyOptions<'_>,
        judge: Judge<'_>,
    ) -> (Report, Option<Self>) {
        pack.with_outcome(reply, options, None, Some(judge), |mut outcome, reply| {
            let Outcome { document, findings, .. } = &outcome;
            let is_bare =
                document.is_container() && document.origin.written(reply) == Some(reply.trim_ascii());
            if !(is_bare && outcome.is_accepted() && findings.changes.is_empty()) || pack.is_message(document)
            {
                return (pack.conclude(outcome, reply, options, Some(judge)), None);
            }
            let report = pack.report_findings(&mut outcome, reply, options);
            if !report.problems.is_empty() {
                return (pack.reject(report, Vec::new()), None);
            }
            let ending = pack.vocabulary.endings.meaning(options.finish_reason);
            (report, Some(Self { pack: Arc::clone(&pack), reply: reply.into(), ending }))
        })
    }

    pub fn read(&self) -> Option<Value> {
        let DocumentPack { schema, vocabulary, limits, .. } = &*self.pack;
        let context = Context { schema, vocabulary, limits, ending: self.ending };
        stack::with_room(limits.depth, || {
            let only = crate::syntax::divide(&self.reply, &context).ok()?.candidates.pop()?;
            Some(only.read.ok()?.root.to_value())
        })
    }
}

impl DocumentPack {
    pub fn normalize(
        &self,
        reply: &str,
        options: ReplyOptions<'_>,
        mut trace: Option<&mut Vec<TraceStep>>,
    ) -> Report {
        let report = self.read(reply, options, trace.as_deref_mut(), None);
        // A step may be about a candidate that was not chosen, whose secrets are not known, so all values are hidden.
        for change in trace
            .into_iter()
            .flatten()
            .flat_map(|step| &mut step.changes)
            .filter(|_| self.schema.has_secrets())
        {
            secrets::hide_values(change);
        }
        report
    }

    /// The same, where `judge` says what is accepted, and the schema only leads the repairs.
    pub fn normalize_for(&self, reply: &str, options: ReplyOptions<'_>, judge: Option<Judge<'_>>) -> Report {
        self.read(reply, options, None, judge)
    }

    fn read(
        &self,
        reply: &str,
        options: ReplyOptions<'_>,
        trace: Option<&mut Vec<TraceStep>>,
        judge: Option<Judge<'_>>,
    ) -> Report {
        self.with_outcome(reply, options, trace, judge, |outcome, reply| {
            self.conclude(outcome, reply, options, judge)
        })
    }

    /// The report on `outcome`, or on the document inside the reply if that is a provider's message.
    fn conclude(
        &self,
        outcome: Outcome<'_>,
        reply: &str,
        options: ReplyOptions<'_>,
        judge: Option<Judge<'_>>,
    ) -> Report {
        // A good reply is parsed only once.
        let is_document =
            outcome.is_accepted() && !self.is_message(outcome.parsed.as_ref().unwrap_or(&outcome.document));
        let Self { schema, vocabulary, limits, .. } = self;
        let context = Context { schema, vocabulary, limits, ending: Ending::Finished };
        let whole = (!is_document).then(|| json::parse_whole(reply, &context)).flatten();
        match whole.filter(|whole| self.is_message(&whole.root)) {
            Some(message) => self.normalize_message(message.root, options, judge),
            None => self.report(outcome, reply, options),
        }
    }

    /// The document as far as it was repaired, and what is still wrong with it.
    pub fn draft(&self, reply: &str, options: ReplyOptions<'_>) -> (Value, Vec<Problem>) {
        self.with_outcome(reply, options, None, None, |outcome, reply| {
            (outcome.document.to_value(), outcome.findings.problems.locate(reply))
        })
    }

    fn with_outcome<T>(
        &self,
        reply: &str,
        options: ReplyOptions<'_>,
        trace: Option<&mut Vec<TraceStep>>,
        judge: Option<Judge<'_>>,
        finish: impl FnOnce(Outcome<'_>, &str) -> T,
    ) -> T {
        let ending = self.vocabulary.endings.meaning(options.finish_reason);
        let (code, message) = match ending::fault(ending, options).or_else(|| self.unreadable(reply)) {
            Some(fault) => fault,
            _ if reply.trim_start_matches('\u{feff}').trim_start().is_empty() => {
                (Code::Empty, "the reply is empty".into())
            }
            _ => {
                let reply = &*text::tidy(reply);
                let mut repairer = Repairer { trace, judge, ..self.repairer(reply, options) };
                return stack::with_room(self.limits.depth, || finish(repairer.choose(ending), reply));
            }
        };
        finish(Findings::rejection(code, Place::default(), message).into(), "")
    }

    fn unreadable(&self, reply: &str) -> Option<(Code, String)> {
        if reply.len() > self.limits.reply_bytes {
            return Some((Code::Limit, self.limits.reply_message()));
        }
        memchr::memchr(0, reply.as_bytes())
            .map(|_| (Code::Binary, "the reply is binary data, not text".into()))
    }

    pub fn normalize_value(
        &self,
        document: &Value,
        options: ReplyOptions<'_>,
        judge: Option<Judge<'_>>,
    ) -> Report {
        let (ending, mut findings) =
            (self.vocabulary.endings.meaning(options.finish_reason), Findings::default());
        if let Some((code, message)) = ending::fault(ending, options) {
            return self.refusal(code, message);
        }
        if ending == Ending::Unknown {
            findings.warn(Code::UnknownEnding, Place::default(), ending::doubt(options));
        }
        self.with_root(document, |root| match self.is_message(&root) {
            true => self.normalize_message(root, options, judge),
            false => {
                self.repair_value(root, options, judge, |repairer, root| repairer.repair(root, findings))
            }
        })
    }

    pub fn rewrite(&self, fragment: &Value) -> Report {
        self.with_root(fragment, |root| {
            self.repair_value(root, ReplyOptions::default(), None, Repairer::rewrite)
        })
    }

    /// Refuses a value that nests too deeply to be walked.
    pub fn with_root<'a>(&self, value: &'a Value, then: impl FnOnce(Node<'a>) -> Report) -> Report {
        stack::with_room(self.limits.depth, || match nests_within(value, self.limits.depth) {
            true => then(Node::borrowing(value)),
            false => self.refusal(Code::Limit, self.limits.depth_message()),
        })
    }

    fn repairer<'a>(&'a self, reply: &'a str, options: ReplyOptions<'a>) -> Repairer<'a> {
        let Self { schema, vocabulary, phases, limits, .. } = self;
        Repairer { schema, vocabulary, phases, limits, reply, options, judge: None, trace: None }
    }

    pub fn brief<'b>(&'b self, task: &'b str, policy: &Policy) -> Brief<'b> {
        let drops_nulls = self.phases.coercions.iter().any(|allowed| allowed.has(Coercion::Nulls));
        Brief {
            schema: &self.schema,
            task,
            offers_null: drops_nulls && !policy.strict && !policy.no_normalize,
        }
    }

    fn grounding(&self) -> Grounding<'_> {
        Grounding { schema: &self.schema, vocabulary: &self.vocabulary, exemptions: &self.exemptions }
    }

    fn repair_value<'a>(
        &'a self,
        root: Node<'a>,
        options: ReplyOptions<'a>,
        judge: Option<Judge<'a>>,
        repair: impl FnOnce(&mut Repairer<'a>, Node<'a>) -> Outcome<'a>,
    ) -> Report {
        let mut repairer = Repairer { judge, ..self.repairer("", options) };
        let outcome = if repairer.is_beyond_listing(&root) {
            repairer.accept_as_written(root, true)
        } else {
            repair(&mut repairer, root)
        };
        self.report(outcome, "", options)
    }

    /// Names a code in `allow` that is no doubt of the engine's or of this pack's.
    pub fn check_allowed(&self, allow: &[String]) -> Result<(), String> {
        let own = self.phases.engine.rules().filter(|rule| rule.may_doubt()).map(|rule| &*rule.id);
        let known = || DOUBTS.iter().map(|code| code.as_str()).chain([EVERY_DOUBT]).chain(own.clone());
        match allow.iter().find(|code| known().all(|doubt| doubt != *code)) {
            Some(code) => {
                Err(format!("`{code}` cannot be allowed: no doubt has that code{}", hint(code, known())))
            }
            None => Ok(()),
        }
    }

    /// The report on input that is not read at all.
    pub fn refusal(&self, code: Code, message: String) -> Report {
        self.refusal_of(Problem::new(code, "", message))
    }

    pub fn refusal_of(&self, problem: Problem) -> Report {
        let mut findings = Findings::default();
        findings.problems.push((problem, None));
        self.report(findings.into(), "", ReplyOptions::default())
    }

    fn report(&self, outcome: Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        let report = self.assess(outcome, reply, options);
        if report.problems.is_empty() { report } else { self.reject(report, Vec::new()) }
    }

    /// Applies the policy and makes the report. One with problems still needs [`reject`](Self::reject).
    fn assess(&self, mut outcome: Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        let report = self.report_findings(&mut outcome, reply, options);
        if !report.problems.is_empty() {
            return report;
        }
        let parsed = outcome.parsed.filter(|_| report.status == Status::Repaired);
        let patch = parsed.map(|parsed| diff(&parsed, &outcome.document)).unwrap_or_default();
        Report { document: Some(outcome.document.to_value()), patch, ..report }
    }

    /// Moves the findings into a report that has no document and no patch yet.
    fn report_findings(&self, outcome: &mut Outcome<'_>, reply: &str, options: ReplyOptions<'_>) -> Report {
        let (mut findings, Outcome { parsed, document, .. }) =
            (std::mem::take(&mut outcome.findings), &*outcome);
        match options.source.filter(|_| findings.problems.is_empty()) {
            Some(source) if source.len() > self.limits.reply_bytes => {
                let message = format!(
                    "the source is larger than {} bytes (limit `reply_bytes`)",
                    self.limits.reply_bytes
                );
                findings.problems.add(Code::Limit, Place::default(), message);
            }
            Some(source) => {
                self.grounding().warn(document, &text::tidy(source), options.background, &mut findings)
            }
            None => {}
        }
        findings.reject_doubts(|doubt| options.policy.allows(doubt));
        if let Some(check) = options.check.filter(|_| findings.problems.is_empty()) {
            for problem in check(options.tool, &document.to_value()) {
                let at = document.place(&document.path_to(&problem.pointer)).at;
                // As a rule's, so that no code of the caller's is taken for one of the engine's.
                findings.problems.push((Problem { rule: Some(problem.code.clone()), ..problem }, at));
            }
        }
        if let Some(secrets) = Secrets::of(&self.schema, reply, parsed.iter().chain([document])) {
            findings.changes.iter_mut().for_each(|change| secrets.hide_in_change(change));
            findings
                .problems
                .iter_mut()
                .chain(findings.warnings.iter_mut())
                .for_each(|problem| secrets.hide_in_problem(problem));
        }
        for change in findings.changes.iter().filter(|change| {
            options.policy.strict || options.policy.safe_only && change.grade == Grade::Assumed
        }) {
            let place = Place {
                pointer: change.pointer.clone(),
                at: document.place(&document.path_to(&change.pointer)).at,
            };
            let (code, kind) =
                if options.policy.strict { (Code::Strict, "a") } else { (Code::SafeOnly, "an assumed") };
            let message = format!("this needs {kind} repair, which is not allowed: {}", change.describe());
            findings.problems.add_for_rule(code, Some(&change.rule), place, message);
        }
        if options.policy.deny_warnings {
            findings.problems.append(findings.warnings.clone());
        }
        let report = Report {
            status: if findings.changes.is_empty() { Status::Valid } else { Status::Repaired },
            document: None,
            patch: Vec::new(),
            changes: findings.changes,
            problems: findings.problems.locate(reply),
            warnings: findings.warnings.locate(reply),
            retry_prompt: None,
        };
        tracing::debug!(
            changes = report.changes.len(),
            problems = report.problems.len(),
            "normalized a reply"
        );
        report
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
        let prompt = self.prompts.asking_again("retry", &report.problems, cut_off, &mut report.warnings);
        Report {
            status: Status::Rejected,
            document: None,
            patch: Vec::new(),
            retry_prompt: Some(prompt),
            ..report
        }
    }
}
