//! Follows a reply as it arrives, and passes on the text that cannot be part of a call or of reasoning.
//!
//! It runs the scanner of whole replies step by step, and waits wherever more text could change a step.

use super::names::{is_in_word, word};
use super::scan::{Progress, Scanner};
use super::{Evidence, Line, Names, Snippet, Text, is_separator};
use crate::syntax::{Context, SpanKind};
use crate::vocabulary::{Mark, MarkKind};

/// Text that is held back is read again with each delta. To keep that linear, following pauses once this many
/// times the reply's length, and `FREE_BYTES` more, have been read.
const MOST_READINGS: usize = 32;
const FREE_BYTES: usize = 64 * 1024;
/// No mark that ends reasoning is longer.
const LONGEST_CLOSER: usize = 128;

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Prose,
    /// Until a closer of this pair, or any closer if the prompt opened it.
    Reasoning(Option<usize>),
    /// Only the whole reply shows whether the call that starts here is made.
    Undecided,
}

#[derive(Default)]
pub(crate) struct Follower {
    state: State,
    at: usize,
    /// The reply up to here has gone to `text`. An opening fence is held back until its content is known.
    kept: usize,
    progress: Progress,
    read_to: usize,
    bytes_read: usize,
    text: Text,
    /// How much of `text` has been given out.
    given: usize,
    /// No call starts before this offset of the reply. It stays before a mark until words follow that.
    clear: usize,
    has_call: bool,
}

/// Whether the text ends before a whole word and one more character have followed `at`.
fn ends_soon(text: &str, at: usize) -> bool {
    let rest = text[at..].trim_start_matches(|c: char| c.is_whitespace() || "[{(\"'`~,.\\#/*".contains(c));
    rest[word(rest).len()..].trim_start_matches(['.', '\\']).trim_start().is_empty()
}

impl Follower {
    pub fn in_reasoning() -> Self {
        Self { state: State::Reasoning(None), ..Self::default() }
    }

    /// What has yet to be given out of `text`, which is that of the whole `reply`.
    pub fn rest<'t>(&self, text: &'t str, reply: &str, context: &Context<'_>) -> &'t str {
        let was_reasoning = || context.vocabulary.marks.lone_closer(reply, self.at..reply.len()).is_some();
        let given = &self.text.so_far()[..self.given];
        text.strip_prefix(given)
            .unwrap_or_else(|| if !given.starts_with(text) && was_reasoning() { text } else { "" })
    }

    /// Takes all of the reply so far, and gives the text that is new.
    pub fn follow(&mut self, reply: &str, context: &Context<'_>, names: &Names) -> &str {
        if self.bytes_read <= MOST_READINGS * reply.len() + FREE_BYTES {
            while self.at < reply.len() && self.advance(reply, context, names) {}
            match self.state {
                State::Reasoning(_) => self.clear_to(reply.len()),
                _ => self.bytes_read += reply.len() - self.at,
            }
        }
        let start = std::mem::replace(&mut self.given, self.text.so_far().len());
        &self.text.so_far()[start..]
    }

    /// How much of the reply, with its reasoning and its marks, surely comes before any call.
    pub fn clear(&self) -> usize {
        self.clear
    }

    fn clear_to(&mut self, end: usize) {
        if !self.has_call {
            self.clear = end;
        }
    }

    fn keep(&mut self, reply: &str, end: usize) {
        let piece = &reply[self.kept..end];
        if self.clear == self.kept || !piece.chars().all(is_separator) {
            self.clear_to(end);
        }
        self.text.keep(piece);
        self.kept = end;
    }

    /// Leaves `start..end` out of the text.
    fn cut(&mut self, reply: &str, start: usize, end: usize) {
        self.text.keep(&reply[self.kept..start]);
        self.text.cut();
        (self.at, self.kept, self.progress.claimed) = (end, end, end);
    }

