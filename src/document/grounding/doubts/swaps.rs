//! Values that the source has, but under each other's labels, in each other's rows, or at each other's end of a range.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use crate::document::grounding::field::Word;
use crate::document::grounding::labels::Label;
use crate::document::grounding::record::{Item, Position, Record, Value};
use crate::document::grounding::support::is_quantity;
use crate::document::grounding::text::{Reading, Text};
use crate::support::text::clip;

/// In tokens, between the ends of a range: `kg to $`.
const LONGEST_LINK: usize = 3;
/// How many fields with one word in their keys are compared.
const MOST_RIVALS: usize = 16;

pub(in crate::document::grounding) fn refute_swaps(record: &mut Record<'_>, source: &Text<'_>) {
    let by_label =
        by_labels(record, source).into_iter().map(|(at, other, home)| (at, format!("for `{other}`"), home));
    let by_row = by_rows(&record.values, source).into_iter().map(|at| (at, "for another item".into(), None));
    let by_range = by_ranges(&record.values, source).into_iter();
    let by_range =
        by_range.map(|(at, other)| (at, format!("for `{}`", record.values[other].at.field.key), None));
    for (at, whose, home) in by_label.chain(by_row).chain(by_range).collect_vec() {
        let value = &mut record.values[at];
        let quote = value.place.clone().map(|place| source.quote(place)).unwrap_or_default();
        value.refute(format!(
            "found {}, which the given text has {whose}, in {quote}",
            clip(&value.written, 80)
        ));
        value.home = home;
    }
}

/// The words that tell `one` from `other`. The `name` of a vendor and that of a customer differ in their objects.
pub(super) fn own_words<'w>(
    one: &'w Position<'_>,
    other: &'w Position<'_>,
) -> impl Iterator<Item = &'w Word> {
    let all = |at: &'w Position<'_>| at.field.words.iter().chain(&at.outer.words);
    all(one).filter(move |word| all(other).all(|theirs| theirs.letters != word.letters))
}

/// Whether `label` names `other`, and not `own`.
fn points_to(label: &Label<'_>, own: &Position<'_>, other: &Position<'_>) -> bool {
    own_words(other, own).any(|word| label.has(word)) && !own_words(own, other).any(|word| label.has(word))
}

/// Each value whose label is another field's, with that field's key, and its pointer if it is empty.
fn by_labels(record: &Record<'_>, source: &Text<'_>) -> Vec<(usize, String, Option<String>)> {
    let placed = record.values.iter().enumerate().filter(|(_, value)| value.is_supported() && !value.is_key);
    let placed = placed
        .filter_map(|(at, value)| Some((at, value, Label::both(source, value.place.as_ref()?))))
        .collect_vec();
    // The forms of a word start alike.
    let start = |word: &str| word.chars().take(3).collect::<String>();
    let mut by_word = HashMap::<_, Vec<_>>::default();
    for entry @ (_, Value { at, .. }, _) in &placed {
        for word in at.field.words.iter().chain(&at.outer.words) {
            by_word.entry((at.item, start(&word.letters))).or_default().push(entry);
        }
    }
    let blanks =
        record.blanks.iter().filter(|blank| !blank.is_remote).into_group_map_by(|blank| blank.at.parent);
    let rival_of = |(_, value, labels): &(usize, &Value<'_>, [Label<'_>; 2])| {
        let swapped = labels.iter().enumerate().find_map(|(side, label)| {
            let rivals =
                label.words.iter().filter_map(|at| by_word.get(&(value.at.item, start(source.word(*at)))));
            let (_, other, _) =
                rivals.flat_map(|rivals| rivals.iter().take(MOST_RIVALS)).find(|(_, other, theirs)| {
                    other.written != value.written
                        && points_to(label, &value.at, &other.at)
                        && points_to(&theirs[side], &other.at, &value.at)
                })?;
            Some(if other.at.field.key == value.at.field.key { &other.at.outer } else { &other.at.field })
        });
        // The field that its label names is empty, and is for the same sort of value.
        let misplaced = || {
            let is_labelled = labels.iter().any(|label| label.score(&value.at.field) > 0);
            let is_movable =
                !is_labelled && value.at.is_optional && value.at.item.is_none() && value.spots.len() == 1;
            // Only a number has its label after it, as in `4 nights`.
            let labels = &labels[..1 + usize::from(is_quantity(value))];
            let blank =
                blanks.get(&value.at.parent).filter(|_| is_movable)?.iter().take(4 * MOST_RIVALS).find(
                    |blank| {
                        let is_its_label = |label: &Label<'_>| {
                            label.starts_with(&blank.at.field)
                                && (own_words(&blank.at, &value.at).all(|word| label.has(word))
                                    || label.names(&blank.at.field) && is_quantity(value))
                        };
                        blank.at.field.topic == value.at.field.topic
                            && blank.cursor.options().is_some() != value.options.is_empty()
                            && if value.text.is_some() {
                                blank.cursor.takes_text()
                            } else {
                                blank.cursor.takes_number()
                            }
                            && labels.iter().any(is_its_label)
                    },
                )?;
            Some((blank.at.field.key.clone(), Some(blank.pointer.clone())))
        };
        swapped.map(|field| (field.key.clone(), None)).or_else(misplaced)
    };
    placed.iter().filter_map(|entry| rival_of(entry).map(|(key, home)| (entry.0, key, home))).collect()
}

