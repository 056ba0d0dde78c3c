//! The names that a document defines, and their repair in expressions: `MEAN_7`, `mean_7.value` and `MEAN(7)`
//! all become `mean_7`.

use std::cell::OnceCell;

use foldhash::HashMap;
use itertools::Itertools;
use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;
use ruff_text_size::Ranged;

use super::grammar::{DefinitionKeys, DefinitionsSpec};
use super::kinds::Kind;
use super::source::{Edits, Source};
use super::{Analysis, Grammar, Rejection};
use crate::rules::identifiers::is_word_character;
use crate::rules::query::prefilter::PresentKeys;
use crate::support::spelling::with_folded;
use crate::tree::{Data, Node};

#[derive(Default)]
pub(in crate::rules) struct Definitions<'d> {
    /// Each object that defines a name, in order.
    objects: Vec<(&'d str, &'d Node<'d>)>,
    names: HashMap<&'d str, Defined>,
    // Only an expression that needs a repair asks for these two.
    by_lower_case: OnceCell<std::collections::HashMap<String, Vec<&'d str>>>,
    /// The name that a call stands for; `None` if it fits several.
    by_call: OnceCell<HashMap<CallKey, Option<&'d str>>>,
    /// The names that the grammar's `definitions.numbers` selects.
    numbers: Vec<&'d str>,
}

struct Defined {
    kind: Kind,
    /// How many formulas for this name are not analyzed yet.
    pending: usize,
}

/// The analyses of a document's formulas under one grammar, by their text. It holds only those that use no later
/// formula, since these come out the same wherever they stand.
pub(in crate::rules) type Formulas = HashMap<String, Analysis>;

/// The folded name of a function, and the bits of its one argument.
type CallKey = (Vec<u8>, u64);

fn call_key(function: &str, argument: f64) -> CallKey {
    (with_folded(function, <[u8]>::to_vec), argument.to_bits())
}

impl<'d> Definitions<'d> {
    /// `present` are the keys of `root`.
    pub fn of(root: &'d Node<'d>, present: &PresentKeys, grammar: &Grammar, formulas: &mut Formulas) -> Self {
        let mut all = Self::default();
        let Some(keys) = &grammar.definition_keys else { return all };
        let named = |object: &'d Node<'d>| Some((object.get(&keys.spec.name)?.as_str()?, object));
        all.objects = keys.select.nodes(root, present).into_iter().filter_map(named).collect();
        let numbers = keys.numbers.iter().flat_map(|numbers| numbers.nodes(root, present));
        all.numbers = numbers.filter_map(|object| Some(named(object)?.0)).collect();
        all.numbers.sort_unstable();
        all.names.reserve(all.objects.len());
        let mut pending = Vec::new();
        for (name, object) in &all.objects {
            let formula = keys.spec.formula.as_ref().and_then(|key| object.get(key)?.as_str());
            let defined = all.names.entry(name).or_insert(Defined { kind: Kind::Unknown, pending: 0 });
            defined.pending += usize::from(formula.is_some());
            pending.extend(formula.map(|formula| (*name, formula)));
        }
        for (name, formula) in pending {
            let kind = all.kind_of_formula(formula, grammar, formulas);
            all.names.entry(name).and_modify(|defined| {
                *defined = Defined { kind: kind.unwrap_or(defined.kind), pending: defined.pending - 1 };
            });
        }
        all
    }

    /// A name whose formula comes later counts as unknown.
    fn kind_of_formula(&self, text: &str, grammar: &Grammar, formulas: &mut Formulas) -> Option<Kind> {
        let is_pending = |name: &Name| self.names.get(name.as_str()).is_some_and(|used| used.pending > 0);
        let is_final = |analysis: &Analysis| !analysis.names.iter().any(is_pending);
        if let Some(known) = formulas.get(text).filter(|known| is_final(known)) {
            return Some(known.kind);
        }
        let analysis = super::analyze(text, grammar, false, self).ok()?;
        let kind = analysis.kind;
        if is_final(&analysis) {
            formulas.insert(text.into(), analysis);
        }
        Some(kind)
    }

