//! A file as a list of top-level parts that together are all of its text.

use std::ops::Range;

use foldhash::HashSet;
use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;

use crate::code::source::program::Program;
use crate::code::source::walk::{Contents, defined_name, global_uses};
use crate::code::source::{on_deep_stack, recover, syntax};
use crate::support::text::{line_end, line_start};

pub(super) struct Part<'t> {
    /// Where the blank lines and comments above it start.
    pub lead: usize,
    /// Whole lines.
    pub lines: Range<usize>,
    /// More than one if they share a line, and none if it does not parse.
    pub statements: Vec<&'t Stmt>,
    /// Of a function or a class.
    pub name: Option<&'t str>,
    pub is_test: bool,
}

pub(super) struct Outline<'t> {
    pub text: &'t str,
    pub parts: Vec<Part<'t>>,
}

pub(super) fn lines_of(text: &str, range: Range<usize>) -> Range<usize> {
    line_start(text, range.start)..(line_end(text, range.end) + 1).min(text.len())
}

impl<'t> Outline<'t> {
    pub fn new(program: &Program<'t>, broken: &[Range<usize>]) -> Self {
        let text = program.source;
        let tests: HashSet<_> = program.test_statements().into_iter().map(Ranged::start).collect();
        let part = |range: Range<usize>, statement: Option<&'t Stmt>| Part {
            lead: 0,
            name: statement.map_or_else(|| written_name(&text[range.clone()]), defined_name),
            lines: lines_of(text, range),
            statements: Vec::from_iter(statement),
            is_test: statement.is_some_and(|statement| tests.contains(&statement.start())),
        };
        let parsed = program.body.iter().map(|statement| part(statement.range().into(), Some(statement)));
        let mut found: Vec<_> = parsed.chain(broken.iter().map(|range| part(range.clone(), None))).collect();
        found.sort_by_key(|part| part.lines.start);
        let mut parts = Vec::<Part<'t>>::new();
        for part in found {
            match parts.last_mut() {
                Some(last) if part.lines.start < last.lines.end => {
                    last.lines.end = last.lines.end.max(part.lines.end);
                    last.statements.extend(part.statements);
                }
                last => {
                    let lead = last.map_or(0, |last| last.lines.end);
                    parts.push(Part { lead, ..part });
                }
            }
        }
        Self { text, parts }
    }

    pub fn code(&self) -> impl Iterator<Item = &Part<'t>> {
        self.parts.iter().filter(|part| !part.is_test)
    }

    pub fn lines(&self, part: &Part<'_>) -> &'t str {
        &self.text[part.lines.clone()]
    }

    pub fn with_lead(&self, part: &Part<'_>) -> &'t str {
        &self.text[part.lead..part.lines.end]
    }
}

impl<'t> Part<'t> {
    pub fn is_import(&self) -> bool {
        !self.statements.is_empty()
            && self.statements.iter().all(|inner| inner.is_import_stmt() || inner.is_import_from_stmt())
    }

    fn is_assignment(&self) -> bool {
        matches!(self.statements[..], [Stmt::Assign(_) | Stmt::AnnAssign(_)]) && !self.binds().is_empty()
    }

    /// It does something besides giving a name its meaning.
    pub fn is_action(&self) -> bool {
        let is_text = matches!(self.statements[..], [Stmt::Expr(alone)] if alone.value.is_literal_expr());
        !self.statements.is_empty()
            && self.name.is_none()
            && !self.is_import()
            && !self.is_assignment()
            && !is_text
    }

    pub fn binds(&self) -> Vec<&'t str> {
        let inside = Contents::in_scope(self.statements.iter().copied());
        let imported = inside.imports().into_iter().map(|(name, ..)| name);
        inside.assigned().chain(imported).chain(self.name.filter(|_| self.statements.is_empty())).collect()
    }

    pub fn reads(&self) -> impl Iterator<Item = &'t str> {
        let uses = self.statements.iter().flat_map(|statement| global_uses(statement));
        uses.filter(|name| name.ctx.is_load()).map(|name| name.id.as_str())
    }

    pub fn is_same(&self, other: &Part<'_>) -> bool {
        self.statements.len() == other.statements.len()
            && self.statements.iter().zip(&other.statements).all(|(a, b)| syntax::is_same_statement(a, b))
    }

    /// Whether `other` is this part, or a new version of it.
    pub fn corresponds(&self, other: &Part<'_>) -> bool {
        match self.name {
            Some(_) => self.name == other.name,
            None => {
                self.is_same(other)
                    || self.is_assignment() && other.is_assignment() && self.binds() == other.binds()
            }
        }
    }
}

/// The name that a function or a class has, read without parsing it.
fn written_name(text: &str) -> Option<&str> {
    let header = text.lines().find(|line| !line.starts_with('@'))?;
    let rest = ["def ", "async def ", "class "].iter().find_map(|start| header.strip_prefix(start))?;
    recover::words(rest).first().copied()
}

pub(super) fn defines(code: &str) -> bool {
    code.lines().any(|line| written_name(line).is_some())
}

pub(super) fn is_bare_code(text: &str) -> bool {
    defines(text) && syntax::parse(text).is_ok()
}

pub(super) fn is_broken_test(text: &str) -> bool {
    ["if __name__", "assert ", "def test", "class Test"].iter().any(|start| text.starts_with(start))
}

/// If not, a patch must bring the tests with their syntax mended.
pub(crate) fn has_readable_tests(code: &str) -> bool {
    let broken = on_deep_stack(|| recover::parse_around_faults(code).map(|(_, broken)| broken)).flatten();
    broken.is_some_and(|broken| !broken.into_iter().any(|range| is_broken_test(&code[range])))
}
