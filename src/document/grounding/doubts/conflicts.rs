//! Values whose place is another's, or for which the source states something else.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::leftovers::{Leftovers, tokens_of};
use crate::document::grounding::labels::score;
use crate::document::grounding::record::{Demand, Record, Value};
use crate::document::grounding::search::Source;
use crate::document::grounding::support::is_quantity;
use crate::document::grounding::text::{Fact, Text};
use crate::report::EvidenceKind;
use crate::support::text::clip;

/// How alike a word of the source must be to be quoted for one that it lacks, and how many are compared.
const LEAST_LIKENESS: f64 = 0.8;
const MOST_COMPARED: usize = 5000;

pub(in crate::document::grounding) fn refute_conflicts(record: &mut Record<'_>, left: &Leftovers<'_>) {
    let (values, source) = (&record.values, left.source.text);
    let mut faults: Vec<(usize, String)> = Vec::new();
    faults.extend(repeated_items(values).map(|at| (at, "more often than the given text has it".into())));
    let holders = values
        .iter()
        .filter(|value| value.is_supported())
        .filter_map(|value| Some((value.place.clone()?, value)));
    let holders = holders
        .flat_map(|(place, value)| place.take(LONGEST_HOLDER).map(move |at| (at, value)))
        .into_group_map();
    let (by_sentence, mut rivals) = (
        left.facts.iter().into_group_map_by(|fact| source.sentence_of(fact.tokens.start)),
        HashMap::default(),
    );
    let rows: HashMap<_, _> = values
        .iter()
        .rev()
        .filter(|value| !is_quantity(value))
        .filter_map(|value| Some((value.at.item?, source.sentence_of(value.place.as_ref()?.start))))
        .collect();
    for (at, value) in values.iter().enumerate().filter(|(_, value)| value.demand != Demand::None) {
        let others = value.place.iter().filter_map(|place| holders.get(&place.start)).flatten();
        let others =
            others.filter(|other| !std::ptr::eq(**other, value)).take(LONGEST_HOLDER).copied().collect_vec();
        let is_labelled = |value: &Value<'_>| {
            value.place.as_ref().is_some_and(|place| score(source, place, &value.at.field) > 0)
        };
        let stated = if !is_quantity(value) {
            let rival = rivals
                .entry((&value.written, value.options.len()))
                .or_insert_with(|| rival_option(value, left.source));
            rival.clone().filter(|_| value.place.is_none() && value.demand == Demand::Option)
        } else if value.kind == EvidenceKind::Unsupported
            || is_labelled(value)
            || value.kind == EvidenceKind::Quoted && others.is_empty()
        {
            None
        } else if let Some(item) = value.at.item {
            // Its place is that of the same field in another item, and its own row has a number to spare.
            let is_borrowed = others
                .iter()
                .any(|other| other.at.field.key == value.at.field.key && other.at.item != value.at.item);
            let spare = rows
                .get(&item)
                .and_then(|row| by_sentence.get(row))
                .filter(|_| is_borrowed && value.spots.len() == 1);
            let own = values_name(values, at).filter(|_| spare.is_some());
            let nearest = spare
                .into_iter()
                .flatten()
                .take(LONGEST_HOLDER)
                .filter(|fact| is_alike(value, fact, source))
                .map(|fact| tokens_of(fact));
            own.and_then(|own| {
                let distance = |place: &Range<usize>| place.start.abs_diff(own);
                nearest.min_by_key(distance).filter(|spare| {
                    value.place.as_ref().is_some_and(|place| distance(spare) <= distance(place))
                })
            })
        } else {
            left.labelled(&value.at.field).find(|fact| is_alike(value, fact, source)).map(tokens_of)
        };
        // An optional value that only repeats another field's, or a part of its date, was not given.
        let owner = others.iter().find(|other| {
            value.at.is_optional
                && value.at.item.is_none()
                && !is_labelled(value)
                && (value.demand == Demand::Usual || value.demand == Demand::Option && is_quantity(value))
                && if other.place == value.place {
                    is_labelled(other)
                } else {
                    value.place.as_ref().is_some_and(|place| source.is_ordinal(place.end))
                }
        });
        if let Some(stated) = stated {
            left.source.hold(stated.clone());
            faults.push((at, format!("where the given text has {}", source.quote(stated))));
        } else if let Some(owner) = owner {
            faults.push((at, format!("which the given text has only for `{}`", owner.at.field.key)));
        }
    }
    for (at, fault) in faults {
        let value = &mut record.values[at];
        value.refute(format!("found {}, {fault}", clip(&value.written, 80)));
    }
}

/// In tokens. A longer text that holds a number does not own it.
const LONGEST_HOLDER: usize = 8;

/// Where the nearest other value of the same item stands that is no number.
fn values_name(values: &[Value<'_>], at: usize) -> Option<usize> {
    let near = values[at.saturating_sub(LONGEST_HOLDER)..].iter().take(2 * LONGEST_HOLDER);
    near.filter(|other| other.at.item == values[at].at.item && !is_quantity(other))
        .find_map(|other| Some(other.place.as_ref()?.start))
}

/// Whether `fact` is a date for a date, or a number for a number.
fn is_alike(value: &Value<'_>, fact: &Fact<'_>, source: &Text<'_>) -> bool {
    let is_moment = value.text.as_ref().is_some_and(|text| text.facts.iter().any(Fact::is_moment));
    // A rate, as in `tax 20%`, is not the amount.
    let is_rate = source.tokens[fact.tokens.end - 1].is_any_of("%") && value.at.field.measure.kinds == 0;
    fact.code.is_none() && fact.is_moment() == is_moment && !is_rate
}

/// The first value of each item that equals an earlier one, and has no place left.
fn repeated_items(values: &[Value<'_>]) -> impl Iterator<Item = usize> {
    let (mut seen, mut start) = (HashMap::<_, usize>::default(), 0);
    values.chunk_by(|a, b| a.at.item == b.at.item).filter_map(move |row| {
        start += row.len();
        let (first, item) = (start - row.len(), row[0].at.item?);
        let count =
            seen.entry((item.list, row.iter().map(|value| &value.written).collect_vec())).or_default();
        *count += 1;
        // Options repeat where the source counts them, as in "two adults".
        let places = row
            .iter()
            .filter(|value| value.place.is_some() && value.options.is_empty())
            .map(|value| value.spots.len());
        let has_own_list = values.get(start).is_some_and(|next| {
            next.path.starts_with(&row[0].path[..row[0].path.len() - 1])
                && next.at.item.is_some_and(|inner| inner.list > item.list)
        });
        let offset = row.iter().position(|value| value.place.is_some())?;
        (*count > places.min()? && !has_own_list).then_some(first + offset)
    })
}

/// The vocabulary knows the names of some options, such as currencies. The source has none for this one, and one for another.
fn rival_option(value: &Value<'_>, source: &Source<'_>) -> Option<Range<usize>> {
    let vocabulary = source.text.vocabulary;
    let is_known = |option: &&str| {
        vocabulary.currencies.get(option).is_some() || !vocabulary.facts.synonyms(option).is_empty()
    };
    let options = value.options.iter().filter_map(|option| option.as_str()).filter(is_known);
    let rivals = options
        .filter(|_| value.place.is_none() && is_known(&&*value.written))
        .flat_map(|option| source.naming(option));
    rivals.map(|spot| spot.tokens).find(|place| {
        place.end <= source.own
            && (!source.is_held(place.clone()) || vocabulary.currencies.get(&value.written).is_some())
    })
}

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
    let words = words.take(LONGEST_HOLDER).filter(|_| !is_quantity(value)).collect_vec();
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
