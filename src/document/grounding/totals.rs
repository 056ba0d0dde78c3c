//! The numbers that follow from a document's lists, which a source may state beside the items.

use foldhash::HashSet;
use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::facts::{Reading, whole};
use crate::tree::{Data, Node};
use crate::vocabulary::facts::numbers::decimal;

/// Shorter lists have their length by chance.
const SHORTEST_COUNTED: usize = 3;
const MOST_COLUMNS: usize = 8;

fn number(node: &Node<'_>) -> Option<Decimal> {
    let Data::Number(number) = &node.data else { return None };
    decimal(&number.to_string())
}

/// For each list or map: its length, each item's products of two numbers, and the sums of numbers and products.
pub(super) fn add_totals(node: &Node<'_>, totals: &mut HashSet<Reading>) {
    let mut sums = IndexMap::<_, Option<Decimal>>::new();
    for (_, item) in node.children() {
        add_totals(item, totals);
        let columns =
            item.children().chain([(None, item)]).filter_map(|(key, value)| Some((key, number(value)?)));
        let columns: Vec<_> = columns.take(MOST_COLUMNS).collect();
        for (index, (key, value)) in columns.iter().enumerate() {
            let products = columns[..index].iter().map(|(other, by)| (*other, value.checked_mul(*by)));
            for (other, term) in products.chain([(None, Some(*value))]) {
                totals.extend(term.map(Reading::Number));
                let sum = sums.entry((*key, other)).or_insert(Some(Decimal::ZERO));
                *sum = sum.zip(term).and_then(|(sum, term)| sum.checked_add(term));
            }
        }
    }
    totals.extend(sums.into_values().flatten().map(Reading::Number));
    totals.extend(node.as_list().map(<[_]>::len).filter(|length| *length >= SHORTEST_COUNTED).map(whole));
}