/// Values of one field in two items, each of which stands nearer to the other item's name.
fn by_rows(values: &[Value<'_>], source: &Text<'_>) -> Vec<usize> {
    let sole = values.iter().enumerate().filter(|(_, value)| value.spots.len() == 1 && value.is_supported());
    let sole =
        sole.filter_map(|(at, value)| Some((at, value, value.at.item?, value.place.clone()?))).collect_vec();
    let is_name = |value: &Value<'_>| {
        value.text.as_ref().is_some_and(|text| text.tokens.iter().any(|token| token.is_word()))
    };
    let names = sole.iter().filter(|(_, value, ..)| is_name(value)).unique_by(|(.., item, _)| *item);
    let names = names.map(|(at, _, item, place)| (item.list, place.clone(), *item, *at));
    let names = names.sorted_by_key(|(list, place, ..)| (*list, place.start)).collect_vec();
    let owner = |item: Item, place: &Range<usize>| {
        let middle = names.partition_point(|(list, name, ..)| (*list, name.start) < (item.list, place.start));
        let near = names[middle.saturating_sub(1)..names.len().min(middle + 1)].iter();
        let near = near.filter(|(list, name, ..)| {
            *list == item.list && source.sentence_of(name.start) == source.sentence_of(place.start)
        });
        let distance = |name: &Range<usize>| {
            name.start.saturating_sub(place.end).max(place.start.saturating_sub(name.end))
        };
        near.min_set_by_key(|(_, name, ..)| distance(name))
            .into_iter()
            .exactly_one()
            .ok()
            .map(|(.., item, _)| *item)
    };
    let strays = sole.iter().filter_map(|(at, value, item, place)| {
        Some(((&*value.at.field.key, *item, owner(*item, place).filter(|owner| owner != item)?), *at))
    });
    let strays: HashMap<_, _> = strays.collect();
    let is_crossed = |(key, item, owner): &(&str, Item, Item)| strays.contains_key(&(*key, *owner, *item));
    strays.iter().filter(|(stray, _)| is_crossed(stray)).map(|(_, at)| *at).collect()
}

/// Fields such as `price_min` and `price_max`, each with the other, where the first holds the greater and the later end
/// of a range. One of the two alone may be right, as in "from 22:00 to 06:00" and "from 90 down to 70".
fn by_ranges(values: &[Value<'_>], source: &Text<'_>) -> Vec<(usize, usize)> {
    let mut ranges = HashMap::<_, [Option<usize>; 2]>::default();
    for (at, value) in
        values.iter().enumerate().filter(|(_, value)| is_quantity(value) && value.spots.len() == 1)
    {
        let words = &value.at.field.words;
        for (index, word) in words.iter().enumerate() {
            let meaning = source.vocabulary.facts.get(&word.letters);
            let Some(meaning) = meaning.filter(|meaning| meaning.is_start || meaning.is_end) else {
                continue;
            };
            let rest = words[..index].iter().chain(&words[index + 1..]).map(|word| &word.letters);
            ranges.entry((value.at.parent, rest.collect_vec())).or_default()[usize::from(meaning.is_end)] =
                Some(at);
        }
    }
    let is_reversed = |start: &Value<'_>, end: &Value<'_>| {
        let (later, earlier) = (start.place.as_ref()?, end.place.as_ref()?);
        let link = source.tokens.get(earlier.end..later.start).filter(|link| link.len() <= LONGEST_LINK);
        let is_range = earlier == later || link?.iter().any(|token| token.means(|word| word.is_range));
        let is_greater = match [start, end].map(|value| value.claims[0].wanted.readings.first()) {
            _ if start.number().is_some() => start.number() > end.number(),
            [Some(Reading::Number(start)), Some(Reading::Number(end))] => start > end,
            [Some(Reading::Day(start)), Some(Reading::Day(end))] => {
                (start.year, start.month, start.day) > (end.year, end.month, end.day)
            }
            [Some(Reading::Time(start)), Some(Reading::Time(end))] => start > end,
            _ => false,
        };
        Some(is_range && is_greater)
    };
    let pairs = ranges.into_values().filter_map(|[start, end]| start.zip(end));
    let reversed = pairs.filter(|(start, end)| is_reversed(&values[*start], &values[*end]) == Some(true));
    reversed.flat_map(|(start, end)| [(start, end), (end, start)]).collect()
}
