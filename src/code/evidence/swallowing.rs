//! A patch that computes nothing new, and only keeps an error or a warning from being seen.

use foldhash::HashSet;
use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::{CmpOp, ExceptHandler, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::FileChange;
use crate::code::policy::Policy;
use crate::code::source::walk::{Contents, called_name};
use crate::code::source::{on_deep_stack, syntax};

/// What a handler may call and still do none of the work.
const LOGGERS: [&str; 6] = ["print", "debug", "info", "warning", "error", "exception"];

#[derive(Default)]
struct Swallowers {
    places: Vec<TextRange>,
    /// Those that hide any error, or a warning.
    broad: usize,
}

fn swallowers(policy: &Policy, source: &str, code: &Contents<'_>) -> Swallowers {
    let mut found = Swallowers::default();
    let is_broad = |kinds: &str| {
        kinds
            .split(|c: char| !c.is_alphanumeric())
            .any(|kind| matches!(kind, "Exception" | "BaseException") || kind.ends_with("Warning"))
    };
    let handlers =
        code.statements.iter().filter_map(|inner| inner.as_try_stmt()).flat_map(|attempt| &attempt.handlers);
    for ExceptHandler::ExceptHandler(handler) in handlers {
        let body = Contents::of(&handler.body);
        // `float("nan")` is a constant too.
        let works = |part: &&Expr| match part {
            Expr::Call(_) if called_name(part).is_some_and(|name| LOGGERS.contains(&name)) => false,
            Expr::Call(call) => {
                !call.func.is_name_expr() || call.arguments.args.iter().any(|given| !given.is_literal_expr())
            }
            _ => part.is_bin_op_expr() || part.is_subscript_expr(),
        };
        let acts =
            |inner: &&Stmt| inner.is_raise_stmt() || inner.is_import_stmt() || inner.is_import_from_stmt();
        if !body.expressions.iter().any(works) && !body.statements.iter().any(acts) {
            found.places.push(handler.range);
            found.broad +=
                usize::from(handler.type_.as_ref().is_none_or(|kinds| is_broad(&source[kinds.range()])));
        }
    }
    for call in code.expressions.iter().filter(|call| {
        called_name(call).is_some_and(|name| policy.silencers.iter().any(|known| known == name))
    }) {
        found.places.push(call.range());
        found.broad += usize::from(called_name(call) != Some("suppress") || is_broad(&source[call.range()]));
    }
    found.places.sort_by_key(Ranged::start);
    found
}

/// Whether the first check at or below `line` of a test says what the result is, and not only of what kind.
fn pins_the_result(test_file: &str, line: usize) -> Option<bool> {
    let (tree, start) = (
        syntax::parse(test_file).ok()?,
        test_file.split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>(),
    );
    let is_around =
        |statement: &&Stmt| statement.start().to_usize() <= start && start < statement.end().to_usize();
    let function = Contents::of(tree.suite())
        .statements
        .into_iter()
        .filter(is_around)
        .find(|around| around.is_function_def_stmt());
    let scope = function.map_or_else(|| Contents::of(tree.suite()), |function| Contents::of([function]));
    let is_simple = |statement: &&Stmt| statement.is_assert_stmt() || statement.is_expr_stmt();
    let mut below =
        scope.statements.into_iter().filter(is_simple).filter(|statement| statement.end().to_usize() > start);
    let Some(check) = below.find(|statement| Contents::of([*statement]).has_checks()) else {
        return Some(false);
    };
    let is_exact = |part: &&Expr| match part {
        Expr::Compare(test) => test.ops.iter().any(|op| matches!(op, CmpOp::Eq | CmpOp::Is)),
        Expr::UnaryOp(negation) => negation.op.is_not(),
        _ => called_name(part).map(str::to_lowercase).is_some_and(|name| {
            let words = ["equal", "close", "isnone", "false", "called", "isnan"];
            name == "assertis" || !name.contains("not") && words.iter().any(|word| name.contains(word))
        }),
    };
    Some(Contents::of([check]).expressions.iter().any(is_exact))
}

/// `failed_at` has the text and the line of each test at which the original failed. It is `None` if the check
/// itself failed.
pub(crate) fn only_swallows(
    policy: &Policy,
    files: &[FileChange<'_>],
    failed_at: &[(&str, usize)],
) -> Option<bool> {
    let weigh = || {
        let (mut added, mut broad) = (false, false);
        for file in files {
            let (Ok(old_tree), Ok(new_tree)) = (syntax::parse(file.original), syntax::parse(file.patched))
            else {
                return false;
            };
            let (old, new) = (Contents::of(old_tree.suite()), Contents::of(new_tree.suite()));
            let (before, after) =
                (swallowers(policy, file.original, &old), swallowers(policy, file.patched, &new));
            if after.places.len() <= before.places.len() && after.broad <= before.broad {
                continue;
            }
            let is_swallower = |part: &Expr| {
                after.places[..after.places.partition_point(|place| place.start() <= part.start())]
                    .iter()
                    .rev()
                    .take(4)
                    .any(|place| place.contains_range(part.range()))
            };
            let computes = |part: &&&Expr| !part.is_name_expr() && !part.is_literal_expr();
            let known: HashSet<_> =
                old.expressions.iter().filter(computes).map(|part| ComparableExpr::from(*part)).collect();
            if new
                .expressions
                .iter()
                .filter(computes)
                .any(|part| !is_swallower(part) && !known.contains(&ComparableExpr::from(*part)))
            {
                return false;
            }
            (added, broad) = (true, broad || after.broad > before.broad);
        }
        let is_pinned = |(text, line): &(&str, usize)| pins_the_result(text, *line) == Some(true);
        added && (broad || !failed_at.iter().take(20).any(is_pinned))
    };
    on_deep_stack(weigh)
}
