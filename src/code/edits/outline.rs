//! A file, or the body of a class, as a list of parts that together are all of its text.

use std::ops::Range;

use foldhash::HashSet;
use ruff_python_ast::Stmt;
use ruff_python_ast::comparable::ComparableStmt;
use ruff_text_size::Ranged;

use crate::code::source::program::{Program, as_main_block};
use crate::code::source::walk::{Contents, defined_name, docstring, global_uses};
use crate::code::source::{on_deep_stack, recover};
use crate::support::text::{line_end, line_start};

#[derive(Clone)]
pub(super) struct Part<'t> {
    /// All of the text that it is in.
    pub source: &'t str,
    /// Where the blank lines and comments above it start.
    pub lead: usize,
    /// Whole lines.
    pub lines: Range<usize>,
    /// More than one if they share a line, and none if it does not parse.
    pub statements: Vec<&'t Stmt>,
    /// Of a function or a class, or of whatever does not parse.
    pub name: Option<&'t str>,
    pub is_test: bool,
}

pub(super) fn lines_of(text: &str, range: Range<usize>) -> Range<usize> {
    line_start(text, range.start)..(line_end(text, range.end) + 1).min(text.len())
}

pub(super) fn of_file<'t>(program: &Program<'t>, broken: &[Range<usize>]) -> Vec<Part<'t>> {
    let tests: HashSet<_> = program.test_statements().into_iter().map(Ranged::start).collect();
    let mut parts = joined(program.source, program.body, broken, 0);
    parts.iter_mut().for_each(|part| {
        part.is_test = part.statements.first().is_some_and(|first| tests.contains(&first.start()))
    });
    parts
}

/// The lines of a class's header, and its members.
pub(super) type Class<'t> = (Range<usize>, Vec<Part<'t>>);

/// `None` for any other part, and for a class on one line.
pub(super) fn of_class<'t>(part: &Part<'t>) -> Option<Class<'t>> {
    let [Stmt::ClassDef(class)] = part.statements[..] else { return None };
    let last = class.arguments.as_ref().map_or(class.name.end(), |bases| bases.end());
    let header = lines_of(part.source, part.lines.start..last.to_usize());
    (class.body.first()?.start().to_usize() >= header.end)
        .then(|| (header.clone(), joined(part.source, &class.body, &[], header.end)))
}

fn joined<'t>(source: &'t str, body: &'t [Stmt], broken: &[Range<usize>], start: usize) -> Vec<Part<'t>> {
    let part = |range: Range<usize>, statement: Option<&'t Stmt>| Part {
        source,
        lead: start,
        name: statement.map_or_else(|| recover::written_name(&source[range.clone()]), defined_name),
        lines: lines_of(source, range),
        statements: Vec::from_iter(statement),
        is_test: false,
    };
    let parsed = body.iter().map(|statement| part(statement.range().into(), Some(statement)));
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
                let lead = last.map_or(start, |last| last.lines.end);
                parts.push(Part { lead, ..part });
            }
        }
    }
    parts
}

impl<'t> Part<'t> {
    pub fn text(&self) -> &'t str {
        &self.source[self.lines.clone()]
    }

    pub fn above(&self) -> &'t str {
        &self.source[self.lead..self.lines.start]
    }

    /// Where the comments that are about it start. Those that start a file are about the file.
    pub fn top(&self) -> usize {
        let comments = self
            .above()
            .split_inclusive('\n')
            .rev()
            .take_while(|line| !line.trim().is_empty() && self.lead > 0);
        self.lines.start - comments.map(str::len).sum::<usize>()
    }

    pub fn is_import(&self) -> bool {
        !self.statements.is_empty()
            && self.statements.iter().all(|inner| inner.is_import_stmt() || inner.is_import_from_stmt())
    }

    pub fn is_docstring(&self) -> bool {
        self.statements.first().is_some_and(|first| docstring(std::slice::from_ref(*first)).is_some())
    }

    /// A statement of the code that is there for its effect.
    pub fn is_action(&self) -> bool {
        self.key().is_none() && !self.is_import() && !self.is_docstring() && !self.is_test
    }

    /// `pass` or `...`.
    pub fn is_filler(&self) -> bool {
        matches!(self.statements[..], [Stmt::Pass(_)])
            || matches!(self.statements[..], [Stmt::Expr(alone)] if alone.value.is_ellipsis_literal_expr())
    }

    pub fn is_main_block(&self) -> bool {
        self.statements.iter().any(|statement| as_main_block(statement).is_some())
    }

    /// What it shares with its other versions: a name, with a setter's role, or what it assigns to.
    pub fn key(&self) -> Option<String> {
        let written = |node: &dyn Ranged| self.source[node.range()].replace(' ', "").replace('"', "'");
        match self.statements[..] {
            [Stmt::FunctionDef(function)] => {
                let roles = function
                    .decorator_list
                    .iter()
                    .filter_map(|decorator| decorator.expression.as_attribute_expr());
                let role =
                    roles.map(|role| role.attr.as_str()).find(|role| matches!(*role, "setter" | "deleter"));
                Some([function.name.as_str()].into_iter().chain(role).collect::<Vec<_>>().join(" "))
            }
            [Stmt::Assign(assignment)] => assignment.targets.first().map(|target| written(target)),
            [Stmt::AnnAssign(assignment)] => Some(written(&*assignment.target)),
            _ => self.name.map(String::from),
        }
    }

    pub fn contents(&self) -> Contents<'t> {
        Contents::of(self.statements.iter().copied())
    }

    pub fn binds(&self) -> Vec<&'t str> {
        let inside = Contents::in_scope(self.statements.iter().copied());
        let imported = inside.imports().into_iter().map(|(name, ..)| name);
        inside.assigned().chain(imported).chain(self.name.filter(|_| self.statements.is_empty())).collect()
    }

    pub fn reads(&self) -> impl Iterator<Item = &'t str> {
        let uses = self.statements.iter().flat_map(|statement| global_uses(statement));
        uses.filter(|name| name.ctx.is_load() && Some(name.id.as_str()) != self.name)
            .map(|name| name.id.as_str())
    }

    /// Equal for parts that differ only in layout and comments.
    pub fn shape(&self) -> Vec<ComparableStmt<'t>> {
        self.statements.iter().map(|statement| ComparableStmt::from(*statement)).collect()
    }
}

pub(super) fn defines(code: &str) -> bool {
    code.lines()
        .any(|line| ["def ", "async def ", "class "].iter().any(|start| line.trim_start().starts_with(start)))
}

pub(super) fn is_broken_test(text: &str) -> bool {
    ["if __name__", "assert ", "def test", "class Test"].iter().any(|start| text.starts_with(start))
}

/// If not, a patch must bring the tests with their syntax mended.
pub(crate) fn has_readable_tests(code: &str) -> bool {
    let broken = on_deep_stack(|| recover::parse_around_faults(code).map(|(_, broken)| broken)).flatten();
    broken.is_some_and(|broken| !broken.into_iter().any(|range| is_broken_test(&code[range])))
}
