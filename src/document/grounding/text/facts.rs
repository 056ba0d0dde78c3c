//! The numbers, dates, times and codes that a text states.

use std::ops::Range;

use itertools::iproduct;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::codes;
use super::signs::{Sign, currency_at, currency_beside, sign_of};
use crate::vocabulary::Vocabulary;
use crate::vocabulary::facts::dates::{Dates, Day, dates};
use crate::vocabulary::facts::numbers;
use crate::vocabulary::facts::times::{marked_time, spoken_time, time};
use crate::vocabulary::facts::tokens::{Gap, Kind, Token, joined_digits};

/// In bytes: of a number that is spelled as one word of several parts.
const SHORTEST_COMPOUND: usize = 7;

/// A value, whatever its spelling. A number's sign is in its [`Measure`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::document::grounding) enum Reading {
    Number(Decimal),
    /// With its kind of quantity, and in that kind's own unit: 90 minutes and 1.5 hours are one.
    Amount(u8, Decimal),
    Day(Day),
    /// A month or a day without its year, as a part of a whole date.
    PartOfDay(Day),
    /// In minutes from midnight.
    Time(u16),
}

/// What a number is counted in, and which way it points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::document::grounding) struct Measure<'v> {
    pub sign: Sign,
    /// The kinds of quantity that its unit may be of, one bit for each.
    pub kinds: u64,
    /// Its unit is a letter such as `m`, which has many meanings.
    pub is_vague: bool,
    /// The codes that its sign of money may stand for.
    pub currency: &'v [String],
}

impl Measure<'_> {
    pub fn agrees_with(&self, other: &Self) -> bool {
        let are_known = !self.currency.is_empty() && !other.currency.is_empty();
        self.sign.agrees_with(other.sign)
            && (self.is_vague
                || other.is_vague
                || self.kinds == 0
                || other.kinds == 0
                || self.kinds & other.kinds != 0)
            && (!are_known || self.currency.iter().any(|code| other.currency.contains(code)))
    }
}

pub(in crate::document::grounding) fn kinds_of(sizes: &[(u8, Decimal)]) -> u64 {
    sizes.iter().fold(0, |kinds, (kind, _)| kinds | 1 << (kind % 64))
}

#[derive(Default)]
pub(in crate::document::grounding) struct Fact<'v> {
    pub tokens: Range<usize>,
    /// Where its number ends, and its unit starts.
    pub numeral_end: usize,
    pub measure: Measure<'v>,
    /// It is any one of these.
    pub readings: Vec<Reading>,
    /// Or else all of these, as `3,250` is in a row of values.
    pub items: Vec<Reading>,
    /// Or any one of them, as in `120/80`, and where only a space joins them.
    pub has_loose_items: bool,
    /// It may be no fact at all, as `a` or the `1.` of a list, and so is never reported.
    pub is_hint: bool,
    /// The tokens of the code that it is a part of.
    pub code: Option<Range<usize>>,
}

pub(in crate::document::grounding) fn whole(number: impl Into<Decimal>) -> Reading {
    Reading::Number(number.into())
}

pub(in crate::document::grounding) fn times(values: &[Decimal], factors: &[Decimal]) -> Vec<Reading> {
    let products = iproduct!(values, factors).filter_map(|(value, factor)| value.checked_mul(*factor));
    products.map(Reading::Number).collect()
}

pub(in crate::document::grounding) fn amounts(values: &[Decimal], sizes: &[(u8, Decimal)]) -> Vec<Reading> {
    let products = iproduct!(values, sizes).map(|(value, (kind, size))| (*kind, value.checked_mul(*size)));
    products.filter_map(|(kind, amount)| Some(Reading::Amount(kind, amount?))).collect()
}

struct Scanner<'s, 'v> {
    tokens: &'s [Token<'v>],
    vocabulary: &'v Vocabulary,
    facts: Vec<Fact<'v>>,
    /// The end of the last number, and its values if it has no unit or scale of its own.
    bare: Option<(usize, Vec<Decimal>)>,
}

