//! Numbers that the source gives for an empty field, and that the document has put to another use.

use itertools::Itertools;

use super::leftovers::{Leftovers, labels_of, tokens_of};
use crate::document::grounding::field::Word;
use crate::document::grounding::labels::{Label, is_form_of};
use crate::document::grounding::record::{Demand, Record, Value};
use crate::document::grounding::text::{Fact, Text};
use crate::report::EvidenceKind;

/// In "a stop loss of 9%", the 9% is not for `roe > 0.09` while `stop_loss` is empty.
pub(in crate::document::grounding) fn refute_misuses<'v>(record: &mut Record<'v>, left: &Leftovers<'v>) {
    let (source, text) = (left.source, left.source.text);
    let facts = text.facts_in(0..if left.is_short { source.own } else { 0 }).iter();
    let held = facts.filter(|fact| !fact.is_hint && fact.code.is_none() && fact.number().is_some());
    let held = held.filter(|fact| source.is_held(fact.tokens.start..fact.numeral_end));
    let held = held.map(|fact| (fact, labels_of(text, fact))).collect_vec();
    let mut found = Vec::new();
    for blank in record.blanks.iter().filter(|blank| blank.at.item.is_none() && blank.cursor.takes_number()) {
        let (field, name) = (&blank.at.field, blank.at.field.name());
        for (fact, labels) in held.iter().filter(|_| name.iter().all(|word| !word.is_general)) {
            if !labels.iter().any(|label| label.names(field)) || !field.measure.agrees_with(&fact.measure) {
                continue;
            }
            let is_meant = |holder: &Value<'v>| {
                let is_labelled = |label: &Label<'_>| label.names(&holder.at.field);
                holder.kind == EvidenceKind::Unsupported
                    || holder.demand != Demand::Usual
                    || holder.claims.iter().any(|claim| {
                        source.stating(&claim.wanted).len() > 1 && claim.wanted.is_stated_by(fact)
                    })
                    || labels.iter().any(is_labelled)
                    || name.iter().all(|word| has_word(holder, word, text))
            };
            let holders = record.values.iter().positions(|value| holds(value, fact)).collect_vec();
            if !holders.iter().any(|at| is_meant(&record.values[*at])) {
                let (written, quote) = (text.written(tokens_of(fact)), text.quote(tokens_of(fact)));
                let fault =
                    format!("found {written}, which the given text has for `{}`, in {quote}", field.key);
                found.extend(holders.into_iter().map(|at| (at, fault.clone(), blank.pointer.clone())));
            }
        }
    }
    for (at, fault, home) in found {
        record.values[at].refute(fault);
        record.values[at].home = Some(home);
    }
}

fn holds(value: &Value<'_>, fact: &Fact<'_>) -> bool {
    value.claims.iter().any(|claim| claim.wanted.is_stated_by(fact))
}

/// In its key, the key of its object, or its own text.
fn has_word(value: &Value<'_>, word: &Word, source: &Text<'_>) -> bool {
    let mut keys = value.at.field.words.iter().chain(&value.at.outer.words);
    keys.any(|own| source.stem(&own.letters) == source.stem(&word.letters))
        || value.text.as_ref().is_some_and(|text| text.words().any(|at| is_form_of(text, at, &word.letters)))
}
