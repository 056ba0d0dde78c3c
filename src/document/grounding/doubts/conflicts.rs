//! Values whose place is another's, or for which the source states something else.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rust_decimal::Decimal;

use super::leftovers::{Leftovers, tokens_of};
use crate::document::grounding::labels::{Label, is_named_before, score};
use crate::document::grounding::record::{Demand, Item, Record, Value};
use crate::document::grounding::search::Source;
use crate::document::grounding::support::is_quantity;
use crate::document::grounding::text::{Fact, Text};
use crate::report::EvidenceKind;
use crate::support::text::clip;
use crate::vocabulary::facts::Topic;

/// In tokens. A longer text that holds a number does not own it.
const LONGEST_HOLDER: usize = 8;
/// In tokens, from a rate to the amount that it gives.
const FARTHEST_AMOUNT: usize = 4;

struct Conflicts<'c, 'v, 'l> {
    left: &'c Leftovers<'l>,
    source: &'c Text<'l>,
    /// For a token, the values whose places have it.
    holders: HashMap<usize, Vec<&'c Value<'v>>>,
    /// For an item, where its first value stands that is no number.
    names: HashMap<Item, usize>,
    /// The items that have a number with a place.
    priced: HashSet<Item>,
    /// The leftover facts of each sentence.
    spare: HashMap<u32, Vec<&'c Fact<'l>>>,
}

pub(in crate::document::grounding) fn refute_conflicts(record: &mut Record<'_>, left: &Leftovers<'_>) {
    let conflicts = Conflicts::of(&record.values, left);
    let repeated =
        repeated_items(&record.values).map(|at| (at, "more often than the given text has it".into()));
    let (mut faults, mut rivals): (Vec<(usize, String)>, _) = (repeated.collect(), HashMap::default());
    for (at, value) in record.values.iter().enumerate().filter(|(_, value)| value.demand != Demand::None) {
        let stated = match value.at.item {
            _ if !is_quantity(value) => {
                let rival = rivals
                    .entry((&value.written, value.options.len()))
                    .or_insert_with(|| rival_option(value, left.source));
                rival.clone().filter(|_| value.demand == Demand::Option)
            }
            Some(item) => conflicts.in_own_row(value, item),
            None => conflicts.under_own_label(value).or_else(|| conflicts.beside_rate(value)),
        };
        // It is not missing as well.
        stated.iter().for_each(|stated| left.source.hold(stated.clone()));
        let stated =
            stated.map(|stated| format!("where the given text has {}", left.source.text.quote(stated)));
        let owned = || {
            conflicts
                .owner(value)
                .map(|owner| format!("which the given text has only for `{}`", owner.at.field.key))
        };
        let shared = || {
            let twin = conflicts.twin(value).map(|twin| &twin.at.field.key);
            twin.map(|key| format!("which `{key}` holds too, though the given text has it once"))
        };
        let counted = || {
            let count = conflicts.leading_count(value).map(|count| &count.at.field.key);
            count.map(|key| format!("which repeats the `{key}`; write the name alone here"))
        };
        faults.extend(
            stated
                .or_else(owned)
                .or_else(shared)
                .or_else(counted)
                .filter(|_| value.kind != EvidenceKind::Unsupported)
                .map(|fault| (at, fault)),
        );
    }
    for at in record.values.iter().positions(|value| conflicts.is_implied(value)).collect_vec() {
        (record.values[at].kind, record.values[at].place) = (EvidenceKind::Unchecked, None);
    }
    for (at, fault) in faults {
        let value = &mut record.values[at];
        value.refute(format!("found {}, {fault}", clip(&value.written, 80)));
    }
}