pub(in crate::document::grounding) fn facts<'v>(
    tokens: &[Token<'v>],
    vocabulary: &'v Vocabulary,
) -> Vec<Fact<'v>> {
    let mut scanner = Scanner { tokens, vocabulary, facts: Vec::new(), bare: None };
    let (mut at, mut compound, mut is_code) = (0, 0..0, false);
    while at < tokens.len() {
        let known = scanner.facts.len();
        let moment = scanner.moment(at);
        let length = moment.or_else(|| scanner.number(at));
        if at >= compound.end {
            compound = at..at + codes::compound_length(&tokens[at..]);
            let is_price = currency_at(tokens, at, vocabulary).is_some()
                && tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Digits);
            is_code = moment.is_none()
                && !is_price
                && codes::is_code(&tokens[compound.clone()], length.unwrap_or(0));
            if is_code && length.is_none() {
                scanner.facts.push(Fact {
                    tokens: at..at + 1,
                    numeral_end: at + 1,
                    is_hint: true,
                    ..Fact::default()
                });
            }
        }
        if is_code && compound.contains(&at) {
            scanner.facts[known..].iter_mut().for_each(|fact| fact.code = Some(compound.clone()));
        }
        at += length.unwrap_or(1);
    }
    complete_years(&mut scanner.facts, tokens);
    scanner.facts
}

/// In `28 December 2025 to 2 January`, the end of the range that has no year takes it from the other.
fn complete_years(facts: &mut [Fact<'_>], tokens: &[Token<'_>]) {
    for at in 1..facts.len() {
        let [first, last] = &mut facts[at - 1..=at] else { continue };
        let is_range =
            first.tokens.end + 1 == last.tokens.start && tokens[first.tokens.end].means(|word| word.is_range);
        let ([Reading::Day(start)], [Reading::Day(end)], true) =
            (&mut first.readings[..], &mut last.readings[..], is_range)
        else {
            continue;
        };
        let turn = u16::from((end.month, end.day) < (start.month, start.day));
        match (start.year, end.year) {
            (1.., 0) => end.year = start.year + turn,
            (0, 1..) => start.year = end.year - turn,
            _ => {}
        }
    }
}

impl Scanner<'_, '_> {
    fn moment(&mut self, at: usize) -> Option<usize> {
        let rest = &self.tokens[at..];
        let (length, each) = match time(rest, &self.vocabulary.facts)
            .or_else(|| spoken_time(rest, &self.vocabulary.facts))
            .or_else(|| marked_time(rest))
        {
            Some(time) => (time.length, vec![time.minutes.into_iter().map(Reading::Time).collect()]),
            None => {
                let Dates { length, each } = dates(rest)?;
                (length, each.into_iter().map(|days| days.into_iter().map(Reading::Day).collect()).collect())
            }
        };
        let fact = |readings| Fact {
            tokens: at..at + length,
            numeral_end: at + length,
            readings,
            ..Fact::default()
        };
        self.facts.extend(each.into_iter().map(fact));
        Some(length)
    }

