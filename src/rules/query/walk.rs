//! Follows names, `*` and `..`, and hands each other step to the library.
//!
//! The library writes out a path for every node that it passes. Left to it, these steps would double the time
//! of a reply (docs/figures.md).

use std::borrow::Cow;

use jsonpath_rust::parser::model::{
    Filter, FilterAtom, FnArg, JpQuery, Segment, Selector, Test, TestFunction,
};
use jsonpath_rust::query::queryable::Queryable;
use jsonpath_rust::query::state::State;
use jsonpath_rust::query::{Query as _, js_path_process};

use super::{Hit, Query};
use crate::tree::{Node, Sections};

type Found<'f, 'n, 'a> = &'f mut dyn FnMut(&'n Node<'a>, Option<&'n str>, &[u32]);

impl Query {
    /// Calls `found` for each match in `sections`. `path` is scratch space, so that a miss allocates nothing.
    pub fn each<'a>(
        &self,
        root: &Node<'a>,
        sections: Sections,
        path: &mut Vec<u32>,
        mut found: impl FnMut(Hit<'_, 'a>),
    ) {
        path.clear();
        let found: Found<'_, '_, 'a> = &mut |node, key, path| found(Hit { root, node, key, path });
        Walk { root, sections, path, found }.run(&self.segments, root, None);
    }
}

/// One of the nodes that `segments` find from `start`.
pub(super) fn find<'n, 'a>(
    segments: &[Segment],
    root: &'n Node<'a>,
    start: &'n Node<'a>,
) -> Option<&'n Node<'a>> {
    match segments {
        [] => Some(start),
        [Segment::Selector(Selector::Name(name)), rest @ ..] => {
            find(rest, root, Queryable::get(start, name)?)
        }
        _ => {
            let mut last = None;
            let found: Found<'_, 'n, 'a> = &mut |node, _, _| last = Some(node);
            Walk { root, sections: Sections::ALL, path: &mut Vec::new(), found }.run(segments, start, None);
            last
        }
    }
}

/// The library takes a single node only for a single test, so `&&` and `||` are followed here too.
pub(super) fn holds<'a>(filter: &Filter, root: &Node<'a>, current: &Node<'a>) -> bool {
    match filter {
        Filter::Or(parts) => parts.iter().any(|part| holds(part, root, current)),
        Filter::And(parts) => parts.iter().all(|part| holds(part, root, current)),
        Filter::Atom(FilterAtom::Filter { expr, not }) => holds(expr, root, current) != *not,
        Filter::Atom(FilterAtom::Test { expr, not }) if let Some(outcome) = walked(expr, root, current) => {
            outcome != *not
        }
        Filter::Atom(test) => test
            .process(State { root, ..State::root(current) })
            .ok_val()
            .is_some_and(|outcome| outcome.as_bool() == Some(true)),
    }
}

/// The outcome of an existence test, or of one of our functions; `None` for a test that is left to the library.
fn walked<'a>(test: &Test, root: &Node<'a>, current: &Node<'a>) -> Option<bool> {
    let node_at = |query: &Test| match query {
        Test::RelQuery(segments) => Some(find(segments, root, current)),
        Test::AbsQuery(query) => Some(find(&query.segments, root, root)),
        Test::Function(_) => None,
    };
    let Test::Function(function) = test else { return Some(node_at(test)?.is_some()) };
    let TestFunction::Custom(name, arguments) = &**function else { return None };
    let mut values = Vec::with_capacity(arguments.len());
    for argument in arguments {
        values.extend(match argument {
            FnArg::Test(query) => node_at(query)?.map(Cow::Borrowed),
            literal => literal.process(State::nothing(root)).ok_val().map(Cow::Owned),
        });
    }
    Node::extension_custom(name, values).as_bool()
}

pub(super) fn selectors_of(segment: &Segment) -> &[Selector] {
    match segment {
        Segment::Descendant(inner) => selectors_of(inner),
        Segment::Selector(only) => std::slice::from_ref(only),
        Segment::Selectors(all) => all,
    }
}

struct Walk<'w, 'n, 'a> {
    root: &'n Node<'a>,
    sections: Sections,
    path: &'w mut Vec<u32>,
    found: Found<'w, 'n, 'a>,
}

impl<'n, 'a> Walk<'_, 'n, 'a> {
    fn run(&mut self, segments: &[Segment], node: &'n Node<'a>, key: Option<&'n str>) {
        let Some((segment, rest)) = segments.split_first() else { return (self.found)(node, key, self.path) };
        // Most steps are names, and these need none of what follows.
        if let Segment::Selector(Selector::Name(name)) = segment {
            return self.step_to(name, rest, node);
        }
        self.fan_out(segments, node);
    }

    #[inline(never)]
    fn fan_out(&mut self, segments: &[Segment], node: &'n Node<'a>) {
        let Some((segment, rest)) = segments.split_first() else { return };
        let count = node.child_count();
        for selector in selectors_of(segment) {
            match selector {
                Selector::Name(name) => self.step_to(name, rest, node),
                Selector::Wildcard => (0..count).for_each(|index| self.step(rest, node, index)),
                Selector::Index(_) | Selector::Slice(..) => {
                    let Some(items) = node.as_list() else { continue };
                    let alone = JpQuery::new(vec![Segment::Selector(selector.clone())]);
                    let picked = js_path_process(&alone, node).unwrap_or_default();
                    for index in picked.iter().filter_map(|item| items.element_offset(item.val)) {
                        self.step(rest, node, index);
                    }
                }
                Selector::Filter(filter) => {
                    for (index, (_, child)) in node.children().enumerate() {
                        if holds(filter, self.root, child) {
                            self.step(rest, node, index);
                        }
                    }
                }
            }
        }
        if matches!(segment, Segment::Descendant(_)) {
            (0..count).for_each(|index| self.step(segments, node, index));
        }
    }

    #[inline(always)]
    fn step_to(&mut self, name: &str, segments: &[Segment], parent: &'n Node<'a>) {
        if let Some(index) = parent.as_object().and_then(|object| object.position(name)) {
            self.step(segments, parent, index);
        }
    }

    #[inline(always)]
    fn step(&mut self, segments: &[Segment], parent: &'n Node<'a>, index: usize) {
        let Some((key, child)) = parent.child(index) else { return };
        let member = || parent.as_object()?.at(index);
        if !segments.is_empty() && !child.is_container()
            || self.path.is_empty() && member().is_some_and(|section| !self.sections.has(section))
        {
            return;
        }
        self.path.push(index as u32);
        match segments {
            [] => (self.found)(child, key, self.path),
            _ => self.run(segments, child, key),
        }
        self.path.pop();
    }
}
