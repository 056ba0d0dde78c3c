//! The minijinja expressions and templates inside rules.

mod numbers;
mod rewrite;

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::ValueKind;
use minijinja::{Environment, Value};
use regex::{Captures, Regex};
use serde_json::Number;

use super::table::Table;
use crate::support::Invalid;
use crate::support::template::syntax::{parts, variables};
use crate::support::template::{self, TemplateFault};
use crate::support::text::clip;
use crate::tree::{Data, Member, Node, Origin};
use numbers::Spelled;
use rewrite::{Rewritten, rewrite};

pub(super) const MATCH_VARIABLES: &[&str] = &["value", "key", "parent", "root", "schema", "fields"];
const UNDEFINED: &str = "its expression reads a value that is not there";

pub(crate) struct Templates {
    environment: Environment<'static>,
    count: usize,
}

/// A constant, an expression or a template, which gives a value for each match.
#[derive(Debug)]
pub(super) enum Formula {
    Constant(serde_json::Value),
    Compiled(Compiled),
}

#[derive(Debug)]
pub(super) struct Compiled {
    name: String,
    pub form: Form,
    /// As the rule has it.
    pub source: String,
    /// Those that it reads, and whether their numbers are to keep their spelling.
    pub variables: Vec<(String, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Template,
    Expression,
    /// An expression of which only the truth counts.
    Test,
}

impl Form {
    /// An environment stores only templates.
    pub fn as_template(self, source: &str) -> String {
        if self == Self::Template { source.into() } else { format!("{{% set result = ({source}) %}}") }
    }
}

impl Templates {
    pub(super) fn new(tables: Arc<IndexMap<String, Arc<Table>>>, fuel: u64) -> Self {
        let mut environment = template::environment(fuel);
        super::filters::add(&mut environment, tables);
        numbers::add(&mut environment);
        Self { environment, count: 0 }
    }

    /// `known` are the variables that `source` may read.
    pub(super) fn add(&mut self, source: &str, form: Form, known: &[&str]) -> Result<Formula, Invalid> {
        if form != Form::Template {
            self.environment.compile_expression(source).map_err(|error| {
                match template::is_template(source) {
                    true => "this is an expression, not a template; write it without `{{` and `}}`".into(),
                    false => format!("invalid expression: {}", template::describe(&error)),
                }
            })?;
        }
        let whole = form.as_template(source);
        let parsed = template::parse(&whole).map_err(TemplateFault::in_value)?;
        template::check(&self.environment, &parsed, known).map_err(TemplateFault::in_value)?;
        let Rewritten { source: rewritten, spelled } = rewrite(&whole, &parsed, form == Form::Test);
        let read: Vec<_> = parts(&parsed).into_iter().flat_map(|(_, part)| variables(part)).collect();
        let variables = known.iter().filter(|name| read.contains(name));
        let variables = variables.map(|name| (name.to_string(), spelled.contains(*name))).collect();
        self.count += 1;
        let name = self.count.to_string();
        let added = self.environment.add_template_owned(name.clone(), rewritten);
        added.map_err(|error| template::describe(&error))?;
        Ok(Formula::Compiled(Compiled { name, form, source: source.into(), variables }))
    }

    pub(super) fn run(
        &self,
        Compiled { name, form, .. }: &Compiled,
        context: Value,
    ) -> Result<Value, String> {
        let outcome = self.environment.get_template(name).and_then(|compiled| match form {
            Form::Template => compiled.render(context).map(Value::from),
            _ => Ok(compiled.render_captured(context)?.state().lookup("result").unwrap_or_default()),
        });
        let value = outcome.map_err(|error| template::describe(&error))?;
        if value.is_undefined() { Err(UNDEFINED.into()) } else { Ok(value) }
    }
}

/// Numbers keep the spelling that they have in `reply`, which may be empty.
pub(super) fn to_template_value(node: &Node<'_>, reply: &str) -> Value {
    let convert = |child| to_template_value(child, reply);
    match &node.data {
        Data::Null | Data::Gone => Value::from(()),
        Data::Bool(flag) => Value::from(*flag),
        Data::Number(number) => {
            let integer = number.as_i64().map(Value::from).or(number.as_u64().map(Value::from));
            numbers::as_written(integer.unwrap_or_else(|| number.as_f64().into()), node.origin, reply)
        }
        Data::String(text) => Value::from(&**text),
        Data::List(items) => Value::from(items.iter().map(convert).collect::<Vec<_>>()),
        Data::Object(object) => {
            Value::from_pairs(object.iter().map(|member| (member.key(), convert(&member.value))))
        }
    }
}

/// The groups of a match, by number and by name. One that took no part is empty.
pub(super) fn groups(pattern: &Regex, found: &Captures<'_>) -> Value {
    let text = |index: usize| Value::from(found.get(index).map_or("", |group| group.as_str()));
    Value::from_pairs(pattern.capture_names().enumerate().flat_map(|(index, name)| {
        [Value::from(index)].into_iter().chain(name.map(Value::from)).map(move |key| (key, text(index)))
    }))
}

/// How many bytes the rules may still add to the document, so that no rule can fill the memory.
pub(super) struct GrowthBudget {
    pub bytes: usize,
}

impl GrowthBudget {
    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or("it makes the document grow without bound")?;
        Ok(())
    }

    /// Converts the result of a formula, which may nest `levels` deep.
    pub fn make_node(
        &mut self,
        value: &Value,
        origin: Origin,
        levels: usize,
    ) -> Result<Node<'static>, String> {
        if let Some(Spelled { number, origin, .. }) = value.downcast_object_ref() {
            return self.make_node(number, *origin, levels);
        }
        let not_json =
            || format!("its expression gives `{}`, which JSON cannot hold", clip(&value.to_string(), 40));
        let items = || value.try_iter().map_err(|_| not_json());
        self.spend(2 + value.as_str().map_or(0, str::len))?;
        let data = match value.kind() {
            ValueKind::None => Data::Null,
            ValueKind::Bool => Data::Bool(value.is_true()),
            ValueKind::String => Data::String(value.as_str().unwrap_or_default().to_owned().into()),
            ValueKind::Number => {
                let integer = || i128::try_from(value.clone()).ok().and_then(Number::from_i128);
                let float = || f64::try_from(value.clone()).ok().and_then(Number::from_f64);
                Data::Number(if value.is_integer() { integer() } else { float() }.ok_or_else(not_json)?)
            }
            ValueKind::Seq | ValueKind::Iterable | ValueKind::Map if levels == 0 => {
                return Err("its value nests too deep (limit `depth`)".into());
            }
            ValueKind::Seq | ValueKind::Iterable => Data::List(
                items()?.map(|item| self.make_node(&item, origin, levels - 1)).collect::<Result<_, _>>()?,
            ),
            ValueKind::Map => {
                let members = items()?.map(|key| {
                    let member =
                        self.make_node(&value.get_item(&key).unwrap_or_default(), origin, levels - 1)?;
                    Ok(Member::new(key.as_str().ok_or_else(not_json)?.to_owned(), member))
                });
                Data::Object(members.collect::<Result<_, String>>()?)
            }
            ValueKind::Undefined => return Err(UNDEFINED.into()),
            _ => return Err(not_json()),
        };
        Ok(Node { data, origin })
    }
}
