//! RFC 9535 JSONPath on our tree. jsonpath-rust parses every query, and evaluates its comparisons,
//! functions, indexes and slices through `Queryable`.
//!
//! `prepare` corrects what the library gets wrong. `walk` and `prefilter` are for speed (docs/development.md).

pub(super) mod dead_end;
pub(super) mod paths;
pub(super) mod pattern;
pub(super) mod prefilter;
mod prepare;
mod queryable;
mod required_keys;
pub(super) mod selection;
pub(super) mod shown;
pub(super) mod steps;
mod walk;

use jsonpath_rust::parser::model::{self as ast, FilterAtom, Segment, Selector, Test};
use jsonpath_rust::parser::parse_json_path;

use crate::tree::Node;
use prefilter::{Depth, RequiredKeys};
use prepare::Preparer;

#[derive(Debug)]
pub(super) struct Query {
    pub source: String,
    segments: Vec<Segment>,
    pub required_keys: RequiredKeys,
    /// How deep the matches are.
    pub depth: Depth,
    /// Whether a match can depend on another part of the document than its own.
    pub reads_root: bool,
}

/// What stands after the `?` of a filter selector.
#[derive(Debug)]
pub(super) struct Filter {
    pub source: String,
    expression: ast::Filter,
    pub required_keys: RequiredKeys,
    pub reads_root: bool,
}

/// A node that a query found.
#[derive(Clone, Copy)]
pub(super) struct Hit<'h, 'a> {
    pub root: &'h Node<'a>,
    pub node: &'h Node<'a>,
    pub key: Option<&'h str>,
    pub path: &'h [u32],
}

impl<'h, 'a> Hit<'h, 'a> {
    pub fn at(root: &'h Node<'a>, path: &'h [u32]) -> Option<Self> {
        let (key, node) = path.iter().try_fold((None, root), |(_, node), step| node.child(*step as usize))?;
        Some(Self { root, node, key, path })
    }

    pub fn path_to_child(&self, position: usize) -> Vec<u32> {
        [self.path, &[position as u32]].concat()
    }
}

impl Query {
    pub fn parse(source: &str) -> Result<Self, String> {
        let invalid = |why| format!("invalid JSONPath `{source}`: {why}");
        let (mut segments, mut preparer) = (parse(source, 0).map_err(invalid)?, Preparer::default());
        let (required_keys, depth) = required_keys::of_segments(&segments, Depth::FromRoot(0));
        preparer.segments(&mut segments).map_err(invalid)?;
        Ok(Self { source: source.into(), segments, required_keys, depth, reads_root: preparer.reads_root })
    }

    /// A query for one node, such as `@.kind` or `$.kind`.
    pub fn parse_singular(source: &str) -> Result<Self, String> {
        let mut expression = parse_filter(source)?;
        // Stored packs may have the query in parentheses.
        while let ast::Filter::Atom(FilterAtom::Filter { expr, not: false }) = expression {
            expression = *expr;
        }
        if let ast::Filter::Atom(FilterAtom::Test { expr, not: false }) = &expression
            && let Test::RelQuery(segments) | Test::AbsQuery(ast::JpQuery { segments }) = &**expr
            && prepare::is_singular(segments)
        {
            let reads_root = matches!(**expr, Test::AbsQuery(_));
            let required_keys = required_keys::of_filter(&expression, Depth::MATCH);
            let (source, segments) = (source.into(), segments.clone());
            return Ok(Self { source, segments, required_keys, depth: Depth::Any, reads_root });
        }
        Err("expected a query for one node, such as `@` or `@.kind`".into())
    }

    /// The node that a query from `parse_singular` finds.
    pub fn find<'h, 'a>(&self, hit: Hit<'h, 'a>) -> Option<&'h Node<'a>> {
        walk::find(&self.segments, hit.root, if self.reads_root { hit.root } else { hit.node })
    }
}

impl Filter {
    pub fn parse(source: &str) -> Result<Self, String> {
        let (mut expression, mut preparer) = (parse_filter(source)?, Preparer::default());
        let required_keys = required_keys::of_filter(&expression, Depth::MATCH);
        preparer.filter(&mut expression)?;
        Ok(Self { source: source.into(), expression, required_keys, reads_root: preparer.reads_root })
    }

    pub fn holds(&self, hit: Hit<'_, '_>) -> bool {
        walk::holds(&self.expression, hit.root, hit.node)
    }
}

fn parse_filter(source: &str) -> Result<ast::Filter, String> {
    match <[_; 1]>::try_from(parse(&format!("$[?{source}]"), 3)?) {
        Ok([Segment::Selector(Selector::Filter(only))]) => Ok(only),
        _ => Err("expected one filter expression, such as `@.size > 3`".into()),
    }
}

/// `added` is how many characters were put before the user's text.
fn parse(source: &str, added: usize) -> Result<Vec<Segment>, String> {
    check_nesting(source)?;
    parse_json_path(source.trim()).map(|query| query.segments).map_err(|error| {
        let error = error.to_string();
        let position = error.split_once("--> ").and_then(|(_, rest)| rest.lines().next()?.split_once(':'));
        let Some(Ok(column)) = position.map(|(_, column)| column.trim().parse::<usize>()) else {
            return error;
        };
        format!("it stops making sense at character {}", column.saturating_sub(added).max(1))
    })
}

/// The grammar recurses at every bracket, and its time doubles with each level of selectors and calls.
fn check_nesting(source: &str) -> Result<(), String> {
    let (mut open, mut quote, mut previous) = (Vec::new(), None, b' ');
    let mut bytes = source.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', Some(_)) => _ = bytes.next(),
            (_, Some(opening)) => quote = (byte != opening).then_some(opening),
            (b'\'' | b'"', _) => quote = Some(byte),
            (b'[' | b'(', _) => open.push(byte == b'[' || previous.is_ascii_alphabetic()),
            (b']' | b')', _) => _ = open.pop(),
            _ => {}
        }
        if open.iter().filter(|is_costly| **is_costly).count() > 8 {
            return Err("its brackets nest deeper than 8 levels".into());
        }
        if open.len() > 32 {
            return Err("its parentheses nest deeper than 32 levels".into());
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    Ok(())
}
