//! The words with which a text states numbers, dates and times.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::Invalid;
use crate::vocabulary::VocabularySpec;

/// Words of numbers and dates. Letter case does not count.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(in crate::vocabulary) struct FactsSpec {
    /// Numbers in words. A document is expected to hold them.
    numbers: IndexMap<String, f64>,
    /// Words that may stand for a number, such as `none`. A document need not hold them.
    hints: IndexMap<String, f64>,
    /// Words that multiply the number before them, such as `million`.
    scales: IndexMap<String, f64>,
    /// Units of one or two words, with the factors by which a document may convert them: 7 for `weeks`.
    units: IndexMap<String, Vec<f64>>,
    /// For each kind of quantity, its units with their sizes. Two amounts of one kind must be equal as such.
    measures: IndexMap<String, IndexMap<String, Vec<f64>>>,
    /// Words such as `per`. The value of `cost_per_kg` is not in kilograms.
    rates: Vec<String>,
    /// Words such as `in`. A field that is described as "weight in grams" is in grams.
    unit_leads: Vec<String>,
    /// The names of months, with their numbers.
    months: IndexMap<String, u8>,
    /// Words that make the number before them a month.
    month_marks: Vec<String>,
    /// The names of weekdays, from 1 for Monday to 7 for Sunday.
    weekdays: IndexMap<String, u8>,
    /// Words that are left out of a value that is only a date or a time, such as `on` and `th`.
    date_fillers: Vec<String>,
    /// The names of UTC after a time of day.
    utc_names: Vec<String>,
    /// Words after a time of day, with the hour at which their half of the day starts.
    day_halves: IndexMap<String, u8>,
    /// Words that may stand inside a number or a date, such as `of`.
    fillers: Vec<String>,
    /// Words between the two ends of a range, which then share a unit or a month.
    ranges: Vec<String>,
}

/// All that a word may mean.
#[derive(Debug, Default)]
pub(crate) struct FactWord {
    pub number: Option<Decimal>,
    pub is_hint: bool,
    pub scale: Option<Decimal>,
    pub factors: Vec<Decimal>,
    /// Each size that it may have, with the number of its kind of quantity.
    pub sizes: Vec<(u8, Decimal)>,
    pub is_rate: bool,
    pub is_unit_lead: bool,
    pub month: Option<u8>,
    pub is_month_mark: bool,
    pub weekday: Option<u8>,
    pub is_date_filler: bool,
    pub is_utc: bool,
    pub day_half: Option<u8>,
    pub is_filler: bool,
    pub is_range: bool,
}

impl FactWord {
    fn has_kind_of(&self, other: &Self) -> bool {
        self.sizes.iter().any(|(kind, _)| other.sizes.iter().any(|(other, _)| other == kind))
    }
}

pub(crate) struct FactWords(HashMap<String, FactWord>);

fn decimal(number: f64) -> Option<Decimal> {
    Decimal::from_str_exact(&number.to_string()).ok()
}

impl FactsSpec {
    pub(in crate::vocabulary) fn faults(&self) -> Vec<Invalid> {
        let fault = |table: &str, word: &str, why: &str| Invalid {
            keys: ["facts", table, word].map(Into::into).into(),
            ..why.into()
        };
        let mut numbers = Vec::new();
        for (name, table) in [("numbers", &self.numbers), ("hints", &self.hints), ("scales", &self.scales)] {
            numbers.extend(table.iter().map(|(word, number)| (name, word, vec![*number])));
        }
        numbers.extend(self.units.iter().map(|(word, factors)| ("units", word, factors.clone())));
        for (kind, units) in &self.measures {
            numbers.extend(units.values().map(|sizes| ("measures", kind, sizes.clone())));
        }
        numbers.retain(|(.., all)| all.iter().any(|number| *number < 0.0 || decimal(*number).is_none()));
        let why = "give a number that is not negative, of at most 28 digits";
        let mut faults: Vec<_> = numbers.iter().map(|(table, word, _)| fault(table, word, why)).collect();
        let months = self.months.iter().filter(|(_, month)| !(1..=12).contains(*month));
        faults.extend(months.map(|(word, _)| fault("months", word, "give a month from 1 to 12")));
        let weekdays = self.weekdays.iter().filter(|(_, day)| !(1..=7).contains(*day));
        faults.extend(weekdays.map(|(word, _)| fault("weekdays", word, "give a weekday from 1 to 7")));
        let halves = self.day_halves.iter().filter(|(_, hour)| ![0, 12].contains(*hour));
        faults.extend(halves.map(|(word, _)| fault("day_halves", word, "give 0 or 12")));
        faults
    }
}

impl FactWords {
    pub(in crate::vocabulary) fn of(specs: &[&VocabularySpec]) -> Self {
        let (mut words, mut kinds) = (Self(HashMap::default()), IndexSet::new());
        for spec in specs.iter().map(|spec| &spec.facts) {
            for (table, is_hint) in [(&spec.numbers, false), (&spec.hints, true)] {
                for (word, number) in table {
                    let word = words.entry(word);
                    (word.number, word.is_hint) = (decimal(*number), is_hint);
                }
            }
            spec.scales.iter().for_each(|(word, scale)| words.entry(word).scale = decimal(*scale));
            for (word, factors) in &spec.units {
                words.entry(word).factors.extend(factors.iter().copied().filter_map(decimal));
            }
            for (kind, units) in &spec.measures {
                let kind = kinds.insert_full(kind).0 as u8;
                for (word, sizes) in units {
                    let sizes = sizes.iter().filter_map(|size| Some((kind, decimal(*size)?)));
                    words.entry(word).sizes.extend(sizes);
                }
            }
            spec.rates.iter().for_each(|word| words.entry(word).is_rate = true);
            spec.unit_leads.iter().for_each(|word| words.entry(word).is_unit_lead = true);
            spec.months.iter().for_each(|(word, month)| words.entry(word).month = Some(*month));
            spec.month_marks.iter().for_each(|word| words.entry(word).is_month_mark = true);
            spec.weekdays.iter().for_each(|(word, day)| words.entry(word).weekday = Some(*day));
            spec.date_fillers.iter().for_each(|word| words.entry(word).is_date_filler = true);
            spec.utc_names.iter().for_each(|word| words.entry(word).is_utc = true);
            spec.day_halves.iter().for_each(|(word, hour)| words.entry(word).day_half = Some(*hour));
            spec.fillers.iter().for_each(|word| words.entry(word).is_filler = true);
            spec.ranges.iter().for_each(|word| words.entry(word).is_range = true);
        }
        words
    }

    fn entry(&mut self, word: &str) -> &mut FactWord {
        self.0.entry(word.to_lowercase()).or_default()
    }

    /// Whether `word`, in lower case, is one such as `cents`, `millions` or `percent`.
    pub fn rescales_money(&self, word: &str) -> bool {
        let is_share = |word: &FactWord| self.get("%").is_some_and(|sign| word.has_kind_of(sign));
        self.are_other_units("$", word)
            || self.get(word).is_some_and(|word| word.scale.is_some() || is_share(word))
    }

    /// Whether both measure one kind of quantity, at different sizes: `days` and `months`.
    pub fn are_other_units(&self, one: &str, other: &str) -> bool {
        self.get(one).zip(self.get(other)).is_some_and(|(one, other)| {
            one.has_kind_of(other) && one.sizes.iter().all(|size| !other.sizes.contains(size))
        })
    }

    /// `word` is in lower case.
    pub fn get(&self, word: &str) -> Option<&FactWord> {
        self.0.get(word)
    }
}
