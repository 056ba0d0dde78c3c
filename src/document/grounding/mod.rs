//! Finds where each value of a document stands in the text that it was drawn from, and what is wrong if it does not.

mod claims;
mod derived;
mod doubts;
mod exemptions;
mod field;
mod labels;
mod placement;
mod record;
mod search;
mod support;
mod text;
mod verdict;
mod wording;

pub(crate) use exemptions::{Exemptions, GroundingSpec};
use foldhash::HashSet;
use rust_decimal::prelude::ToPrimitive;
pub(crate) use verdict::Verdict;

use crate::report::Place;
use crate::schema::Schema;
use crate::tree::Node;
use crate::vocabulary::Vocabulary;
use doubts::Leftovers;
use record::{Demand, Record};
use search::Source;
use support::Support;
use text::{Reading, Text};

pub(super) struct Grounding<'g> {
    pub schema: &'g Schema,
    pub vocabulary: &'g Vocabulary,
    pub exemptions: &'g Exemptions,
}

/// What a document is held to.
#[derive(Clone, Copy)]
pub(super) struct Given<'g> {
    pub source: &'g str,
    /// More text that the document may draw on, but need not.
    pub background: &'g str,
    /// The document is one of several that share the source, so it may leave anything out.
    pub is_shared: bool,
}

/// The years that a text names anywhere.
fn years_in(text: &Text<'_>) -> HashSet<u16> {
    let year = |reading: &Reading| match reading {
        Reading::Day(day) => Some(day.year),
        Reading::Number(number) => number.to_u16(),
        _ => None,
    };
    text.facts.iter().flat_map(|fact| &fact.readings).filter_map(year).collect()
}

impl Grounding<'_> {
    pub fn check(&self, document: &Node<'_>, given: Given<'_>) -> Verdict {
        let joined = [given.source, given.background].join("\n");
        let text = Text::read(&joined, self.vocabulary);
        let mut record = Record::of(document, self, &years_in(&text));
        let own = text.tokens.partition_point(|token| token.span.end <= given.source.len());
        let source = Source::new(&text, own, &record);
        let mut support = Support { source: &source, names: Default::default() };
        record.values.iter_mut().for_each(|value| support.find(value));
        placement::place_all(&mut record.values, &text);

        let left = Leftovers::of(&record, &source);
        let totals =
            derived::derive(&mut record.values, &source, if left.is_short { &left.facts } else { &[] });
        doubts::refute_swaps(&mut record, &text);
        doubts::refute_comparisons(&mut record.values, &source);
        if !given.is_shared {
            doubts::refute_conflicts(&mut record, &left);
            doubts::refute_misuses(&mut record, &left);
        }
        let omissions = if given.is_shared { Vec::new() } else { doubts::omissions(&record, &left, &totals) };
        Verdict::of(document, &record, &left, omissions, self.schema.has_secrets())
    }

    pub fn is_quoted(&self, words: &str, source: &str) -> bool {
        let [words, source] = [words, source].map(|text| Text::read(text, self.vocabulary));
        source
            .spelling
            .find(&[&words.spelling.letters], &source.tokens)
            .iter()
            .any(|places| !places.is_empty())
    }

    /// How many numbers, dates and codes `document` has, and the place and the spelling of each that `said` lacks.
    pub fn unstated_facts(&self, document: &Node<'_>, said: &str) -> (usize, Vec<(Place, String)>) {
        let text = Text::read(said, self.vocabulary);
        let record = Record::of(document, self, &years_in(&text));
        let source = Source::new(&text, text.tokens.len(), &record);
        let values =
            record.values.iter().filter(|value| matches!(value.demand, Demand::Usual | Demand::Stated));
        let claims = values.flat_map(|value| value.claims.iter().map(move |claim| (value, claim)));
        let claims: Vec<_> =
            claims.filter(|(value, claim)| !claim.is_hint && !claim.is_offered_by(&value.at.field)).collect();
        let lacking = claims.iter().filter(|(_, claim)| source.stating(&claim.wanted).is_empty());
        (
            claims.len(),
            lacking.map(|(value, claim)| (document.place(&value.path), claim.written.clone())).collect(),
        )
    }
}
