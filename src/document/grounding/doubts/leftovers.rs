//! What a source states and the document does not hold.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::document::grounding::field::Field;
use crate::document::grounding::labels::Label;
use crate::document::grounding::record::Record;
use crate::document::grounding::search::Source;
use crate::document::grounding::text::{Fact, Text, currency_at, whole};
use crate::vocabulary::facts::tokens::{Gap, Kind};

/// In words. A longer source is mostly about other things.
const LONGEST_SHORT: usize = 80;
/// How many facts beside one word are kept.
const MOST_LABELLED: usize = 64;

pub(in crate::document::grounding) struct Leftovers<'s> {
    pub source: &'s Source<'s>,
    pub is_short: bool,
    pub facts: Vec<&'s Fact<'s>>,
    /// Of a short source, the words such as `one`, which may be no number at all.
    pub hints: Vec<&'s Fact<'s>>,
    /// The facts, by the stems of the words beside them.
    by_label: HashMap<&'s str, Vec<&'s Fact<'s>>>,
}

impl<'s> Leftovers<'s> {
    pub fn of(record: &Record<'_>, source: &'s Source<'s>) -> Self {
        let text = source.text;
        // A field such as `volume_20d` uses the source's 20.
        let keys = record.values.iter().flat_map(|value| &value.at.field.words);
        let in_keys: HashSet<_> =
            keys.filter_map(|word| word.letters.parse::<u32>().ok()).map(whole).collect();
        let is_left = |fact: &&Fact<'_>| {
            !source.is_held(fact.code.clone().unwrap_or(fact.tokens.start..fact.numeral_end))
                && !fact.readings.iter().any(|reading| in_keys.contains(reading))
                && !text.tokens[fact.tokens.start].means(|word| word.is_article)
        };
        let all = text
            .facts_in(0..source.own)
            .iter()
            .filter(is_left)
            .dedup_by(|a, b| a.code.is_some() && a.code == b.code);
        let (mut hints, facts): (Vec<_>, Vec<_>) = all.partition(|fact| fact.is_hint && fact.code.is_none());
        let mut by_label = HashMap::<_, Vec<_>>::default();
        for fact in &facts {
            for at in labels_of(text, fact).iter().flat_map(|label| &label.words) {
                let known = by_label.entry(text.stem(text.word(*at))).or_default();
                known.extend((known.len() < MOST_LABELLED).then_some(*fact));
            }
        }
        let is_short = text.words().take_while(|at| *at < source.own).nth(LONGEST_SHORT).is_none();
        hints.retain(|hint| is_short && text.tokens[hint.tokens.start].is_word());
        Self { source, is_short, hints, facts, by_label }
    }

    /// The facts that have the field's name for a label, and no unit that it cannot hold.
    pub fn labelled(&self, field: &Field<'_>) -> impl Iterator<Item = &'s Fact<'s>> {
        let (text, name) = (self.source.text, field.name());
        let word = name.first();
        let known =
            word.and_then(|word| self.by_label.get(text.stem(&word.letters))).map_or(&[][..], Vec::as_slice);
        let all = if self.is_short { &self.facts[..] } else { known };
        all.iter().copied().filter(move |fact| {
            field.measure.agrees_with(&fact.measure)
                && labels_of(text, fact).iter().any(|label| label.names(field))
        })
    }

    /// Runs of words with capitals, which the schema does not use itself.
    pub fn names(&self, schema_words: &HashSet<&str>) -> Vec<Range<usize>> {
        let text = self.source.text;
        let is_name = |at: &usize| {
            let token = &text.tokens[*at];
            token.kind == Kind::Word
                && text.written(*at..at + 1).starts_with(char::is_uppercase)
                && !token.means(|word| {
                    word.is_stop_word || word.month.or(word.weekday).is_some() || word.relative_day.is_some()
                })
                && text.facts_in(*at..at + 1).is_empty()
                && currency_at(&text.tokens, *at, text.vocabulary).is_none()
        };
        let words = (0..self.source.own).filter(is_name).collect_vec();
        let runs = words.chunk_by(|a, b| a + 1 == *b && text.tokens[*b].gap == Gap::OneSpace);
        let is_left = |run: &Range<usize>| {
            // A word such as `in` or `by` leads to a name. Some languages give every noun a capital, and so has a label.
            !text.starts_sentence(run.start)
                && text.tokens[run.start - 1].means(|word| word.is_stop_word && !word.is_determiner)
                && text
                    .tokens
                    .get(run.end)
                    .is_none_or(|next| !next.is_any_of(":") && next.kind != Kind::Digits)
                && !self.source.is_held(run.clone())
                && !run.clone().all(|at| schema_words.contains(text.stem(text.word(at))))
        };
        // An address starts with its number.
        let number = |at: usize| {
            usize::from(
                at > 0 && text.tokens[at].gap == Gap::OneSpace && text.tokens[at - 1].kind == Kind::Digits,
            )
        };
        runs.map(|run| run[0] - number(run[0]) * usize::from(run.len() > 1)..run[run.len() - 1] + 1)
            .filter(is_left)
            .collect()
    }
}

pub(super) fn tokens_of(fact: &Fact<'_>) -> Range<usize> {
    fact.code.as_ref().unwrap_or(&fact.tokens).clone()
}

/// A unit is a label too, as in `4 nights`.
pub(super) fn labels_of<'l>(text: &'l Text<'l>, fact: &Fact<'_>) -> [Label<'l>; 2] {
    Label::both(text, &fact.code.clone().unwrap_or(fact.tokens.start..fact.numeral_end))
}
