//! Finds reasoning and special tokens.
//!
//! The readers of documents, of tool calls, of code and of streams all ask here, so they agree on what is markup.

use std::ops::Range;

use crate::vocabulary::{Mark, MarkKind, Marks};

/// How far back a line is searched for the backtick that opens a code span.
const LONGEST_LINE: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SpanKind {
    /// A document, a stream of YAML documents, or tool calls.
    Data,
    /// The backticks that open or close a block, with the label.
    Fence,
    /// The inside of a fence that holds no data.
    Code,
    Reasoning,
    /// A channel header, a special token, or a tag such as `<answer>`.
    Marker,
    EndToken,
    Comment,
    /// All the rest, with blank lines.
    Prose,
}

/// A part of a reply.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub kind: SpanKind,
    pub range: Range<usize>,
}

/// The mark that starts at `at`, unless it is quoted.
pub(super) fn mark_at(text: &str, at: usize, marks: &Marks) -> Option<Mark> {
    marks.at(text, at).filter(|mark| !is_quoted(text, &mark.span))
}

/// Whether the mark is in a code span or ends a string, as in `` `</think>` `` and `"a </think>", "b"`.
pub(super) fn is_quoted(text: &str, mark: &Range<usize>) -> bool {
    let (before, after) = (&text[..mark.start], &text.as_bytes()[mark.end..]);
    let is_span_open = || {
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_LINE))..];
        let runs = near.rsplit('\n').next().unwrap_or_default().split(|c| c != '`');
        runs.filter(|run| matches!(run.len(), 1 | 2)).count() % 2 == 1
    };
    let follows_backtick = before.ends_with('`') && !before.ends_with("```");
    let precedes_backtick = after.starts_with(b"`") && !after.starts_with(b"```");
    follows_backtick && (precedes_backtick || is_span_open())
        || matches!(after, [b'"' | b'\''] | [b'"' | b'\'', b'\n' | b',' | b' ', ..])
}

/// Whether the mark at `at` follows a quote, and `text` ends too soon after it to show if one closes it.
pub(super) fn may_yet_be_quoted(text: &str, at: usize, marks: &Marks) -> bool {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let ends_soon = |after: &str| after.len() < 3 && after.trim_start_matches(QUOTES).is_empty();
    text[..at].ends_with(QUOTES) && marks.at(text, at).is_some_and(|mark| ends_soon(&text[mark.span.end..]))
}

/// All that one mark takes out of a reply.
pub(super) struct Region {
    /// After a `</think>` with no opener it starts at 0: all that was found before is reasoning too.
    pub span: Span,
    /// The text of the reasoning, without its marks.
    pub inside: Range<usize>,
    /// False for reasoning that never ends, which runs to the end of the reply.
    pub is_closed: bool,
}

impl Region {
    pub fn of(Mark { kind, span }: Mark, text: &str, marks: &Marks) -> Self {
        let (kind, range, inside) = match kind {
            MarkKind::Opener(pair) => {
                let closer = marks.closer_of(pair, text, span.end).unwrap_or(text.len()..text.len());
                (SpanKind::Reasoning, span.start..closer.end, span.end..closer.start)
            }
            MarkKind::Closer => (SpanKind::Reasoning, 0..span.end, 0..span.start),
            MarkKind::Marker => (SpanKind::Marker, span, 0..0),
            MarkKind::EndToken => (SpanKind::EndToken, span, 0..0),
        };
        Self { is_closed: inside.end < range.end, span: Span { kind, range }, inside }
    }
}

/// Where a `</think>` starts a line in the `body` of a fence. That fence is a draft's, and was left open.
pub(super) fn draft_end(text: &str, body: Range<usize>, marks: &Marks) -> Option<usize> {
    marks.lone_closer(text, body).map(|closer| closer.start).filter(|at| text[..*at].ends_with('\n'))
}
