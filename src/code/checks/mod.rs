//! The single checks of a file's tests: what each is, and where.

mod held_back;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use ruff_python_ast::{Expr, Stmt, StmtFor};
use ruff_text_size::Ranged;

use super::Brief;
use super::source::literal::{Constants, Literal, constants};
use super::source::program::{Program, as_main_block};
use super::source::walk::{Contents, called_name, defined_name};
use super::source::{on_deep_stack, recover};
use crate::support::text::{indent_of, line_end, line_start};
pub(crate) use held_back::{HeldBack, Shown, alternate};

/// An assertion with the assignments that only it reads, or one row of a table that a loop goes through.
pub(crate) struct Check {
    /// The same in every version of the file.
    pub id: String,
    /// What a prompt leaves out to hide it.
    pub text: Range<usize>,
    /// The statements that run it. The rows of a table share their loop.
    pub statements: Range<usize>,
    pub is_row: bool,
    /// It runs whatever the code does, so a run that passes has reached it.
    pub is_certain: bool,
    /// The text by which a task or a docstring would give it away.
    call: Range<usize>,
    /// It may be the only place that says what empty or bad input gives.
    is_edge: bool,
    /// Where its block starts, and whether that block has anything but checks.
    block: (usize, bool),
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
    pub has_checks: bool,
    /// A run calls the code at least, if it has anything to call.
    pub runs_the_code: bool,
}

impl Tests {
    pub fn of(code: &str) -> Self {
        let find = || {
            let (tree, broken) = recover::parse_around_faults(code)?;
            let program = Program::new(code, tree.suite(), Brief::default());
            let statements = program.test_statements();
            let checkers = program
                .fixtures
                .iter()
                .filter(|helper| is_checker(helper))
                .filter_map(|helper| defined_name(helper));
            let mut finder = Finder {
                code,
                checkers: checkers.collect(),
                tables: constants(&Contents::of(statements.iter().copied())),
                seen: HashMap::default(),
                found: Self::default(),
            };
            finder.block(&statements, "", true);
            let is_acting = |statement: &&Stmt| defined_name(statement).is_none();
            let acts = Contents::of(program.body.iter().filter(is_acting).chain(statements.iter().copied()));
            let defines =
                |name: &str| code.contains(&format!("def {name}")) || code.contains(&format!("class {name}"));
            let has_definitions =
                !broken.is_empty() || program.code.iter().any(|inner| defined_name(inner).is_some());
            Some(Self {
                statements: statements.iter().map(|statement| statement.range().into()).collect(),
                has_checks: !finder.found.checks.is_empty()
                    || Contents::of(statements.iter().copied()).has_checks()
                    || broken.iter().any(|range| code[range.clone()].contains("assert ")),
                runs_the_code: !has_definitions
                    || acts.expressions.iter().filter_map(|call| called_name(call)).any(defines),
                ..finder.found
            })
        };
        on_deep_stack(find).flatten().unwrap_or_default()
    }
}

fn fails_by_itself(statement: &Stmt) -> bool {
    let inside = Contents::of([statement]);
    let is_conditional = statement.is_if_stmt() || statement.is_try_stmt();
    let mut calls = inside.expressions.iter().filter_map(|call| called_name(call));
    inside.has_checks()
        || is_conditional && calls.any(|name| name == "exit" || name == "fail")
        || !statement.is_raise_stmt() && inside.statements.iter().any(|inner| inner.is_raise_stmt())
}

fn is_checker(statement: &Stmt) -> bool {
    statement
        .as_function_def_stmt()
        .is_some_and(|helper| !helper.parameters.is_empty() && !helper.name.starts_with("test"))
        && fails_by_itself(statement)
}

struct Finder<'t> {
    code: &'t str,
    /// The tests' own functions that fail on a wrong result.
    checkers: Vec<&'t str>,
    tables: Constants<'t>,
    /// How often each text has come.
    seen: HashMap<&'t str, usize>,
    found: Tests,
}

impl<'t> Finder<'t> {
    fn is_check(&self, statement: &Stmt) -> bool {
        let calls = Contents::of([statement]).expressions;
        fails_by_itself(statement)
            || calls.into_iter().filter_map(called_name).any(|name| self.checkers.contains(&name))
    }

