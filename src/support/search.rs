//! Binary search for lookups that mostly come in order.

/// As `partition_point`, but first tries `hint` and the place after it. In a large reply, each step of a
/// full search is a cache miss.
pub(crate) fn partition_near<T>(items: &[T], hint: usize, is_before: impl Fn(&T) -> bool) -> usize {
    let is_point = |at: &usize| {
        at.checked_sub(1).is_none_or(|last| items.get(last).is_some_and(&is_before))
            && !items.get(*at).is_some_and(&is_before)
    };
    [hint, hint + 1].into_iter().find(is_point).unwrap_or_else(|| items.partition_point(&is_before))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_hint_changes_the_answer() {
        let items = [1, 3, 3, 5];
        for (bound, hint) in (0..7).flat_map(|bound| (0..7).map(move |hint| (bound, hint))) {
            let is_before = |item: &i32| *item < bound;
            assert_eq!(super::partition_near(&items, hint, is_before), items.partition_point(is_before));
        }
    }
}
