//! The words with which a text states its facts, and a schema names them.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::Invalid;
use crate::vocabulary::VocabularySpec;

/// Words of numbers, dates and the fields that hold them. Letter case does not count.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(in crate::vocabulary) struct FactsSpec {
    /// Numbers in words. A document is expected to hold them.
    numbers: IndexMap<String, f64>,
    /// Words that may stand for a number, such as `none`. A document need not hold them.
    hints: IndexMap<String, f64>,
    /// Words such as `a`, which are a number only before the name of what is counted.
    articles: IndexMap<String, f64>,
    /// Pairs of words in which a number word counts nothing, such as `one way`.
    idioms: Vec<String>,
    /// Numbers that are words of another language too, such as `due`. They count in a text that has a marker.
    homonyms: IndexMap<String, f64>,
    /// Common words that show a text to be in the language of this entry's `homonyms`.
    markers: Vec<String>,
    /// Words between the tens and the ones of a number, such as `y` and `und`.
    joiners: Vec<String>,
    /// Words that make the number after them negative.
    minus: Vec<String>,
    /// Words such as `loss`. A number near one, or in a field that is named with one, may have either sign.
    falls: Vec<String>,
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
    /// Words between "quarter" or "half" and an hour: 1 if the time is after that hour, and -1 if it is before.
    clock_words: IndexMap<String, i8>,
    /// Words for the hour in a time of day, such as the `h` of `14h30`.
    hour_marks: Vec<String>,
    /// Words that may stand inside a number or a date, such as `of`.
    fillers: Vec<String>,
    /// Words between the two ends of a range, which then share a unit or a month.
    ranges: Vec<String>,
    /// Words such as `tomorrow`, with their distance in days.
    relative_days: IndexMap<String, i8>,
    /// Words such as `net`, after which a bare number is a term in days.
    term_leads: Vec<String>,
    /// The names of currencies, each with its sign or code in `currencies`.
    currency_names: IndexMap<String, String>,
    /// Options and keys of schemas, each with the other names that a source may have for it.
    synonyms: IndexMap<String, Vec<String>>,
    /// Words that say nothing by themselves, such as `with`.
    stop_words: Vec<String>,
    /// Stop words such as `the`. A capital letter after one does not show a name.
    determiners: Vec<String>,
    /// Words in the key or the description of a field, by what they show it to hold.
    topics: IndexMap<Topic, Vec<String>>,
    /// Words in the key or the description of a field that is computed from others.
    totals: Vec<String>,
    /// Words such as `min` and `in`, in the key of a field for the start of a range.
    starts: Vec<String>,
    /// Words such as `max` and `out`, in the key of a field for the end of a range.
    ends: Vec<String>,
    /// What a source or a document may call each comparison, in one word or several.
    comparisons: IndexMap<Comparison, Vec<String>>,
    /// Words such as `except`. After one, a comparison may mean its opposite.
    exclusions: Vec<String>,
}

/// How something relates to a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Comparison {
    /// `>`
    Above,
    /// `>=`
    AtLeast,
    /// `<`
    Below,
    /// `<=`
    AtMost,
    /// `=`
    Equal,
    /// It is a place in an order, as in "the top 5", and no threshold.
    Rank,
}

/// What a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Topic {
    /// The name of someone or something.
    Name,
    /// A code, an address or a count.
    Code,
    /// A day.
    Date,
    /// A time of day.
    Time,
    /// An amount of money.
    Money,
    /// A title, which may be copied or reworded.
    Heading,
    /// A summary or a judgement, which the source need not state.
    Opinion,
}

/// All that a word may mean.
#[derive(Debug, Default)]
pub(crate) struct FactWord {
    pub number: Option<Decimal>,
    pub is_hint: bool,
    pub is_article: bool,
    pub is_idiom: bool,
    /// The languages that it is a marker of, one bit for each.
    pub languages: u64,
    /// What it means in a text of the language with this bit.
    pub homonym: Option<(u64, Box<Self>)>,
    pub is_joiner: bool,
    pub is_minus: bool,
    pub is_fall: bool,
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
    pub clock_direction: Option<i8>,
    pub is_hour_mark: bool,
    pub is_filler: bool,
    pub is_range: bool,
    pub relative_day: Option<i8>,
    pub is_term_lead: bool,
    pub currency: Option<String>,
    pub is_stop_word: bool,
    pub is_determiner: bool,
    pub topic: Option<Topic>,
    pub is_total: bool,
    pub is_start: bool,
    pub is_end: bool,
    pub is_exclusion: bool,
}

impl FactWord {
    fn has_kind_of(&self, other: &Self) -> bool {
        self.sizes.iter().any(|(kind, _)| other.sizes.iter().any(|(other, _)| other == kind))
    }
}

