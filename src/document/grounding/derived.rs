//! Values that the source does not state, but that follow from those that it does.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, iproduct};
use jiff::Span;
use jiff::civil::Date;
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};

use super::record::Value;
use super::search::Source;
use super::support::is_quantity;
use super::text::{Fact, Reading};
use crate::report::EvidenceKind;
use crate::vocabulary::facts::Topic;

/// With more operands, almost any number could be made.
const MOST_OPERANDS: usize = 8;
const MOST_DATES: usize = 32;
/// An amount, a subtotal, a tax and a total may each follow from the one before.
const ROUNDS: usize = 4;
const DAY: i64 = 86_400;

/// Marks them, and returns the totals of the document's lists. `spare` are numbers of a short source that no value holds.
pub(super) fn derive(values: &mut [Value<'_>], source: &Source<'_>, spare: &[&Fact<'_>]) -> HashSet<Decimal> {
    let calendar = Calendar::of(values, source);
    let spare = spare.iter().filter_map(|fact| fact.number()).collect_vec();
    for _ in 0..ROUNDS {
        let totals = Totals::of(values);
        let stated = values.iter().filter(|value| value.is_supported());
        let siblings = stated.filter_map(|value| Some((value.at.parent, value.number()?))).into_group_map();
        let mut results = HashMap::default();
        let mut follows = |value: &Value<'_>| {
            let Some(number) = value.number() else { return calendar.gives_date(value) };
            let (field, is_in_list) = (&value.at.field, value.at.item.is_some());
            let computed = results.entry((value.at.parent, field.is_total)).or_insert_with(|| {
                let mut operands = siblings.get(&value.at.parent).cloned().unwrap_or_default();
                if field.is_total && !is_in_list {
                    operands.extend(totals.of_products.iter().chain(&spare));
                }
                operands.truncate(MOST_OPERANDS);
                results_of(&operands, field.is_total)
            });
            let is_count = !is_in_list && (field.is_total || field.topic == Some(Topic::Code));
            (field.is_total || is_in_list) && computed.contains(&cents(number))
                || (field.is_total || !is_in_list) && totals.sums.contains(&cents(number))
                || is_count && totals.lengths.contains(&number)
                || calendar.gives_term(value)
        };
        let derived = values
            .iter()
            .positions(|value| value.kind == EvidenceKind::Unsupported && follows(value))
            .collect_vec();
        if derived.is_empty() {
            return totals.sums;
        }
        derived.into_iter().for_each(|at| values[at].kind = EvidenceKind::Derived);
    }
    Totals::of(values).sums
}

pub(super) fn cents(number: Decimal) -> Decimal {
    number.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero)
}

/// The products of two; for a total also sums and differences, and a rate of one as a share or added to it.
fn results_of(operands: &[Decimal], is_total: bool) -> HashSet<Decimal> {
    let mut results = Vec::new();
    for [a, b] in operands.iter().copied().array_combinations() {
        let product = a.checked_mul(b);
        results.push(product);
        if is_total {
            let (large, share) = (
                a.max(b),
                if a.min(b) < Decimal::ONE { product } else { product.map(|all| all / Decimal::ONE_HUNDRED) },
            );
            results.extend([a.checked_add(b), a.checked_sub(b).map(|rest| rest.abs()), share]);
            results.extend(
                share.into_iter().flat_map(|share| [large.checked_add(share), large.checked_sub(share)]),
            );
        }
    }
    if is_total {
        for [a, b, c] in operands.iter().copied().array_combinations() {
            let all = sum([a, b, c]);
            results.push(all);
            results.extend([a, b, c].map(|less| all?.checked_sub(less)?.checked_sub(less)));
        }
        results.push(sum(operands.iter().copied()).filter(|_| operands.len() > 1));
    }
    results.into_iter().flatten().map(cents).collect()
}

fn sum(terms: impl IntoIterator<Item = Decimal>) -> Option<Decimal> {
    terms.into_iter().try_fold(Decimal::ZERO, Decimal::checked_add)
}

