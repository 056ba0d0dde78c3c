//! What the key and the description of a field say about its value.

use std::rc::Rc;

use foldhash::HashMap;
use rust_decimal::Decimal;

use super::text::{Measure, Text, currency_at, kinds_of};
use crate::schema::as_words;
use crate::vocabulary::facts::tokens::{Kind, Token};
use crate::vocabulary::facts::{FactWord, Topic};
use crate::vocabulary::{Phrase, Vocabulary};

/// A description says what its field holds within this many words.
const LEADING_WORDS: usize = 3;

pub(super) struct Word {
    pub letters: String,
    pub is_stop_word: bool,
    /// It is a word such as `number` or `date`, which a label may leave out.
    pub is_general: bool,
}

#[derive(Default)]
pub(super) struct Field<'v> {
    pub key: String,
    /// Those of its key.
    pub words: Vec<Word>,
    /// The stems of the words of its description.
    pub described: Vec<String>,
    pub topic: Option<Topic>,
    /// It may be computed from other fields.
    pub is_total: bool,
    /// It is named for a loss or the like, so its number may have either sign.
    pub is_fall: bool,
    pub measure: Measure<'v>,
    /// Of a field such as `revenue_millions`.
    pub scales: Vec<Decimal>,
    /// By which a number in it may have been converted.
    pub factors: Vec<Decimal>,
    pub sizes: Vec<(u8, Decimal)>,
    /// The lines of its description that may offer a value, as in "30 if not given", less any examples.
    pub offers: Vec<Text<'v>>,
}

/// The items of a list have the same fields, which are read once.
pub(super) struct Fields<'v> {
    vocabulary: &'v Vocabulary,
    known: HashMap<(String, Vec<&'v str>), Rc<Field<'v>>>,
}

impl<'v> Fields<'v> {
    pub fn new(vocabulary: &'v Vocabulary) -> Self {
        Self { vocabulary, known: HashMap::default() }
    }

    pub fn get(&mut self, key: &str, descriptions: &[&'v str]) -> Rc<Field<'v>> {
        let entry = self.known.entry((key.into(), descriptions.into()));
        Rc::clone(entry.or_insert_with(|| Field::read(key, descriptions, self.vocabulary).into()))
    }
}

impl<'v> Field<'v> {
    fn read(key: &str, descriptions: &[&'v str], vocabulary: &'v Vocabulary) -> Self {
        let (spaced, joined) = (as_words(key), descriptions.join("\n"));
        let [name, said] = [&spaced, &joined].map(|text| Text::read(text, vocabulary));
        // The vocabulary has `tag`, and a key may be `tags`.
        let meanings = |token: &Token<'_>| -> Vec<&'v FactWord> {
            let stems =
                vocabulary.fields.endings.iter().filter_map(|ending| token.text.strip_suffix(&**ending));
            [&*token.text].into_iter().chain(stems).filter_map(|word| vocabulary.facts.get(word)).collect()
        };
        // The main word of `price_per_day` and `date_of_birth` is the last before `per` and `of`.
        let is_link =
            |token: &Token<'_>| token.means(|word| word.is_rate || word.is_filler && word.is_stop_word);
        let head = &name.tokens
            [..name.tokens.iter().skip(1).position(is_link).map_or(name.tokens.len(), |at| at + 1)];
        let is_content = |token: &Token<'_>| token.is_word() && !token.is_stop_word();
        // Each word with whether it ends its phrase: `response` does not in `response_size`.
        let words_of = |tokens: &[Token<'_>]| -> Vec<_> {
            let ends_phrase = |at: usize| tokens.get(at + 1).is_none_or(|next| !is_content(next));
            (0..tokens.len())
                .filter(|at| is_content(&tokens[*at]))
                .map(|at| (meanings(&tokens[at]), ends_phrase(at)))
                .collect()
        };
        let telling =
            words_of(head).into_iter().rev().chain(words_of(&said.tokens).into_iter().take(LEADING_WORDS));
        let telling: Vec<_> =
            telling.flat_map(|(words, is_last)| words.into_iter().map(move |word| (word, is_last))).collect();
        let topic = telling.iter().find_map(|(word, is_last)| {
            word.topic.filter(|topic| *is_last || !matches!(topic, Topic::Opinion | Topic::Name))
        });
        let all = || name.tokens.iter().chain(&said.tokens).filter_map(|token| token.meaning);
        let scales: Vec<_> = all().filter_map(|word| word.scale).chain([Decimal::ONE]).collect();
        // Its unit ends the head of its key, or follows `in` in its description.
        let last = head.iter().rposition(|token| token.kind != Kind::Mark).map(|at| (&name, at));
        let led = (1..said.tokens.len()).filter(|at| said.tokens[at - 1].means(|word| word.is_unit_lead));
        let units: Vec<_> = last.into_iter().chain(led.map(|at| (&said, at))).collect();
        let sizes: Vec<_> = units
            .iter()
            .filter_map(|(text, at)| text.tokens[*at].meaning)
            .flat_map(|word| word.sizes.clone())
            .collect();
        let currency = units.iter().find_map(|(text, at)| currency_at(&text.tokens, *at, vocabulary));
        let word = |at: usize| Word {
            letters: name.word(at).into(),
            is_stop_word: name.tokens[at].is_stop_word(),
            is_general: name.tokens[at].means(|word| word.topic.is_some() || !word.sizes.is_empty()),
        };
        let lines = descriptions.iter().flat_map(|description| description.lines());
        let offers = lines.filter(|line| line.contains(|c: char| c.is_ascii_digit())).map(|line| {
            let example = vocabulary.phrases.find(Phrase::Example, line);
            Text::read(&line[..example.map_or(line.len(), |found| found.start)], vocabulary)
        });
        Self {
            key: key.into(),
            words: name.words().map(word).collect(),
            described: said.words().map(|at| said.stem(said.word(at)).into()).collect(),
            topic,
            is_total: telling.iter().any(|(word, _)| word.is_total),
            is_fall: name.tokens.iter().any(|token| token.means(|word| word.is_fall)),
            measure: Measure {
                kinds: kinds_of(&sizes),
                currency: currency.unwrap_or_default(),
                ..Measure::default()
            },
            factors: all().flat_map(|word| word.factors.clone()).chain(scales.clone()).collect(),
            scales,
            sizes,
            offers: offers.collect(),
        }
    }

    /// The words that a label must have to name this field: `due` for `due_date`, and `date` for `date`.
    pub fn name(&self) -> Vec<&Word> {
        let words = self.words.iter().filter(|word| !word.is_stop_word);
        let particular: Vec<_> = words.clone().filter(|word| !word.is_general).collect();
        if particular.is_empty() { words.collect() } else { particular }
    }
}