    fn block(&mut self, block: &[&'t Stmt], class: &str, is_certain: bool) {
        let (mut own, mut taken) = (Vec::new(), 0);
        for (index, statement) in block.iter().copied().enumerate() {
            if self.descend(statement, class, is_certain)
                || !self.is_check(statement)
                || !self.owns_lines(statement)
            {
                continue;
            }
            let setup =
                block[..index].iter().rev().take_while(|above| self.is_private(above, &block[index + 1..]));
            let statements = &block[index - setup.count()..=index];
            let range = statements[0].start().to_usize()..statement.end().to_usize();
            let expects_error = statement.is_try_stmt() || statement.is_with_stmt();
            own.push(self.found.checks.len());
            taken += statements.len();
            self.add(range.clone(), range, &Contents::of(statements.iter().copied()), is_certain).is_edge |=
                expects_error;
        }
        let start = block.first().map_or(0, |first| first.start().to_usize());
        own.into_iter().for_each(|index| self.found.checks[index].block = (start, taken < block.len()));
    }

    /// False for a statement that is checked as a whole, or not at all.
    fn descend(&mut self, statement: &'t Stmt, class: &str, is_certain: bool) -> bool {
        let inner = |body: &'t [Stmt]| Vec::from_iter(body);
        match statement {
            Stmt::FunctionDef(function) => {
                let name = function.name.to_lowercase();
                let decorators = &self.code[function.start().to_usize()..function.name.start().to_usize()];
                let is_plain = function.parameters.is_empty() && self.is_check(statement);
                if (name.starts_with("test") || is_plain && name.contains("test"))
                    && !decorators.contains("fixture")
                {
                    self.found.functions.push(format!("{class}{}", function.name));
                }
                // Its failure is its way to pass.
                let is_meant_to_fail = decorators.contains("expectedFailure") || decorators.contains("xfail");
                if (name.starts_with("test") || is_plain) && !is_meant_to_fail {
                    self.block(&inner(&function.body), "", false);
                }
            }
            Stmt::ClassDef(tests) => self.block(&inner(&tests.body), &format!("{}.", tests.name), false),
            Stmt::For(each) if self.is_check(statement) => {
                if self.table(statement, each).is_none() {
                    self.block(&inner(&each.body), class, false);
                }
            }
            Stmt::With(with) if !with.items.iter().any(|item| expects_failure(&self.code[item.range()])) => {
                self.block(&inner(&with.body), class, is_certain);
            }
            _ => match as_main_block(statement) {
                Some(main) => self.block(&inner(&main.body), class, is_certain),
                None => return false,
            },
        }
        true
    }

    fn table(&mut self, statement: &'t Stmt, each: &'t StmtFor) -> Option<()> {
        let table = each
            .iter
            .as_name_expr()
            .map_or(Some(&*each.iter), |name| self.tables.get(name.id.as_str()).copied())?;
        let rows =
            table.as_list_expr().map(|list| &list.elts).or(table.as_tuple_expr().map(|tuple| &tuple.elts))?;
        let has_answers =
            rows.iter().all(|row| row.is_tuple_expr() || row.is_list_expr() || row.is_dict_expr());
        (has_answers && !each.is_async && self.owns_lines(statement)).then_some(())?;
        for row in rows {
            let (start, end) = (row.start().to_usize(), row.end().to_usize());
            let comma = self.code[end..].trim_start_matches(' ').strip_prefix(',');
            let after = comma.map_or(end, |rest| self.code.len() - rest.trim_start_matches(' ').len());
            let check = self.add(start..after, statement.range().into(), &Contents::default(), false);
            check.is_row = true;
            check.call = start..end;
            check.is_edge =
                Contents::of_expression(row).expressions.get(1).is_some_and(|first| is_empty_value(first));
        }
        Some(())
    }

    fn add(
        &mut self,
        text: Range<usize>,
        statements: Range<usize>,
        inside: &Contents<'t>,
        is_certain: bool,
    ) -> &mut Check {
        let written = &self.code[text.clone()];
        let mut id = DefaultHasher::new();
        (written, self.seen.entry(written).and_modify(|count| *count += 1).or_default()).hash(&mut id);
        let is_ours = |call: &&&Expr| {
            let is_defined = |name: &str| {
                ["def", "class"].iter().any(|word| self.code.contains(&format!("{word} {name}")))
            };
            self.seen.len() <= held_back::MOST_CANDIDATES
                && called_name(call).is_some_and(|name| !self.checkers.contains(&name) && is_defined(name))
        };
        let call = inside.expressions.iter().find(is_ours).and_then(|call| call.as_call_expr());
        let is_edge = call.is_some_and(|call| call.arguments.args.iter().any(is_empty_value));
        let call = call.map_or(text.clone(), |call| call.range().into());
        let id = format!("{:x}", id.finish());
        self.found.checks.push_mut(Check {
            id,
            text,
            statements,
            is_row: false,
            is_certain,
            call,
            is_edge,
            block: (0, true),
        })
    }

    fn owns_lines(&self, statement: &Stmt) -> bool {
        let (start, end) = (statement.start().to_usize(), statement.end().to_usize());
        let (before, after) = (
            &self.code[line_start(self.code, start)..start],
            self.code[end..line_end(self.code, end)].trim(),
        );
        indent_of(before) == before.len() && (after.is_empty() || after.starts_with('#'))
    }

    /// Whether this only sets variables that nothing below the next check reads.
    fn is_private(&self, statement: &Stmt, below: &[&Stmt]) -> bool {
        let is_unread = |name: &str| {
            let mut uses = below.iter().take(200).map(|later| Contents::of([*later]));
            let next = uses.find(|later| later.names().any(|used| used.id == name));
            next.is_none_or(|later| later.reads().all(|read| read != name))
        };
        // At the top level, a function anywhere may read it.
        let is_inner = line_start(self.code, statement.start().to_usize()) < statement.start().to_usize();
        let sets = Contents::of([statement]);
        statement.is_assign_stmt()
            && is_inner
            && self.owns_lines(statement)
            && !self.is_check(statement)
            && sets.assigned().next().is_some()
            && sets.assigned().all(is_unread)
    }
}

fn expects_failure(context: &str) -> bool {
    ["raises", "warns", "assert", "suppress"].iter().any(|word| context.contains(word))
}

fn is_empty_value(value: &Expr) -> bool {
    match Literal::of(value, &Constants::default()) {
        Some(Literal::Items(items)) => items.is_empty(),
        Some(Literal::Text(text)) => text.is_empty(),
        other => other == Some(Literal::Flag(None)) || other == Some(Literal::number(0.0)),
    }
}
