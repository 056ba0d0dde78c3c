//! Writes `and`, `or`, `not` and chained comparisons with `&`, `|` and `~`, which work on whole columns.

use itertools::Itertools;
use ruff_python_ast::{BoolOp, Expr, Operator, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::Rejection;
use super::source::{Edits, Source, enclose};

/// `is_truth` says whether a name is known to hold only true and false.
pub(super) fn edits(
    source: &Source<'_>,
    is_condition: bool,
    is_truth: &dyn Fn(&str) -> bool,
) -> Result<Edits, Rejection> {
    let may_be_number = |expr: &Expr| expr.as_name_expr().is_some_and(|name| !is_truth(&name.id));
    let as_mask = |operand: &Expr, parent: &Expr, sign| match may_be_number(operand) {
        // On numbers, the signs work bit by bit.
        true => enclose(operand.range(), " != 0)").into(),
        false => bracketed(source, operand, parent, sign),
    };
    source.innermost(|expr, _| {
        let mut edits = Vec::new();
        match expr {
            Expr::BoolOp(logic) if !is_condition && logic.values.iter().any(may_be_number) => {
                return source.reject(expr, "{} gives one of its values, which pandas cannot; compare each");
            }
            Expr::BoolOp(logic) => {
                let sign = if logic.op == BoolOp::And { Operator::BitAnd } else { Operator::BitOr };
                for (left, right) in logic.values.iter().tuple_windows() {
                    let gap = TextRange::new(source.span(left, expr).end(), source.span(right, expr).start());
                    edits.push((gap, source.text[gap].replace(logic.op.as_str(), sign.as_str())));
                }
                edits.extend(logic.values.iter().flat_map(|operand| as_mask(operand, expr, Some(sign))));
            }
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                let word = TextRange::new(expr.start(), source.span(&unary.operand, expr).start());
                edits.push((word, "~".into()));
                edits.extend(as_mask(&unary.operand, expr, None));
            }
            Expr::Compare(chain) if chain.ops.len() > 1 => {
                if [&*chain.left].into_iter().chain(&chain.comparators).any(Expr::is_boolean_literal_expr) {
                    let why = "{} compares a number with True or False; put the other comparison in brackets";
                    return source.reject(expr, why);
                }
                edits.extend(enclose(expr.range(), ")"));
                for middle in &chain.comparators[..chain.ops.len() - 1] {
                    let span = source.span(middle, expr);
                    edits.push((TextRange::empty(span.end()), format!(") & ({}", &source.text[span])));
                }
            }
            _ => {}
        }
        Ok(edits)
    })
}

/// Makes `operand` fit to stand beside `sign`, or after `~`.
fn bracketed(source: &Source<'_>, operand: &Expr, parent: &Expr, sign: Option<Operator>) -> Edits {
    let binds_tightly = match operand {
        Expr::BinOp(inner) => sign == Some(Operator::BitOr) || sign == Some(inner.op),
        Expr::Name(_) | Expr::Call(_) | Expr::UnaryOp(_) => true,
        _ => false,
    };
    let is_fit = binds_tightly || source.is_bracketed(operand, parent);
    if is_fit { Vec::new() } else { enclose(operand.range(), ")").into() }
}
