//! Moves code to another depth, or to another way of indenting, and leaves the text of its strings alone.

use foldhash::HashSet;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;

use crate::code::source::{Contents, Source, body_of, span};
use crate::support::text::{indent_of, line_start};

fn margin_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..indent_of(line)]
}

/// The margin of the first line of code.
pub(super) fn margin_of(code: &str) -> &str {
    let first = code.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    first.map_or("", |line| margin_at(line, 0))
}

/// What one level is indented by, going by the first definition.
pub(super) fn step_of(source: &Source) -> Option<&str> {
    let members = source.body().iter().filter_map(|statement| body_of(statement).first());
    members.map(|first| margin_at(source, span(first).start)).find(|step| !step.is_empty())
}

/// `code` with each margin changed. Docstrings move with the code; other strings are data.
fn with_margins(code: &str, change: impl Fn(&str) -> String) -> String {
    let opener = if margin_of(code).is_empty() { "" } else { "if 1:\n" };
    let source = Source::new(format!("{opener}{code}"));
    let inside = Contents::of(source.parsed().unwrap_or_default());
    let alone: HashSet<_> =
        inside.statements.iter().filter_map(|inner| Some(inner.as_expr_stmt()?.range)).collect();
    let is_data = |token: &&Token| token.string_flags().is_some() && !alone.contains(&token.range());
    let strings = Vec::from_iter(source.tokens().iter().filter(is_data).map(span));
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

/// `code` with each level indented by `step`. It stays as it is if its own levels differ in width.
pub(super) fn reindented(code: &Source, step: &str) -> Source {
    let Some(own) = step_of(code).filter(|own| *own != step) else { return code.clone() };
    let mut depth = 0;
    let is_even = code.tokens().iter().all(|token| {
        depth += usize::from(token.kind() == TokenKind::Indent);
        depth -= usize::from(token.kind() == TokenKind::Dedent && depth > 0);
        token.kind() != TokenKind::Indent || code[token.range()] == own.repeat(depth)
    });
    if is_even { Source::new(with_margins(code, |margin| margin.replace(own, step))) } else { code.clone() }
}
