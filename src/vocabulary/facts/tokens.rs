//! Cuts a text into runs of digits, words and marks.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::{FactWord, FactWords};
use crate::support::text::after_colour_code;

/// In characters, for scripts without spaces.
const LONGEST_UNSPACED_WORD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Digits,
    Word,
    /// A word of a script without spaces, such as Chinese.
    Unspaced,
    /// One character of punctuation, or a symbol.
    Mark,
}

/// What stands between a token and the one before it.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Gap {
    None,
    OneSpace,
    Spaces,
    Line,
}

#[derive(Clone)]
pub(crate) struct Token<'v> {
    pub kind: Kind,
    /// In lower case, and of normal width.
    pub text: Cow<'v, str>,
    pub span: Range<usize>,
    pub gap: Gap,
    pub has_capital: bool,
    pub meaning: Option<&'v FactWord>,
}

impl Token<'_> {
    pub fn is_attached(&self) -> bool {
        self.gap == Gap::None
    }

    pub fn is_any_of(&self, marks: &str) -> bool {
        self.kind == Kind::Mark && marks.contains(&*self.text)
    }

    /// Whether it is one of `marks`, and `next` is digits, with no space before either: the `.5` of `1.5`.
    pub fn joins(&self, next: &Self, marks: &str) -> bool {
        self.is_any_of(marks) && self.is_attached() && next.kind == Kind::Digits && next.is_attached()
    }

    pub fn means(&self, test: impl FnOnce(&FactWord) -> bool) -> bool {
        self.meaning.is_some_and(test)
    }
}

/// A full-width character as its ASCII twin, and a typographic hyphen or minus as `-`.
fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' if !"，；".contains(c) => c.nfkc().next().unwrap_or(c),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => '-',
        _ => c,
    }
}

fn kind_of(c: char) -> Kind {
    match narrow(c) {
        '0'..='9' => Kind::Digits,
        '\u{2e80}'..='\u{9fff}' if c.is_alphabetic() => Kind::Unspaced,
        c if c.is_alphabetic() => Kind::Word,
        _ => Kind::Mark,
    }
}

/// A log's colour codes count as blanks, since their digits are no facts.
fn after_blanks(mut text: &str) -> &str {
    while let Some(rest) = after_colour_code(text.trim_start()) {
        text = rest;
    }
    text.trim_start()
}

pub(crate) fn tokens<'v>(text: &'v str, words: &'v FactWords) -> Vec<Token<'v>> {
    let (mut tokens, mut end) = (Vec::new(), 0);
    loop {
        let rest = after_blanks(&text[end..]);
        let (Some(first), start) = (rest.chars().next(), text.len() - rest.len()) else { return tokens };
        let gap = match &text[end..start] {
            between if end == 0 || between.contains('\n') => Gap::Line,
            "" => Gap::None,
            " " | "\u{a0}" | "\u{202f}" | "\u{2009}" => Gap::OneSpace,
            _ => Gap::Spaces,
        };
        let kind = kind_of(first);
        let length = match kind {
            Kind::Digits | Kind::Word => rest.find(|c| kind_of(c) != kind).unwrap_or(rest.len()),
            Kind::Mark => first.len_utf8(),
            Kind::Unspaced => {
                let ends = rest.char_indices().take(LONGEST_UNSPACED_WORD).map(|(at, c)| at + c.len_utf8());
                ends.filter(|end| words.get(&rest[..*end]).is_some()).last().unwrap_or(first.len_utf8())
            }
        };
        let written = &rest[..length];
        let has_capital = written.contains(char::is_uppercase);
        let lower: Cow<'_, str> = match written.is_ascii() && !has_capital {
            true => written.into(),
            false => written.chars().map(narrow).flat_map(char::to_lowercase).collect(),
        };
        end = start + length;
        let meaning = words.get(&lower);
        tokens.push(Token { kind, text: lower, span: start..end, gap, has_capital, meaning });
    }
}

/// The runs of digits at the start of `tokens` that one and the same of `marks` joins: `3/4/2025` gives 3, 4, 2025.
pub(crate) fn joined_digits<'t>(tokens: &'t [Token<'_>], marks: &str) -> Vec<&'t str> {
    let [first @ Token { kind: Kind::Digits, .. }, rest @ ..] = tokens else { return Vec::new() };
    let pairs = rest.as_chunks::<2>().0.iter().take(4);
    let more = pairs.take_while(|[mark, digits]| mark.joins(digits, marks) && mark.text == rest[0].text);
    [first].into_iter().chain(more.map(|[_, digits]| digits)).map(|digits| &*digits.text).collect()
}
