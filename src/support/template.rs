//! The minijinja set-up that rules and prompts share.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};

use crate::support::spelling::hint;

pub(crate) fn environment(fuel: u64) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(fuel));
    environment.set_recursion_limit(100);
    environment.set_debug(false);
    if let Ok(syntax) = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build() {
        environment.set_syntax(syntax);
    }
    environment
}

/// What is wrong with a template, and on which of its lines.
pub(crate) struct TemplateFault {
    pub message: String,
    pub line: Option<usize>,
}

/// Compiles a template and returns the variables that it reads. Any but the `known` ones is a fault.
pub(crate) fn add(
    environment: &mut Environment<'static>,
    name: &str,
    source: &str,
    known: &[&str],
) -> Result<Vec<String>, TemplateFault> {
    let fault = |error: minijinja::Error| TemplateFault { message: describe(&error), line: error.line() };
    let fault_at = |word: &str, message| TemplateFault {
        message,
        line: source.lines().position(|line| line.contains(word)).map(|index| index + 1),
    };
    environment.add_template_owned(name.to_owned(), source.to_owned()).map_err(fault)?;
    let mut variables =
        Vec::from_iter(environment.get_template(name).map_err(fault)?.undeclared_variables(false));
    variables.retain(|variable| {
        known.contains(&&**variable) || environment.globals().all(|(global, _)| global != variable)
    });
    variables.sort();
    if let Some(unknown) = variables.iter().find(|variable| !known.contains(&variable.as_str())) {
        let near = hint(unknown, known.iter().copied());
        let message = format!("unknown variable `{unknown}`; the variables are {}{near}", known.join(", "));
        return Err(fault_at(unknown, message));
    }
    let is_filter = |name: &str| environment.empty_state().perform_test("filter", &[name.into()]);
    for name in filters_in(source).into_iter().filter(|name| !name.is_empty()) {
        if !is_filter(name).map_err(fault)? {
            return Err(fault_at(name, format!("unknown filter `{name}`")));
        }
    }
    // minijinja's own list misses a variable that is only sliced, as in `value[:80]`.
    let words: Vec<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let is_read = |name: &&&str| {
        variables.iter().any(|read| read == *name) || source.contains('[') && words.contains(name)
    };
    Ok(known.iter().filter(is_read).map(|name| (*name).into()).collect())
}

/// minijinja finds an unknown filter only once it is reached.
fn filters_in(source: &str) -> Vec<&str> {
    let (bytes, mut filters) = (source.as_bytes(), Vec::new());
    let (mut in_code, mut quote, mut at) = (false, None, 0);
    let has_raw_block = source.contains("endraw");
    while at < bytes.len() && !has_raw_block {
        match (&bytes[at..], quote) {
            ([b'\\', ..], Some(_)) => at += 1,
            ([byte, ..], Some(open)) => quote = (*byte != open).then_some(open),
            ([b'{', b'#', ..], _) if !in_code => at += source[at..].find("#}").unwrap_or(0),
            ([b'{', b'{' | b'%', ..], _) => in_code = true,
            ([b'}' | b'%', b'}', ..], _) => in_code = false,
            ([open @ (b'"' | b'\''), ..], _) if in_code => quote = Some(*open),
            ([b'|', ..], _) if in_code => {
                let is_outside_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
                filters.extend(source[at + 1..].trim_start().split(is_outside_name).next());
            }
            _ => {}
        }
        at += 1;
    }
    filters
}

pub(crate) fn describe(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => "it ran out of fuel (limit `fuel`)".into(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    }
}
