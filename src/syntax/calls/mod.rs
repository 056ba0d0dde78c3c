//! Tool calls as models write them. Whether one was made or only shown is not decided here.

mod arguments;
mod attempt;
mod bare;
mod envelope;
mod follow;
mod line;
mod marked;
mod names;
mod python;
mod scan;
mod tagged;
mod text;

use std::ops::Range;

pub(crate) use arguments::Arguments;
pub(crate) use envelope::{Envelopes, has_form_of_call};
pub(crate) use follow::Follower;
pub(crate) use line::Line;
pub(crate) use names::{Names, Signature};
pub(crate) use scan::scan;
pub(crate) use text::Text;

use super::Span;
use super::parsed::{Notes, Unreadable};
use crate::support::text::clip;

/// More than this is a model in a loop.
pub(crate) const MOST_CALLS: usize = 256;

pub(crate) struct Call<'a> {
    pub id: Option<String>,
    /// Empty if there is none to be read.
    pub name: String,
    pub at: Option<u32>,
    pub arguments: Result<Arguments<'a>, Unreadable>,
}

/// What shows that a stretch of text tries to call a tool.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// It is data or code, as a call is.
    #[default]
    None,
    /// It has the form of a call, but so does `[Row(id=1)]`.
    Form,
    /// It has a tool's name as a call would, but so does code that uses a function of that name.
    Name,
    /// It has a model's own marks, or a tool's name with one of its parameters.
    Full,
}

/// The calls in one stretch of a reply.
#[derive(Default)]
pub(crate) struct Snippet<'a> {
    pub span: Range<usize>,
    /// The model's own mark for a call.
    pub mark: Option<&'a str>,
    /// It has no mark, but starts with a name.
    pub is_named: bool,
    /// It is in no form that can be read, so its span is only the part that gave the evidence.
    pub is_attempt: bool,
    pub is_in_code_span: bool,
    pub is_fenced: bool,
    pub evidence: Evidence,
    pub calls: Vec<Call<'a>>,
    /// On all but the arguments.
    pub notes: Notes,
}

/// A reply, with a `Data` span for each snippet.
#[derive(Default)]
pub(crate) struct Scanned<'a> {
    pub spans: Vec<Span>,
    pub snippets: Vec<Snippet<'a>>,
    /// Why the rest of the reply was not read.
    pub fault: Option<Unreadable>,
}

impl Snippet<'_> {
    pub fn is_cut_off(&self) -> bool {
        self.calls.iter().any(Call::is_cut_off)
    }

    pub fn is_whole(&self) -> bool {
        self.calls.iter().all(|call| call.arguments.is_ok())
    }
}

impl<'a> Call<'a> {
    pub fn is_cut_off(&self) -> bool {
        self.arguments.as_ref().is_err_and(Unreadable::is_cut_off)
    }

    fn new(name: &str, at: usize, arguments: Result<Arguments<'a>, Unreadable>) -> Self {
        Self { id: None, name: name.into(), at: Some(at as u32), arguments }
    }
}

fn after_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}

/// What may stand between two calls.
fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}

fn unexpected(text: &str, at: usize, wanted: &str) -> Unreadable {
    let rest = &text[at..];
    let is_half_a_mark = rest.len() < 60 && rest.starts_with('<') && !rest.contains('>');
    if rest.trim().chars().all(names::is_in_word) || is_half_a_mark {
        return Unreadable::cut_off(text.len(), "a tool call never ends");
    }
    let found = clip(rest, 24);
    Unreadable::syntax(at, format!("expected {wanted}, found `{}`", found.lines().next().unwrap_or_default()))
}
