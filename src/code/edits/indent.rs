//! Moves code to another depth, or to another way of indenting, and leaves the text of its strings alone.

use std::ops::Range;

use foldhash::HashSet;
use ruff_python_ast::Stmt;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;

use crate::code::source::syntax;
use crate::code::source::walk::{Contents, body_of};
use crate::support::text::{indent_of, line_start};

pub(super) fn margin_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..indent_of(line)]
}

/// The margin of the first line of code.
pub(super) fn margin_of(code: &str) -> &str {
    let first = code.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    first.map_or("", |line| margin_at(line, 0))
}

/// What one level is indented by, going by the first definition.
pub(super) fn step_of<'t>(text: &'t str, body: &[Stmt]) -> Option<&'t str> {
    let members = body.iter().filter_map(|statement| body_of(statement).first());
    members.map(|first| margin_at(text, first.start().to_usize())).find(|step| !step.is_empty())
}

/// `code` with each margin changed. Docstrings move with the code; other strings are data.
fn with_margins(code: &str, change: impl Fn(&str) -> String) -> String {
    let opener = if margin_of(code).is_empty() { "" } else { "if 1:\n" };
    let strings: Vec<Range<usize>> = syntax::parse(&format!("{opener}{code}")).map_or(Vec::new(), |tree| {
        let inside = Contents::of(tree.suite());
        let alone: HashSet<_> =
            inside.statements.iter().filter_map(|inner| Some(inner.as_expr_stmt()?.range)).collect();
        let is_data = |token: &&Token| token.string_flags().is_some() && !alone.contains(&token.range());
        tree.tokens().iter().filter(is_data).map(|token| token.range().into()).collect()
    });
    let mut at = opener.len();
    let moved = code.split_inclusive('\n').map(|line| {
        let around = strings.get(strings.partition_point(|string| string.end < at));
        let stays = line.trim().is_empty() || around.is_some_and(|string| string.start < at);
        at += line.len();
        let (margin, rest) = line.split_at(indent_of(line));
        if stays { line.into() } else { change(margin) + rest }
    });
    moved.collect()
}

pub(super) fn moved_to(code: &str, margin: &str) -> String {
    match margin_of(code) {
        own if own == margin => code.into(),
        own => with_margins(code, |line| {
            line.strip_prefix(own).map_or(line.into(), |deeper| format!("{margin}{deeper}"))
        }),
    }
}

/// `code` indented by `step`. `None` if it already is, or if its own levels differ in width.
pub(super) fn restepped(code: &str, step: &str) -> Option<String> {
    let (tree, mut depth) = (syntax::parse(code).ok()?, 0);
    let own = step_of(code, tree.suite()).filter(|own| *own != step)?;
    let is_even = tree.tokens().iter().all(|token| {
        depth += usize::from(token.kind() == TokenKind::Indent);
        depth -= usize::from(token.kind() == TokenKind::Dedent && depth > 0);
        token.kind() != TokenKind::Indent || code[token.range()] == own.repeat(depth)
    });
    is_even.then(|| with_margins(code, |margin| margin.replace(own, step)))
}
