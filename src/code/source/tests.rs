//! The single checks of a file's tests: what each is, and where.

use std::ops::Range;

use foldhash::HashSet;
use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;

use super::program::Program;
use super::walk::{Contents, called_name, defined_name};
use super::{on_deep_stack, recover};
use crate::code::Brief;
use crate::support::text::{Lines, indent_of, line_start};

/// An assertion with the assignments that only it reads, or one row of a table that a loop goes through.
pub(crate) struct Check {
    /// The same in every version of the file.
    pub id: String,
    /// What a prompt leaves out to hide it.
    pub text: Range<usize>,
    /// Other statements that only it needs, which are left out too.
    pub inputs: Vec<Range<usize>>,
    /// The statements that run it. The rows of a table share their loop or their function.
    pub statements: Range<usize>,
    pub is_row: bool,
    /// It runs whatever the code does, so a run that passes has reached it.
    pub is_certain: bool,
    /// The text by which a task or a docstring would give it away.
    pub call: Range<usize>,
    /// It may be the only place that says what empty or bad input gives.
    pub is_edge: bool,
    /// Where its block starts, and whether that block has anything but checks.
    pub block: (usize, bool),
}

impl Check {
    pub fn source(&self, code: &str) -> String {
        let margin = self.text.start - line_start(code, self.text.start);
        let lines = code[self.text.clone()].lines().map(|line| &line[indent_of(line).min(margin)..]);
        lines.collect::<Vec<_>>().join("\n").trim_end_matches([',', ' ']).into()
    }
}

#[derive(Default)]
pub(crate) struct Tests {
    pub checks: Vec<Check>,
    /// The top-level statements that belong to the tests.
    pub statements: Vec<Range<usize>>,
    /// The test functions and methods, which are run even if nothing calls them.
    pub functions: Vec<String>,
    /// A test may fail and the run still pass.
    pub may_hide_failures: bool,
    pub has_checks: bool,
    /// A run calls the code at least, if it has anything to call.
    pub runs_the_code: bool,
}

impl Tests {
    /// The first and the last line of each of their statements.
    pub fn lines(&self, code: &str) -> Vec<[usize; 2]> {
        let lines = Lines::of(code);
        self.statements.iter().map(|statement| lines.around(statement.clone())).collect()
    }

    pub fn of(code: &str) -> Self {
        let find = || {
            let (tree, broken) = recover::parse_around_faults(code)?;
            let program = Program::new(code, tree.suite(), Brief::default());
            let statements = program.test_statements();
            let defined = defined_in(code);
            let found = super::checks::checks_in(code, &statements, &defined);
            let is_acting = |statement: &&Stmt| defined_name(statement).is_none();
            let acts = Contents::of(program.body.iter().filter(is_acting).chain(statements.iter().copied()));
            let has_definitions =
                !broken.is_empty() || program.code.iter().any(|inner| defined_name(inner).is_some());
            Some(Self {
                statements: statements.iter().map(|statement| statement.range().into()).collect(),
                has_checks: !found.checks.is_empty()
                    || Contents::of(statements.iter().copied()).has_checks()
                    || broken.iter().any(|range| code[range.clone()].contains("assert ")),
                runs_the_code: !has_definitions
                    || acts
                        .expressions
                        .iter()
                        .filter_map(|call| called_name(call))
                        .any(|name| defined.contains(name)),
                ..found
            })
        };
        on_deep_stack(find).flatten().unwrap_or_default()
    }
}

/// The names of functions and classes at any depth, also where the code does not parse.
fn defined_in(code: &str) -> HashSet<&str> {
    let headers = code
        .lines()
        .map(str::trim_start)
        .filter(|line| ["def ", "async def ", "class "].iter().any(|start| line.starts_with(start)));
    headers.filter_map(recover::written_name).collect()
}
