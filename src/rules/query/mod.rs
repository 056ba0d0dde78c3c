//! RFC 9535 JSONPath. `jsonpath-rust` parses a query; it is then compiled to run on our own tree,
//! with its regexes built once and no path strings, which is most of a rule's cost.

mod compile;
mod eval;
mod needs;
mod plain;

use regex::Regex;

use crate::tree::Node;

#[derive(Debug, Clone)]
pub(crate) struct Query {
    segments: Vec<Segment>,
}

/// What stands after the `?` of a filter selector.
#[derive(Debug, Clone)]
pub(crate) enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Relative),
    Compare(Operand, Comparison, Operand),
    Matches { text: Operand, pattern: Pattern },
}

/// A query inside a filter.
#[derive(Debug, Clone)]
pub(crate) struct Relative {
    from_root: bool,
    segments: Vec<Segment>,
    is_singular: bool,
}

#[derive(Debug, Clone)]
struct Segment {
    descends: bool,
    selectors: Vec<Selector>,
}

#[derive(Debug, Clone)]
enum Selector {
    /// A key and its fingerprint.
    Name(String, u32),
    Wildcard,
    Index(i64),
    Slice(Option<i64>, Option<i64>, i64),
    Filter(Filter),
}

#[derive(Debug, Clone)]
pub(crate) enum Operand {
    Literal(Node<'static>),
    /// The one node that a query finds, or nothing.
    Value(Relative),
    Length(Box<Operand>),
    Count(Relative),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Comparison {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Debug, Clone)]
pub(crate) enum Pattern {
    Fixed(Regex),
    /// Taken from the document; `true` if it must match the whole text.
    Found(Operand, bool),
}

/// A node that a query found.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'h, 'a> {
    pub root: &'h Node<'a>,
    pub node: &'h Node<'a>,
    pub key: Option<&'h str>,
    pub path: &'h [u32],
}

impl Selector {
    fn name(name: &str) -> Self {
        Self::Name(name.into(), crate::support::spelling::fingerprint(name))
    }
}

impl Query {
    /// The keys along a query of plain names and wildcards (`None`), for looking its place up in a schema.
    pub fn as_path(&self) -> Option<Vec<Option<&str>>> {
        let steps = self.segments.iter().map(|segment| match &segment.selectors[..] {
            [Selector::Name(name, _)] if !segment.descends => Some(Some(name.as_str())),
            [_] if !segment.descends => Some(None),
            _ => None,
        });
        steps.collect()
    }
}

impl Hit<'_, '_> {
    pub fn path_to_child(&self, position: usize) -> Vec<u32> {
        [self.path, &[position as u32]].concat()
    }
}
