//! From a reply to its tool calls, each checked against its own tool's schema.

mod arguments;
mod call_group;
mod decision;
mod in_text;
mod stream;
mod verdict;

use std::sync::Arc;

use serde_json::Value;
pub use stream::ToolStream;

use super::{DocumentPack, ReplyOptions, ending};
use crate::provider::{self, Reply};
use crate::report::{Code, Findings, Place, Problem, ToolReport};
use crate::support::stack;
use crate::syntax::calls::{Arguments, Call, MOST_CALLS, Names};
use crate::syntax::{Context, Notes, Parsed, Read, Unreadable, json};
use crate::tree::{Node, nests_within};
use crate::vocabulary::Ending;
use in_text::InText;
use verdict::Checked;

pub(crate) struct Tools {
    pub names: Names,
    /// One for each name.
    pub packs: Vec<Arc<DocumentPack>>,
    /// Has the vocabulary, the limits and the prompts, and a schema that names every tool's arguments.
    pub reading: Arc<DocumentPack>,
    /// The list also has tools that the provider runs.
    pub has_hosted: bool,
}

impl Tools {
    pub fn normalize(&self, reply: &str, options: ReplyOptions<'_>) -> ToolReport {
        if let Some(problem) = self.reading.unreadable(reply) {
            return self.refusal(problem);
        }
        let (reply, context) = (reply.trim_start_matches('\u{feff}'), self.context(options));
        let words = &context.vocabulary.providers;
        let is_providers = |whole: &Parsed<'_>| {
            !provider::signs_of(&whole.root, words).is_empty() || provider::is_error(&whole.root, words)
        };
        stack::with_room(context.limits.depth, || match json::parse_whole(reply, &context) {
            Some(whole) if is_providers(&whole) => self.of_message(whole, reply, options),
            whole => self.of_calls(self.in_text(reply, whole, &[], &context), reply, options),
        })
    }

    pub fn normalize_value(&self, reply: &Value, options: ReplyOptions<'_>) -> ToolReport {
        let limits = &self.reading.limits;
        stack::with_room(limits.depth, || match reply {
            Value::String(text) => self.normalize(text, options),
            _ if !nests_within(reply, limits.depth) => {
                self.refusal(Problem::new(Code::Limit, "", limits.depth_message()))
            }
            _ => self.of_message(Parsed { root: Node::borrowing(reply), ..Parsed::default() }, "", options),
        })
    }

    /// The report on input that is not read at all.
    pub fn refusal(&self, problem: Problem) -> ToolReport {
        self.verdict(Vec::new(), problem.into(), "", ReplyOptions::default())
    }

    /// The tool of each call in a provider's message, if it names one, and its arguments as the model wrote them.
    pub fn written_calls(&self, message: &Value) -> Vec<(Option<&str>, String)> {
        let context = self.context(ReplyOptions::default());
        stack::with_room(context.limits.depth, || {
            let root = Node::borrowing(message);
            let Reply { text, calls, .. } =
                Reply::read(root, &mut Notes::default(), &self.names, context.vocabulary);
            let calls = if calls.is_empty() { self.in_text(&text, None, &[], &context).calls } else { calls };
            let tool =
                |call: &Call<'_>| self.find(&call.name).map(|position| &*self.names.all[position].name);
            let written =
                |call: &Call<'_>| call.arguments.as_ref().map(Arguments::written).unwrap_or_default();
            calls.iter().map(|call| (tool(call), written(call))).collect()
        })
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.names.find(name, &self.reading.vocabulary)
    }

    fn context(&self, options: ReplyOptions<'_>) -> Context<'_> {
        self.reading.context(self.reading.vocabulary.endings.meaning(options.finish_reason))
    }

    /// `written` is the text that `message` was read from, if any.
    fn of_message(&self, message: Parsed<'_>, written: &str, options: ReplyOptions<'_>) -> ToolReport {
        let Parsed { root, mut notes, .. } = message;
        let vocabulary = &self.reading.vocabulary;
        let reply = Reply::read(root, &mut notes, &self.names, vocabulary);
        if let Some(problem) = self.reading.fault_of(&reply) {
            return self.refusal(problem);
        }
        let finish_reason = reply.ending_with(options.finish_reason, vocabulary);
        let options = ReplyOptions { finish_reason: finish_reason.as_deref(), ..options };
        let mut found = self.in_text(&reply.text, None, &reply.calls, &self.context(options));
        found.reasoning.push(&reply.reasoning);
        notes.trust_backslashes();
        let mut of_body = notes.into_findings(&Node::default());
        if reply.calls.is_empty() {
            found.findings.append(of_body);
            if let Some((kind, _)) = reply.requests.first().filter(|_| found.calls.is_empty()) {
                let message =
                    format!("the reply calls none of the tools, but waits for an answer to its `{kind}`");
                found.findings.problems.add(Code::NoAnswer, Place::default(), message);
            } else if reply.is_interim && found.calls.is_empty() && found.findings.problems.is_empty() {
                let message = "the reply stops after its commentary; make the call, or give your answer";
                found.findings.problems.add(Code::NoAnswer, Place::default(), message);
            }
            let mut read = self.of_calls(found, &reply.text, options);
            read.report.move_marks(None);
            return read;
        }
        // A server's parser may take some calls out of the text, and fail on others.
        let has_broken_call = found.findings.problems.iter().any(|(problem, _)| !problem.is(Code::CutOff));
        if !found.calls.is_empty() || has_broken_call {
            let message = "a call also stands in the text beside these; send each call once, as a tool call";
            of_body.problems.add(Code::Ambiguous, Place::default(), message);
        }
        self.of_calls(InText { calls: reply.calls, findings: of_body, ..found }, written, options)
    }

    /// The code for a reply with no call: `NoCall` if it is a final answer, and else the reason why it is not.
    fn without_calls(&self, found: &InText<'_>, options: ReplyOptions<'_>) -> (Code, &'static str) {
        let context = self.context(options);
        let reason = options.finish_reason.unwrap_or_default().to_lowercase();
        if found.reasoning.iter().any(|reasoning| self.has_call_in(reasoning, &context)) {
            let why = "the only call stands inside the reasoning; end the reasoning, and then make the call";
            (Code::NoAnswer, why)
        } else if context.vocabulary.calls.finish_words.iter().any(|word| reason.contains(word)) {
            (Code::NoAnswer, "the finish reason says that a tool was called, but the reply has no call")
        } else if found.text.trim().is_empty() {
            (Code::Empty, "the reply has no call and no text; call a tool, or give your answer")
        } else {
            (Code::NoCall, "the reply calls no tool")
        }
    }

    fn of_calls(&self, mut found: InText<'_>, reply: &str, options: ReplyOptions<'_>) -> ToolReport {
        let ending = self.context(options).ending;
        if found.calls.len() > MOST_CALLS {
            found.calls.clear();
            let message = format!("the reply has more than {MOST_CALLS} calls");
            found.findings = Findings::rejection(Code::Limit, Place::default(), message);
        }
        if let Some(problem) = ending::fault(ending, options) {
            found.findings = problem.into();
        } else if found.calls.is_empty() && found.findings.problems.is_empty() {
            let (code, message) = self.without_calls(&found, options);
            found.findings.problems.add(code, Place::default(), message);
        }
        let InText { calls, text, mut findings, .. } = found;
        if ending == Ending::Unknown {
            findings.warn(Code::UnknownEnding, Place::default(), ending::doubt(options));
        }
        let checked = calls.into_iter().map(|call| self.check(call, reply, options)).collect();
        ToolReport { text, ..self.verdict(checked, findings, reply, options) }
    }

    fn check(&self, call: Call<'_>, reply: &str, options: ReplyOptions<'_>) -> Checked {
        let (is_cut_off, Call { id, name, at, arguments }) = (call.is_cut_off(), call);
        let position = self.find(&name);
        let pack = position.map_or(&self.reading, |position| &self.packs[position]);
        let validator = position.and_then(|position| *options.tool_validators.get(position)?);
        let tool = position.map(|position| &*self.names.all[position].name);
        let options = ReplyOptions { tool: tool.unwrap_or_default(), validator, ..options };
        let refuse = |code, at, message: &str| {
            let findings = Findings::rejection(code, Place { pointer: String::new(), at }, message);
            pack.assess(findings.into(), reply, options)
        };
        let report = match arguments {
            _ if tool.is_none() && !name.is_empty() && !is_cut_off => {
                refuse(Code::UnknownTool, at, &self.names.unknown(&name))
            }
            Err(Unreadable { code, at: fault, message }) => refuse(code, at.map(|_| fault as u32), &message),
            Ok(_) if tool.is_none() => refuse(Code::Syntax, at, "these arguments name no tool"),
            Ok(arguments) => {
                let context = pack.context(Ending::Finished);
                let read = |parsed: Read<Parsed<'_>>, text: &str| {
                    let mut report = pack.of_arguments(parsed, text, options);
                    if !std::ptr::eq(text, reply) {
                        report.move_marks(at);
                    }
                    report
                };
                pack.with_room(|| arguments.read(reply, &context, read))
            }
        };
        Checked { id, tool: tool.map(Into::into), written: name, report, at }
    }
}
