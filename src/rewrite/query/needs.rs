//! The keys without which a query finds nothing.

use super::{Filter, Operand, Query, Segment, Selector};
use crate::rewrite::sieve::Needs;

fn along(segments: &[Segment]) -> Needs {
    let of_selector = |selector: &Selector| match selector {
        Selector::Name(name) => Needs::one_of([name.as_str()]),
        Selector::Filter(filter) => filter.needs(),
        _ => Needs::default(),
    };
    Needs::all(segments.iter().map(|segment| Needs::any(segment.selectors.iter().map(of_selector))))
}

impl Query {
    pub(in crate::rewrite) fn needs(&self) -> Needs {
        along(&self.segments)
    }
}

impl Filter {
    pub(in crate::rewrite) fn needs(&self) -> Needs {
        match self {
            Self::Any(filters) => Needs::any(filters.iter().map(Self::needs)),
            Self::All(filters) => Needs::all(filters.iter().map(Self::needs)),
            Self::Exists(query)
            | Self::Matches { text: Operand::Value(query), .. }
            | Self::Compare(Operand::Value(query), _, Operand::Literal(_))
            | Self::Compare(Operand::Literal(_), _, Operand::Value(query)) => along(&query.segments),
            _ => Needs::default(),
        }
    }
}
