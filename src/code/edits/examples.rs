//! Tells the patch in a fence from examples of its use, such as `print(mean([1, 2]))`.

use foldhash::HashSet;
use ruff_python_ast::Stmt;

use super::outline::Part;
use super::pairing::Pair;
use crate::code::source::{Contents, called_name};

/// What the file has, which is the same for each fence.
pub(super) struct Known<'t> {
    /// Its functions and classes.
    defined: HashSet<&'t str>,
    read: HashSet<&'t str>,
    of_tests: HashSet<&'t str>,
}

impl<'t> Known<'t> {
    pub fn of(old: &[Part<'t>]) -> Self {
        Self {
            defined: old.iter().filter(|part| !part.is_test).filter_map(|part| part.name).collect(),
            read: old.iter().flat_map(Part::reads).collect(),
            of_tests: old.iter().filter(|part| part.is_test).flat_map(Part::binds).collect(),
        }
    }
}

/// Marks as tests the parts that are examples of use, and unmarks the helpers that only look like tests.
pub(super) fn set_aside<'t>(known: &Known<'t>, new: &mut [Part<'t>], pairs: &[Pair], is_whole: bool) {
    let edited = new.iter().zip(pairs).filter(|(_, pair)| !pair.is_same());
    let own: HashSet<_> = edited.filter_map(|(part, _)| part.name).collect();
    let needed: HashSet<_> =
        new.iter().filter(|part| !part.is_test && part.name.is_some()).flat_map(Part::reads).collect();
    let calls = |part: &Part<'_>, is_wanted: &dyn Fn(&str) -> bool| part.contents().called().any(is_wanted);
    let is_defined = |name: &str| own.contains(name) || known.defined.contains(name);
    let is_example = |part: &Part<'_>| {
        let is_tried = |name: &str| own.contains(name) || own.is_empty() && is_defined(name);
        let tries_it = matches!(part.statements[..], [Stmt::Expr(alone)] if called_name(&alone.value).is_none_or(is_tried));
        let is_loose = part.name.is_none() && !part.is_docstring();
        is_loose && (part.is_main_block() || prints_or_checks(&part.contents()) || tries_it)
    };
    let imports_itself = |part: &Part<'_>| {
        part.is_import() && part.binds().into_iter().any(|name| known.defined.contains(name))
    };
    let is_fresh = |pair: &Pair| *pair == Pair::New || matches!(pair, Pair::Alike(_)) && !is_whole;
    let has_example =
        new.iter().zip(pairs).any(|(part, pair)| is_fresh(pair) && (part.is_test || is_example(part)));
    let is_changed = |(part, pair): (&Part<'_>, &Pair)| {
        part.name.is_some() && matches!(pair, Pair::Changed(_)) && !part.is_test
    };
    let changes_definition = new.iter().zip(pairs).any(is_changed);
    // A script's own last lines, given alone, are an edit of them.
    let is_one_edit = matches!(pairs, [Pair::Alike(_)]) && !new[0].is_test;
    if is_one_edit {
        return;
    }
    let is_only_use = !changes_definition && (own.is_empty() || new.iter().any(imports_itself));
    if has_example && !is_whole && is_only_use {
        return new.iter_mut().for_each(|part| part.is_test = true);
    }
    for (part, pair) in new.iter_mut().zip(pairs) {
        part.is_test = match part.name {
            Some(name) if needed.contains(name) || known.read.contains(name) => known.of_tests.contains(name),
            _ => part.is_test || is_fresh(pair) && is_example(part),
        };
    }
    // A statement is part of an example if only examples read what it binds, or if it reads their variables.
    for _ in 0..4 {
        let reads = |is_test: bool| {
            HashSet::from_iter(new.iter().filter(|part| part.is_test == is_test).flat_map(Part::reads))
        };
        let binding =
            new.iter().filter(|part| !part.is_test && (part.name.is_some() || !part.binds().is_empty()));
        let in_definitions: HashSet<_> = binding.flat_map(Part::reads).collect();
        let (by_examples, by_code) = (reads(true), reads(false));
        let variables: HashSet<_> =
            new.iter().filter(|part| part.is_test && part.name.is_none()).flat_map(Part::binds).collect();
        for (part, _) in new.iter_mut().zip(pairs).filter(|(part, pair)| is_fresh(pair) && !part.is_test) {
            let bound = part.binds();
            let is_idle =
                bound.iter().all(|name| !in_definitions.contains(name) && !known.read.contains(name));
            let is_in_example = bound.iter().any(|name| by_examples.contains(name));
            let is_result =
                || bound.iter().any(|name| name.contains(char::is_lowercase)) && calls(part, &is_defined);
            part.is_test = is_idle
                && match part.name {
                    // A new function that an example calls may be the very one that was missing.
                    Some(_) => is_in_example && changes_definition && calls(part, &|name| name == "print"),
                    None if part.is_import() => {
                        is_in_example && bound.iter().all(|name| !by_code.contains(name))
                    }
                    None => is_in_example || is_result() || part.reads().any(|name| variables.contains(name)),
                };
        }
    }
}

/// For a fence with no definition: it prints or checks something, and does not repeat a line of a script.
pub(super) fn is_all_example(body: &[Stmt]) -> bool {
    let inside = Contents::of(body);
    body.len() > 1 && prints_or_checks(&inside) && inside.returned().next().is_none()
}

fn prints_or_checks(code: &Contents<'_>) -> bool {
    code.has_checks() || code.called().any(|name| name == "print" || name == "pprint")
}
