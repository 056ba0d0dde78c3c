//! A query as plain paths, to compare with a schema or with another query.

use itertools::{Itertools, chain};
use jsonpath_rust::parser::model::{self as ast, FilterAtom, FnArg, Segment, Selector, Test, TestFunction};

use super::prepare::as_argument;
use super::queryable::ITSELF;
use super::walk::selectors_of;
use super::{Filter, Query};

/// A query with several names in each of many steps stands for more paths than are worth checking.
const MOST_PATHS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Hash, derive_more::Display)]
pub(in crate::rules) enum PathStep {
    #[display(".{_0}")]
    Key(String),
    /// An index or a slice.
    #[display("[*]")]
    Item,
    /// A wildcard or a filter.
    #[display("[*]")]
    Any,
    /// The next step may be taken at any depth.
    #[display(".")]
    Below,
}

pub(in crate::rules) type Path = Vec<PathStep>;

/// A query inside a filter.
pub(super) struct Reference {
    pub is_absolute: bool,
    pub segments: Vec<Segment>,
}

impl Query {
    pub fn paths(&self) -> Vec<Path> {
        paths_of(&self.segments)
    }

    /// The paths of a query from `parse_singular`, if `@` is at one of `places`.
    pub fn paths_from(&self, places: &[Path]) -> Vec<Path> {
        Reference { is_absolute: self.reads_root, segments: self.segments.clone() }.paths(places)
    }

    /// The paths that its filters read, from the root.
    pub fn tested_paths(&self) -> Vec<Path> {
        let of_segment = |(index, segment)| {
            let read = filters_of(segment).flat_map(references);
            read.flat_map(move |reference| reference.paths(&paths_of(&self.segments[..=index])))
        };
        self.segments.iter().enumerate().flat_map(of_segment).collect()
    }
}

impl Filter {
    /// The paths that it reads, from the root, if `@` is at one of `places`.
    pub fn tested_paths(&self, places: &[Path]) -> Vec<Path> {
        references(&self.expression).iter().flat_map(|reference| reference.paths(places)).collect()
    }
}

impl Reference {
    fn paths(&self, places: &[Path]) -> Vec<Path> {
        let places = if self.is_absolute { &[Vec::new()] } else { places };
        let pairs = places.iter().cartesian_product(paths_of(&self.segments));
        pairs.map(|(place, rest)| [&place[..], &rest].concat()).take(MOST_PATHS).collect()
    }
}

pub(super) fn paths_of(segments: &[Segment]) -> Vec<Path> {
    let choices = segments.iter().filter(|segment| **segment != Segment::name(ITSELF)).map(|segment| {
        let below = matches!(segment, Segment::Descendant(_)).then_some(PathStep::Below);
        selectors_of(segment).iter().map(move |selector| {
            let step = match selector {
                Selector::Name(name) => PathStep::Key(name.clone()),
                Selector::Index(_) | Selector::Slice(..) => PathStep::Item,
                Selector::Wildcard | Selector::Filter(_) => PathStep::Any,
            };
            Vec::from_iter(chain!(below.clone(), [step]))
        })
    });
    choices.multi_cartesian_product().map(|steps| steps.concat()).take(MOST_PATHS).collect()
}

pub(super) fn filters_of(segment: &Segment) -> impl Iterator<Item = &ast::Filter> {
    let selectors = selectors_of(segment).iter();
    selectors.filter_map(|selector| if let Selector::Filter(filter) = selector { Some(filter) } else { None })
}

pub(super) fn references(filter: &ast::Filter) -> Vec<Reference> {
    match filter {
        ast::Filter::Or(parts) | ast::Filter::And(parts) => parts.iter().flat_map(references).collect(),
        ast::Filter::Atom(FilterAtom::Filter { expr, .. }) => references(expr),
        ast::Filter::Atom(FilterAtom::Test { expr, .. }) => in_test(expr),
        ast::Filter::Atom(FilterAtom::Comparison(sides)) => <[_; 2]>::from(sides.vals())
            .into_iter()
            .flat_map(|side| in_argument(&as_argument(side)))
            .collect(),
    }
}

fn in_test(test: &Test) -> Vec<Reference> {
    match test {
        Test::RelQuery(segments) => vec![Reference { is_absolute: false, segments: segments.clone() }],
        Test::AbsQuery(query) => vec![Reference { is_absolute: true, segments: query.segments.clone() }],
        Test::Function(function) => match &**function {
            TestFunction::Custom(_, arguments) => arguments.iter().flat_map(in_argument).collect(),
            TestFunction::Length(subject) => in_argument(subject),
            TestFunction::Value(subject) | TestFunction::Count(subject) => in_argument(subject),
            TestFunction::Search(subject, _) | TestFunction::Match(subject, _) => in_argument(subject),
        },
    }
}

fn in_argument(argument: &FnArg) -> Vec<Reference> {
    if let FnArg::Test(test) = argument { in_test(test) } else { Vec::new() }
}
