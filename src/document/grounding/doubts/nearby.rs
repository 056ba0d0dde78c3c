//! What a source has near the place where an unsupported value should be.

use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use super::conflicts::is_alike;
use super::leftovers::{Leftovers, tokens_of};
use crate::document::grounding::record::{Record, Value};
use crate::document::grounding::support::is_quantity;
use crate::support::text::clip;

/// How alike a word of the source must be to be quoted for one that it lacks, and how many are compared.
const LEAST_LIKENESS: f64 = 0.8;
const MOST_COMPARED: usize = 5000;
/// How many words of a value are looked for.
const MOST_WORDS: usize = 8;

/// The message for a value that the source does not support. With `quotes`, it says what the source has nearby.
pub(in crate::document::grounding) fn unsupported(
    value: &Value<'_>,
    record: &Record<'_>,
    left: &Leftovers<'_>,
    quotes: bool,
) -> String {
    let written = clip(&value.written, 80);
    let found = if is_quantity(value) { written.into() } else { format!("\"{written}\"") };
    let plain = format!("found {found}, which the given text does not state");
    let fault = value.fault.clone().unwrap_or(plain);
    match quotes
        .then(|| nearby(value, record, left))
        .flatten()
        .filter(|_| value.fault.is_none() || fault.ends_with("not state"))
    {
        Some(place) => format!("{fault}; it has {}", left.source.text.quote(place)),
        None => fault,
    }
}

fn nearby(value: &Value<'_>, record: &Record<'_>, left: &Leftovers<'_>) -> Option<Range<usize>> {
    let (source, text, field) = (left.source, left.source.text, &value.at.field);
    let rarest = |words: &mut dyn Iterator<Item = &str>| {
        let places = words.map(|word| text.places_of(word)).filter(|places| !places.is_empty());
        places.min_by_key(|places| places.len()).map(|places| places[0]..places[0] + 1)
    };
    let words = value.text.iter().flat_map(|own| {
        own.words()
            .filter(|at| own.tokens[*at].is_word() && !own.tokens[*at].is_stop_word())
            .map(|at| own.word(at))
    });
    let words = words.take(MOST_WORDS).filter(|_| !is_quantity(value)).collect_vec();
    let row = || {
        let mates =
            record.values.iter().filter(|other| other.at.item.is_some() && other.at.item == value.at.item);
        mates.filter(|other| other.is_supported()).find_map(|other| other.place.clone())
    };
    let alike = || {
        let (word, mut seen) = (words.first()?, HashSet::default());
        let others = text.words().filter(|at| seen.insert(text.word(*at))).take(MOST_COMPARED);
        let likeness = others.map(|at| (at, strsim::jaro_winkler(&clip(word, 40), &clip(text.word(at), 40))));
        likeness
            .filter(|(_, likeness)| *likeness >= LEAST_LIKENESS)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(at, _)| at..at + 1)
    };
    let spare = || {
        left.facts.iter().find(|fact| {
            left.is_short
                && !value.claims.is_empty()
                && (is_alike(value, fact, text) || fact.code.is_some() && !is_quantity(value))
        })
    };
    // It has the number, with another sign or unit.
    let same = || {
        let number = value.number()?.abs();
        left.facts.iter().find(|fact| fact.number() == Some(number)).map(|fact| tokens_of(fact))
    };
    let place = rarest(&mut words.iter().copied())
        .or_else(row)
        .or_else(|| left.labelled(field).next().map(tokens_of))
        .or_else(same)
        .or_else(alike)
        .or_else(|| rarest(&mut field.name().into_iter().map(|word| &*word.letters)))
        .or_else(|| spare().map(|fact| tokens_of(fact)));
    place.filter(|place| place.end <= source.own)
}
