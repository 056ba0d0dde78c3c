//! What the document lacks, where there is evidence that it belongs there.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use rust_decimal::Decimal;

use super::leftovers::{Leftovers, tokens_of};
use super::rows::{lost_items, lost_rows};
use crate::document::grounding::derived::cents;
use crate::document::grounding::labels::{Label, is_form_of};
use crate::document::grounding::record::{Blank, Record};
use crate::document::grounding::text::{Fact, Reading};
use crate::vocabulary::Phrase;
use crate::vocabulary::facts::Topic;
use crate::vocabulary::facts::tokens::{Gap, Kind};

/// A text with more names left over is about more than the schema asks.
const MOST_NAMES: usize = 2;
/// How many places of a field's name are looked at.
const MOST_TRIED: usize = 16;
const SHORTEST_KEYWORD: usize = 4;
/// Of a form or a table.
const FEWEST_LINES: usize = 4;

pub(in crate::document::grounding) struct Omission {
    pub tokens: Range<usize>,
    /// The pointers of the empty fields that could hold it; none for a row of a table.
    pub fields: Vec<String>,
}

struct Search<'s, 'l> {
    left: &'s Leftovers<'l>,
    /// Those of the document's lists, which the source may state beside the items.
    totals: &'s HashSet<Decimal>,
    /// For the stem of each word in the fields' keys and descriptions, a key that has it, unless several do.
    schema_words: HashMap<&'s str, Option<&'s str>>,
    names: Vec<Range<usize>>,
}

pub(in crate::document::grounding) fn omissions(
    record: &Record<'_>,
    left: &Leftovers<'_>,
    totals: &HashSet<Decimal>,
) -> Vec<Omission> {
    let text = left.source.text;
    let fields = record
        .values
        .iter()
        .map(|value| &*value.at.field)
        .chain(record.blanks.iter().map(|blank| &*blank.at.field));
    let mut schema_words = HashMap::default();
    for field in fields.unique_by(|field| &field.key).filter(|_| left.is_short) {
        for word in field
            .words
            .iter()
            .map(|word| text.stem(&word.letters))
            .chain(field.described.iter().map(String::as_str))
        {
            schema_words.entry(word).or_insert(Some(&*field.key)).take_if(|key| *key != field.key);
        }
    }
    let names = if left.is_short { left.names(&schema_words.keys().copied().collect()) } else { Vec::new() };
    let search = Search { left, totals, schema_words, names };
    let rows: HashSet<_> = record
        .values
        .iter()
        .filter_map(|value| Some((value.at.item?, text.sentence_of(value.place.as_ref()?.start))))
        .collect();
    let (mut found, mut known) = (IndexMap::<_, (bool, Vec<String>)>::new(), HashMap::default());
    for blank in &record.blanks {
        let key = (std::rc::Rc::as_ptr(&blank.at.field), blank.is_remote);
        for (tokens, is_named) in known.entry(key).or_insert_with(|| search.evidence(blank)) {
            // The field of an item is filled from that item's own row.
            if blank.at.item.is_none_or(|item| {
                (*is_named || !blank.is_remote) && rows.contains(&(item, text.sentence_of(tokens.start)))
            }) {
                let (best, fields) = found.entry(tokens.clone()).or_default();
                if *is_named && !*best {
                    (*best, *fields) = (true, Vec::new());
                }
                fields.extend((*is_named == *best).then(|| blank.pointer.clone()));
            }
        }
    }
    found.retain(|tokens, _| !left.source.is_held(tokens.start..tokens.start + 1));
    for row in lost_rows(record, left, totals).into_iter().chain(lost_items(record, left)) {
        found.retain(|tokens, _| !row.contains(&tokens.start));
        found.entry(row).or_default();
    }
    let all = found.into_iter().map(|(tokens, (_, fields))| Omission { tokens, fields });
    all.sorted_by_key(|omission| omission.tokens.start).collect()
}

