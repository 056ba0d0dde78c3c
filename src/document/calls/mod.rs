//! From a reply to its tool calls, each checked against its own tool's schema.

mod arguments;
mod made;
mod names;
mod verdict;

use std::sync::Arc;

use serde_json::Value;

use super::judge::Judge;
use super::{DocumentPack, Options, ending};
use crate::report::calls::ToolReport;
use crate::report::findings::{Findings, Place};
use crate::report::{Code, Problem};
use crate::support::text::tidy_unless_mixed;
use crate::syntax::calls::{Call, MOST_CALLS, Message, scan};
use crate::syntax::{Context, Ending, Parsed, Unreadable, json};
use crate::tree::{Node, nests_within};
use verdict::Checked;

pub(crate) struct Tool {
    pub name: String,
    pub pack: Arc<DocumentPack>,
}

pub(crate) struct Tools {
    pub all: Vec<Tool>,
    /// Has the vocabulary, the limits and the prompts, and a schema that names every tool's arguments.
    pub reading: Arc<DocumentPack>,
}

/// One for each tool, in their order; or none at all.
pub(crate) type Judges<'j> = &'j [Option<Judge<'j>>];

impl Tools {
    pub fn normalize(&self, reply: &str, options: &Options, judges: Judges<'_>) -> ToolReport {
        if let Some((code, message)) = self.reading.unreadable(reply) {
            return self.refusal(Problem::new(code, "", message));
        }
        let reply = &*tidy_unless_mixed(reply);
        let start = reply.len() - reply.trim_start().len();
        let whole =
            reply[start..].starts_with('{').then(|| json::parse(reply, start, &self.context(options)).ok());
        match whole.flatten().filter(|whole| whole.span.end == reply.trim_end().len()) {
            Some(parsed) if Message::is_providers(&parsed.root) => {
                self.of_message(parsed, reply, options, judges)
            }
            _ => self.of_text(reply, options, judges),
        }
    }

    pub fn normalize_value(&self, reply: &Value, options: &Options, judges: Judges<'_>) -> ToolReport {
        let limits = &self.reading.limits;
        match reply {
            Value::String(text) => self.normalize(text, options, judges),
            _ if !nests_within(reply, limits.depth) => {
                self.refusal(Problem::new(Code::Limit, "", limits.depth_message()))
            }
            _ => {
                let parsed = Parsed { root: Node::borrowing(reply), span: 0..0, notes: Default::default() };
                self.of_message(parsed, "", options, judges)
            }
        }
    }

    /// The report on input that is not read at all.
    pub fn refusal(&self, problem: Problem) -> ToolReport {
        let mut findings = Findings::default();
        findings.problems.push((problem, None));
        self.verdict(Vec::new(), findings, "", &Options::default())
    }

    fn context(&self, options: &Options) -> Context<'_> {
        let DocumentPack { schema, vocabulary, limits, .. } = &*self.reading;
        Context {
            schema,
            vocabulary,
            limits,
            ending: vocabulary.endings.meaning(options.finish_reason.as_deref()),
        }
    }

    fn calls_in<'a>(&self, text: &'a str, options: &Options) -> (Vec<Call<'a>>, Findings) {
        let mut findings = Findings::default();
        match scan(text, &self.context(options), &|name| self.find(name).is_some()) {
            Ok(scanned) => (made::made(scanned, text, &self.reading.vocabulary, &mut findings), findings),
            Err(fault) => (Vec::new(), fault.into()),
        }
    }

    fn of_text(&self, text: &str, options: &Options, judges: Judges<'_>) -> ToolReport {
        let (calls, findings) = self.calls_in(text, options);
        self.of_calls(calls, findings, text, options, judges)
    }

    fn of_message(
        &self,
        mut parsed: Parsed<'_>,
        reply: &str,
        options: &Options,
        judges: Judges<'_>,
    ) -> ToolReport {
        let Message { calls, texts, finish_reason, .. } =
            Message::of(parsed.root, &mut parsed.notes, &self.reading.vocabulary);
        let meaning = |reason: &Option<String>| self.reading.vocabulary.endings.meaning(reason.as_deref());
        let reasons = [finish_reason, options.finish_reason.clone()];
        let options =
            &Options { finish_reason: reasons.into_iter().max_by_key(meaning).flatten(), ..options.clone() };
        let (text, mut findings) = (texts.join("\n"), parsed.notes.into_findings(&Node::default()));
        if let Some((code, message)) = self.reading.unreadable(&text) {
            findings.problems.add(code, Place::default(), message);
        } else if calls.is_empty() && findings.problems.is_empty() {
            return self.of_text(&tidy_unless_mixed(&text), options, judges);
        } else {
            // A server's parser may take some calls out of the text, and fail on others.
            if !self.calls_in(&text, options).0.is_empty() {
                let message =
                    "a call also stands in the text beside these; send each call once, as a tool call";
                findings.problems.add(Code::Ambiguous, Place::default(), message);
            }
        }
        self.of_calls(calls, findings, reply, options, judges)
    }

    fn of_calls(
        &self,
        mut calls: Vec<Call<'_>>,
        mut findings: Findings,
        reply: &str,
        options: &Options,
        judges: Judges<'_>,
    ) -> ToolReport {
        let ending = self.context(options).ending;
        if calls.len() > MOST_CALLS {
            calls.clear();
            let message = format!("the reply has more than {MOST_CALLS} calls");
            findings = Findings::rejection(Code::Limit, Place::default(), message);
        }
        if let Some((code, message)) = ending::fault(ending, options) {
            findings = Findings::rejection(code, Place::default(), message);
        } else if calls.is_empty() && findings.problems.is_empty() {
            let reason = options.finish_reason.as_deref().unwrap_or_default().to_lowercase();
            let (code, message) = match reason.contains("tool") || reason.contains("call") {
                true => (
                    Code::NoAnswer,
                    "the finish reason says that a tool was called, but the reply has no call",
                ),
                false => (Code::NoCall, "the reply calls no tool"),
            };
            findings.problems.add(code, Place::default(), message);
        } else if ending == Ending::Unknown {
            findings.warn(Code::UnknownEnding, Place::default(), ending::doubt(options));
        }
        // No one call need use every fact of the source.
        let background = options.source.clone().unwrap_or_default();
        let own =
            Options { source: options.source.as_ref().map(|_| String::new()), background, ..options.clone() };
        let checked = calls.into_iter().map(|call| self.check(call, reply, &own, judges)).collect();
        self.verdict(checked, findings, reply, options)
    }

    fn check(&self, call: Call<'_>, reply: &str, options: &Options, judges: Judges<'_>) -> Checked {
        let (is_cut_off, Call { id, name, at, arguments }) = (call.is_cut_off(), call);
        let position = self.find(&name);
        let pack = position.map_or(&self.reading, |position| &self.all[position].pack);
        let judge = position.and_then(|position| *judges.get(position)?);
        let refuse = |findings: Findings| pack.assess(findings.into(), reply, options);
        let report = match arguments {
            _ if position.is_none() && !name.is_empty() && !is_cut_off => refuse(Findings::rejection(
                Code::UnknownTool,
                Place { pointer: String::new(), at },
                self.unknown(&name),
            )),
            Err(Unreadable { code, at: fault, message }) => {
                let at = at.map(|_| fault as u32);
                refuse(Findings::rejection(code, Place { pointer: String::new(), at }, message))
            }
            Ok(arguments) => {
                let context =
                    Context { schema: &pack.schema, ending: Ending::Finished, ..self.context(options) };
                arguments
                    .read(reply, &context, |parsed, text| pack.of_arguments(parsed, text, options, judge))
            }
        };
        Checked { id, tool: position.map(|position| self.all[position].name.clone()), written: name, report }
    }
}
