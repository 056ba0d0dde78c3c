//! Follows names, `*` and `..`, and hands each other step to the library.
//!
//! The library writes out a path for every node that it passes. Left to it, these steps would double the time
//! of a reply (docs/development.md).

use std::borrow::Cow;

use jsonpath_rust::parser::model::{
    Filter, FilterAtom, FnArg, JpQuery, Literal, Segment, Selector, Test, TestFunction,
};
use jsonpath_rust::query::queryable::Queryable;
use jsonpath_rust::query::state::State;
use jsonpath_rust::query::{Query as _, js_path_process};

use super::queryable::compare;
use crate::tree::{Data, Member, Node, Object, Sections};

pub(super) type Found<'f, 'n, 'a> = &'f mut dyn FnMut(&'n Node<'a>, Option<&'n str>, &[u32]);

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
pub(super) fn holds<'a>(filter: &'a Filter, root: &Node<'a>, current: &Node<'a>) -> bool {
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
fn walked<'a>(test: &'a Test, root: &Node<'a>, current: &Node<'a>) -> Option<bool> {
    let node_at = |query: &Test| match query {
        Test::RelQuery(segments) => Some(find(segments, root, current)),
        Test::AbsQuery(query) => Some(find(&query.segments, root, root)),
        Test::Function(_) => None,
    };
    let Test::Function(function) = test else { return Some(node_at(test)?.is_some()) };
    let TestFunction::Custom(name, arguments) = &**function else { return None };
    let [left, right] = &arguments[..] else { return None };
    let value_of = |argument: &'a FnArg| match argument {
        FnArg::Test(query) => Some(node_at(query)?.map(Cow::Borrowed)),
        // Borrowed, where the library would copy it for each node.
        FnArg::Literal(Literal::String(text)) => Some(Some(Cow::Owned(Data::String(text.into()).into()))),
        literal => Some(literal.process(State::nothing(root)).ok_val().map(Cow::Owned)),
    };
    Some(compare(name, value_of(left)?.as_deref(), value_of(right)?.as_deref()))
}

#[inline]
pub(super) fn selectors_of(segment: &Segment) -> &[Selector] {
    match segment {
        Segment::Descendant(inner) => selectors_of(inner),
        Segment::Selector(only) => std::slice::from_ref(only),
        Segment::Selectors(all) => all,
    }
}

/// Calls `found` for each match in `sections`. The caller lends `path`, so that a miss allocates nothing.
pub(super) struct Walk<'w, 'n, 'a> {
    pub root: &'n Node<'a>,
    pub sections: Sections,
    pub path: &'w mut Vec<u32>,
    pub found: Found<'w, 'n, 'a>,
}

impl<'n, 'a> Walk<'_, 'n, 'a> {
    #[inline(always)]
    pub fn run(&mut self, segments: &[Segment], node: &'n Node<'a>, key: Option<&'n str>) {
        match (segments.split_first(), &node.data) {
            (None, _) => (self.found)(node, key, self.path),
            (Some(_), Data::Object(object)) => self.in_object(segments, object),
            (Some(_), Data::List(items)) => self.in_list(segments, node, items),
            _ => {}
        }
    }

    fn in_object(&mut self, segments: &[Segment], object: &'n Object<'a>) {
        let [segment, rest @ ..] = segments else { return };
        for selector in selectors_of(segment) {
            let filter = match selector {
                Selector::Name(name) => {
                    if let Some(index) = object.position(name) {
                        self.enter_member(rest, index, &object.iter().as_slice()[index]);
                    }
                    continue;
                }
                Selector::Index(_) | Selector::Slice(..) => continue,
                Selector::Wildcard => None,
                Selector::Filter(filter) => Some(filter),
            };
            for (index, member) in object.iter().enumerate() {
                if filter.is_none_or(|filter| holds(filter, self.root, &member.value)) {
                    self.enter_member(rest, index, member);
                }
            }
        }
        if matches!(segment, Segment::Descendant(_)) {
            object.iter().enumerate().for_each(|(index, member)| self.enter_member(segments, index, member));
        }
    }

    fn in_list(&mut self, segments: &[Segment], list: &'n Node<'a>, items: &'n [Node<'a>]) {
        let [segment, rest @ ..] = segments else { return };
        for selector in selectors_of(segment) {
            let filter = match selector {
                Selector::Name(_) => continue,
                Selector::Index(_) | Selector::Slice(..) => {
                    for index in picked(selector, list, items) {
                        self.enter(rest, index, &items[index], None);
                    }
                    continue;
                }
                Selector::Wildcard => None,
                Selector::Filter(filter) => Some(filter),
            };
            for (index, item) in items.iter().enumerate() {
                if filter.is_none_or(|filter| holds(filter, self.root, item)) {
                    self.enter(rest, index, item, None);
                }
            }
        }
        if matches!(segment, Segment::Descendant(_)) {
            items.iter().enumerate().for_each(|(index, item)| self.enter(segments, index, item, None));
        }
    }

    #[inline(always)]
    fn enter_member(&mut self, segments: &[Segment], index: usize, member: &'n Member<'a>) {
        if !self.path.is_empty() || self.sections.has(member) {
            self.enter(segments, index, &member.value, Some(member.key()));
        }
    }

    #[inline(always)]
    fn enter(&mut self, segments: &[Segment], index: usize, child: &'n Node<'a>, key: Option<&'n str>) {
        if segments.is_empty() || child.is_container() {
            self.path.push(index as u32);
            self.run(segments, child, key);
            self.path.pop();
        }
    }
}

/// The positions that an index or a slice selects.
#[inline(never)]
fn picked<'a>(selector: &Selector, list: &Node<'a>, items: &[Node<'a>]) -> Vec<usize> {
    let alone = JpQuery::new(vec![Segment::Selector(selector.clone())]);
    let found = js_path_process(&alone, list).unwrap_or_default();
    found.iter().filter_map(|item| items.element_offset(item.val)).collect()
}
