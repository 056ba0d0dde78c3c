//! The minijinja set-up that rules and prompts share.

mod reads;
pub(crate) mod syntax;

use minijinja::machinery::ast::{Expr, Stmt};
use minijinja::machinery::{self, Span, Token};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};

use crate::support::Invalid;
use crate::support::spelling::hint;
pub(crate) use reads::{Read, reads};
use syntax::{Role, declared, parts, variables, within};

/// The variables that loops, macros and blocks have.
const BUILT_IN: [&str; 4] = ["loop", "caller", "self", "super"];

fn syntax_config() -> SyntaxConfig {
    SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().unwrap_or_default()
}

pub(crate) fn environment(fuel: u64) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(fuel));
    environment.set_recursion_limit(100);
    environment.set_debug(false);
    environment.set_syntax(syntax_config());
    environment
}

/// What is wrong with a template, and on which of its lines.
pub(crate) struct TemplateFault {
    pub message: String,
    pub line: Option<usize>,
    /// The name at fault.
    pub word: Option<String>,
}

impl From<minijinja::Error> for TemplateFault {
    fn from(error: minijinja::Error) -> Self {
        Self { message: describe(&error), line: error.line(), word: None }
    }
}

impl TemplateFault {
    /// As a fault of the TOML value that holds the template.
    pub fn in_value(self) -> Invalid {
        Invalid { word: self.word, ..self.message.into() }
    }
}

pub(crate) fn parse(source: &str) -> Result<Stmt<'_>, TemplateFault> {
    Ok(machinery::parse(source, "", syntax_config())?)
}

pub(crate) fn tokens(source: &str) -> Vec<(Token<'_>, Span)> {
    machinery::tokenize(source, false, syntax_config()).map_while(Result::ok).collect()
}

/// Compiles a template. It may read only the `known` variables.
pub(crate) fn add(
    environment: &mut Environment<'static>,
    name: &str,
    source: &str,
    known: &[&str],
) -> Result<(), TemplateFault> {
    check(environment, &parse(source)?, known)?;
    Ok(environment.add_template_owned(name.to_owned(), source.to_owned())?)
}

/// Finds an unknown variable, filter or test, which minijinja would find only once it is reached.
pub(crate) fn check(
    environment: &Environment<'_>,
    template: &Stmt<'_>,
    known: &[&str],
) -> Result<(), TemplateFault> {
    let parts = parts(template);
    let mut own: Vec<_> = parts.iter().copied().flat_map(declared).chain(BUILT_IN).collect();
    own.extend(syntax::macros(template));
    for expression in parts.iter().flat_map(|(_, expression)| within(expression)) {
        let lacks = |kind: &str, name: &str| {
            !environment.empty_state().perform_test(kind, &[name.into()]).unwrap_or(true)
        };
        let (word, message) = match expression {
            Expr::Filter(it) if lacks("filter", it.name) => {
                (it.name, format!("unknown filter `{}`", it.name))
            }
            Expr::Test(it) if lacks("test", it.name) => (it.name, format!("unknown test `{}`", it.name)),
            Expr::Var(it) if [known, &own].iter().any(|names| names.contains(&it.id)) => continue,
            Expr::Var(it) if environment.globals().all(|(global, _)| global != it.id) => {
                let (all, near) = (known.join(", "), hint(it.id, known.iter().chain(&own).copied()));
                (it.id, format!("unknown variable `{}`; the variables are {all}{near}", it.id))
            }
            _ => continue,
        };
        let line = Some(expression.span().start_line.into());
        return Err(TemplateFault { message, line, word: Some(word.into()) });
    }
    Ok(())
}

/// The names of the templates that `source` includes, imports or extends.
pub(crate) fn included(source: &str) -> Vec<String> {
    let Ok(template) = parse(source) else { return Vec::new() };
    let names = parts(&template).into_iter().filter(|(role, _)| matches!(role, Role::Included));
    names
        .flat_map(|(_, name)| within(name))
        .filter_map(|name| Some(name.as_const()?.as_str()?.into()))
        .collect()
}

/// Whether a text would print a variable or run a statement, if it were taken for a template.
pub(crate) fn is_template(text: &str) -> bool {
    let has_variable =
        |template: Stmt<'_>| parts(&template).iter().any(|(_, part)| variables(part).next().is_some());
    (text.contains("{{") || text.contains("{%")) && parse(text).is_ok_and(has_variable)
}

pub(crate) fn describe(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => "it ran out of fuel (limit `fuel`)".into(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    }
}