impl Search<'_, '_> {
    /// The places that may belong in `blank`, and whether its name or option shows that.
    fn evidence(&self, blank: &Blank<'_>) -> Vec<(Range<usize>, bool)> {
        let Leftovers { is_short, facts, .. } = self.left;
        let field = &blank.at.field;
        let labelled = self.left.labelled(field).filter(|fact| self.can_hold(blank, fact)).map(tokens_of);
        let is_for_count = blank.cursor.options().is_some() || !blank.cursor.takes_text();
        let counted = self.left.hints.iter().filter(|hint| {
            is_for_count
                && !blank.is_remote
                && self.can_hold(blank, hint)
                && Label::after(self.left.source.text, hint.numeral_end).names(field)
        });
        let named = labelled
            .chain(counted.map(|hint| tokens_of(hint)))
            .chain(self.options(blank))
            .chain(self.mention(blank))
            .chain(self.after_colon(blank));
        let fitting =
            facts.iter().filter(|fact| *is_short && self.can_hold(blank, fact) && self.fits(blank, fact));
        let takes_text = blank.cursor.takes_text() && blank.cursor.options().is_none() && !blank.is_remote;
        let is_for_name = takes_text && field.topic == Some(Topic::Name) && self.names.len() <= MOST_NAMES;
        let names = self.names.iter().filter(|_| is_for_name).cloned();
        let unnamed = fitting.map(|fact| tokens_of(fact)).chain(names).chain(self.days(blank));
        named
            .map(|tokens| (tokens, true))
            .chain(unnamed.map(|tokens| (tokens, false)))
            .unique_by(|(tokens, _)| tokens.start)
            .collect()
    }

    fn can_hold(&self, blank: &Blank<'_>, fact: &Fact<'_>) -> bool {
        let number = fact.number().filter(|_| fact.code.is_none());
        if number.is_some_and(|number| self.totals.contains(&cents(number))) && !blank.at.field.is_total {
            return false;
        }
        match blank.cursor.options() {
            Some(options) => {
                let written = options
                    .iter()
                    .map(|option| option.as_str().map_or_else(|| option.to_string(), Into::into));
                number.is_some()
                    && written.filter_map(|option| option.parse().ok()).any(|option| Some(option) == number)
            }
            None => blank.cursor.takes_text() || number.is_some() && blank.cursor.takes_number(),
        }
    }

    /// Whether a fact with no label is of the sort that the field holds.
    fn fits(&self, blank: &Blank<'_>, fact: &Fact<'_>) -> bool {
        let (text, field, format) = (self.left.source.text, &blank.at.field, blank.cursor.format());
        let is_ordinal = text.is_ordinal(fact.numeral_end);
        // The 500 of `S&P 500` and the 7 of `#7` are parts of names.
        let before =
            fact.tokens.start.checked_sub(1).filter(|_| text.tokens[fact.tokens.start].gap < Gap::Line);
        let is_in_name = before.is_some_and(|at| {
            text.tokens[at].is_any_of("#") || text.tokens[at].has_capital && !text.tokens[at].is_stop_word()
        });
        match fact.readings.first() {
            _ if field.topic == Some(Topic::Opinion) => false,
            _ if fact.code.is_some() => {
                format.unwrap_or(&field.key).contains("email") && text.written(tokens_of(fact)).contains('@')
            }
            Some(Reading::Time(_)) => field.topic == Some(Topic::Time) || format == Some("time"),
            _ if fact.is_moment() || is_ordinal => {
                self.is_for_day(blank) && (!is_ordinal || format.is_none())
            }
            _ if self.is_tabulated(fact) => false,
            _ if !fact.measure.currency.is_empty() => {
                field.topic == Some(Topic::Money) || !field.measure.currency.is_empty()
            }
            _ if fact.measure.kinds != 0 => field.measure.kinds & fact.measure.kinds != 0,
            _ => {
                let is_for_number = blank.cursor.takes_number() || blank.cursor.options().is_some();
                is_for_number && !is_in_name && field.measure.kinds == 0 && field.topic != Some(Topic::Money)
            }
        }
    }

    /// A number in a form or a table, such as `CASH $50`, is for what its own line says.
    fn is_tabulated(&self, fact: &Fact<'_>) -> bool {
        let text = self.left.source.text;
        let is_prose = |at: usize| text.tokens[at].is_stop_word() || text.tokens[at].kind == Kind::Unspaced;
        let lines = text.tokens[..self.left.source.own].iter().filter(|token| token.gap == Gap::Line);
        lines.count() >= FEWEST_LINES && !text.around(fact.tokens.start).any(is_prose)
    }

    fn is_for_day(&self, blank: &Blank<'_>) -> bool {
        let is_date = blank.at.field.topic == Some(Topic::Date)
            || matches!(blank.cursor.format(), Some("date" | "date-time"));
        is_date && blank.cursor.takes_text() && !blank.is_remote
    }

