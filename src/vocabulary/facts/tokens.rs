//! Cuts a text into runs of digits, words and marks.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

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

    pub fn is_stop_word(&self) -> bool {
        self.means(|word| word.is_stop_word)
    }

    pub fn is_and(&self) -> bool {
        self.means(|word| word.is_range && word.is_filler)
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Unspaced)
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
        c if !c.is_alphabetic() && (c.is_ascii() || !is_combining_mark(c)) => Kind::Mark,
        // Thai, Lao, Tibetan, Burmese and Khmer; Chinese and Japanese; and Korean, which joins endings to names.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Kind::Unspaced,
        '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' => Kind::Unspaced,
        '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}' => Kind::Unspaced,
        _ => Kind::Word,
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
    let (mut tokens, mut end) = (Vec::new(), text.len() - text.trim_start_matches('\u{feff}').len());
    loop {
        let rest = after_blanks(&text[end..]);
        let (Some(first), start) = (rest.chars().next(), text.len() - rest.len()) else { break };
        let gap = match &text[end..start] {
            between if tokens.is_empty() || between.contains(['\n', '\r', '\x0c']) => Gap::Line,
            "" => Gap::None,
            " " | "\u{a0}" | "\u{202f}" | "\u{2009}" => Gap::OneSpace,
            _ => Gap::Spaces,
        };
        let kind = kind_of(first);
        let length = match kind {
            Kind::Digits => rest.find(|c| kind_of(c) != kind).unwrap_or(rest.len()),
            Kind::Word => word_length(rest, words),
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
            false => written.chars().map(narrow).flat_map(char::to_lowercase).nfc().collect(),
        };
        end = start + length;
        let meaning = words.get(&lower);
        tokens.push(Token { kind, text: lower, span: start..end, gap, has_capital, meaning });
    }
    let languages = tokens.iter().filter_map(|token| token.meaning).fold(0, |all, word| all | word.languages);
    for token in tokens.iter_mut().filter(|_| languages != 0) {
        let homonym = token.meaning.and_then(|word| word.homonym.as_ref());
        let applies = homonym.filter(|(language, _)| language & languages != 0);
        token.meaning = applies.map(|(_, meaning)| &**meaning).or(token.meaning);
    }
    tokens
}

/// A word ends at a hyphen, unless the vocabulary has it whole, as it has `quatre-vingt-dix`.
fn word_length(text: &str, words: &FactWords) -> usize {
    let end_from =
        |start: usize| text[start..].find(|c| kind_of(c) != Kind::Word).map_or(text.len(), |end| start + end);
    let first = end_from(0);
    let ends =
        std::iter::successors(Some(first), |end| text[*end..].starts_with('-').then(|| end_from(end + 1)));
    ends.skip(1)
        .take(2)
        .filter(|end| words.get(&text[..*end].to_lowercase()).is_some())
        .last()
        .unwrap_or(first)
}

/// The runs of digits at the start of `tokens` that one and the same of `marks` joins: `3/4/2025` gives 3, 4, 2025.
pub(crate) fn joined_digits<'t>(tokens: &'t [Token<'_>], marks: &str) -> Vec<&'t str> {
    let [first @ Token { kind: Kind::Digits, .. }, rest @ ..] = tokens else { return Vec::new() };
    let pairs = rest.as_chunks::<2>().0.iter().take(4);
    let more = pairs.take_while(|[mark, digits]| mark.joins(digits, marks) && mark.text == rest[0].text);
    [first].into_iter().chain(more.map(|[_, digits]| digits)).map(|digits| &*digits.text).collect()
}
