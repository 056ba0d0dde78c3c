//! Judges one reply by what its request asks for: tools, a choice among them, and a schema.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::api::reply::Body;
use crate::api::{Parser, Reply, Toolset, retry_turns};
use crate::document::validator::Validator;
use crate::loops::Message;
use crate::provider::wire::{Choice, Edit, ToolChoice};
use crate::report::{Code, Problem, Report, Status, ToolReport};
use crate::syntax::SchemaHints;
use crate::syntax::calls::Signature;
use crate::vocabulary::Vocabulary;

/// It has tools, a parser, or both.
pub(super) struct Check {
    pub tools: Option<Toolset>,
    pub tool_choice: ToolChoice,
    pub parser: Option<Parser>,
    /// The start of the document, if the client has written that itself.
    pub prefill: Option<String>,
    pub vocabulary: Arc<Vocabulary>,
}

/// The caller's own, which have the last word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Validators<'v> {
    pub document: Option<&'v dyn Validator>,
    /// In the order of the tools.
    pub tools: &'v [Option<&'v dyn Validator>],
}

pub(super) enum Verdict {
    /// With no edit if the client can use it as it is.
    Accepted(Option<Edit>),
    /// It was cut off or refused, and says so. The edit takes its calls out.
    Unfinished(Option<Edit>),
    Rejected(Rejection),
}

pub(super) struct Rejection {
    pub report: Box<Report>,
    /// What to add to the chat for another try.
    pub turns: Vec<Message>,
}

impl Check {
    /// The client has the first `shown` bytes of the text already, so an edit has only the rest.
    pub fn judge(
        &self,
        choice: Choice<'_>,
        is_irregular: bool,
        shown: usize,
        validators: Validators<'_>,
    ) -> Verdict {
        let has_calls = !choice.calls().is_empty();
        if choice.is_unfinished(&self.vocabulary) {
            return Verdict::Unfinished(has_calls.then(Edit::default));
        }
        let answer = || self.answer(choice, validators.document);
        let Some(tools) = self.tools.as_ref().filter(|_| has_calls || self.may_call()) else {
            return answer();
        };
        let mut read = tools.try_parse_validated(Reply::message(choice.whole), validators.tools);
        let is_media = read.report.has(Code::Empty) && choice.has_media(&self.vocabulary);
        let is_answer = read.has_no_call() || is_media;
        // A document may look like a call, as one with a tool's name for a value does. Only marks show that it is one.
        if let Some(parser) = &self.parser
            && !is_answer
            && !has_calls
            && !self.must_call(tools)
        {
            let is_marked = read.report.changes.iter().any(|change| change.rule == Code::CallFormat.as_str());
            let may_be_document = match answer() {
                good @ Verdict::Accepted(None) => return good,
                Verdict::Rejected(_) => has_key_of_schema(parser, choice),
                _ => true,
            };
            if may_be_document && !is_marked {
                let message = "it is unclear whether this is your answer or a call; send the answer by itself \
                    as plain JSON that meets its schema, or make a tool call";
                read = tools.tools.refusal(Problem::new(Code::Ambiguous, "", message));
            }
        }
        let read = match self.against_choice(tools, &read, is_answer) {
            Some(message) => tools.tools.refusal(Problem::new(Code::ToolChoice, "", message)),
            None if is_answer => return answer(),
            None if read.report.status != Status::Rejected => {
                return Verdict::Accepted(with_calls(tools, choice, &read, is_irregular, shown));
            }
            None => read,
        };
        let turns = retry_turns::turns_after(tools, Body::Message(&choice.as_turn()), &read);
        Verdict::Rejected(Rejection { report: read.report.into(), turns })
    }

    pub fn may_call(&self) -> bool {
        self.tools.is_some() && self.tool_choice.only.as_ref().is_none_or(|names| !names.is_empty())
    }

    /// Not if a tool that the provider runs would do too, since its use shows in other ways.
    fn must_call(&self, Toolset { tools, .. }: &Toolset) -> bool {
        let are_ours = |names: &Vec<String>| names.iter().all(|name| tools.names.has(name));
        self.tool_choice.is_required && self.tool_choice.only.as_ref().map_or(!tools.has_hosted, are_ours)
    }

