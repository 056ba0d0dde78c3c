//! Walks the syntax tree of a template.

use itertools::chain;
use minijinja::machinery::ast::{CallArg, Expr, Macro, Stmt};

/// What a statement does with one of its expressions.
#[derive(Clone, Copy)]
pub(crate) enum Role<'t, 's> {
    Printed,
    /// `set` or `with` gives it to this target.
    Assigned(&'t Expr<'s>),
    /// `for` gives its items to this target.
    Iterated(&'t Expr<'s>),
    /// It is itself a target, such as the parameter of a macro.
    Declared,
    /// It names another template.
    Included,
    Other,
}

pub(crate) type Part<'t, 's> = (Role<'t, 's>, &'t Expr<'s>);

/// The outermost expressions of a statement and of those inside it, in the order of the source.
pub(crate) fn parts<'t, 's>(statement: &'t Stmt<'s>) -> Vec<Part<'t, 's>> {
    let inside = |body: &'t [Stmt<'s>]| body.iter().flat_map(parts);
    let other = |expression: &'t Expr<'s>| (Role::Other, expression);
    let of_macro = |it: &'t Macro<'s>| {
        let parameters = it.args.iter().map(|name| (Role::Declared, name));
        chain!(parameters, it.defaults.iter().map(other), inside(&it.body))
    };
    match statement {
        Stmt::Template(it) => inside(&it.children).collect(),
        Stmt::Block(it) => inside(&it.body).collect(),
        Stmt::EmitExpr(it) => vec![(Role::Printed, &it.expr)],
        Stmt::ForLoop(it) => {
            let head = chain!([(Role::Iterated(&it.target), &it.iter)], it.filter_expr.iter().map(other));
            chain!(head, inside(&it.body), inside(&it.else_body)).collect()
        }
        Stmt::IfCond(it) => {
            chain!([other(&it.expr)], inside(&it.true_body), inside(&it.false_body)).collect()
        }
        Stmt::WithBlock(it) => {
            let assigned = it.assignments.iter().map(|(target, value)| (Role::Assigned(target), value));
            chain!(assigned, inside(&it.body)).collect()
        }
        Stmt::Set(it) => vec![(Role::Assigned(&it.target), &it.expr)],
        Stmt::SetBlock(it) => {
            chain!(inside(&it.body), it.filter.iter().map(other), [(Role::Declared, &it.target)]).collect()
        }
        Stmt::AutoEscape(it) => chain!([other(&it.enabled)], inside(&it.body)).collect(),
        Stmt::FilterBlock(it) => chain!([other(&it.filter)], inside(&it.body)).collect(),
        Stmt::Import(it) => vec![(Role::Included, &it.expr), (Role::Declared, &it.name)],
        Stmt::FromImport(it) => {
            let names = it.names.iter().map(|(name, alias)| (Role::Declared, alias.as_ref().unwrap_or(name)));
            chain!([(Role::Included, &it.expr)], names).collect()
        }
        Stmt::Extends(it) => vec![(Role::Included, &it.name)],
        Stmt::Include(it) => vec![(Role::Included, &it.name)],
        Stmt::Macro(it) => of_macro(it).collect(),
        Stmt::CallBlock(it) => {
            chain!(arguments(&it.call.args).map(other), of_macro(&it.macro_decl)).collect()
        }
        Stmt::Do(it) => arguments(&it.call.args).map(other).collect(),
        Stmt::EmitRaw(_) | Stmt::Continue(_) | Stmt::Break(_) => Vec::new(),
    }
}

pub(crate) fn arguments<'t, 's>(list: &'t [CallArg<'s>]) -> impl Iterator<Item = &'t Expr<'s>> {
    use CallArg::{Kwarg, KwargSplat, Pos, PosSplat};
    list.iter().map(|(Pos(value) | Kwarg(_, value) | PosSplat(value) | KwargSplat(value))| value)
}

/// The operands of an expression. What it applies to, such as the subject of a filter, comes first.
pub(crate) fn operands<'t, 's>(expression: &'t Expr<'s>) -> Vec<&'t Expr<'s>> {
    match expression {
        Expr::Var(_) | Expr::Const(_) => Vec::new(),
        Expr::Slice(it) => chain!([&it.expr], &it.start, &it.stop, &it.step).collect(),
        Expr::UnaryOp(it) => vec![&it.expr],
        Expr::BinOp(it) => vec![&it.left, &it.right],
        Expr::Compare(it) => chain!([&it.expr], it.ops.iter().map(|next| &next.expr)).collect(),
        Expr::IfExpr(it) => chain!([&it.test_expr, &it.true_expr], &it.false_expr).collect(),
        Expr::Filter(it) => chain!(&it.expr, arguments(&it.args)).collect(),
        Expr::Test(it) => chain!([&it.expr], arguments(&it.args)).collect(),
        Expr::GetAttr(it) => vec![&it.expr],
        Expr::GetItem(it) => vec![&it.expr, &it.subscript_expr],
        Expr::Call(it) => chain!([&it.expr], arguments(&it.args)).collect(),
        Expr::List(it) => it.items.iter().collect(),
        Expr::Tuple(it) => it.items.iter().collect(),
        Expr::Map(it) => chain!(&it.keys, &it.values).collect(),
    }
}

/// An expression and all that are inside it.
pub(crate) fn within<'t, 's>(expression: &'t Expr<'s>) -> impl Iterator<Item = &'t Expr<'s>> {
    let mut waiting = vec![expression];
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(operands(next).into_iter().rev());
        Some(next)
    })
}

pub(crate) fn variables<'s>(expression: &Expr<'s>) -> impl Iterator<Item = &'s str> {
    within(expression).filter_map(|inner| if let Expr::Var(name) = inner { Some(name.id) } else { None })
}

/// The names that a statement gives a value to.
pub(crate) fn declared<'s>((role, expression): Part<'_, 's>) -> Vec<&'s str> {
    match role {
        Role::Assigned(target) | Role::Iterated(target) => variables(target).collect(),
        Role::Declared => variables(expression).collect(),
        _ => Vec::new(),
    }
}

/// The names of the macros that a statement defines.
pub(crate) fn macros<'s>(statement: &Stmt<'s>) -> Vec<&'s str> {
    let (own, bodies): (_, [&[Stmt<'s>]; 2]) = match statement {
        Stmt::Template(it) => (None, [&it.children, &[]]),
        Stmt::Macro(it) => (Some(it.name), [&it.body, &[]]),
        Stmt::Block(it) => (None, [&it.body, &[]]),
        Stmt::WithBlock(it) => (None, [&it.body, &[]]),
        Stmt::ForLoop(it) => (None, [&it.body, &it.else_body]),
        Stmt::IfCond(it) => (None, [&it.true_body, &it.false_body]),
        _ => (None, [&[], &[]]),
    };
    chain!(own, bodies.into_iter().flatten().flat_map(macros)).collect()
}
