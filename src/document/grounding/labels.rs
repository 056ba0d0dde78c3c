//! The words beside a place in the source, which may name a field.

use std::ops::Range;

use super::field::{Field, Word};
use super::text::{Text, currency_at};
use crate::vocabulary::facts::tokens::{Gap, Kind};

/// How many words of a label are read, less those such as `of`.
const WORDS_BEFORE: usize = 3;
const WORDS_AFTER: usize = 2;
/// In tokens.
const FARTHEST: usize = 12;

/// The words on one side of a place, the nearest first.
pub(super) struct Label<'l> {
    source: &'l Text<'l>,
    pub words: Vec<usize>,
}

impl<'l> Label<'l> {
    /// As in `Total due: 120`. A place that starts its line may have its label on the line above.
    pub fn before(source: &'l Text<'l>, start: usize) -> Self {
        let mut words = Vec::new();
        for at in (start.saturating_sub(FARTHEST)..start).rev() {
            let token = &source.tokens[at];
            let is_above =
                words.is_empty() && source.tokens[at + 1].gap == Gap::Line && !token.is_any_of(".!?");
            if source.starts_sentence(at + 1) && !is_above
                || token.kind == Kind::Digits
                || token.is_any_of(",，、")
                || token.is_and()
            {
                break;
            }
            words.extend(
                (token.is_word() && currency_at(&source.tokens, at, source.vocabulary).is_none())
                    .then_some(at),
            );
        }
        Self { source, words }.cut_to(WORDS_BEFORE)
    }

    /// As in `4 double rooms`.
    pub fn after(source: &'l Text<'l>, end: usize) -> Self {
        // A contract names a party's role in brackets.
        let leads = source.tokens[end..]
            .iter()
            .take(2)
            .take_while(|token| token.gap < Gap::Spaces && token.is_any_of("-%(\"“"));
        let leads = leads.count();
        let goes_on = |at: &usize| {
            let token = &source.tokens[*at];
            token.is_word()
                && token.gap < Gap::Spaces
                && !token.is_stop_word()
                && !token.means(|word| word.number.is_some())
        };
        let words = (end + leads..source.tokens.len()).take(FARTHEST).take_while(goes_on).collect();
        Self { source, words }.cut_to(WORDS_AFTER)
    }

    pub fn both(source: &'l Text<'l>, place: &Range<usize>) -> [Self; 2] {
        [Self::before(source, place.start), Self::after(source, place.end)]
    }

    fn cut_to(mut self, most: usize) -> Self {
        let (tokens, mut length) = (&self.source.tokens, 0);
        self.words.retain(|at| {
            length += if tokens[*at].kind == Kind::Unspaced {
                1
            } else {
                2 * usize::from(!tokens[*at].is_stop_word())
            };
            length <= 2 * most
        });
        self
    }

    /// A word such as `from` counts only next to the place.
    pub fn has(&self, word: &Word) -> bool {
        let most = if word.is_stop_word { 1 } else { usize::MAX };
        self.words.iter().take(most).any(|at| is_form_of(self.source, *at, &word.letters))
    }

    /// How many words of the field's key it has.
    pub fn score(&self, field: &Field<'_>) -> usize {
        field.words.iter().filter(|word| self.has(word)).count()
    }

    /// Whether the word next to the place is one of the field's key, and not just `date` or the like.
    pub fn starts_with(&self, field: &Field<'_>) -> bool {
        let mut words = field.words.iter().filter(|word| !word.is_general);
        self.words.first().is_some_and(|at| words.any(|word| is_form_of(self.source, *at, &word.letters)))
    }

    /// Whether it has all of the field's name, and ends with a word of its key.
    pub fn names(&self, field: &Field<'_>) -> bool {
        let nearest = self.words.iter().find(|at| !self.source.tokens[**at].is_stop_word());
        let is_own = |at: &usize| {
            field.words.iter().any(|word| is_form_of(self.source, *at, &word.letters))
                || self.source.tokens[*at]
                    .means(|word| word.topic.is_some_and(|topic| Some(topic) == field.topic))
        };
        let name = field.name();
        !name.is_empty() && name.iter().all(|word| self.has(word)) && nearest.is_some_and(is_own)
    }
}

/// `bedrooms` is a form of `beds`, and `depart` of `departure`.
pub(super) fn is_form_of(source: &Text<'_>, at: usize, word: &str) -> bool {
    let own = source.word(at);
    let (stem, own_stem) = (source.stem(word), source.stem(own));
    stem == own_stem
        || word.len() >= 4 && own.starts_with(stem)
        || own.len() >= 5 && word.starts_with(own_stem)
}

/// Whether its sentence names the field since the last number, as "width and height both 10" does two.
pub(super) fn is_named_before(source: &Text<'_>, start: usize, field: &Field<'_>) -> bool {
    let is_open = |at: &usize| !source.starts_sentence(at + 1) && source.tokens[*at].kind != Kind::Digits;
    let before = (start.saturating_sub(FARTHEST)..start).rev().take_while(is_open);
    let name = field.name();
    !name.is_empty() && name.iter().all(|word| before.clone().any(|at| is_form_of(source, at, &word.letters)))
}

pub(super) fn is_named_after(source: &Text<'_>, end: usize, field: &Field<'_>) -> bool {
    Label::after(source, end).score(field) > 0
}

/// How many words of the field's key stand on the better side of a place, or within it, as a unit does.
pub(super) fn score(source: &Text<'_>, place: &Range<usize>, field: &Field<'_>) -> usize {
    let unit =
        field.words.iter().any(|word| place.len() > 1 && is_form_of(source, place.end - 1, &word.letters));
    let [before, after] = Label::both(source, place).map(|label| label.score(field));
    before.max(after + usize::from(unit))
}
