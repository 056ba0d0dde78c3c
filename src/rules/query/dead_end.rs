//! Says why a query matches nothing: where its path ends, and what is there.

use itertools::Itertools;
use jsonpath_rust::parser::model::{self as ast, Segment, Selector};

use super::shown::shown;
use super::steps::{filters_of, paths_of, references};
use super::walk::{self, Found, Walk, selectors_of};
use super::{Filter, Hit, Query};
use crate::schema::Schema;
use crate::support::spelling::hint;
use crate::tree::{Node, Sections};

/// How many of the places where a path ends are described, and of the values that a filter has refused there.
const MOST_SHOWN: usize = 5;

pub(in crate::rules) struct DeadEnd<'q> {
    pub pointer: String,
    /// The one key that the next step asks for.
    pub key: Option<&'q str>,
    pub reason: String,
}

impl Query {
    /// The paths of what its first `steps` steps find.
    fn reached(&self, root: &Node<'_>, steps: usize) -> Vec<Vec<u32>> {
        let (mut paths, path) = (Vec::new(), &mut Vec::new());
        let found: Found<'_, '_, '_> = &mut |_, _, path| paths.push(path.to_vec());
        Walk { root, sections: Sections::ALL, path, found }.run(&self.segments[..steps], root, None);
        paths
    }

    pub fn matches(&self, root: &Node<'_>) -> Vec<Vec<u32>> {
        self.reached(root, self.segments.len())
    }

    /// How many steps find something, and where the next one finds nothing.
    pub fn dead_ends(&self, root: &Node<'_>, schema: &Schema) -> (usize, Vec<DeadEnd<'_>>) {
        let steps =
            (1..=self.segments.len()).take_while(|steps| !self.reached(root, *steps).is_empty()).count();
        let Some(next) = self.segments.get(steps) else { return (steps, Vec::new()) };
        let key = if let Segment::Selector(Selector::Name(key)) = next { Some(key.as_str()) } else { None };
        let describe = |path: &Vec<u32>| {
            let reason = reason(next, root, root.descend(path)?, schema);
            Some(DeadEnd { pointer: root.place(path).pointer, key, reason })
        };
        (steps, self.reached(root, steps).iter().take(MOST_SHOWN).filter_map(describe).collect())
    }
}

fn keys_below<'n>(node: &'n Node<'_>, is_deep: bool) -> Vec<&'n str> {
    let deeper = |child| if is_deep { keys_below(child, true) } else { Vec::new() };
    node.children().flat_map(|(key, child)| key.into_iter().chain(deeper(child))).collect()
}

fn reason<'a>(step: &Segment, root: &Node<'a>, node: &Node<'a>, schema: &Schema) -> String {
    let (found, is_deep) = (shown(Some(node), schema), matches!(step, Segment::Descendant(_)));
    let name =
        |selector: &'_ Selector| if let Selector::Name(name) = selector { Some(name.clone()) } else { None };
    let names: Vec<_> = selectors_of(step).iter().filter_map(name).collect();
    if let Some(first) = names.first() {
        let near =
            match node.as_list().is_some_and(|items| items.iter().any(|item| item.get(first).is_some())) {
                true => "; its items have that key, so put `[*]` before it".into(),
                false => hint(first, keys_below(node, is_deep)),
            };
        let anywhere = if is_deep { " at any depth" } else { "" };
        return format!("there is no key `{}`{anywhere} in {found}{near}", names.join("` or `"));
    }
    let Some(filter) = filters_of(step).next().filter(|_| node.child_count() > 0) else {
        return format!("there is no such item in {found}");
    };
    let refused = node.children().enumerate().take(MOST_SHOWN).map(|(index, (key, child))| {
        let name = key.map_or_else(|| format!("item {index}"), |key| format!("`{key}`"));
        format!("for {name}, {}", readings(filter, root, child, schema))
    });
    format!("nothing in {found} passes the filter: {}", refused.format("; "))
}

impl Filter {
    /// The values that it reads, such as `@.unit is "kg"`.
    pub fn readings(&self, hit: Hit<'_, '_>, schema: &Schema) -> String {
        readings(&self.expression, hit.root, hit.node, schema)
    }
}

fn readings<'a>(filter: &ast::Filter, root: &Node<'a>, current: &Node<'a>, schema: &Schema) -> String {
    let read = references(filter).into_iter().map(|reference| {
        let (sign, start) = if reference.is_absolute { ('$', root) } else { ('@', current) };
        let steps = paths_of(&reference.segments).into_iter().next().unwrap_or_default();
        let found = walk::find(&reference.segments, root, start);
        format!("{sign}{} is {}", steps.iter().format(""), shown(found, schema))
    });
    read.unique().take(8).join(", ")
}
