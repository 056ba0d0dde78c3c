//! Python reads `a < 30 & b > 5` as `a < (30 & b) > 5`. Brackets give it its plain meaning.

use ruff_python_ast::{BoolOp, Expr, Operator, UnaryOp};
use ruff_text_size::TextRange;

use super::Rejection;
use super::source::{Edits, Source, enclose};

const UNCLEAR: &str = "in {}, it is unclear what `&` or `|` joins; write each comparison in full, joined by `and` \
                       and `or`, with brackets";

/// What stands between two of `&`, `|` and the comparison operators.
struct Term<'e> {
    expr: &'e Expr,
    span: TextRange,
    /// The `&` or `|` before it.
    sign: Option<Operator>,
}

pub(super) fn edits(source: &Source<'_>) -> Result<Edits, Rejection> {
    if !has_signs(source) {
        return Ok(Vec::new());
    }
    source.innermost(|expr, _| {
        let Expr::Compare(compare) = expr else { return Ok(Vec::new()) };
        let mut terms = Vec::new();
        for operand in [&*compare.left].into_iter().chain(&compare.comparators) {
            add_terms(source, (operand, expr), None, &mut terms);
        }
        if terms.iter().all(|term| term.sign.is_none()) {
            return Ok(Vec::new());
        }
        let clauses: Vec<_> = terms.chunk_by(|_, next| next.sign.is_none()).collect();
        // `price > low & high` may mean that the price is above both.
        let has_lone_name = clauses.iter().any(|clause| matches!(clause, [Term { expr: Expr::Name(_), .. }]));
        // `(a > 1) & (b > 2) == False` may deny one comparison or both.
        let is_compared_again =
            |clause: &&[Term<'_>]| clause.len() > 1 && clause.iter().any(|term| term.expr.is_compare_expr());
        if has_lone_name || clauses.iter().any(is_compared_again) {
            return source.reject(expr, UNCLEAR);
        }
        let bracket = |clause: &&[Term<'_>]| match clause {
            [first, .., last] => Some(enclose(first.span.cover(last.span), ")")),
            _ => None,
        };
        Ok(clauses.iter().filter_map(bracket).flatten().collect())
    })
}

/// To Python, `not a & b` negates both and `a and b | c` needs `a`. A reader may well take them otherwise.
pub(super) fn check_mixed_logic(source: &Source<'_>) -> Result<(), Rejection> {
    if !has_signs(source) {
        return Ok(());
    }
    let check = |expr: &Expr, parent: Option<&Expr>| {
        let (Expr::BinOp(joined), Some(parent)) = (expr, parent) else { return Ok(Vec::new()) };
        let is_mixed = match (parent, joined.op) {
            (Expr::UnaryOp(unary), Operator::BitAnd | Operator::BitOr) => unary.op == UnaryOp::Not,
            (Expr::BoolOp(logic), Operator::BitOr) => logic.op == BoolOp::And,
            _ => false,
        };
        let is_unclear = is_mixed && !source.is_bracketed(expr, parent);
        if is_unclear { source.reject(parent, UNCLEAR) } else { Ok(Vec::new()) }
    };
    source.innermost(check).map(drop)
}

fn has_signs(source: &Source<'_>) -> bool {
    source.text.bytes().any(|byte| matches!(byte, b'&' | b'|'))
}

fn add_terms<'e>(
    source: &Source<'_>,
    (expr, parent): (&'e Expr, &'e Expr),
    sign: Option<Operator>,
    terms: &mut Vec<Term<'e>>,
) {
    let is_sign = |op| matches!(op, Operator::BitAnd | Operator::BitOr);
    match expr {
        Expr::BinOp(joined) if is_sign(joined.op) && !source.is_bracketed(expr, parent) => {
            add_terms(source, (&joined.left, expr), sign, terms);
            add_terms(source, (&joined.right, expr), Some(joined.op), terms);
        }
        _ => terms.push(Term { expr, span: source.span(expr, parent), sign }),
    }
}
