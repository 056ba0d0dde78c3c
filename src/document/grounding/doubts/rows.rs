//! The rows of a table that the document lacks, though it has the others.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rust_decimal::Decimal;

use super::leftovers::Leftovers;
use crate::document::grounding::derived::cents;
use crate::document::grounding::labels::Label;
use crate::document::grounding::record::{Item, Record};
use crate::document::grounding::text::Fact;
use crate::vocabulary::facts::tokens::{Gap, Kind};

/// With as many numbers in each row, one row that was taken shows a table.
const WIDE: usize = 3;
/// In tokens. A longer part of a line is a remark.
const LONGEST_ITEM: usize = 3;
/// So many tokens of a line are read.
const LONGEST_LINE: usize = 400;
/// A longer line is prose.
const MOST_WORDS: usize = 16;

/// A row is a line, or in a short source also a clause of a sentence that lists things.
pub(super) fn lost_rows(
    record: &Record<'_>,
    left: &Leftovers<'_>,
    totals: &HashSet<Decimal>,
) -> Vec<Range<usize>> {
    let text = left.source.text;
    let starts_line = |at: usize| text.tokens[at].gap == Gap::Line || text.tokens[at - 1].is_any_of(";；");
    let starts_clause = |at: usize| {
        text.starts_sentence(at)
            || text.tokens[at - 1].is_any_of("，、")
            || text.facts_in(at - 1..at).is_empty()
                && (text.tokens[at - 1].is_any_of(",:") || text.tokens[at - 1].is_and())
    };
    let lines = lost_among(record, left, totals, &starts_line, false);
    if lines.is_empty() && left.is_short {
        lost_among(record, left, totals, &starts_clause, true)
    } else {
        lines
    }
}

/// The rows of one table follow each other, and have the same punctuation and the same count of numbers.
fn lost_among(
    record: &Record<'_>,
    left: &Leftovers<'_>,
    totals: &HashSet<Decimal>,
    starts_row: &dyn Fn(usize) -> bool,
    is_prose: bool,
) -> Vec<Range<usize>> {
    let (source, text) = (left.source, left.source.text);
    let listed = record.values.iter().filter(|value| value.is_supported());
    let items: HashMap<usize, Item> =
        listed.filter_map(|value| Some((value.place.as_ref()?.start, value.at.item?))).collect();
    if items.is_empty() {
        return Vec::new();
    }
    let rows = (0..source.own)
        .filter(|at| starts_row(*at))
        .chain([source.own])
        .tuple_windows()
        .map(|(start, end)| start..end);
    let numbers = |row: &Range<usize>| {
        text.facts_in(row.clone()).iter().filter(|fact| !fact.is_hint && fact.code.is_none())
    };
    let layout = |row: &Range<usize>| {
        let tokens = &text.tokens[row.clone()];
        let marks = tokens.iter().filter(|token| token.kind == Kind::Mark && !token.is_any_of(".,;；-'/()&"));
        // The `1KG` of `RICE 1KG` is a part of the name.
        let is_size = |fact: &&Fact<'_>| {
            !is_prose
                && fact.tokens.end > fact.numeral_end
                && text.tokens[fact.numeral_end].is_attached()
                && text.tokens[fact.numeral_end].kind == Kind::Word
        };
        let count: usize = numbers(row)
            .filter(|fact| !is_size(fact))
            .map(|fact| if fact.has_loose_items { fact.items.len().max(1) } else { 1 })
            .sum();
        let is_marked = tokens[0].kind == Kind::Mark;
        // `Table 4` above `Tea 2.50` is no row.
        let has_point = count == 1
            && !is_prose
            && !is_marked
            && tokens.array_windows().any(|[mark, next]| mark.joins(next, ".,") && next.text.len() < 3);
        let sentence = is_prose.then(|| text.sentence_of(row.start));
        (count, is_marked, has_point, sentence, marks.map(|mark| &*mark.text).collect::<BTreeSet<_>>())
    };
    let unlisted = record.values.iter().filter(|value| value.at.item.is_none());
    let unlisted: HashSet<_> = unlisted.filter_map(|value| Some(value.place.as_ref()?.start)).collect();
    let is_item = |row: &Range<usize>| row.clone().any(|at| items.contains_key(&at));
    // A total, a tax or a field of its own ends the table.
    let ends_table = |row: &Range<usize>| {
        let is_total = |fact: &Fact<'_>| fact.number().is_some_and(|number| totals.contains(&cents(number)));
        let is_other =
            |at: usize| unlisted.contains(&at) || text.tokens[at].means(|word| word.is_total || word.is_fall);
        !is_item(row) && (row.clone().any(is_other) || numbers(row).next_back().is_some_and(is_total))
    };
    let spare: HashSet<_> = left.facts.iter().map(|fact| fact.tokens.start).collect();
    let [ending, starting]: [HashMap<_, _>; 2] = [
        rows.clone().map(|row| (row.end, row)).collect(),
        rows.clone().map(|row| (row.start, row)).collect(),
    ];
    let mut lost = Vec::new();
    for ((count, is_marked, ..), alike) in &rows.chunk_by(layout) {
        for table in alike.collect_vec().split(ends_table) {
            let (Some(first), Some(last)) = (table.first(), table.last()) else { continue };
            let item_in = |row: &Range<usize>| row.clone().find_map(|at| items.get(&at));
            // The row above or below may lack a number, as a job that has not ended does.
            let around = [ending.get(&first.start), starting.get(&last.end)].into_iter().flatten();
            let around = around.filter(|_| count > 1 && !is_prose && table.iter().any(is_item));
            let taken = table.iter().chain(around).filter_map(item_in).unique();
            let most = taken.counts_by(|item| item.list).into_values().max().unwrap_or(0);
            let is_table = (count > 1 || count == 1 && (is_marked || left.is_short))
                && most >= if count >= WIDE && !is_prose { 1 } else { 2 };
            let is_lost = |row: &&Range<usize>| {
                let name = (row.start..row.end).filter(|at| text.tokens[*at].is_word()).collect_vec();
                name.len() <= MOST_WORDS
                    && numbers(row).any(|fact| spare.contains(&fact.tokens.start))
                    && !is_item(row)
                    && (name.is_empty() || !name.iter().all(|at| source.is_held(*at..at + 1)))
            };
            lost.extend(table.iter().filter(|_| is_table).filter(is_lost).cloned());
        }
    }
    lost
}