    /// Words such as `tomorrow`, for a date that may be given in words.
    fn days(&self, blank: &Blank<'_>) -> impl Iterator<Item = Range<usize>> {
        let (source, applies) = (
            self.left.source,
            self.left.is_short && self.is_for_day(blank) && blank.cursor.format().is_none(),
        );
        let is_day = |at: &usize| {
            let token = &source.text.tokens[*at];
            token.means(|word| word.weekday.is_some() && token.text.len() > 5 || word.relative_day.is_some())
                && !source.is_held(*at..source.own.min(at + 4))
        };
        (0..if applies { source.own } else { 0 }).filter(is_day).map(|at| at..at + 1)
    }

    /// In a long source, an option counts only beside the name of its field.
    fn options(&self, blank: &Blank<'_>) -> Vec<Range<usize>> {
        let (source, field) = (self.left.source, &blank.at.field);
        let words = &source.text.vocabulary.facts;
        let options =
            blank.cursor.options().unwrap_or_default().into_iter().filter_map(|option| option.as_str());
        let is_word = |option: &&str| option.contains(char::is_alphabetic) && !is_yes_or_no(option);
        let places = options.filter(is_word).flat_map(|option| {
            let is_plain = self.left.is_short
                && !blank.cursor.has_default()
                && field.topic != Some(Topic::Opinion)
                && (!blank.is_remote || !words.synonyms(option).is_empty());
            source.naming(option).into_iter().take(MOST_TRIED).map(|spot| spot.tokens).filter(move |place| {
                is_plain && !source.text.tokens[place.clone()].iter().all(|token| token.is_stop_word())
                    || Label::both(source.text, place).iter().any(|label| label.names(field))
            })
        });
        places.filter(|place| place.end <= source.own && !source.is_held(place.clone())).take(1).collect()
    }

    /// A short source that names a field for yes or no gives its value.
    fn mention(&self, blank: &Blank<'_>) -> Option<Range<usize>> {
        let (source, field) = (self.left.source, &blank.at.field);
        let is_flag = match blank.cursor.options() {
            Some(options) => {
                options.iter().all(|option| option.is_boolean() || option.as_str().is_some_and(is_yes_or_no))
            }
            None => blank.cursor.takes_boolean(),
        };
        // A word that other fields have too, such as the subject of the whole schema, shows nothing.
        let is_own = |word: &&str| self.schema_words.get(source.text.stem(word)) == Some(&Some(&*field.key));
        let name = field.name().into_iter().map(|word| &*word.letters).filter(is_own);
        let applies = is_flag && self.left.is_short && !blank.is_remote && !blank.cursor.has_default();
        let place = |word: &str| {
            let is_named = |at: &usize| is_form_of(source.text, *at, word) && !source.is_held(*at..at + 1);
            (0..source.own).find(is_named).filter(|_| word.len() >= SHORTEST_KEYWORD)
        };
        let places: Vec<_> = name.filter(|_| applies).map(place).collect::<Option<_>>()?;
        places.last().map(|at| *at..at + 1)
    }

    /// As in `Customer: Ada Byron`.
    fn after_colon(&self, blank: &Blank<'_>) -> Option<Range<usize>> {
        let (source, field) = (self.left.source, &blank.at.field);
        let (text, vocabulary) = (source.text, source.text.vocabulary);
        let last = field.words.last().filter(|_| {
            blank.cursor.takes_text() && !blank.is_remote && field.topic != Some(Topic::Opinion)
        })?;
        text.places_of(&last.letters).iter().take(MOST_TRIED).find_map(|at| {
            let [colon, first] = text.tokens[..source.own].get(at + 1..at + 3)? else { return None };
            let end = (at + 3..source.own)
                .take(MOST_TRIED)
                .find(|end| text.starts_sentence(*end) || text.tokens[*end].kind == Kind::Mark);
            let value = at + 2..end.unwrap_or(source.own.min(at + 3 + MOST_TRIED));
            let is_absent = vocabulary.fields.empty_values.iter().any(|word| *word == first.text)
                || first.is_stop_word() && !first.means(|word| word.is_determiner && word.number.is_none())
                || first.text.len() == 1
                || vocabulary.phrases.has(Phrase::Absent, text.written(value.clone()));
            let is_given = colon.is_any_of(":") && first.is_word() && first.gap < Gap::Line && !is_absent;
            (is_given && Label::before(text, at + 2).names(field) && !source.is_held(value.clone()))
                .then_some(value)
        })
    }
}

fn is_yes_or_no(option: &str) -> bool {
    ["true", "false", "yes", "no"].iter().any(|word| option.eq_ignore_ascii_case(word))
}
