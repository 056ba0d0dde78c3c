//! A fix takes away no function that it has nothing to do with, no docstring and no annotation.

use foldhash::HashSet;
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_python_stdlib::builtins::is_python_builtin;
use ruff_text_size::TextRange;

use super::Refusals;
use crate::code::Brief;
use crate::code::policy::Policy;
use crate::code::source::program::Program;
use crate::code::source::walk::{Contents, body_of, defined_name, definitions, docstring};
use crate::report::Code;
use crate::support::spelling::nearest;

pub(super) fn check(
    policy: &Policy,
    brief: Brief<'_>,
    original: &Program<'_>,
    patched: &Program<'_>,
    refusals: &mut Refusals,
) {
    let (before, after) = (definitions(original.code.iter().copied()), definitions(patched.body));
    let (used_before, used_after) = (mentioned(original), mentioned(patched));
    let added = Vec::from_iter(
        after.iter().filter(|(path, _)| !before.contains_key(*path)).filter_map(|(_, new)| defined_name(new)),
    );
    let imported: HashSet<_> =
        Contents::in_scope(patched.body).imports().into_iter().map(|(name, ..)| name).collect();
    // A base class, `object`, a built-in, an import or a namesake answers in its place.
    let has_successor = |path: &str, name: &str| match path.rsplit_once('.') {
        Some((class, _))
            if name.starts_with("__")
                || after
                    .get(class)
                    .and_then(|class| class.as_class_def_stmt())
                    .is_some_and(|class| !class.bases().is_empty()) =>
        {
            true
        }
        _ if is_python_builtin(path, u8::MAX, false) => true,
        _ => imported.contains(path) || path.ends_with(')') || brief.moved.iter().any(|moved| moved == name),
    };
    let mut refuse = |at: TextRange, what: String| {
        refusals.add(
            Code::Removed,
            at,
            format!("{what} is gone, and the fix does not need that; put it back"),
        );
    };
    if docstring(original.body).is_some() && docstring(patched.body).is_none() {
        refuse(TextRange::default(), "the file's docstring".into());
    }
    for (path, old) in &before {
        let name = defined_name(old).unwrap_or_default();
        let Some(new) = after.get(path) else {
            let is_replaced_helper = used_before.contains(name) && !used_after.contains(name);
            let is_respelled = nearest(name, added.iter().copied()).is_some();
            let went_with_its_class =
                path.rsplit_once('.').is_some_and(|(class, _)| !after.contains_key(class));
            let is_succeeded = policy.tests_are_interface && has_successor(path, name);
            if !is_replaced_helper && !is_respelled && !went_with_its_class && !is_succeeded {
                refuse(TextRange::default(), format!("`{path}`"));
            }
            continue;
        };
        let at = ruff_text_size::Ranged::range(*new);
        if docstring(body_of(old)).is_some() && docstring(body_of(new)).is_none() {
            refuse(at, format!("the docstring of `{path}`"));
        }
        if let (Stmt::FunctionDef(old), Stmt::FunctionDef(new)) = (old, new)
            && loses_annotations(old, new)
        {
            refuse(at, format!("an annotation of `{path}`"));
        }
    }
}

fn loses_annotations(old: &StmtFunctionDef, new: &StmtFunctionDef) -> bool {
    let was_annotated =
        |name| old.parameters.iter().any(|was| was.name().id == name && was.annotation().is_some());
    old.returns.is_some() && new.returns.is_none()
        || new.parameters.iter().any(|now| now.annotation().is_none() && was_annotated(now.name().as_str()))
}

fn mentioned<'t>(program: &Program<'t>) -> HashSet<&'t str> {
    let named = |expression: &'t Expr| match expression {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        _ => None,
    };
    // A function that calls itself is not in use for that.
    let in_statement = |statement: &'t Stmt| {
        let names = Contents::of([statement]).expressions.into_iter().filter_map(named);
        names.filter(move |name| defined_name(statement) != Some(name))
    };
    program.body.iter().flat_map(in_statement).collect()
}
