//! What can be known of a query without a document: the keys that it needs, and how far it looks.

use super::{Filter, Operand, Pattern, Query, Relative, Segment, Selector};
use crate::rules::sieve::{Depth, Needs};

/// The keys without which the segments find nothing, and the depth of what they find.
fn along(segments: &[Segment], mut depth: Depth) -> (Needs, Depth) {
    let needs = Needs::all(segments.iter().map(|segment| {
        depth = if segment.descends { Depth::Any } else { depth.below(1) };
        Needs::any(segment.selectors.iter().map(|selector| match selector {
            Selector::Name(name, _) => Needs::one_of([name.as_str()], depth),
            Selector::Filter(filter) => filter.needs(depth),
            _ => Needs::default(),
        }))
    }));
    (needs, depth)
}

fn reads_root(segments: &[Segment]) -> bool {
    let mut selectors = segments.iter().flat_map(|segment| &segment.selectors);
    selectors.any(|selector| matches!(selector, Selector::Filter(filter) if filter.reads_root()))
}

impl Query {
    pub(in crate::rules) fn needs(&self) -> (Needs, Depth) {
        along(&self.segments, Depth::FromRoot(0))
    }

    /// Whether a match can depend on another part of the document than its own.
    pub fn reads_root(&self) -> bool {
        reads_root(&self.segments)
    }
}

impl Relative {
    pub(in crate::rules) fn needs(&self, current: Depth) -> Needs {
        along(&self.segments, if self.from_root { Depth::FromRoot(0) } else { current }).0
    }

    pub fn reads_root(&self) -> bool {
        self.from_root || reads_root(&self.segments)
    }
}

impl Filter {
    pub(in crate::rules) fn needs(&self, current: Depth) -> Needs {
        match self {
            Self::Any(filters) => Needs::any(filters.iter().map(|filter| filter.needs(current))),
            Self::All(filters) => Needs::all(filters.iter().map(|filter| filter.needs(current))),
            Self::Exists(query)
            | Self::Matches { text: Operand::Value(query), .. }
            | Self::Compare(Operand::Value(query), _, Operand::Literal(_))
            | Self::Compare(Operand::Literal(_), _, Operand::Value(query)) => query.needs(current),
            _ => Needs::default(),
        }
    }

    pub fn reads_root(&self) -> bool {
        match self {
            Self::Any(filters) | Self::All(filters) => filters.iter().any(Self::reads_root),
            Self::Not(filter) => filter.reads_root(),
            Self::Exists(query) => query.reads_root(),
            Self::Compare(left, _, right)
            | Self::Matches { text: left, pattern: Pattern::Found(right, _) } => {
                left.reads_root() || right.reads_root()
            }
            Self::Matches { text, .. } => text.reads_root(),
        }
    }
}

impl Operand {
    fn reads_root(&self) -> bool {
        match self {
            Self::Literal(_) => false,
            Self::Value(query) | Self::Count(query) => query.reads_root(),
            Self::Length(of) => of.reads_root(),
        }
    }
}