/// What follows from the document's lists.
#[derive(Default)]
struct Totals {
    /// Of each column, and of the products of two columns.
    sums: HashSet<Decimal>,
    /// Those that a tax or a fee may be added to.
    of_products: Vec<Decimal>,
    lengths: HashSet<Decimal>,
}

impl Totals {
    fn of(values: &[Value<'_>]) -> Self {
        let (mut columns, mut lengths) =
            (indexmap::IndexMap::<_, Option<Decimal>>::new(), HashMap::default());
        let listed = values.iter().filter_map(|value| Some((value.at.item?, value)));
        for (item, row) in &listed.chunk_by(|(item, _)| *item) {
            lengths.insert(item.list, Decimal::from(item.index + 1));
            // One that nothing supports spoils its column.
            let numbers = row.filter_map(|(_, value)| {
                Some((&value.at.field, Some(value.number()?).filter(|_| value.is_supported())))
            });
            let numbers = numbers.take(MOST_OPERANDS).collect_vec();
            for (index, (field, number)) in numbers.iter().enumerate() {
                let products = numbers[..index].iter().map(|(other, by)| {
                    (Some(&*other.key), number.zip(*by).and_then(|(a, b)| a.checked_mul(b)))
                });
                for (other, term) in products.chain([(None, *number)]) {
                    let is_money = field.is_total && other.is_none() || other.is_some() && numbers.len() == 2;
                    let total = columns
                        .entry((item.list, &*field.key, other, is_money))
                        .or_insert(Some(Decimal::ZERO));
                    *total = total.zip(term).and_then(|(total, term)| total.checked_add(term));
                }
            }
        }
        Self {
            sums: columns.values().flatten().copied().map(cents).collect(),
            of_products: columns
                .iter()
                .filter(|((.., is_money), _)| *is_money)
                .filter_map(|(_, sum)| *sum)
                .take(2)
                .collect(),
            lengths: lengths.into_values().collect(),
        }
    }
}

/// The dates and terms of the source.
#[derive(Default)]
struct Calendar {
    dates: Vec<Date>,
    /// Those that the document holds, or that stand outside the source.
    settled: Vec<Date>,
    /// In minutes from midnight.
    times: Vec<u16>,
    terms: Vec<Span>,
    /// The distances of words such as `tomorrow`.
    relative: Vec<Span>,
    /// From 1 for Monday.
    weekdays: HashSet<u8>,
    /// The kind of quantity that time is.
    time: Option<u8>,
}

fn dates_of<'r>(readings: impl IntoIterator<Item = &'r Reading>) -> impl Iterator<Item = Date> {
    readings
        .into_iter()
        .filter_map(|reading| if let Reading::Day(day) = reading { day.to_date() } else { None })
}

/// `count` units of so many seconds each, in the calendar's own months and years.
fn term(count: i64, seconds: Decimal) -> Option<Span> {
    match seconds.to_i64()? / DAY {
        days @ 1..28 => Span::new().try_days(count.checked_mul(days)?).ok(),
        28..32 => Span::new().try_months(count).ok(),
        360..367 => Span::new().try_years(count).ok(),
        _ => None,
    }
}