    /// What to tell the model if the reply does not keep to the request's `tool_choice`.
    fn against_choice(&self, tools: &Toolset, read: &ToolReport, is_answer: bool) -> Option<String> {
        let (ToolChoice { only, is_single, .. }, names) = (&self.tool_choice, &tools.tools.names);
        let is_allowed = |name: &String| only.as_ref().is_none_or(|only| only.contains(name));
        let allowed = || names.all.iter().filter(|tool| is_allowed(&tool.name));
        let has_other = read.calls.iter().any(|call| names.has(&call.name) && !is_allowed(&call.name));
        match allowed().next() {
            None if !is_answer => {
                Some("no tool may be called now; give your answer with no call in it".into())
            }
            Some(first) if has_other || is_answer && self.must_call(tools) => {
                let listed = allowed().take(10).map(|tool| format!("`{}`", tool.name)).join(" or ");
                let is_only = |tool: &Signature| tool.name == first.name && allowed().count() == 1;
                let form = names.form_of(names.all.iter().position(is_only));
                let demand = if is_answer { "you must call" } else { "you may only call" };
                Some(format!("{demand} {listed} now; reply with nothing but the call, as {form}"))
            }
            _ => (*is_single && read.calls.len() > 1)
                .then(|| "only one call may be made at a time; send the first".into()),
        }
    }

    /// Judges a reply that calls no tool.
    fn answer(&self, choice: Choice<'_>, validator: Option<&dyn Validator>) -> Verdict {
        let Some(parser) = &self.parser else { return Verdict::Accepted(None) };
        let text = choice.text();
        if let Some(whole) =
            self.prefill.clone().filter(|_| choice.calls().is_empty()).map(|start| start + &text)
            && parser.try_parse(&whole).document.is_some_and(|document| Choice::reads_as(&whole, &document))
        {
            return Verdict::Accepted(None);
        }
        match parser.try_parse_with(Reply::message(choice.whole), validator) {
            Report { document: Some(document), .. } => {
                let is_good = choice.calls().is_empty() && Choice::reads_as(&choice.last_text(), &document);
                let finish_reason = (!choice.calls().is_empty()).then(|| choice.finished(false));
                Verdict::Accepted((!is_good).then(|| Edit {
                    text: Some(document.to_string()),
                    finish_reason,
                    ..Edit::default()
                }))
            }
            report => {
                // A reply that may hold a secret is not shown to the model again.
                let turns = retry_turns::in_text(if self.has_secrets() { "" } else { &text }, &report);
                Verdict::Rejected(Rejection { report: report.into(), turns })
            }
        }
    }

    pub fn has_secrets(&self) -> bool {
        self.tools.as_ref().is_some_and(Toolset::has_secrets)
            || self.parser.as_ref().is_some_and(|parser| parser.pack().has_secrets())
    }
}

/// Whether the data in the reply has a key that the document should have, and so may be a faulty document.
fn has_key_of_schema(parser: &Parser, choice: Choice<'_>) -> bool {
    let Ok(any) = Parser::new(Value::Bool(true)) else { return true };
    let (pack, data) = (parser.documents(), any.try_parse(Reply::message(choice.whole)).document);
    let first = data.as_ref().map(|data| data.get(0).unwrap_or(data)).and_then(Value::as_object);
    first.is_some_and(|object| object.keys().any(|key| pack.schema.names_at_root(key)))
}

/// The edit that gives the client the accepted calls, unless they are there as it needs them.
fn with_calls(
    tools: &Toolset,
    choice: Choice<'_>,
    read: &ToolReport,
    is_irregular: bool,
    shown: usize,
) -> Option<Edit> {
    let own = choice.calls();
    let written = read.calls.iter().enumerate().map(|(position, call)| {
        let is_free_text =
            tools.tools.names.all.iter().any(|tool| tool.name == call.name && tool.is_free_text);
        let own = own.get(position).copied().filter(|_| own.len() == read.calls.len());
        choice.write_call(own, &call.name, call.arguments.as_ref().unwrap_or_default(), is_free_text)
    });
    let calls: Vec<_> = written.collect();
    if choice.has_calls(&calls) && !is_irregular {
        return None;
    }
    let text = own.is_empty().then(|| {
        let beside = tools.tools.text_beside_calls(&choice.text(), shown);
        beside.get(shown..).unwrap_or_default().to_owned()
    });
    Some(Edit { text, calls, kept_from: None, finish_reason: Some(choice.finished(true)) })
}

/// What to send of a later attempt's `text`. What was `shown` cannot be taken back, and it has led in to the calls.
pub(super) fn continuation(shown: &str, text: &str, has_calls: bool) -> String {
    match text.strip_prefix(shown) {
        Some(rest) => rest.into(),
        None if has_calls || text.is_empty() => String::new(),
        None => format!("\n\n{text}"),
    }
}