/// The items of a line such as `Allergies: nuts, latex` that its list lacks.
pub(super) fn lost_items(record: &Record<'_>, left: &Leftovers<'_>) -> Vec<Range<usize>> {
    let (source, text) = (left.source, left.source.text);
    let items =
        record.values.iter().filter(|value| value.at.item.is_some_and(|item| item.list == value.at.parent));
    let items = items.filter_map(|value| Some((value, value.place.as_ref()?.start)));
    let last: HashMap<_, _> = items
        .clone()
        .map(|(value, start)| (value.at.parent, start))
        .into_grouping_map()
        .max()
        .into_iter()
        .collect();
    let firsts = items.filter(|(value, start)| Label::before(text, *start).names(&value.at.field));
    let lines = firsts.unique_by(|(_, start)| *start).map(|(value, start)| {
        // With no colon, as in "the sizes are 4, 6 and 8", the sentence may go on to other things.
        let is_led = start > 0 && text.tokens[start - 1].is_any_of(":");
        let end = if is_led { source.own } else { last[&value.at.parent].min(source.own) };
        (start..end)
            .take_while(move |at| *at == start || !text.starts_sentence(*at))
            .take(LONGEST_LINE)
            .collect_vec()
    });
    let is_separator = |at: &usize| text.tokens[*at].is_any_of(",，、.;") || text.tokens[*at].is_and();
    let mut lost = Vec::new();
    for line in lines.filter(|line| !line.iter().any(|at| text.tokens[*at].is_any_of(":("))) {
        let parts = line.split(is_separator).filter(|part| (1..=LONGEST_ITEM).contains(&part.len()));
        let parts = parts.map(|part| part[0]..part[part.len() - 1] + 1);
        lost.extend(parts.filter(|part| {
            text.tokens[part.start].is_word()
                && !text.tokens[part.start].means(|word| word.is_stop_word || word.is_exclusion)
                && !source.is_held(part.clone())
        }));
    }
    lost
}
