//! Chooses one place for each value: a free one, with its label, near the values around it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;

use super::labels;
use super::record::Value;
use super::search::Spot;
use super::text::Text;
use crate::report::EvidenceKind;

/// How many places on each side of a value's neighbour are compared.
const NEAREST: usize = 8;
/// A value in no list has no row to stand in, so its label is looked for among more.
const NEAREST_FOR_LABEL: usize = 256;

pub(super) fn place_all(values: &mut [Value<'_>], source: &Text<'_>) {
    let (mut placed, mut taken) = (BTreeMap::<usize, usize>::new(), HashSet::default());
    // A value with one place shows where its neighbours are.
    let order = (0..values.len()).filter(|at| !values[*at].spots.is_empty());
    for index in order.sorted_by_key(|at| values[*at].spots.len() > 1).collect_vec() {
        let value = &values[index];
        let [before, after] = [placed.range(..index).next_back(), placed.range(index..).next()];
        let is_sibling = |(other, _): &(&usize, &usize)| {
            let other = &values[**other].at;
            other.item == value.at.item && (other.item.is_some() || other.parent == value.at.parent)
        };
        let sibling = before.filter(is_sibling).or(after.filter(is_sibling)).map(|(_, start)| *start);
        let anchor = sibling.or(before.map(|(_, start)| *start)).unwrap_or(0);
        let is_row = value.at.item.is_some();
        let (middle, reach) = (
            value.spots.partition_point(|spot| spot.tokens.start < anchor),
            if is_row { NEAREST } else { NEAREST_FOR_LABEL },
        );
        let is_apart_or_taken = |spot: &&Spot| {
            let is_apart = |at| is_row && source.sentence_of(at) != source.sentence_of(spot.tokens.start);
            (sibling.is_some_and(is_apart), taken.contains(&spot.tokens))
        };
        let near = &value.spots[middle.saturating_sub(reach)..value.spots.len().min(middle + reach)];
        // Labels are slow to read, so they only break a tie.
        let best = near.iter().min_set_by_key(is_apart_or_taken);
        let rank = |spot: &&&Spot| {
            let start = spot.tokens.start;
            let label = if best.len() > 1 { labels::score(source, &spot.tokens, &value.at.field) } else { 0 };
            let is_inexact = spot.kind != EvidenceKind::Quoted;
            (
                Reverse(label),
                spot.is_weak,
                is_inexact,
                sibling.is_none() && start < anchor,
                start.abs_diff(anchor),
            )
        };
        let Some(Spot { tokens, kind, .. }) = best.iter().min_by_key(rank).copied().cloned() else {
            continue;
        };
        placed.insert(index, tokens.start);
        taken.insert(tokens.clone());
        (values[index].place, values[index].kind) = (Some(tokens), kind);
    }
}
