//! How a draft differs from the document that the model gave next.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use itertools::Itertools;
use serde_json::Value;

use crate::support::spelling::with_folded;
use crate::tree::{compare_numbers, push_index, push_token};

/// The items of longer lists are paired by position only.
const LONGEST_ALIGNED: usize = 50;

/// Pointers are those of the draft.
#[derive(Default)]
pub(super) struct Difference<'v> {
    /// What only the draft has there. A value that became another kind of container is both lost and gained.
    pub lost: Vec<(String, &'v Value)>,
    pub gained: Vec<(String, &'v Value)>,
    /// Scalars, before and after.
    pub changed: Vec<(String, &'v Value, &'v Value)>,
    pub same: Vec<(String, &'v Value)>,
}

impl<'v> Difference<'v> {
    pub fn between(draft: &'v Value, corrected: &'v Value) -> Self {
        let mut difference = Self::default();
        difference.compare(String::new(), draft, corrected);
        difference
    }

    fn compare(&mut self, pointer: String, old: &'v Value, new: &'v Value) {
        let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
        match (old, new) {
            _ if old == new => self.same.push((pointer, old)),
            (Value::Number(a), Value::Number(b))
                if compare_numbers(a, b).is_some_and(|order| order.is_eq()) =>
            {
                self.same.push((pointer, old))
            }
            (Value::Object(old), Value::Object(new)) => {
                for (key, value) in old {
                    match new.get(key) {
                        Some(other) => self.compare(child(&pointer, key), value, other),
                        None => self.lost.push((child(&pointer, key), value)),
                    }
                }
                let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
                self.gained.extend(added.map(|(key, value)| (child(&pointer, key), value)));
            }
            (Value::Array(old), Value::Array(new)) => {
                for (index, other) in align(old, new) {
                    let mut pointer = pointer.clone();
                    push_index(&mut pointer, index);
                    self.compare(pointer, &old[index], &new[other]);
                }
            }
            _ if is_scalar(old) && is_scalar(new) => self.changed.push((pointer, old, new)),
            _ => {
                self.lost.push((pointer.clone(), old));
                self.gained.push((pointer, new));
            }
        }
    }
}

pub(super) fn child(pointer: &str, key: &str) -> String {
    let mut pointer = pointer.to_owned();
    push_token(&mut pointer, key);
    pointer
}

/// Pairs the items that are most alike, since a retry may reorder, add or drop some.
fn align(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    let (mut left, mut right): (Vec<_>, Vec<_>) = ((0..old.len()).collect(), (0..new.len()).collect());
    let mut pairs = Vec::new();
    if (2..=LONGEST_ALIGNED).contains(&old.len().max(new.len())) {
        let [ours, theirs] = [old, new].map(|items| items.iter().map(Leaves::of).collect::<Vec<_>>());
        let scored =
            (0..old.len()).cartesian_product(0..new.len()).map(|(a, b)| (ours[a].shared(&theirs[b]), a, b));
        let alike =
            scored.filter(|(shared, a, b)| 2 * shared >= ours[*a].count().max(theirs[*b].count()).max(1));
        for (_, a, b) in alike.sorted_by_key(|(shared, a, b)| (Reverse(*shared), a.abs_diff(*b))) {
            if left.contains(&a) && right.contains(&b) {
                left.retain(|index| *index != a);
                right.retain(|index| *index != b);
                pairs.push((a, b));
            }
        }
    }
    if left.len() == right.len() {
        pairs.extend(left.into_iter().zip(right));
    }
    pairs
}

/// The scalars in a value, sorted. `"14"` counts as 14 and `High` as `high`, since a repair may yet make them so.
pub(super) struct Leaves(Vec<u64>);

impl Leaves {
    pub fn of(value: &Value) -> Self {
        let (mut hashes, mut waiting, hasher) = (Vec::new(), vec![value], FixedState::default());
        let of_number = |number: f64| hasher.hash_one(number.to_bits());
        let of_text = |text: &str| with_folded(text, |folded| hasher.hash_one(folded));
        while let Some(value) = waiting.pop() {
            match value {
                Value::Null => {}
                Value::Bool(flag) => hashes.push(of_text(&flag.to_string())),
                Value::Number(number) => hashes.extend(number.as_f64().map(of_number)),
                Value::String(text) => {
                    hashes.push(text.trim().parse().map_or_else(|_| of_text(text), of_number))
                }
                Value::Array(items) => waiting.extend(items),
                Value::Object(members) => waiting.extend(members.values()),
            }
        }
        hashes.sort_unstable();
        Self(hashes)
    }

    pub fn digest(&self) -> u64 {
        FixedState::default().hash_one(&self.0)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.0.iter().merge_join_by(&other.0, Ord::cmp).filter(|either| either.is_both()).count()
    }
}