    pub(super) fn is_number(&self, name: &str, grammar: &Grammar) -> bool {
        self.numbers.binary_search(&name).is_ok()
            || !self.has(name) && grammar.numbers.iter().any(|given| given == name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// What `name` holds, as far as its formula shows.
    pub(super) fn kind_of(&self, name: &str) -> Kind {
        self.names.get(name).map_or(Kind::Unknown, |defined| defined.kind)
    }

    /// The one name that is defined as `function(argument)`.
    fn of_call(&self, function: &str, argument: f64, keys: &DefinitionsSpec) -> Option<&'d str> {
        let (function_key, argument_key) = keys.call.as_ref()?;
        let by_call = self.by_call.get_or_init(|| {
            let mut by_call = HashMap::default();
            for (name, object) in &self.objects {
                if let Some(function) = object.get(function_key).and_then(Node::as_str)
                    && let Some(Data::Number(argument)) = object.get(argument_key).map(|node| &node.data)
                {
                    let key = call_key(function, argument.as_f64().unwrap_or_default());
                    by_call.entry(key).and_modify(|only| *only = None).or_insert(Some(*name));
                }
            }
            by_call
        });
        *by_call.get(&call_key(function, argument))?
    }

    /// The one known name that an unknown `name` differs from only in case.
    fn in_other_case<'n>(&'n self, name: &str, grammar: &'n Grammar) -> Option<&'n str> {
        if self.has(name) || grammar.given().contains(&name) {
            return None;
        }
        let lower_cased = self.names.keys().map(|name| (name.to_ascii_lowercase(), *name));
        let by_lower_case = self.by_lower_case.get_or_init(|| lower_cased.into_group_map());
        let defined = by_lower_case.get(&name.to_ascii_lowercase()).into_iter().flatten().copied();
        let mut alike = defined.chain(grammar.given().filter(|given| given.eq_ignore_ascii_case(name)));
        alike.next().filter(|first| alike.all(|other| other == *first))
    }
}

fn is_called(expr: &Expr, parent: Option<&Expr>) -> bool {
    matches!(parent, Some(Expr::Call(call)) if call.func.range() == expr.range())
}

pub(super) fn edits(
    source: &Source<'_>,
    grammar: &Grammar,
    definitions: &Definitions<'_>,
) -> Result<Edits, Rejection> {
    let Some(DefinitionKeys { spec: keys, .. }) = &grammar.definition_keys else { return Ok(Vec::new()) };
    let name_for = |expr: &Expr, parent: Option<&Expr>| match expr {
        Expr::Name(name) if !is_called(expr, parent) => definitions.in_other_case(&name.id, grammar),
        Expr::Attribute(attribute) => {
            let is_idle =
                keys.idle_attributes.iter().any(|idle| *idle == *attribute.attr) && !is_called(expr, parent);
            let owner = attribute.value.as_name_expr()?.id.as_str();
            is_idle.then(|| definitions.names.get_key_value(owner).map(|(name, _)| *name))?
        }
        Expr::Call(call) => {
            let function =
                call.func.as_name_expr().filter(|name| !grammar.functions.contains_key(name.id.as_str()))?;
            let argument = match (&*call.arguments.args, &*call.arguments.keywords) {
                ([only], []) => only,
                ([], [only]) if only.arg.as_deref() == Some(&keys.call.as_ref()?.1) => &only.value,
                _ => return None,
            };
            definitions.of_call(&function.id, source.text[argument.range()].parse().ok()?, keys)
        }
        _ => None,
    };
    // A name that is no identifier could be read as something else.
    let is_identifier =
        |name: &&str| name.chars().all(is_word_character) && !name.starts_with(char::is_numeric);
    source.innermost(|expr, parent| {
        let name = name_for(expr, parent).filter(is_identifier);
        Ok(name.map_or_else(Vec::new, |name| vec![(expr.range(), name.into())]))
    })
}
