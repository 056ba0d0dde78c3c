//! A function or method that a grammar lists, written as in a Python stub.

use ruff_python_ast::{Expr, Operator, ParameterWithDefault, Stmt};
use ruff_python_parser::parse_module;
use ruff_text_size::Ranged;

use super::kinds::Kind;

const LONGEST: usize = 500;
/// Each type by name, with its test of an argument's kind and text.
const TYPES: [(&str, Admits); 9] = [
    ("Value", |kind, _| kind.is_operand()),
    ("Condition", |kind, _| kind.is_condition()),
    ("Count", |kind, written| kind == Kind::Integer && !written.starts_with(['-', '0'])),
    ("int", |kind, _| kind == Kind::Integer),
    ("float", |kind, _| kind.is_number()),
    ("bool", |kind, _| kind == Kind::Bool),
    ("str", |kind, _| kind == Kind::Text),
    ("list", |kind, _| kind == Kind::List),
    ("None", |kind, _| kind == Kind::None),
];

type Admits = fn(Kind, &str) -> bool;

#[derive(Debug)]
pub(super) struct Signature {
    pub written: String,
    parameters: Vec<Parameter>,
    /// The types of `*others`.
    rest: Option<Vec<Type>>,
    pub returns: Option<String>,
}

#[derive(Debug)]
struct Parameter {
    name: String,
    types: Vec<Type>,
    is_required: bool,
    takes_position: bool,
    takes_keyword: bool,
}

#[derive(Debug, Clone)]
enum Type {
    Named(Admits),
    Literal(String),
    /// `int[0:window]`. Each end is a number or another parameter's name, and is included.
    Bounded(Box<Type>, [Option<String>; 2]),
}

/// The text of a literal, with a string always in single quotes.
fn literal(expr: &Expr, source: &str) -> String {
    expr.as_string_literal_expr()
        .map_or_else(|| source[expr.range()].into(), |text| format!("'{}'", text.value.to_str()))
}

fn types(annotation: Option<&Expr>, source: &str) -> Result<Vec<Type>, String> {
    match annotation {
        None => Ok(vec![Type::Named(|kind, _| kind.is_operand())]),
        Some(Expr::BinOp(union)) if union.op == Operator::BitOr => {
            Ok([types(Some(&union.left), source)?, types(Some(&union.right), source)?].concat())
        }
        Some(Expr::Subscript(listed)) if &source[listed.value.range()] == "Literal" => {
            let options = listed.slice.as_tuple_expr().map(|tuple| &tuple.elts[..]);
            let options = options.unwrap_or(std::slice::from_ref(&*listed.slice));
            Ok(options.iter().map(|option| Type::Literal(literal(option, source))).collect())
        }
        Some(Expr::Subscript(bounded)) if let Expr::Slice(range) = &*bounded.slice => {
            let ends =
                [&range.lower, &range.upper].map(|end| end.as_ref().map(|end| source[end.range()].into()));
            let inner = types(Some(&bounded.value), source)?;
            Ok(inner.into_iter().map(|inner| Type::Bounded(Box::new(inner), ends.clone())).collect())
        }
        Some(other) => {
            let written = &source[other.range()];
            let known = TYPES.into_iter().find(|(name, _)| *name == written);
            let names = || TYPES.map(|(name, _)| name).join(", ");
            let unknown = || format!("unknown type `{written}`; the types are {} and Literal[…]", names());
            Ok(vec![Type::Named(known.ok_or_else(unknown)?.1)])
        }
    }
}

impl Signature {
    /// With its name, which may have dots.
    pub fn parse(written: &str) -> Result<(String, Self), String> {
        let malformed = || format!("`{written}` is not a signature such as `round(x, digits: int = ...)`");
        let open = written.find('(').filter(|_| written.len() <= LONGEST).ok_or_else(malformed)?;
        let source = format!("def f{}: ...", &written[open..]);
        let parsed = parse_module(&source).map_err(|_| malformed())?;
        let [Stmt::FunctionDef(function)] = &parsed.suite()[..] else { return Err(malformed()) };
        let all = &function.parameters;
        if all.kwarg.is_some() {
            return Err(format!("`{written}` has `**`; name each keyword"));
        }
        let mut parameters = Vec::new();
        for (list, takes_position, takes_keyword) in
            [(&all.posonlyargs, true, false), (&all.args, true, true), (&all.kwonlyargs, false, true)]
        {
            for ParameterWithDefault { parameter, default, .. } in list {
                let (name, types) = (parameter.name.to_string(), types(parameter.annotation(), &source)?);
                let is_required = default.is_none();
                parameters.push(Parameter { name, types, is_required, takes_position, takes_keyword });
            }
        }
        let rest = all.vararg.as_ref().map(|rest| types(rest.annotation(), &source)).transpose()?;
        let returns = function.returns.as_ref().map(|returns| source[returns.range()].into());
        Ok((written[..open].trim().into(), Self { written: written.into(), parameters, rest, returns }))
    }

    /// Whether the call's arguments fit. `kind_of` is not asked about one that is, or must be, a listed literal.
    pub fn takes<E>(
        &self,
        arguments: &ruff_python_ast::Arguments,
        source: &str,
        mut kind_of: impl FnMut(&Expr) -> Result<Kind, E>,
    ) -> Result<bool, E> {
        let by_position = arguments.args.iter().enumerate().map(|(index, value)| {
            let parameter = self.parameters.get(index).filter(|parameter| parameter.takes_position);
            (parameter, self.rest.as_ref(), value)
        });
        let by_keyword = arguments.keywords.iter().map(|keyword| {
            let is_named = |parameter: &&Parameter| {
                parameter.takes_keyword && keyword.arg.as_deref() == Some(&parameter.name)
            };
            (self.parameters.iter().find(is_named), None, &keyword.value)
        });
        let passed = by_position.chain(by_keyword);
        let number = |end: &str| {
            let argument =
                passed.clone().find(|(parameter, ..)| parameter.is_some_and(|other| other.name == end));
            argument.map_or(end, |(.., value)| &source[value.range()]).parse().ok()
        };
        let mut given = Vec::new();
        for (parameter, rest, value) in passed.clone() {
            let is_new = parameter.is_none_or(|parameter| !given.contains(&&parameter.name));
            let Some(types) = parameter.map(|parameter| &parameter.types).or(rest).filter(|_| is_new) else {
                return Ok(false);
            };
            given.extend(parameter.map(|parameter| &parameter.name));
            let is_listed =
                |wanted: &Type| matches!(wanted, Type::Literal(text) if *text == literal(value, source));
            if types.iter().any(is_listed) {
                continue;
            }
            if types.iter().all(|wanted| matches!(wanted, Type::Literal(_))) {
                return Ok(false);
            }
            let kind = kind_of(value)?;
            if !types.iter().any(|wanted| wanted.admits(kind, &source[value.range()], &number)) {
                return Ok(false);
            }
        }
        Ok(self.parameters.iter().all(|parameter| !parameter.is_required || given.contains(&&parameter.name)))
    }
}

impl Type {
    fn admits(&self, kind: Kind, written: &str, number: &dyn Fn(&str) -> Option<f64>) -> bool {
        match self {
            Self::Named(admits) => admits(kind, written),
            Self::Literal(_) => false,
            Self::Bounded(inner, ends) => {
                let [low, high] = ends.each_ref().map(|end| number(end.as_deref()?));
                let range = low.unwrap_or(f64::MIN)..=high.unwrap_or(f64::MAX);
                inner.admits(kind, written, number)
                    && written.parse().ok().is_none_or(|value| range.contains(&value))
            }
        }
    }
}