impl Calendar {
    fn of(values: &[Value<'_>], Source { text: source, own, .. }: &Source<'_>) -> Self {
        if values.iter().all(|value| value.kind != EvidenceKind::Unsupported) {
            return Self::default();
        }
        let time = source.vocabulary.facts.kind_of_size(DAY.into());
        let held = values.iter().filter(|value| value.is_supported()).flat_map(|value| &value.claims);
        let held = held.flat_map(|claim| claim.wanted.readings.first());
        let outside =
            dates_of(source.facts_in(*own..source.tokens.len()).iter().flat_map(|fact| &fact.readings));
        let settled = dates_of(held.clone()).chain(outside).unique().take(MOST_DATES).collect_vec();
        let stated = dates_of(source.facts.iter().flat_map(|fact| &fact.readings));
        let term_of = |fact: &Fact<'_>| {
            let count = fact.number().filter(|number| number.is_integer() && !number.is_zero())?;
            let is_led = source.tokens[..fact.tokens.start]
                .last()
                .is_some_and(|lead| lead.means(|word| word.is_term_lead));
            let seconds = fact.readings.iter().find_map(|reading| match reading {
                Reading::Amount(kind, amount) if Some(*kind) == time => amount.checked_div(count),
                _ => None,
            });
            Some((count.to_i64()?, seconds.or(is_led.then_some(DAY.into()))?))
        };
        let minutes_of =
            |reading: &Reading| if let Reading::Time(minutes) = reading { Some(*minutes) } else { None };
        let words = || source.tokens.iter().filter_map(|token| token.meaning);
        let relative =
            words().filter_map(|word| word.relative_day).unique().map(|days| Span::new().days(days));
        let terms = source.facts.iter().filter_map(term_of).unique();
        Self {
            dates: settled.iter().copied().chain(stated).unique().take(MOST_DATES).collect(),
            settled,
            times: held
                .chain(source.facts.iter().flat_map(|fact| &fact.readings))
                .filter_map(minutes_of)
                .unique()
                .take(MOST_DATES)
                .collect(),
            relative: relative.collect(),
            terms: terms.filter_map(|(count, seconds)| term(count, seconds)).take(MOST_DATES).collect(),
            weekdays: words().filter_map(|word| word.weekday).collect(),
            time,
        }
    }

    /// A date plus or minus a term, the last day of such a term, or a weekday in the fortnight after a date.
    fn gives_date(&self, value: &Value<'_>) -> bool {
        let (Some(claim), true) = (value.claims.first(), value.fault.is_none() && is_quantity(value)) else {
            return false;
        };
        let Some(date) = dates_of(claim.wanted.readings.first()).next() else { return false };
        let is_end = |(start, term): (&Date, &Span)| {
            let end = start.checked_add(*term).ok();
            let last = end.filter(|_| term.get_days() == 0).and_then(|end| end.yesterday().ok());
            [end, last, start.checked_sub(*term).ok().filter(|_| term.get_days().abs() > 1)]
                .contains(&Some(date))
        };
        let is_next = |start: &Date| {
            (1..14).contains(&(date - *start).get_days())
                && self.weekdays.contains(&(date.weekday().to_monday_one_offset() as u8))
                && date.weekday() != start.weekday()
        };
        // A date that the document lacks is more likely the one that was meant.
        let starts = if value.at.field.is_total { &self.dates } else { &self.settled };
        iproduct!(starts, &self.terms).chain(iproduct!(&self.dates, &self.relative)).any(is_end)
            || self.settled.iter().any(is_next)
    }

    /// The time between two dates or two times of day, in the unit of its field.
    fn gives_term(&self, value: &Value<'_>) -> bool {
        let count = value.number().filter(|number| number.is_integer()).and_then(|number| number.to_i64());
        let unit = value.at.field.sizes.iter().find(|(kind, _)| Some(*kind) == self.time);
        let Some((count, (_, seconds))) = count.zip(unit) else { return false };
        let minutes = seconds.checked_mul(count.into()).and_then(|all| (all / Decimal::from(60)).to_u16());
        let is_span = |start: &u16| {
            minutes
                .and_then(|minutes| start.checked_add(minutes))
                .is_some_and(|end| end > *start && self.times.contains(&end))
        };
        let is_term = |start: &Date| {
            let Some(term) = term(count, *seconds).filter(|_| count > 0) else { return false };
            let end = start.checked_add(term).ok();
            let last = end.filter(|_| term.get_days() == 0).and_then(|end| end.yesterday().ok());
            end.into_iter().chain(last).any(|end| self.dates.contains(&end))
        };
        self.times.iter().any(is_span) || self.dates.iter().any(is_term)
    }
}
