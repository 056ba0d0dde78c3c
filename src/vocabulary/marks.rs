//! Finds reasoning tags, channel markers and end tokens, in any letter case.

use std::ops::Range;

use super::VocabularySpec;
use crate::support::rule_file::Strings;

/// The longest name that a `*` stands for.
const LONGEST_NAME: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum MarkKind {
    /// Starts reasoning, which the closers of this pair end.
    Opener(usize),
    Closer,
    Marker,
    EndToken,
}

#[derive(Debug, Clone)]
pub(crate) struct Mark {
    pub kind: MarkKind,
    pub span: Range<usize>,
}

struct Spelling {
    head: String,
    /// What follows the `*`, if there is one.
    tail: Option<String>,
}

pub(crate) struct Marks {
    /// The most exact first.
    all: Vec<(Spelling, MarkKind)>,
    closers: Vec<Vec<Spelling>>,
    /// For each byte that starts a mark, a bit for each byte that can follow it.
    starts: [u64; 256],
}

pub(super) fn fault_of(mark: &str) -> Option<String> {
    let Spelling { head, tail } = Spelling::new(mark);
    let is_sound = head.len() > 1
        && mark.trim() == mark
        && !mark.contains('\n')
        && tail.is_none_or(|tail| !tail.is_empty() && !tail.contains('*'));
    (!is_sound).then(|| {
        "a mark is one line with no space at its ends, and starts with two or more characters; \
         it may have one `*`, but not at its end"
            .into()
    })
}

/// The same in either letter case.
fn bit_of(byte: u8) -> u64 {
    1 << (byte.to_ascii_lowercase() % 64)
}

impl Spelling {
    fn new(mark: &str) -> Self {
        let (head, tail) =
            mark.split_once('*').map_or((mark, None), |(head, tail)| (head, Some(tail.into())));
        Self { head: head.into(), tail }
    }

    fn length_in(&self, text: &[u8]) -> Option<usize> {
        let has = |at: usize, part: &str| {
            text.get(at..at + part.len()).is_some_and(|there| there.eq_ignore_ascii_case(part.as_bytes()))
        };
        let start = has(0, &self.head).then_some(self.head.len())?;
        let Some(tail) = &self.tail else { return Some(start) };
        let name = text[start..].iter().take(LONGEST_NAME);
        let longest = name.take_while(|byte| !byte.is_ascii_whitespace() && !b"<>\"".contains(byte)).count();
        (start + 1..=start + longest).find(|at| has(*at, tail)).map(|at| at + tail.len())
    }

    /// Whether `text` is its start, but not all of it.
    fn starts_with(&self, text: &[u8]) -> bool {
        let (head, shared) = (self.head.as_bytes(), text.len().min(self.head.len()));
        let is_in_name = |tail: &String| {
            text.len() < head.len() + LONGEST_NAME + tail.len()
                && !text[shared..].iter().any(u8::is_ascii_whitespace)
                && self.length_in(text).is_none()
        };
        head[..shared].eq_ignore_ascii_case(&text[..shared])
            && (shared < head.len() || self.tail.as_ref().is_some_and(is_in_name))
    }
}

impl Marks {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let (mut all, mut closers) = (Vec::new(), Vec::new());
        let mut add =
            |marks: &[String], kind| all.extend(marks.iter().map(|mark| (Spelling::new(mark), kind)));
        // Of two equal marks the first counts, so an end token that also closes reasoning is no lone closer.
        specs.iter().for_each(|spec| add(&spec.end_tokens, MarkKind::EndToken));
        for pair in specs.iter().flat_map(|spec| &spec.reasoning) {
            add(pair.open.as_ref().map_or(&[], Strings::all), MarkKind::Opener(closers.len()));
            add(pair.close.all(), MarkKind::Closer);
            closers.push(pair.close.all().iter().map(|mark| Spelling::new(mark)).collect());
        }
        specs.iter().for_each(|spec| add(&spec.markers, MarkKind::Marker));
        all.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.head.len()));
        let mut starts = [0; 256];
        for (spelling, _) in &all {
            if let [first, second, ..] = spelling.head.as_bytes() {
                starts[usize::from(first.to_ascii_lowercase())] |= bit_of(*second);
                starts[usize::from(first.to_ascii_uppercase())] |= bit_of(*second);
            }
        }
        Self { all, closers, starts }
    }

    #[inline]
    fn may_start(&self, text: &[u8]) -> bool {
        let [first, second, ..] = text else { return false };
        let followers = self.starts[usize::from(*first)];
        followers != 0 && followers & bit_of(*second) != 0
    }

    /// The mark that starts at `at`.
    #[inline]
    pub fn at(&self, text: &str, at: usize) -> Option<Mark> {
        let rest = text.as_bytes().get(at..).filter(|rest| self.may_start(rest))?;
        self.all
            .iter()
            .find_map(|(spelling, kind)| Some(Mark { kind: *kind, span: at..at + spelling.length_in(rest)? }))
    }

    /// The marks that start in `range`.
    pub fn within<'m>(&'m self, text: &'m str, range: Range<usize>) -> impl Iterator<Item = Mark> + 'm {
        range.filter_map(move |at| self.at(text, at))
    }

    /// The first mark in `range` that ends reasoning which no mark opened.
    pub fn lone_closer(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        self.within(text, range).find(|mark| mark.kind == MarkKind::Closer).map(|mark| mark.span)
    }

    /// The first closer of the `pair` from `from` on.
    pub fn closer_of(&self, pair: usize, text: &str, from: usize) -> Option<Range<usize>> {
        (from..text.len()).find_map(|at| Some(at..self.closer_at(pair, text, at)?))
    }

    /// The end of the closer of the `pair` that starts at `at`.
    #[inline]
    pub fn closer_at(&self, pair: usize, text: &str, at: usize) -> Option<usize> {
        let rest = text.as_bytes().get(at..).filter(|rest| self.may_start(rest))?;
        self.closers[pair].iter().find_map(|closer| Some(at + closer.length_in(rest)?))
    }

    pub fn has_one_starting(&self, first: u8) -> bool {
        self.starts[usize::from(first)] != 0
    }

    /// Whether more text could make `tail` a mark, or a longer one.
    pub fn may_grow(&self, tail: &str) -> bool {
        tail.bytes().next().is_some_and(|first| self.has_one_starting(first))
            && self.all.iter().any(|(spelling, _)| spelling.starts_with(tail.as_bytes()))
    }
}
