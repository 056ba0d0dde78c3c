//! The names that a document defines, and their repair in expressions: `RSI_14`, `rsi_14.value` and `RSI(14)`
//! all become `rsi_14`.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::grammar::DefinitionKeys;
use super::kinds::Kind;
use super::source::{Edits, Source};
use super::{Analysis, Grammar, Rejection};
use crate::rules::identifiers::is_word_character;
use crate::support::spelling::with_folded;
use crate::tree::{Data, Node};

#[derive(Default)]
pub(in crate::rules) struct Definitions<'d> {
    names: HashSet<&'d str>,
    by_lower_case: HashMap<String, Vec<&'d str>>,
    numbers: HashSet<&'d str>,
    formulas: Vec<(&'d str, &'d str)>,
    kinds: HashMap<&'d str, Kind<'static>>,
    /// The name that a call stands for; `None` if it fits several.
    calls: HashMap<(Vec<u8>, u64), Option<&'d str>>,
}

fn call_key(function: &str, argument: f64) -> (Vec<u8>, u64) {
    (with_folded(function, <[u8]>::to_vec), argument.to_bits())
}

impl<'d> Definitions<'d> {
    pub fn add(&mut self, definition: &'d Node<'_>, keys: &DefinitionKeys) {
        let Some(name) = definition.get(&keys.name).and_then(Node::as_str) else { return };
        self.names.insert(name);
        self.by_lower_case.entry(name.to_ascii_lowercase()).or_default().push(name);
        let formula = keys.formula.as_ref().and_then(|key| definition.get(key)?.as_str());
        self.formulas.extend(formula.map(|formula| (name, formula)));
        let Some((function, argument)) = &keys.call else { return };
        if let Some(function) = definition.get(function).and_then(Node::as_str)
            && let Some(Data::Number(argument)) = definition.get(argument).map(|node| &node.data)
        {
            let key = call_key(function, argument.as_f64().unwrap_or_default());
            self.calls.entry(key).and_modify(|only| *only = None).or_insert(Some(name));
        }
    }

    pub fn add_number(&mut self, definition: &'d Node<'_>, keys: &DefinitionKeys) {
        self.numbers.extend(definition.get(&keys.name).and_then(Node::as_str));
    }

    pub(super) fn is_number(&self, name: &str, grammar: &Grammar) -> bool {
        self.numbers.contains(name) || !self.has(name) && grammar.numbers.iter().any(|given| given == name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Works out the kind of each formula, in order. A name that is defined later counts as unknown.
    pub fn read_formulas(&mut self, grammar: &Grammar) {
        for (name, formula) in std::mem::take(&mut self.formulas) {
            if let Ok(Analysis { kind, .. }) = super::analyze(formula, grammar, false, &|| &*self) {
                self.kinds.insert(name, kind);
            }
        }
    }

    /// What `name` holds, as far as its formula shows.
    pub(super) fn kind_of(&self, name: &str) -> Kind<'static> {
        self.kinds.get(name).copied().unwrap_or(Kind::Unknown)
    }

    /// The one known name that an unknown `name` differs from only in case.
    fn in_other_case<'n>(&'n self, name: &str, grammar: &'n Grammar) -> Option<&'n str> {
        let is_known = self.has(name) || grammar.given().any(|given| given == name);
        if is_known {
            return None;
        }
        let defined = self.by_lower_case.get(&name.to_ascii_lowercase()).into_iter().flatten().copied();
        let mut alike = defined.chain(grammar.given().filter(|given| given.eq_ignore_ascii_case(name)));
        alike.next().filter(|first| alike.all(|other| other == *first))
    }
}

fn is_called(expr: &Expr, parent: Option<&Expr>) -> bool {
    matches!(parent, Some(Expr::Call(call)) if call.func.range() == expr.range())
}

pub(super) fn edits<'d>(
    source: &Source<'_>,
    grammar: &Grammar,
    definitions: &dyn Fn() -> &'d Definitions<'d>,
) -> Result<Edits, Rejection> {
    let Some(keys) = grammar.definition_keys.as_ref() else { return Ok(Vec::new()) };
    let name_for = |expr: &Expr, parent: Option<&Expr>| match expr {
        Expr::Name(name) if !is_called(expr, parent) => definitions().in_other_case(&name.id, grammar),
        Expr::Attribute(attribute) => {
            let is_idle =
                keys.idle_attributes.iter().any(|idle| *idle == *attribute.attr) && !is_called(expr, parent);
            let owner = attribute.value.as_name_expr()?.id.as_str();
            is_idle.then(|| definitions().names.get(owner).copied())?
        }
        Expr::Call(call) => {
            let function =
                call.func.as_name_expr().filter(|name| !grammar.functions.contains_key(name.id.as_str()))?;
            let argument = match (&*call.arguments.args, &*call.arguments.keywords) {
                ([only], []) => only,
                ([], [only]) if only.arg.as_deref() == Some(&keys.call.as_ref()?.1) => &only.value,
                _ => return None,
            };
            *definitions().calls.get(&call_key(&function.id, source.text[argument.range()].parse().ok()?))?
        }
        _ => None,
    };
    // A name that is no identifier could be read as something else.
    let is_identifier =
        |name: &&str| name.chars().all(is_word_character) && !name.starts_with(char::is_numeric);
    source.innermost(|expr, parent| {
        Ok(name_for(expr, parent)
            .filter(is_identifier)
            .map(|name| (expr.range(), name.into()))
            .into_iter()
            .collect())
    })
}
