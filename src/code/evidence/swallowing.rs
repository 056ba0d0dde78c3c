//! A patch that computes nothing new, and only keeps an error or a warning from being seen.

use foldhash::HashSet;
use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::{CmpOp, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::FileChange;
use crate::code::policy::Policy;
use crate::code::source::{Contents, Source, called_name, is_import, on_deep_stack, span};

/// The `except` clauses that do no work, and the calls such as `suppress(…)`.
#[derive(Default)]
struct Swallowers {
    places: Vec<TextRange>,
    /// Those that hide any error, or a warning.
    broad: usize,
}

fn swallowers(policy: &Policy, source: &str, code: &Contents<'_>) -> Swallowers {
    let mut found = Swallowers::default();
    let is_broad = |kinds: &str| {
        let mut kinds = kinds.split(|c: char| !c.is_alphanumeric());
        kinds.any(|kind| matches!(kind, "Exception" | "BaseException") || kind.ends_with("Warning"))
    };
    let calls_one_of =
        |names: &[String], call: &Expr| names.iter().any(|name| called_name(call) == Some(name));
    for handler in code.handlers() {
        let body = Contents::of(&handler.body);
        // `float("nan")` is a constant too.
        let works = |part: &&Expr| match part {
            // If the pack does not say which calls only log, any may.
            Expr::Call(_) if policy.loggers.is_empty() || calls_one_of(&policy.loggers, part) => false,
            Expr::Call(call) => {
                !call.func.is_name_expr() || call.arguments.args.iter().any(|given| !given.is_literal_expr())
            }
            _ => part.is_bin_op_expr() || part.is_subscript_expr(),
        };
        let acts = |inner: &&Stmt| inner.is_raise_stmt() || is_import(inner);
        if !body.expressions.iter().any(works) && !body.statements.iter().any(acts) {
            found.places.push(handler.range);
            found.broad +=
                usize::from(handler.type_.as_ref().is_none_or(|kinds| is_broad(&source[kinds.range()])));
        }
    }
    for call in code.expressions.iter().filter(|call| calls_one_of(&policy.silencers, call)) {
        found.places.push(call.range());
        found.broad += usize::from(called_name(call) != Some("suppress") || is_broad(&source[call.range()]));
    }
    found.places.sort_by_key(Ranged::start);
    found
}

/// Whether the first check at or below `line` of a test asks for one exact result, as `== 0` does and `>= 0` does not.
fn pins_the_result(test_file: &Source, line: usize) -> bool {
    let file = Contents::of(test_file.parsed().unwrap_or_default());
    let start = test_file.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum::<usize>();
    let function =
        file.statements.iter().find(|one| one.is_function_def_stmt() && span(one).contains(&start));
    let scope = function.map(|function| Contents::of([*function])).unwrap_or(file);
    let simple = scope.statements.into_iter().filter(|one| one.is_assert_stmt() || one.is_expr_stmt());
    let check =
        simple.filter(|one| span(one).end > start).map(|one| Contents::of([one])).find(Contents::has_checks);
    let is_exact = |part: &&Expr| match part {
        Expr::Compare(test) => test.ops.iter().any(|op| matches!(op, CmpOp::Eq | CmpOp::Is)),
        Expr::UnaryOp(negation) => negation.op.is_not(),
        _ => called_name(part).map(str::to_lowercase).is_some_and(|name| {
            let words = ["equal", "close", "isnone", "false", "called", "isnan"];
            name == "assertis" || !name.contains("not") && words.iter().any(|word| name.contains(word))
        }),
    };
    check.is_some_and(|check| check.expressions.iter().any(is_exact))
}

/// `failed_at` has the text and the line of each test at which the original failed. It is `None` if the check
/// itself failed.
pub(crate) fn only_swallows(
    policy: &Policy,
    files: &[FileChange<'_>],
    failed_at: &[(&Source, usize)],
) -> Option<bool> {
    let weigh = || {
        let (mut added, mut broad) = (false, false);
        for file in files {
            let (Ok(old), Ok(new)) = (file.original.parsed(), file.patched.parsed()) else { return false };
            let (old, new) = (Contents::of(old), Contents::of(new));
            let (before, after) =
                (swallowers(policy, file.original, &old), swallowers(policy, file.patched, &new));
            if after.places.len() <= before.places.len() && after.broad <= before.broad {
                continue;
            }
            let is_swallower = |part: &Expr| {
                let above = after.places.partition_point(|place| place.start() <= part.start());
                after.places[..above].iter().rev().take(4).any(|place| place.contains_range(part.range()))
            };
            let computes = |part: &&&Expr| !part.is_name_expr() && !part.is_literal_expr();
            let known: HashSet<_> =
                old.expressions.iter().filter(computes).map(|part| ComparableExpr::from(*part)).collect();
            let is_new_work =
                |part: &&Expr| !is_swallower(part) && !known.contains(&ComparableExpr::from(*part));
            if new.expressions.iter().filter(computes).any(is_new_work) {
                return false;
            }
            (added, broad) = (true, broad || after.broad > before.broad);
        }
        added && (broad || !failed_at.iter().take(20).any(|(tests, line)| pins_the_result(tests, *line)))
    };
    on_deep_stack(weigh)
}