    fn number(&mut self, at: usize) -> Option<usize> {
        let rest = &self.tokens[at..];
        let mut amount = numbers::amount(rest).or_else(|| {
            let word = Some(&rest[0])
                .filter(|word| word.kind == Kind::Word && word.text.len() >= SHORTEST_COMPOUND)?;
            let values = vec![numbers::compound(&word.text, &self.vocabulary.facts)?];
            Some(numbers::Amount { length: 1, values, is_hint: true, ..numbers::Amount::default() })
        })?;
        if amount.is_hint && amount.length == 1 && self.is_in_idiom(at) {
            return None;
        }
        let mut readings = Vec::new();
        // `3/4` is a fraction, two numbers, or a day without its year.
        if let [above, below] = joined_digits(rest, "/")[..]
            && let (1, Ok(above), Ok(below)) = (amount.length, above.parse::<u16>(), below.parse::<u16>())
        {
            let days = [Day::checked(0, above, below), Day::checked(0, below, above)];
            readings.extend(days.into_iter().flatten().map(Reading::Day));
            amount.values = Vec::from_iter(Decimal::from(above).checked_div(below.into()));
            (amount.length, amount.items) = (3, vec![above.into(), below.into()]);
        }
        // `two (2) years`.
        if let [open, digits, close, ..] = &rest[amount.length..]
            && open.is_any_of("(")
            && close.is_any_of(")")
            && rest[0].is_word()
            && digits.text.parse().ok() == amount.values.first().copied()
        {
            (amount.length, amount.is_hint) = (amount.length + 3, false);
        }
        // The unit follows the number, or is a sign before it, as in `$5`.
        let is_taken = self.facts.last().is_some_and(|fact| fact.tokens.end == at);
        let prefix = self.tokens.get(at.wrapping_sub(1)).filter(|_| rest[0].is_attached() && !is_taken);
        let unit = numbers::unit(&rest[amount.length..], &self.vocabulary.facts)
            .or_else(|| Some((0, prefix?.meaning?)));
        let (mut unit_length, factors, sizes) =
            unit.map(|(length, unit)| (length, &unit.factors[..], &unit.sizes[..])).unwrap_or_default();
        // `an hour and a half`.
        if let [and, a, half, after @ ..] = &rest[amount.length + unit_length..]
            && unit_length > 0
            && [and, a].iter().all(|link| link.means(|word| word.is_filler))
            && let Some(part) = half
                .meaning
                .and_then(|word| word.number)
                .filter(|part| *part < Decimal::ONE && !part.is_zero())
            && after.first().is_none_or(|next| {
                next.kind == Kind::Mark || next.is_stop_word() && !next.means(|word| word.is_filler)
            })
        {
            amount.values.iter_mut().for_each(|value| *value = value.saturating_add(part));
            unit_length += 3;
        }
        readings.extend(amount.values.iter().copied().map(Reading::Number));
        readings.extend(times(&amount.values, factors));
        readings.extend(amounts(&amount.values, sizes));
        self.add_up(at, &mut readings, sizes, amount.length == 3 && amount.items.len() == 2);
        let integers = amount.values.iter().filter(|value| value.is_integer()).filter_map(Decimal::to_u32);
        readings.extend(integers.filter_map(Day::compact).map(Reading::Day));

        // `'98` is a year.
        if let ([.., mark], 1, 2) = (&self.tokens[..at], amount.length, rest[0].text.len())
            && mark.is_any_of("'’")
            && !mark.is_attached()
            && rest[0].is_attached()
        {
            readings.extend(
                iproduct!([1900, 2000], &amount.values)
                    .map(|(century, year)| Reading::Number(Decimal::from(century) + year)),
            );
        }

        // In `10-20 kg`, the first number has the unit of the second.
        let shared: Vec<_> = factors.iter().copied().chain(amount.scale).collect();
        if let (Some((end, values)), Some(start)) = (self.bare.take(), self.facts.last_mut())
            && end + 1 == at
            && self.tokens[end].means(|word| word.is_range)
        {
            start.readings.extend(times(&values, &shared));
            start.readings.extend(amounts(&values, sizes).into_iter().filter(|_| amount.scale.is_none()));
        }
        let end = at + amount.length + unit_length;
        self.bare =
            (shared.is_empty() && (sizes.is_empty() || unit_length == 0)).then_some((end, amount.values));
        let items = amount.items.into_iter().map(Reading::Number).collect();
        let is_hint = amount.is_hint || is_list_marker(rest);
        let (numeral_end, currency) =
            (at + amount.length, currency_beside(self.tokens, at..at + amount.length, self.vocabulary));
        let has_loose_items =
            currency.is_empty() && !rest[..amount.length].iter().any(|token| token.is_any_of(",."));
        let is_vague = unit_length > 0
            && !factors.is_empty()
            && self.tokens[end - 1].is_word()
            && self.tokens[end - 1].text.len() == 1;
        let kinds = kinds_of(sizes);
        let measure =
            Measure { sign: sign_of(self.tokens, at..end, self.vocabulary), kinds, is_vague, currency };
        self.facts.push(Fact {
            tokens: at..end,
            numeral_end,
            measure,
            readings,
            items,
            has_loose_items,
            is_hint,
            code: None,
        });
        Some(end - at)
    }

    fn is_in_idiom(&self, at: usize) -> bool {
        let is_idiom = |first: &Token<'_>, second: &Token<'_>| {
            let pair = self.vocabulary.facts.get(&format!("{} {}", first.text, second.text));
            pair.is_some_and(|pair| pair.is_idiom)
        };
        let next = self.tokens[at + 1..].iter().take(2).find(|next| !next.is_any_of("-"));
        self.tokens[..at].last().is_some_and(|before| is_idiom(before, &self.tokens[at]))
            || next.is_some_and(|next| is_idiom(&self.tokens[at], next))
    }

