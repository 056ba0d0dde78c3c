//! What the pack's policy forbids: imports, built-ins, and code that was left out.

use foldhash::HashSet;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Refusals;
use crate::code::policy::Policy;
use crate::code::source::program::Program;
use crate::code::source::syntax::excerpt;
use crate::code::source::walk::{Contents, global_uses, package_of, root_name};
use crate::report::Code;

fn is_listed(list: &[String], name: &str) -> bool {
    list.iter().any(|listed| listed == name)
}

impl Policy {
    pub(super) fn unallowed_imports(&self, program: &Program<'_>) -> Vec<(String, TextRange)> {
        let unallowed = |(_, path, statement): (&str, String, &Stmt)| {
            let is_inside = |module: &String| {
                path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            // An allowed module hands out what it has imported itself, as `collections._sys`.
            let passed_on = path
                .split('.')
                .skip(1)
                .map(|part| part.trim_start_matches('_'))
                .find(|part| is_listed(&self.forbidden_imports, part));
            let module = match package_of(&path) {
                _ if self.allowed_imports.iter().any(is_inside) => passed_on?,
                "" => &path,
                package => package,
            };
            Some((module.to_owned(), statement.range()))
        };
        Contents::of(program.body).imports().into_iter().filter_map(unallowed).collect()
    }

    pub(super) fn check_imports(&self, patched: &Program<'_>, refusals: &mut Refusals) {
        for (module, at) in self.unallowed_imports(patched) {
            refusals.add(
                Code::Import,
                at,
                format!("`{module}` may not be imported; use only {}", self.allowed_imports.join(", ")),
            );
        }
    }

    /// What the original's tests do is not the patch's doing, so `kept` is passed over.
    pub(super) fn check_names(&self, patched: &Program<'_>, kept: &[TextRange], refusals: &mut Refusals) {
        let mut kept = kept.to_vec();
        kept.sort_by_key(|range| range.start());
        let is_new = |at: TextRange| {
            !kept[..kept.partition_point(|range| range.start() <= at.start())]
                .last()
                .is_some_and(|range| range.contains_range(at))
        };
        let everything = Contents::of(patched.body);
        let called = everything
            .expressions
            .iter()
            .filter_map(|expression| expression.as_call_expr()?.func.as_name_expr());
        // `open` is also a price. As a variable it is harmless until it is called.
        let first_stores = patched.body.iter().flat_map(|statement| {
            let contents = Contents::in_scope([statement]);
            let stores = contents.statements.iter().filter_map(|inner| inner.as_assign_stmt()).flat_map(
                |assignment| assignment.targets.iter().map(move |target| (target, assignment.end())),
            );
            stores
                .filter_map(|(target, end)| Some((target.as_name_expr()?.id.as_str(), end)))
                .collect::<Vec<_>>()
        });
        let variables: Vec<_> =
            first_stores.filter(|(name, _)| is_listed(&self.forbidden_names, name)).take(100).collect();
        let referred = patched.body.iter().flat_map(global_uses).filter(|name| {
            name.ctx.is_load()
                && !variables.iter().any(|(variable, end)| name.id == *variable && *end <= name.start())
        });
        let imported: HashSet<_> = everything.imports().into_iter().map(|(name, ..)| name).collect();
        for name in called
            .chain(referred)
            .filter(|name| is_listed(&self.forbidden_names, &name.id) && is_new(name.range))
        {
            refusals.add(
                Code::ForbiddenName,
                name,
                format!("`{}` may not be used; work only with the function's arguments", name.id),
            );
        }
        for attribute in everything
            .expressions
            .iter()
            .filter_map(|expression| expression.as_attribute_expr())
            .filter(|attribute| is_new(attribute.range))
        {
            let is_module = is_listed(&self.forbidden_imports, attribute.attr.trim_start_matches('_'))
                && root_name(&attribute.value).is_some_and(|root| imported.contains(root));
            if is_module || is_listed(&self.forbidden_attributes, &attribute.attr) {
                refusals.add(
                    Code::ForbiddenName,
                    attribute,
                    format!(
                        "`{}` reaches outside the tool; do without it",
                        excerpt(patched.source, attribute)
                    ),
                );
            }
        }
    }

    pub(super) fn check_placeholders(
        &self,
        original_text: &str,
        original: &Program<'_>,
        (patched, tokens): (&Program<'_>, &Tokens),
        refusals: &mut Refusals,
    ) {
        let old_comments: HashSet<_> =
            original_text.lines().filter_map(|line| Some(line[line.find('#')?..].trim())).collect();
        for comment in tokens.iter().filter(|token| token.kind() == TokenKind::Comment) {
            let text = patched.source[comment.range()].trim();
            if !old_comments.contains(text) && self.placeholders.iter().any(|pattern| pattern.is_match(text))
            {
                refusals.add(
                    Code::Placeholder,
                    comment,
                    format!(
                        "`{}` stands for code that is missing; write the whole file",
                        excerpt(patched.source, comment)
                    ),
                );
            }
        }
        let were_stubs: HashSet<_> = stubs(original).into_iter().map(|(name, _)| name).collect();
        let tested = original.names_used_by_tests();
        for (name, at) in
            stubs(patched).into_iter().filter(|(name, _)| !were_stubs.contains(name) || tested.contains(name))
        {
            refusals.add(Code::Placeholder, at, format!("`{name}` is left unwritten; write its whole body"));
        }
    }
}

/// The functions that do nothing, or that have `...` in place of a statement.
fn stubs<'t>(program: &Program<'t>) -> Vec<(&'t str, TextRange)> {
    let is_ellipsis = |statement: &&Stmt| {
        statement.as_expr_stmt().is_some_and(|alone| alone.value.is_ellipsis_literal_expr())
    };
    let does_nothing = |statement: &Stmt| match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(alone) => alone.value.is_literal_expr(),
        Stmt::Raise(raise) => raise.exc.as_deref().is_some_and(|error: &Expr| {
            Contents::of_expression(error).reads().any(|name| name == "NotImplementedError")
        }),
        _ => false,
    };
    let functions = Contents::of(program.code.iter().copied())
        .statements
        .into_iter()
        .filter_map(Stmt::as_function_def_stmt);
    let stub = |function: &'t ruff_python_ast::StmtFunctionDef| {
        let gap = Contents::in_scope(&function.body).statements.into_iter().find(is_ellipsis);
        let at = gap.or(function.body.last().filter(|_| function.body.iter().all(does_nothing)))?;
        Some((function.name.as_str(), at.range()))
    };
    functions
        .filter(|function| {
            !function
                .decorator_list
                .iter()
                .any(|decorator| program.source[decorator.range].contains("overload"))
        })
        .filter_map(stub)
        .collect()
}
