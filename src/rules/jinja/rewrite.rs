//! Rewrites a rule's template so that it uses the functions of `numbers`, since minijinja has no hook for operators.
//!
//! A variable is given with its spellings only if one of its uses may print a number. Where the same variable is
//! also computed with, the spellings are taken off again.

use std::collections::BTreeSet;
use std::ops::Range;

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, Filter, Stmt};
use minijinja::machinery::{Span, Token};

use super::numbers::{COMPARE, UNSPELL};
use crate::support::template::syntax::{Role, arguments, declared, operands, parts};
use crate::support::template::tokens;
use crate::support::text::replaced;

/// Filters that make text of their operands.
const PRINTING: [&str; 9] =
    ["string", "trim", "lower", "upper", "title", "capitalize", "replace", "join", "indent"];
/// Filters that hand on values of their subject, without looking at them.
const PASSING: [&str; 9] = ["first", "last", "list", "reverse", "items", "default", "d", "attr", "without"];

pub(super) struct Rewritten {
    pub source: String,
    /// The variables to give with their spellings.
    pub spelled: BTreeSet<String>,
}

/// With `is_test`, only the truth of what the template assigns counts.
pub(super) fn rewrite(source: &str, template: &Stmt<'_>, is_test: bool) -> Rewritten {
    let mut rewriter = Rewriter { source, edits: Vec::new(), spelled: BTreeSet::new(), computed: Vec::new() };
    for part @ (role, expression) in parts(template) {
        match role {
            Role::Declared => {}
            Role::Other | Role::Included => rewriter.visit(expression, false),
            _ => rewriter.visit(expression, !is_test),
        }
        rewriter.spelled.extend(declared(part).into_iter().map(String::from));
    }
    let Rewriter { mut edits, spelled, computed, .. } = rewriter;
    for (_, range) in computed.into_iter().filter(|(variable, _)| spelled.contains(*variable)) {
        edits
            .extend([(range.start..range.start, "(".into()), (range.end..range.end, format!("|{UNSPELL})"))]);
    }
    // At one offset, the inner of two insertions closes first.
    edits.sort_by_key(|(_, text)| !text.starts_with('|'));
    Rewritten { source: replaced(source, edits), spelled }
}

struct Rewriter<'s> {
    source: &'s str,
    edits: Vec<(Range<usize>, String)>,
    spelled: BTreeSet<String>,
    /// Each variable that is computed with, and where it stands with its attributes.
    computed: Vec<(&'s str, Range<usize>)>,
}

fn range(span: Span) -> Range<usize> {
    span.start_offset as usize..span.end_offset as usize
}

impl<'s> Rewriter<'s> {
    /// `is_printed` says that a number which the expression gives may become text.
    fn visit(&mut self, expression: &Expr<'s>, is_printed: bool) {
        let subjects = std::iter::successors(Some(expression), |outer| match outer {
            Expr::GetAttr(it) => Some(&it.expr),
            Expr::GetItem(it) if it.subscript_expr.as_const().is_some() => Some(&it.expr),
            _ => None,
        });
        if let Some(Expr::Var(variable)) = subjects.last() {
            let whole = range(variable.span()).start..range(expression.span()).end;
            return match is_printed {
                true => _ = self.spelled.insert(variable.id.into()),
                false => self.computed.push((variable.id, whole)),
            };
        }
        let operands = operands(expression);
        if is_comparison(expression) {
            self.call_compare(expression, &operands);
        }
        for (index, operand) in operands.into_iter().enumerate() {
            let is_printed = match expression {
                Expr::Call(_) if index == 0 => continue,
                Expr::BinOp(it) => {
                    matches!(it.op, BinOpKind::Concat)
                        || is_printed && matches!(it.op, BinOpKind::ScAnd | BinOpKind::ScOr)
                }
                Expr::Filter(filter) => prints(filter, index) || is_printed && passes(filter, index),
                Expr::GetAttr(_) | Expr::GetItem(_) | Expr::Slice(_) => is_printed && index == 0,
                Expr::IfExpr(_) => is_printed && index > 0,
                Expr::Map(map) => is_printed && index >= map.keys.len(),
                Expr::List(_) | Expr::Tuple(_) => is_printed,
                _ => false,
            };
            self.visit(operand, is_printed);
        }
    }

    /// Writes `a < b` as `_compare(a, "<", b)`.
    fn call_compare(&mut self, comparison: &Expr<'s>, operands: &[&Expr<'s>]) {
        let (whole, tokens) = (range(comparison.span()), tokens(self.source));
        let from = |offset: usize| tokens.iter().filter(move |(_, span)| range(*span).start >= offset);
        // The span of a comparison starts one token early.
        let start = from(whole.start).nth(1).map_or(whole.start, |(_, span)| range(*span).start);
        self.edits.extend([(start..start, format!(" {COMPARE}(")), (whole.end..whole.end, ")".into())]);
        for left in &operands[..operands.len() - 1] {
            let operator =
                from(range(left.span()).end).find(|(token, _)| !matches!(token, Token::ParenClose));
            let operator = operator.map(|(_, span)| range(*span));
            self.edits.extend(operator.map(|at| (at.clone(), format!(", '{}',", &self.source[at]))));
        }
    }
}

fn is_comparison(expression: &Expr<'_>) -> bool {
    use BinOpKind::{Eq, Gt, Gte, Lt, Lte, Ne};
    match expression {
        Expr::BinOp(it) => matches!(it.op, Eq | Ne | Lt | Lte | Gt | Gte),
        Expr::Compare(it) => {
            !it.ops.iter().any(|next| matches!(next.op, CompareOpKind::In | CompareOpKind::NotIn))
        }
        _ => false,
    }
}

/// Whether the filter makes text of its operand at `index`.
fn prints(filter: &Filter<'_>, index: usize) -> bool {
    let text = |operand: Option<&Expr<'_>>| Some(operand?.as_const()?.as_str()?.to_owned());
    match filter.name {
        "map" => index == 0 && text(arguments(&filter.args).next()).is_some_and(|name| name == "string"),
        "format" => text(filter.expr.as_ref()).is_some_and(|form| !form.replace("%s", "").contains('%')),
        "replace" => index < 3,
        name => index == 0 && PRINTING.contains(&name),
    }
}

fn passes(filter: &Filter<'_>, index: usize) -> bool {
    let picks_attribute = || matches!(filter.args[..], [CallArg::Kwarg(..), ..]);
    matches!(filter.name, "default" | "d")
        || index == 0 && (PASSING.contains(&filter.name) || filter.name == "map" && picks_attribute())
}
