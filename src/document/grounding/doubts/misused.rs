//! Numbers that the source gives for an empty field, and that the document has put to another use.

use itertools::Itertools;

use super::leftovers::{Leftovers, labels_of, tokens_of};
use super::swaps::own_words;
use crate::document::grounding::claims::Claim;
use crate::document::grounding::field::{Field, Word};
use crate::document::grounding::labels::{Label, is_form_of};
use crate::document::grounding::record::{Blank, Demand, Position, Record, Value};
use crate::document::grounding::search::Source;
use crate::document::grounding::text::{Fact, Text};
use crate::report::EvidenceKind;

/// In tokens: from a synonym to its number, and of a synonym.
const FARTHEST: usize = 1;
const LONGEST_SYNONYM: usize = 6;

/// A number of a short source that the document holds.
struct Held<'h, 'v> {
    source: &'h Source<'v>,
    fact: &'h Fact<'v>,
    labels: [Label<'h>; 2],
}

/// In "a deposit of 900", the 900 is not for `rent < 900` while `deposit` is empty.
pub(in crate::document::grounding) fn refute_misuses<'v>(record: &mut Record<'v>, left: &Leftovers<'v>) {
    let (source, text) = (left.source, left.source.text);
    let facts = text.facts_in(0..if left.is_short { source.own } else { 0 }).iter();
    let numbers = facts.filter(|fact| !fact.is_hint && fact.code.is_none() && fact.number().is_some());
    let mut found = Vec::new();
    for fact in numbers.filter(|fact| source.is_held(fact.tokens.start..fact.numeral_end)) {
        let held = Held { source, fact, labels: labels_of(text, fact) };
        let Some(blank) = record.blanks.iter().find(|blank| held.is_for(blank)) else { continue };
        let holders = record.values.iter().positions(|value| held.claim_in(value).is_some()).collect_vec();
        if !holders.iter().any(|at| held.may_be_for(&record.values[*at], &blank.at)) {
            let (written, quote) = (text.written(tokens_of(fact)), text.quote(tokens_of(fact)));
            let fault =
                format!("found {written}, which the given text has for `{}`, in {quote}", blank.at.field.key);
            found.extend(holders.into_iter().map(|at| (at, fault.clone(), blank.pointer.clone())));
        }
    }
    for (at, fault, home) in found {
        record.values[at].refute(fault);
        record.values[at].home = Some(home);
    }
}

impl<'v> Held<'_, 'v> {
    /// Whether it has the name and the unit of an empty field. "A deposit of 2 months" is not for `deposit_pct`.
    fn is_for(&self, blank: &Blank<'_>) -> bool {
        let (field, start) = (&blank.at.field, self.fact.tokens.start);
        let is_near = |end: usize| end <= start && start - end <= FARTHEST;
        blank.at.item.is_none()
            && (field.measure.kinds == 0 || field.measure.kinds & self.fact.measure.kinds != 0)
            && (self.labels.iter().any(|label| label.names(field))
                || self.synonym_ends(field).into_iter().any(is_near))
            && field.name().iter().all(|word| !word.is_general)
            && blank.cursor.takes_number()
    }

    fn claim_in<'c>(&self, value: &'c Value<'v>) -> Option<&'c Claim<'v>> {
        value.claims.iter().find(|claim| claim.wanted.is_stated_by(self.fact))
    }

    /// Whether anything shows that it is as much for `holder` as for the empty field at `blank`.
    fn may_be_for(&self, holder: &Value<'v>, blank: &Position<'_>) -> bool {
        let has_other_place =
            self.claim_in(holder).is_some_and(|claim| self.source.stating(&claim.wanted).len() > 1);
        let is_labelled = |word: &Word| !word.is_general && self.labels.iter().any(|label| label.has(word));
        has_other_place
            || holder.kind == EvidenceKind::Unsupported
            || holder.demand != Demand::Usual
            || own_words(&holder.at, blank).any(is_labelled)
            || !self.synonym_ends(&holder.at.field).is_empty()
            || blank.field.name().iter().all(|word| has_word(holder, word, self.source.text))
    }

    /// Where its sentence has another name of the field.
    fn synonym_ends(&self, field: &Field<'_>) -> Vec<usize> {
        let text = self.source.text;
        let names = text.vocabulary.facts.synonyms(&field.key).iter();
        let names = names.map(|name| Text::read(name, text.vocabulary).spelling.letters).collect_vec();
        let ends_name = |end: &usize| {
            let mut runs =
                (end.saturating_sub(LONGEST_SYNONYM)..*end).map(|start| text.spelling.of_tokens(start..*end));
            runs.any(|run| names.iter().any(|name| name == run))
        };
        text.around(self.fact.tokens.start)
            .take_while(|_| !names.is_empty())
            .map(|at| at + 1)
            .filter(ends_name)
            .collect()
    }
}

/// In its key, the key of its object, or its own text.
fn has_word(value: &Value<'_>, word: &Word, source: &Text<'_>) -> bool {
    let mut keys = value.at.field.words.iter().chain(&value.at.outer.words);
    keys.any(|own| source.stem(&own.letters) == source.stem(&word.letters))
        || value.text.as_ref().is_some_and(|text| text.words().any(|at| is_form_of(text, at, &word.letters)))
}
