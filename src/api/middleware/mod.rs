//! What a middleware decides about the replies to one request. It has the proxy's verdicts, and takes a reply as a
//! choice of OpenAI's chat API.

mod json_prefix;

use serde::Serialize;
use serde_json::Value;

pub(crate) use super::check::Validators;
use super::check::{Check, Rejection, Verdict};
use super::{Pack, Parser, Toolset};
use crate::document::calls::ToolStream;
use crate::document::stream::Stream;
use crate::loops::Message;
pub(crate) use crate::provider::wire::ToolChoice;
use crate::provider::wire::{Choice, Edit};
use crate::report::{Code, Problem, Report};
use crate::tree::push_token;
use json_prefix::shared_start;

pub(crate) struct Middleware(Check);

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub(crate) enum Outcome {
    /// The caller gets the reply as it is.
    Kept,
    /// `text` follows what the caller has been shown, and is `None` if the text stays.
    Edited {
        text: Option<String>,
        calls: Vec<Value>,
        finish_reason: Option<&'static str>,
    },
    Rejected {
        report: Box<Report>,
        turns: Vec<Message>,
    },
}

/// What a stream has passed on: the first `bytes` of an attempt's `text`.
#[derive(Clone, Copy)]
pub(crate) struct Shown<'s> {
    pub text: &'s str,
    pub bytes: usize,
    pub is_of_earlier_attempt: bool,
}

impl Middleware {
    /// The caller reads numbers as doubles, so one that it would round is rejected.
    pub fn new(base: &Pack, parser: Option<Parser>, tools: Option<Toolset>, tool_choice: ToolChoice) -> Self {
        Self(Check {
            parser: parser.map(|parser| parser.check(rounded_integers)),
            tools: tools.map(|tools| tools.check(|_, arguments| rounded_integers(arguments))),
            tool_choice,
            prefill: None,
            vocabulary: base.current().documents.vocabulary.clone(),
        })
    }

    pub fn tools(&self) -> Option<&Toolset> {
        self.0.tools.as_ref()
    }

    pub fn gate(&self, has_validator: bool) -> Gate {
        let calls = self.0.tools.as_ref().filter(|_| self.0.may_call()).map(Toolset::stream);
        Gate {
            calls,
            document: self.0.parser.as_ref().map(|parser| parser.stream_validated(has_validator)),
            bytes: 0,
            compared: 0,
            as_written: 0,
        }
    }

    pub fn judge(&self, choice: &Value, shown: Shown<'_>, validators: Validators<'_>) -> Outcome {
        let (choice, is_later) = (Choice::of_chat(choice), shown.is_of_earlier_attempt && shown.bytes > 0);
        let own_shown = if is_later { 0 } else { shown.bytes };
        let (edit, is_finished) = match self.0.judge(choice, false, own_shown, validators) {
            Verdict::Rejected(Rejection { report, turns }) => return Outcome::Rejected { report, turns },
            Verdict::Accepted(None) | Verdict::Unfinished(None) if !is_later => return Outcome::Kept,
            Verdict::Accepted(edit) => (edit, true),
            Verdict::Unfinished(edit) => (edit, false),
        };
        let own = || Edit { calls: choice.calls().into_iter().cloned().collect(), ..Edit::default() };
        let Edit { mut text, calls, finish_reason, .. } = edit.unwrap_or_else(own);
        let whole = || text.clone().unwrap_or_else(|| choice.text());
        match &self.0.parser {
            Some(parser) if shown.bytes > 0 && calls.is_empty() && is_finished => {
                let Some(rest) = rest_of_document(shown, &whole()) else {
                    let message = "the document does not go on from the start that the stream has shown";
                    let report = parser.documents().refusal(Problem::new(Code::Ambiguous, "", message));
                    return Outcome::Rejected { report: report.into(), turns: Vec::new() };
                };
                text = Some(rest);
            }
            _ if is_later => {
                let shown = shown.text.get(..shown.bytes).unwrap_or_default();
                text = Some(super::check::continuation(shown, &whole(), !calls.is_empty()));
            }
            _ => {}
        }
        Outcome::Edited { text, calls, finish_reason }
    }
}

/// The text that turns what was shown into `document`, which is JSON.
fn rest_of_document(Shown { text, bytes, .. }: Shown<'_>, document: &str) -> Option<String> {
    let (in_text, in_document) = shared_start(text, document);
    Some([text.get(bytes..in_text)?, &document[in_document..]].concat())
}

/// Says how much of a streamed text may be passed on before the verdict.
pub(crate) struct Gate {
    calls: Option<ToolStream>,
    document: Option<Stream>,
    bytes: usize,
    /// How long the text was when it was last compared with the partial document, and how much of it agreed.
    compared: usize,
    as_written: usize,
}

impl Gate {
    /// Returns the length of the text so far.
    pub fn feed(&mut self, delta: &str) -> usize {
        self.calls.iter_mut().for_each(|calls| _ = calls.feed(delta));
        self.document.iter_mut().for_each(|document| document.feed(delta));
        self.bytes += delta.len();
        self.bytes
    }

    /// The bytes that surely come before any call, and are JSON that needs no repair if a document is wanted.
    pub fn clear(&mut self) -> usize {
        // Comparing takes time in proportion to the text, so a long text is compared less often.
        if let Some(stream) = &self.document
            && self.bytes - self.compared > self.compared / 128
        {
            let shared = |partial: &Value| shared_start(stream.text(), &partial.to_string()).0;
            (self.compared, self.as_written) = (self.bytes, stream.partial().map_or(0, shared));
        }
        let limits =
            self.calls.iter().map(ToolStream::clear).chain(self.document.iter().map(|_| self.as_written));
        limits.min().unwrap_or(self.bytes)
    }
}

fn rounded_integers(document: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    find_rounded(document, &mut String::new(), &mut problems);
    problems
}

fn find_rounded(value: &Value, pointer: &mut String, problems: &mut Vec<Problem>) {
    let parent = pointer.len();
    let mut visit = |key: &str, child| {
        push_token(pointer, key);
        find_rounded(child, pointer, problems);
        pointer.truncate(parent);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| visit(&at.to_string(), item)),
        Value::Object(members) => members.iter().for_each(|(key, member)| visit(key, member)),
        Value::Number(number)
            if number.as_i128().is_some_and(|integer| integer as f64 as i128 != integer) =>
        {
            let message = format!(
                "{number} has too many digits to be kept as a number; give a smaller number, or text if the schema takes it"
            );
            problems.push(Problem::new(Code::Number, &*pointer, message));
        }
        _ => {}
    }
}
