//! The keys without which a query finds nothing, so that the prefilter can skip its rule.

use jsonpath_rust::parser::model::{
    Comparable, Comparison, Filter, FilterAtom, FnArg, Segment, Selector, Test, TestFunction,
};

use super::prefilter::{Depth, RequiredKeys};
use super::prepare::as_argument;
use super::walk::selectors_of;

/// Also gives the depth of what the segments find.
pub(super) fn of_segments(segments: &[Segment], mut depth: Depth) -> (RequiredKeys, Depth) {
    let required_keys = RequiredKeys::all(segments.iter().map(|segment| {
        depth = if matches!(segment, Segment::Descendant(_)) { Depth::Any } else { depth.below(1) };
        RequiredKeys::any(selectors_of(segment).iter().map(|selector| match selector {
            Selector::Name(name) => RequiredKeys::one_of([name.as_str()], depth),
            Selector::Filter(filter) => of_filter(filter, depth),
            _ => RequiredKeys::default(),
        }))
    }));
    (required_keys, depth)
}

pub(super) fn of_filter(filter: &Filter, current: Depth) -> RequiredKeys {
    match filter {
        Filter::Or(parts) => RequiredKeys::any(parts.iter().map(|part| of_filter(part, current))),
        Filter::And(parts) => RequiredKeys::all(parts.iter().map(|part| of_filter(part, current))),
        Filter::Atom(FilterAtom::Filter { expr, not: false }) => of_filter(expr, current),
        Filter::Atom(FilterAtom::Test { expr, not: false }) => of_test(expr, current),
        Filter::Atom(FilterAtom::Comparison(both)) if !matches!(**both, Comparison::Ne(..)) => {
            match both.vals() {
                (side, Comparable::Literal(_)) | (Comparable::Literal(_), side) => {
                    of_argument(&as_argument(side), current)
                }
                _ => RequiredKeys::default(),
            }
        }
        Filter::Atom(_) => RequiredKeys::default(),
    }
}

fn of_test(test: &Test, current: Depth) -> RequiredKeys {
    use TestFunction::{Count, Custom, Length, Match, Search, Value};
    match test {
        Test::RelQuery(segments) => of_segments(segments, current).0,
        Test::AbsQuery(query) => of_segments(&query.segments, Depth::FromRoot(0)).0,
        Test::Function(function) => match &**function {
            Match(subject, _) | Search(subject, _) | Value(subject) => of_argument(subject, current),
            Length(subject) => of_argument(subject, current),
            Count(_) | Custom(..) => RequiredKeys::default(),
        },
    }
}

fn of_argument(argument: &FnArg, current: Depth) -> RequiredKeys {
    if let FnArg::Test(test) = argument { of_test(test, current) } else { RequiredKeys::default() }
}
