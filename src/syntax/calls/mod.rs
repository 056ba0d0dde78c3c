//! Tool calls, as providers parse them and as models write them. Whether one was meant is not decided here.

mod bare;
mod envelope;
mod marked;
mod message;
mod python;
mod scan;
mod tagged;

use std::ops::Range;

pub(crate) use envelope::has_form_of_call;
pub(crate) use message::Message;
pub(crate) use scan::scan;

use super::fence::Fence;
use super::parsed::{Notes, Parsed, Unreadable};
use super::spans::before_end_tokens;
use super::{Context, Span, json};
use crate::report::Code;
use crate::support::text::clip;
use crate::tree::{Data, Node, Object};

/// More than this is a model in a loop.
pub(crate) const MOST_CALLS: usize = 256;

pub(crate) struct Call<'a> {
    pub id: Option<String>,
    /// Empty if there is none to be read.
    pub name: String,
    pub at: Option<u32>,
    pub arguments: Result<Arguments<'a>, Unreadable>,
}

pub(crate) enum Arguments<'a> {
    Parsed(Parsed<'a>),
    /// JSON in a string.
    Encoded(String),
    /// They have no types until the tool's schema is known.
    Tagged(Vec<tagged::Field<'a>>),
}

/// The calls in one stretch of a reply.
#[derive(Default)]
pub(crate) struct Group<'a> {
    pub span: Range<usize>,
    /// The model's own mark for a call.
    pub mark: Option<&'a str>,
    /// It has no mark, but starts with a name.
    pub is_named: bool,
    pub calls: Vec<Call<'a>>,
    /// On all but the arguments.
    pub notes: Notes,
    /// More than its place shows that it is meant as a call.
    pub is_evident: bool,
}

/// A reply, with a `Data` span for each group.
#[derive(Default)]
pub(crate) struct Scanned<'a> {
    pub spans: Vec<Span>,
    pub groups: Vec<Group<'a>>,
    /// Where a mark stands in a code span.
    pub mentions: Vec<usize>,
}

impl Group<'_> {
    pub fn is_cut_off(&self) -> bool {
        self.calls.iter().any(Call::is_cut_off)
    }
}

impl Call<'_> {
    pub fn is_cut_off(&self) -> bool {
        self.arguments.as_ref().is_err_and(|fault| fault.code == Code::CutOff)
    }

    fn broken(at: usize, fault: Unreadable) -> Self {
        Self { id: None, name: String::new(), at: Some(at as u32), arguments: Err(fault) }
    }
}

impl<'a> Arguments<'a> {
    fn none() -> Self {
        let root = Node::from(Data::Object(Object::default()));
        Self::Parsed(Parsed { root, span: 0..0, notes: Notes::default() })
    }

    /// Reads them for the tool whose schema is in `context`. `then` also gets the text that they were read from.
    pub fn read<T>(
        self,
        reply: &'a str,
        context: &Context<'_>,
        then: impl for<'t> FnOnce(Result<Parsed<'t>, Unreadable>, &'t str) -> T,
    ) -> T {
        match self {
            Self::Parsed(parsed) => then(Ok(parsed), reply),
            Self::Tagged(fields) => then(tagged::typed(fields, reply, context), reply),
            Self::Encoded(text) => then(decoded(&text, context), &text),
        }
    }
}

fn decoded<'t>(text: &'t str, context: &Context<'_>) -> Result<Parsed<'t>, Unreadable> {
    let end = before_end_tokens(text, 0..text.len(), &context.vocabulary.marks);
    let start = after_blanks(text, 0);
    let (mut parsed, after) = fenced_json(&text[..end], start.min(end), context, None)?;
    if after_blanks(text, after) < end {
        return Err(unexpected(text, after_blanks(text, after), "the end of the arguments"));
    }
    if parsed.span.start > start {
        parsed.notes.repair(Code::Fence, start, "```", "");
    }
    if end < text.len() {
        parsed.notes.repair(Code::EndToken, end, &text[end..], "");
    }
    Ok(parsed)
}

fn after_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}

/// JSON that may be in a fence, and where the two end.
fn fenced_json<'t>(
    text: &'t str,
    at: usize,
    context: &Context<'_>,
    quote: Option<&str>,
) -> Result<(Parsed<'t>, usize), Unreadable> {
    let fence = Fence::at(text, at);
    let start = fence.as_ref().map_or(at, |fence| after_blanks(text, fence.label_end));
    let parsed = json::parse_with_quote(text, start, context, quote)?;
    let next = after_blanks(text, parsed.span.end);
    let closer = fence.and_then(|fence| fence.closer_length(&text[next..]));
    let end = closer.map_or(parsed.span.end, |length| next + length);
    Ok((parsed, end))
}

fn unexpected(text: &str, at: usize, wanted: &str) -> Unreadable {
    let rest = &text[at..];
    let is_half_a_mark = rest.len() < 60 && rest.starts_with('<') && !rest.contains('>');
    if python::word(rest.trim()).len() == rest.trim().len() || is_half_a_mark {
        return Unreadable::cut_off(text.len(), "a tool call never ends");
    }
    let found = clip(rest, 24);
    Unreadable::syntax(at, format!("expected {wanted}, found `{}`", found.lines().next().unwrap_or_default()))
}
