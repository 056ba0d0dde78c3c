//! The numbers, dates, times and codes in a value, each of which the source must state.

use std::ops::Range;

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::field::Field;
use super::text::{Fact, Measure, Reading, Sign, Text, amounts, is_identifier, times};
use crate::vocabulary::facts::dates::Day;
use crate::vocabulary::facts::numbers::decimal;

const LAST_MINUTE: u16 = 24 * 60 - 1;

/// What is looked for. A source has it if it spells the code, has any of the readings, or has all of the items.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Wanted<'v> {
    pub code: Option<String>,
    pub readings: Vec<Reading>,
    pub items: Vec<Reading>,
    pub measure: Measure<'v>,
    /// It is a text, which has lost the zeros of `00417` if it is `417`.
    pub is_text: bool,
}

#[derive(Default)]
pub(super) struct Claim<'v> {
    pub wanted: Wanted<'v>,
    pub written: String,
    /// Its tokens, in a value that is a text.
    pub tokens: Range<usize>,
    /// It may be no fact at all, or one that a model adds by itself.
    pub is_hint: bool,
}

impl<'v> Wanted<'v> {
    pub fn new(reading: Reading) -> Self {
        Self { readings: vec![reading], ..Self::default() }
    }

    /// Whether `fact`, read as `reading`, states it. Between units of one kind, only the amount counts.
    pub fn agrees_with(&self, fact: &Fact<'_>, reading: &Reading) -> bool {
        let has_zeros = fact.code.as_ref().is_some_and(|code| code.len() == 1);
        let is_zero = matches!(reading, Reading::Number(number) if number.is_zero());
        self.measure.agrees_with(&Measure {
            sign: if is_zero { Sign::Either } else { fact.measure.sign },
            ..fact.measure
        }) && (self.measure.kinds & fact.measure.kinds == 0 || matches!(reading, Reading::Amount(..)))
            && !(self.is_text && has_zeros)
    }

    pub fn is_stated_by(&self, fact: &Fact<'_>) -> bool {
        let mut shared =
            fact.readings.iter().chain(&fact.items).filter(|reading| self.readings.contains(reading));
        shared.any(|reading| self.agrees_with(fact, reading))
    }
}

impl<'v> Claim<'v> {
    /// A number as JSON writes it.
    pub fn of_number(written: String, field: &Field<'v>) -> Option<Self> {
        let value = decimal(&written)?;
        let scaled: Vec<_> = field.scales.iter().filter_map(|scale| value.checked_mul(*scale)).collect();
        let readings = [
            times(&[value], &[Decimal::ONE]),
            times(&[value], &field.factors),
            amounts(&scaled, &field.sizes),
        ];
        let sign = match written.starts_with('-') {
            _ if field.is_fall => Sign::Either,
            true => Sign::Minus,
            false => Sign::Plus,
        };
        let wanted = Wanted {
            readings: readings.concat(),
            measure: Measure { sign, ..field.measure },
            ..Wanted::default()
        };
        Some(Self { wanted, written, ..Self::default() })
    }

    /// `years` are those that the source names anywhere.
    pub fn all_in(text: &Text<'v>, field: &Field<'v>, years: &HashSet<u16>) -> Vec<Self> {
        let claim = |group: &[Fact<'v>]| {
            let tokens = group[0].code.as_ref().unwrap_or(&group[0].tokens).clone();
            let (mut wanted, mut is_hint) = (Wanted { is_text: true, ..Wanted::default() }, false);
            if let [fact @ Fact { code: None, .. }] = group {
                wanted.readings =
                    fact.readings.iter().flat_map(|reading| with_periods(*reading, years)).collect();
                // The two numbers of `120/80` have an order.
                wanted
                    .items
                    .extend(fact.items.iter().filter(|_| !text.written(tokens.clone()).contains('/')));
                wanted.measure = Measure {
                    sign: if field.is_fall { Sign::Either } else { fact.measure.sign },
                    ..fact.measure
                };
                // `"40"` is in the unit of its field, as 40 is.
                if let Some(number) =
                    fact.number().filter(|_| tokens == (0..text.tokens.len()) && fact.measure.kinds == 0)
                {
                    wanted.readings.extend(amounts(&[number], &field.sizes));
                    wanted.measure = Measure { sign: wanted.measure.sign, ..field.measure };
                }
                // "3% below" is `* 0.97`.
                let beside = [tokens.start.wrapping_sub(1), tokens.end];
                if beside.iter().filter_map(|at| text.tokens.get(*at)).any(|token| token.is_any_of("*")) {
                    let change = fact.number().map(|factor| (factor - Decimal::ONE).abs());
                    wanted
                        .readings
                        .extend(change.filter(|change| *change < Decimal::ONE).map(Reading::Number));
                }
                // A model adds 00:00 or 23:59 to a date by itself.
                is_hint = fact.is_hint || matches!(fact.readings[..], [Reading::Time(0 | LAST_MINUTE)]);
            } else {
                wanted.code = Some(text.spelling.of_tokens(tokens.clone()).into());
                if is_identifier(&text.tokens[tokens.clone()]) {
                    let stated = group.iter().filter(|fact| !fact.is_hint);
                    wanted.items = stated.filter_map(|fact| fact.readings.first().copied()).collect();
                }
            }
            Self { wanted, written: text.written(tokens.clone()).into(), tokens, is_hint }
        };
        text.facts.chunk_by(|a, b| a.code.is_some() && a.code == b.code).map(claim).collect()
    }

    /// Whether the description of its field states it.
    pub fn is_offered_by(&self, field: &Field<'_>) -> bool {
        field.offers.iter().any(|line| {
            line.facts.iter().filter(|fact| !fact.is_hint).any(|fact| match &fact.code {
                Some(code) => self.wanted.code.as_deref() == Some(line.spelling.of_tokens(code.clone())),
                None => fact.readings.iter().any(|reading| self.wanted.readings.contains(reading)),
            })
        })
    }
}

/// What else a source may say for a date: `3 March` if it has the year elsewhere, or `March 2025` for the 1st.
fn with_periods(reading: Reading, years: &HashSet<u16>) -> Vec<Reading> {
    let Reading::Day(date @ Day { year, month, day }) = reading else { return vec![reading] };
    if year == 0 || day == 0 {
        return vec![reading, Reading::PartOfDay(date)];
    }
    let periods = [
        (years.contains(&year), Day { year: 0, ..date }),
        (day == 1 || Some(day) == date.days_in_month(), Day { day: 0, ..date }),
        ([(1, 1), (12, 31)].contains(&(month, day)), Day { year, ..Day::default() }),
    ];
    let periods = periods.into_iter().filter_map(|(applies, period)| applies.then_some(period));
    [date].into_iter().chain(periods).map(Reading::Day).collect()
}