    /// Takes one step, if the reply so far decides it.
    fn advance(&mut self, reply: &str, context: &Context<'_>, names: &Names) -> bool {
        let (at, marks) = (self.at, &context.vocabulary.marks);
        match self.state {
            State::Undecided => return false,
            State::Reasoning(pair) => {
                let closer = match pair {
                    Some(pair) => marks.closer_of(pair, reply, at),
                    None => marks.lone_closer(reply, at..reply.len()),
                };
                self.at = at.max(reply.floor_char_boundary(reply.len().saturating_sub(LONGEST_CLOSER)));
                let Some(closer) = closer else { return false };
                self.cut(reply, self.kept, closer.end);
                self.clear_to(closer.end);
                (self.state, self.progress.follows_call) = (State::Prose, false);
                return true;
            }
            State::Prose => {}
        }
        let mut scanner =
            Scanner { read_to: self.read_to, ..Scanner::new(reply, context, names, self.progress) };
        if scanner.needs_more(at) {
            return false;
        }
        if let Some(mark @ Mark { kind: MarkKind::Opener(pair), .. }) = marks.at(reply, at)
            && scanner.opening(at).is_none()
            && !scanner.is_plain_text(&mark)
        {
            self.cut(reply, at, mark.span.end);
            self.state = State::Reasoning(Some(pair));
            return true;
        }
        let end = scanner.step(scanner.code_start(at)).max(reply.ceil_char_boundary(at + 1));
        let (snippet, span) = (scanner.found.snippets.last(), scanner.found.spans.last());
        let has_read = snippet.is_some() || scanner.read_to > self.read_to;
        if has_read && ends_soon(reply, reply.floor_char_boundary(end.max(scanner.read_to))) {
            return false;
        }
        let claimed = self.progress.claimed;
        let line = || Line::around(reply, &(at..end), claimed..reply.len());
        (self.at, self.progress, self.read_to) = (end, scanner.progress, scanner.read_to);
        match (snippet, span.map(|span| span.kind)) {
            (Some(snippet), _) if is_never_text(snippet, &line()) => {
                self.has_call = true;
                self.cut(reply, at, end);
            }
            (Some(snippet), _) if snippet.evidence >= Evidence::Name && !snippet.is_in_code_span => {
                self.state = State::Undecided
            }
            // What was given out was reasoning after all.
            (_, Some(SpanKind::Reasoning)) => {
                (self.text, self.given) = Default::default();
                self.cut(reply, self.kept, end);
                self.clear_to(end);
            }
            (_, Some(SpanKind::Marker | SpanKind::EndToken)) => self.cut(reply, at, end),
            (_, Some(SpanKind::Fence)) if self.progress.fence.is_some() => {}
            _ if self.kept < at && reply[at..end].trim().is_empty() => {}
            _ => self.keep(reply, end),
        }
        true
    }
}

/// Whether the call is cut from the text whatever follows: it is either made, or the reply is rejected.
fn is_never_text(snippet: &Snippet<'_>, line: &Line<'_>) -> bool {
    let stands_alone = !snippet.is_fenced && !line.runs_into_it() && !line.goes_on();
    snippet.mark.is_some() && snippet.is_whole() && stands_alone
}

impl Scanner<'_, '_> {
    /// Where to scan from: `at`, or the start of `print` if `at` is the bracket of a line such as `print(…)`.
    fn code_start(&self, at: usize) -> usize {
        if !self.text[at..].starts_with('(') {
            return at;
        }
        let claimed = self.progress.claimed;
        let start = claimed + self.text[claimed..at].trim_end_matches(is_in_word).len();
        if self.starts_line(start) && self.starts_word(start) { start } else { at }
    }

    /// Whether more text could change what starts at `at`.
    fn needs_more(&self, at: usize) -> bool {
        let (text, vocabulary, rest) = (self.text, self.context.vocabulary, &self.text[at..]);
        let mark_end = || {
            let opening = vocabulary.calls.opening(text, at, |_, _| true).map(|(_, found)| found.end);
            let mark = || vocabulary.marks.at(text, at).map(|mark| mark.span.end);
            opening.or_else(mark).or_else(|| vocabulary.calls.stray_mark(text, at))
        };
        let is_open_name = || {
            let name = word(rest);
            rest[name.len()..].trim_start_matches(['.', '\\']).is_empty()
                && self.names.may_grow(name, vocabulary)
                || self.named_at(at).is_some_and(|(.., signs)| signs.is_open)
        };
        // Only the rest of its line shows whether a mark in a sentence opens reasoning.
        let is_in_open_line = || !self.starts_line(at) && !rest.contains('\n');
        vocabulary.marks.may_grow(rest)
            || matches!(vocabulary.marks.at(text, at), Some(Mark { kind: MarkKind::Opener(_), .. }))
                && is_in_open_line()
            || vocabulary.calls.may_grow(rest)
            || mark_end().is_some_and(|end| ends_soon(text, end))
            || match rest.as_bytes()[0] {
                b'`' if !rest.starts_with("```") && self.inside_code_span(at) == Err(true) => true,
                b'`' | b'~' | b'[' | b'{' => ends_soon(text, at),
                b'"' | b'\'' => self.starts_line(at) && ends_soon(text, at),
                _ => self.starts_word(at) && is_open_name(),
            }
    }
}