impl<'c, 'v, 'l> Conflicts<'c, 'v, 'l> {
    fn of(values: &'c [Value<'v>], left: &'c Leftovers<'l>) -> Self {
        let (source, (holders, names, priced, spare)) = (left.source.text, Default::default());
        let mut all = Self { left, source, holders, names, priced, spare };
        for (value, place) in values
            .iter()
            .filter(|value| value.is_supported())
            .filter_map(|value| Some((value, value.place.clone()?)))
        {
            match value.at.item {
                Some(item) if is_quantity(value) => _ = all.priced.insert(item),
                Some(item) => _ = all.names.entry(item).or_insert(place.start),
                None => {}
            }
            place.take(LONGEST_HOLDER).for_each(|at| all.holders.entry(at).or_default().push(value));
        }
        left.facts
            .iter()
            .for_each(|fact| all.spare.entry(source.sentence_of(fact.tokens.start)).or_default().push(fact));
        all
    }

    /// The other values whose places have the start of this one's.
    fn sharers(&self, value: &Value<'v>) -> impl Iterator<Item = &'c Value<'v>> {
        let all = value.place.iter().filter_map(|place| self.holders.get(&place.start)).flatten();
        all.copied().filter(move |other| !std::ptr::eq(*other, value)).take(LONGEST_HOLDER)
    }

    fn is_labelled(&self, value: &Value<'_>) -> bool {
        value.place.as_ref().is_some_and(|place| score(self.source, place, &value.at.field) > 0)
    }

    fn spare_in_row(&self, item: Item) -> impl Iterator<Item = &'c Fact<'l>> {
        let row = self.names.get(&item).and_then(|name| self.spare.get(&self.source.sentence_of(*name)));
        row.into_iter().flatten().copied().take(LONGEST_HOLDER)
    }

    /// Another number that has the value's label, where the value's own place does not.
    fn under_own_label(&self, value: &Value<'v>) -> Option<Range<usize>> {
        let field = &value.at.field;
        // In a long source, or under a label such as `Amount due`, a number as written is as likely the one.
        let is_likely = |place: &Range<usize>| {
            let is_total = |at: &usize| field.is_total && self.source.tokens[*at].means(|word| word.is_total);
            !self.left.is_short || Label::before(self.source, place.start).words.iter().any(is_total)
        };
        let is_sure = value.kind == EvidenceKind::Quoted
            && self.sharers(value).next().is_none()
            && value.place.as_ref().is_some_and(is_likely);
        let mut labelled = self.left.labelled(field).filter(|fact| is_alike(value, fact, self.source));
        if is_sure || self.is_labelled(value) { None } else { labelled.next().map(tokens_of) }
    }

    /// The spare amount beside the rate that a field for money holds, as in `Tax (20%) £250`.
    fn beside_rate(&self, value: &Value<'v>) -> Option<Range<usize>> {
        let (field, place) = (&value.at.field, value.place.clone()?);
        // `tax` is for money, and `tax_rate` is not.
        let is_for_money = field.topic == Some(Topic::Money) && field.words.last()?.is_general;
        let rate = self.source.facts_in(place).first().filter(|_| is_for_money && value.spots.len() == 1)?;
        let near = rate.tokens.start.saturating_sub(FARTHEST_AMOUNT)..rate.tokens.end + FARTHEST_AMOUNT;
        let spare = self.spare.get(&self.source.sentence_of(rate.tokens.start))?.iter().take(LONGEST_HOLDER);
        let mut amounts =
            spare.filter(|fact| near.contains(&fact.tokens.start) && is_alike(value, fact, self.source));
        amounts.next().filter(|_| !is_alike(value, rate, self.source)).map(|fact| tokens_of(fact))
    }

    /// A spare number in the item's own row, where the value has the place of the same field in another item.
    fn in_own_row(&self, value: &Value<'v>, item: Item) -> Option<Range<usize>> {
        let is_borrowed = self
            .sharers(value)
            .any(|other| other.at.field.key == value.at.field.key && other.at.item != value.at.item);
        let place = value
            .place
            .as_ref()
            .filter(|_| is_borrowed && value.spots.len() == 1 && !self.is_labelled(value))?;
        let name = self.names.get(&item)?;
        let spare = self.spare_in_row(item).filter(|fact| is_alike(value, fact, self.source)).map(tokens_of);
        spare
            .min_by_key(|spare| spare.start.abs_diff(*name))
            .filter(|spare| spare.start.abs_diff(*name) <= place.start.abs_diff(*name))
    }

    /// An optional value that only repeats another field's, or a part of its date, was not given.
    fn owner(&self, value: &Value<'v>) -> Option<&'c Value<'v>> {
        let is_checked =
            value.demand == Demand::Usual || value.demand == Demand::Option && is_quantity(value);
        let place =
            value.place.as_ref().filter(|_| is_checked && value.at.is_optional && value.at.item.is_none())?;
        let owns = |other: &&Value<'_>| {
            if other.place == value.place {
                self.is_labelled(other)
            } else {
                self.source.is_ordinal(place.end)
            }
        };
        let is_named =
            || self.is_labelled(value) || is_named_before(self.source, place.start, &value.at.field);
        self.sharers(value).find(owns).filter(|_| !is_named())
    }

    /// Another optional field with the same name from a short source, where nothing shows it to be meant for both, as
    /// "written and directed by" does.
    fn twin(&self, value: &Value<'v>) -> Option<&'c Value<'v>> {
        let is_open = |value: &Value<'_>| {
            value.demand == Demand::Usual
                && value.at.is_optional
                && value.at.item.is_none()
                && value.at.field.topic != Some(Topic::Opinion)
                && value.spots.len() == 1
                && !is_quantity(value)
                && !self.is_labelled(value)
        };
        let is_twin = |other: &&Value<'_>| {
            other.place == value.place && other.at.parent == value.at.parent && is_open(other)
        };
        let place = value.place.as_ref().filter(|_| self.left.is_short && is_open(value))?;
        let is_joint = || self.source.around(place.start).any(|at| self.source.tokens[at].is_and());
        self.sharers(value).find(is_twin).filter(|_| !is_joint())
    }

    /// The count of an item whose name has swallowed it, as `4 x hinge` has.
    fn leading_count(&self, value: &Value<'v>) -> Option<&'c Value<'v>> {
        let is_name = value.at.item.is_some()
            && !is_quantity(value)
            && matches!(value.at.field.topic, None | Some(Topic::Name));
        // The 1 of `1 kg rice` may be a size, with the count left out.
        self.sharers(value).filter(|_| is_name).find(|other| {
            other.at.parent == value.at.parent
                && other.at.field.topic == Some(Topic::Code)
                && other.spots.len() == 1
                && other.number().is_some_and(|count| count > Decimal::ONE)
        })
    }

    /// A row with a name and a price, and no other number, is for one piece.
    fn is_implied(&self, value: &Value<'v>) -> bool {
        let is_one = value.at.field.topic == Some(Topic::Code) && value.written == "1";
        value
            .at
            .item
            .filter(|item| {
                is_one
                    && self.priced.contains(item)
                    && self.spare_in_row(*item).all(|fact| fact.code.is_some() || fact.measure.kinds != 0)
            })
            .is_some_and(|item| {
                let row = self.names.get(&item).map(|name| self.source.sentence_of(*name));
                let is_elsewhere = |place: &Range<usize>| Some(self.source.sentence_of(place.start)) != row;
                row.is_some()
                    && (value.kind == EvidenceKind::Unsupported
                        || value.place.as_ref().is_some_and(is_elsewhere))
            })
    }
}

/// Whether `fact` is a date for a date, or a number for a number.
pub(super) fn is_alike(value: &Value<'_>, fact: &Fact<'_>, source: &Text<'_>) -> bool {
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
            .filter(|value| {
                value.place.is_some()
                    && value.options.is_empty()
                    && (row.len() == 1 || !is_quantity(value) || value.written != "1")
            })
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
