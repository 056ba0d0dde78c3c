//! A source, or a text in a document, read into words and facts.

mod codes;
mod facts;
mod quotation;
mod signs;
mod spelling;

use std::cell::OnceCell;
use std::ops::Range;

pub(super) use codes::is_identifier;
pub(super) use facts::{Fact, Measure, Reading, amounts, kinds_of, times, whole};
use foldhash::HashMap;
pub(super) use quotation::quotation;
pub(super) use signs::{Sign, currency_at};
use spelling::Spelling;

use crate::support::text::clip;
use crate::vocabulary::Vocabulary;
use crate::vocabulary::facts::tokens::{Gap, Kind, Token, tokens};

/// How many tokens on each side of a place are quoted with it.
const CONTEXT: usize = 8;
/// A word of no more letters before a point, as in `No. 5`, is an abbreviation.
const LONGEST_ABBREVIATION: usize = 3;
const SHORTEST_STEM: usize = 3;

pub(super) struct Text<'t> {
    pub text: &'t str,
    pub vocabulary: &'t Vocabulary,
    pub tokens: Vec<Token<'t>>,
    pub facts: Vec<Fact<'t>>,
    pub spelling: Spelling,
    /// For each token, the number of its sentence. A line ends a sentence too.
    sentences: OnceCell<Vec<u32>>,
    stems: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'t> Text<'t> {
    pub fn read(text: &'t str, vocabulary: &'t Vocabulary) -> Self {
        let tokens = tokens(text, &vocabulary.facts);
        let (facts, spelling) = (facts::facts(&tokens, vocabulary), Spelling::of(&tokens));
        Self { text, vocabulary, tokens, facts, spelling, sentences: OnceCell::new(), stems: OnceCell::new() }
    }

    pub fn written(&self, tokens: Range<usize>) -> &'t str {
        &self.text[self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end]
    }

    /// The letters of one token; none for punctuation.
    pub fn word(&self, at: usize) -> &str {
        self.spelling.of_tokens(at..at + 1)
    }

    /// The tokens that have letters or digits.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.tokens.len()).filter(|at| !self.word(*at).is_empty())
    }

    /// Where a word stands, with any ending.
    pub fn places_of(&self, word: &str) -> &[usize] {
        let stems = self.stems.get_or_init(|| {
            let mut stems = hashbrown::HashMap::<String, Vec<_>, foldhash::fast::RandomState>::default();
            self.words().for_each(|at| stems.entry_ref(self.stem(self.word(at))).or_default().push(at));
            stems.into_iter().collect()
        });
        stems.get(self.stem(word)).map_or(&[], Vec::as_slice)
    }

    pub fn stem<'w>(&self, word: &'w str) -> &'w str {
        let stems = self.vocabulary.fields.endings.iter().filter_map(|ending| word.strip_suffix(&**ending));
        stems.into_iter().find(|stem| stem.len() >= SHORTEST_STEM).unwrap_or(word)
    }

    /// The facts that have any of these tokens.
    pub fn facts_in(&self, tokens: Range<usize>) -> &[Fact<'t>] {
        let first = self.facts.partition_point(|fact| fact.tokens.end <= tokens.start);
        let count = self.facts[first..].partition_point(|fact| fact.tokens.start < tokens.end);
        &self.facts[first..first + count]
    }

    /// Whether the number that ends before `end` has an ending such as `th`.
    pub fn is_ordinal(&self, end: usize) -> bool {
        self.tokens.get(end).is_some_and(|next| next.is_attached() && next.means(|word| word.is_date_filler))
    }

    pub fn starts_sentence(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|token| {
            token.gap == Gap::Line
                || self.tokens[at - 1].is_any_of("。；")
                || self.tokens[at - 1].is_any_of(".;!?")
                    && !token.is_attached()
                    && !self.follows_abbreviation(at)
        })
    }

    fn follows_abbreviation(&self, at: usize) -> bool {
        let [.., word, point] = &self.tokens[..at] else { return false };
        let is_short = word.kind == Kind::Word && word.text.len() <= LONGEST_ABBREVIATION;
        is_short && point.is_any_of(".") && self.tokens[at].kind == Kind::Digits
    }

    pub fn sentence_of(&self, at: usize) -> u32 {
        let count = |number: &mut u32, at| {
            *number += u32::from(self.starts_sentence(at));
            Some(*number)
        };
        self.sentences.get_or_init(|| (0..self.tokens.len()).scan(0, count).collect())[at]
    }

    /// The tokens near the one at `at`, within its sentence.
    pub fn around(&self, at: usize) -> impl Iterator<Item = usize> {
        let near = at.saturating_sub(3 * CONTEXT)..self.tokens.len().min(at + 3 * CONTEXT);
        near.filter(move |other| self.sentence_of(*other) == self.sentence_of(at))
    }

    /// Some tokens with the words around them, within their sentence, for a message.
    pub fn quote(&self, Range { start, end }: Range<usize>) -> String {
        let near = start.saturating_sub(CONTEXT)..end + CONTEXT;
        let is_edge =
            |at: &_| self.starts_sentence(*at) || !self.tokens[*at].is_attached() && !near.contains(at);
        let (first, last) = (start.saturating_sub(3 * CONTEXT), end + 3 * CONTEXT);
        let around =
            (first..=start).rev().find(is_edge).unwrap_or(first)..(end..last).find(is_edge).unwrap_or(last);
        format!("\"{}\"", clip(&self.written(around).split_whitespace().collect::<Vec<_>>().join(" "), 200))
    }
}
