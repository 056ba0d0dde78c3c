//! Which attributes of its variables a template reads, also through `for` and `set`.

use std::collections::BTreeMap;

use minijinja::machinery::ast::{CallArg, Expr, Filter};

use super::syntax::{Role, arguments, declared, operands, parts};

/// Filters whose result holds items of their subject.
const KEEP_ITEMS: [&str; 8] =
    ["list", "reverse", "sort", "unique", "select", "reject", "selectattr", "rejectattr"];

/// A variable, and the way from it to the value that is read.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Read {
    pub variable: String,
    /// Attributes and constant subscripts. `None` is any item.
    pub steps: Vec<Option<String>>,
    pub line: usize,
}

impl Read {
    fn then(mut self, step: Option<String>) -> Self {
        self.steps.push(step);
        self
    }
}

/// Nothing, if `source` does not parse.
pub(crate) fn reads(source: &str) -> Vec<Read> {
    let (Ok(template), mut reader) = (super::parse(source), Reader::default()) else { return Vec::new() };
    for part @ (role, expression) in parts(&template) {
        let value = if matches!(role, Role::Declared) { None } else { reader.visit(expression) };
        reader.found.extend(value.clone());
        reader.locals.extend(declared(part).into_iter().map(|name| (name, None)));
        match role {
            Role::Assigned(Expr::Var(name)) => reader.locals.insert(name.id, value),
            Role::Iterated(Expr::Var(name)) => {
                reader.locals.insert(name.id, value.map(|list| list.then(None)))
            }
            _ => None,
        };
    }
    reader.found
}

#[derive(Default)]
struct Reader<'s> {
    /// What each of the template's own variables stands for, where that is known.
    locals: BTreeMap<&'s str, Option<Read>>,
    found: Vec<Read>,
}

impl<'s> Reader<'s> {
    /// What the expression stands for. That is left to the caller, and its other reads are listed.
    fn visit(&mut self, expression: &Expr<'s>) -> Option<Read> {
        let line = usize::from(expression.span().end_line);
        let mut values: Vec<_> = operands(expression).into_iter().map(|inner| self.visit(inner)).collect();
        let mut subject = || values.first_mut()?.take();
        let read = match expression {
            Expr::Var(name) => {
                let own = || Some(Read { variable: name.id.into(), steps: Vec::new(), line });
                self.locals.get(name.id).cloned().unwrap_or_else(own)
            }
            Expr::GetAttr(it) => subject().map(|read| read.then(Some(it.name.into()))),
            Expr::GetItem(it) => {
                subject().map(|read| read.then(it.subscript_expr.as_const().map(|key| key.to_string())))
            }
            Expr::Slice(_) => subject(),
            Expr::Filter(filter) => subject().and_then(|read| self.filtered(Read { line, ..read }, filter)),
            _ => None,
        };
        self.found.extend(values.into_iter().flatten());
        read.map(|read| Read { line, ..read })
    }

    fn filtered(&mut self, subject: Read, filter: &Filter<'s>) -> Option<Read> {
        let named = filter.args.iter().find_map(|argument| match argument {
            CallArg::Kwarg("attribute", name) => Some(name),
            _ => None,
        });
        let first = arguments(&filter.args).next().filter(|_| filter.name.ends_with("ectattr"));
        if let Some(attribute) = named.or(first).and_then(Expr::as_const) {
            let steps = attribute.as_str().unwrap_or_default().split('.');
            self.found
                .push(steps.fold(subject.clone().then(None), |read, step| read.then(Some(step.into()))));
        }
        self.found.push(subject.clone());
        match filter.name {
            "first" | "last" => Some(subject.then(None)),
            name => KEEP_ITEMS.contains(&name).then_some(subject),
        }
    }
}