    /// In `1 hour 15 minutes` and in `1 1/2`, each part also stands for the sum.
    fn add_up(&mut self, at: usize, part: &mut Vec<Reading>, sizes: &[(u8, Decimal)], is_fraction: bool) {
        use Reading::{Amount, Number};
        let is_joined = |first: &&mut Fact<'_>| {
            self.tokens[at].gap < Gap::Line
                && (first.tokens.end == at
                    || first.tokens.end + 1 == at && self.tokens[at - 1].means(|word| word.is_filler))
        };
        let Some(first) = self.facts.last_mut().filter(is_joined) else { return };
        let mut sums = Vec::new();
        for (large, small) in iproduct!(first.readings.iter().take(8), part.iter()) {
            match (*large, *small) {
                (Amount(kind, large), Amount(same, small)) if kind == same && small < large => {
                    let Some(sum) = large.checked_add(small) else { continue };
                    sums.push(Amount(kind, sum));
                    sums.extend(sizes.iter().filter_map(|(_, size)| sum.checked_div(*size)).map(Number));
                }
                (Number(large), Number(small)) if is_fraction && small < Decimal::ONE => {
                    let sum = Vec::from_iter(large.checked_add(small));
                    sums.extend([times(&sum, &[Decimal::ONE]), amounts(&sum, sizes)].concat());
                }
                _ => {}
            }
        }
        // The 2 of `2 1/4` is no number of its own.
        first.readings.retain(|_| !is_fraction || sums.is_empty() || first.tokens.end < at);
        first.readings.extend(&sums);
        part.extend(sums);
    }
}

/// Whether `tokens` start with the number of a list item: `1. `, `2) ` or `3、`.
fn is_list_marker(tokens: &[Token<'_>]) -> bool {
    let [number, mark, next, ..] = tokens else { return false };
    let is_marked = mark.is_any_of("、") || mark.is_any_of(".)") && !next.is_attached();
    number.gap == Gap::Line && number.text.len() <= 2 && is_marked && next.gap < Gap::Line
}

impl Fact<'_> {
    /// Its likeliest value, if it is a number.
    pub fn number(&self) -> Option<Decimal> {
        self.readings
            .iter()
            .find_map(|reading| if let Reading::Number(number) = reading { Some(*number) } else { None })
    }

    /// It is a date or a time.
    pub fn is_moment(&self) -> bool {
        self.number().is_none() && !self.readings.is_empty()
    }

    /// For a fact of a source: the sets of values that a document may hold in its place, as 14 and 30 for `14:30`.
    pub fn equivalents(&self) -> Vec<Vec<Reading>> {
        let of_reading = |reading: &Reading| match *reading {
            Reading::Number(number) => match number.to_u16().filter(|_| number.is_integer()) {
                Some(hour @ 0..=24) => [hour, hour + 12].map(|hour| vec![Reading::Time(hour * 60)]).into(),
                Some(year @ 1000..2200) => vec![vec![Reading::Day(Day { year, ..Day::default() })]],
                _ => Vec::new(),
            },
            Reading::Day(Day { year: 0, day, .. }) => vec![vec![whole(day)]],
            Reading::Day(date @ Day { year, month, day }) => vec![
                vec![Reading::PartOfDay(Day { year: 0, ..date })],
                vec![Reading::PartOfDay(Day { day: 0, ..date })],
                vec![whole(year)],
                vec![whole(year), whole(month)],
                vec![whole(year), whole(month), whole(day)],
            ],
            Reading::Time(minutes) => {
                let parts = [minutes / 60].into_iter().chain(Some(minutes % 60).filter(|minute| *minute > 0));
                vec![parts.map(whole).collect(), vec![whole(minutes)]]
            }
            Reading::PartOfDay(_) | Reading::Amount(..) => Vec::new(),
        };
        let items = self.items.chunks(if self.has_loose_items { 1 } else { usize::MAX }).map(Vec::from);
        self.readings.iter().flat_map(of_reading).chain(items).collect()
    }
}