#[derive(Default)]
pub(crate) struct FactWords {
    meanings: HashMap<String, FactWord>,
    synonyms: HashMap<String, Vec<String>>,
    comparisons: HashMap<String, Comparison>,
}

/// `At least` and `at_least` are one.
fn joined(phrase: &str) -> String {
    phrase.to_lowercase().replace([' ', '_'], "")
}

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
        let names = ["numbers", "hints", "articles", "homonyms", "scales"];
        let tables = [&self.numbers, &self.hints, &self.articles, &self.homonyms, &self.scales];
        for (name, table) in names.into_iter().zip(tables) {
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
        let (mut words, mut kinds) = (Self::default(), IndexSet::new());
        let mut language = 1_u64;
        for spec in specs.iter().map(|spec| &spec.facts) {
            for (table, is_hint) in [(&spec.numbers, false), (&spec.hints, true), (&spec.articles, true)] {
                for (word, number) in table {
                    let word = words.entry(word);
                    (word.number, word.is_hint) = (decimal(*number), is_hint);
                }
            }
            spec.articles.keys().for_each(|word| words.entry(word).is_article = true);
            spec.idioms.iter().for_each(|pair| words.entry(pair).is_idiom = true);
            for (word, number) in &spec.homonyms {
                let [number, scale] =
                    [*number < 100.0, *number >= 100.0].map(|is| decimal(*number).filter(|_| is));
                let meaning = FactWord { number, scale, is_hint: true, ..FactWord::default() };
                words.entry(word).homonym = Some((language, Box::new(meaning)));
            }
            spec.markers.iter().for_each(|word| words.entry(word).languages |= language);
            language = language.rotate_left((!spec.markers.is_empty()).into());
            spec.joiners.iter().for_each(|word| words.entry(word).is_joiner = true);
            spec.minus.iter().for_each(|word| words.entry(word).is_minus = true);
            spec.falls.iter().for_each(|word| words.entry(word).is_fall = true);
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
            spec.clock_words
                .iter()
                .for_each(|(word, way)| words.entry(word).clock_direction = Some(way.signum()));
            spec.hour_marks.iter().for_each(|word| words.entry(word).is_hour_mark = true);
            spec.fillers.iter().for_each(|word| words.entry(word).is_filler = true);
            spec.ranges.iter().for_each(|word| words.entry(word).is_range = true);
            spec.relative_days.iter().for_each(|(word, days)| words.entry(word).relative_day = Some(*days));
            spec.term_leads.iter().for_each(|word| words.entry(word).is_term_lead = true);
            spec.currency_names
                .iter()
                .for_each(|(word, sign)| words.entry(word).currency = Some(sign.clone()));
            for (option, names) in &spec.synonyms {
                words.synonyms.entry(option.clone()).or_default().extend_from_slice(names);
            }
            spec.stop_words
                .iter()
                .chain(&spec.determiners)
                .for_each(|word| words.entry(word).is_stop_word = true);
            spec.determiners.iter().for_each(|word| words.entry(word).is_determiner = true);
            for (topic, listed) in &spec.topics {
                listed.iter().for_each(|word| words.entry(word).topic = Some(*topic));
            }
            spec.totals.iter().for_each(|word| words.entry(word).is_total = true);
            spec.starts.iter().for_each(|word| words.entry(word).is_start = true);
            spec.ends.iter().for_each(|word| words.entry(word).is_end = true);
            spec.exclusions.iter().for_each(|word| words.entry(word).is_exclusion = true);
            for (comparison, phrases) in &spec.comparisons {
                words.comparisons.extend(phrases.iter().map(|phrase| (joined(phrase), *comparison)));
            }
        }
        words
    }

    fn entry(&mut self, word: &str) -> &mut FactWord {
        self.meanings.entry(word.to_lowercase()).or_default()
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
        self.meanings.get(word)
    }

    /// The kind of quantity that has a unit of this size, as time has the day of 86,400 seconds.
    pub fn kind_of_size(&self, size: Decimal) -> Option<u8> {
        self.meanings
            .values()
            .flat_map(|word| &word.sizes)
            .filter(|unit| unit.1 == size)
            .map(|unit| unit.0)
            .min()
    }

    /// The comparison that all of `phrase` names.
    pub fn comparison(&self, phrase: &str) -> Option<Comparison> {
        self.comparisons.get(&joined(phrase)).copied()
    }

    /// The other names of a schema's option.
    pub fn synonyms(&self, option: &str) -> &[String] {
        self.synonyms.get(option).map_or(&[], Vec::as_slice)
    }
}
