//! A rule, as written and as compiled.

use indexmap::IndexMap;
use itertools::chain;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::ops::{self, Operation};
use super::plan::Severity;
use super::plan::bindings::{Binding, BindingSpec};
use super::query::prefilter::RequiredKeys;
use super::query::selection::Selection;
use super::scope::Scope;
use super::table::TableSpec;
use super::when::{Tests, TestsSpec};
use crate::report::Grade;
use crate::support::{At, Example, Invalid, Strings};

/// One repair or check: what it selects, and exactly one operation.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub(crate) struct RuleSpec {
    /// The name that reports use. A rule of the same id in an extending pack replaces this one.
    pub id: String,
    /// Why the rule exists, for the next reader.
    pub why: String,
    /// RFC 9535 JSONPath queries. One may start with the name of a selector in place of `$`.
    pub(super) select: Strings,
    /// The phase that runs the rule.
    pub phase: Option<String>,
    /// `assumed` if the rule applies a convention.
    #[serde(default)]
    grade: Grade,
    /// Tests that must all hold for a match.
    #[serde(default)]
    pub(super) when: TestsSpec,
    /// Tests of which none may hold.
    #[serde(default)]
    pub(super) unless: TestsSpec,
    /// Variables for the rule's expressions: each is the list of what its queries find.
    #[serde(default)]
    with: IndexMap<String, BindingSpec>,
    /// Inputs on which the rule must fire, or must not.
    #[serde(default)]
    examples: Vec<Example>,

    /// Renames the keys of an object: old to new.
    rename: Option<TableSpec>,
    /// Replaces a string by its entry in a table.
    map: Option<TableSpec>,
    /// Moves the members of an object into the object that holds it.
    hoist: Option<ops::hoist::Spec>,
    /// Puts a value inside new containers, such as `text` or `items[].text`.
    wrap: Option<String>,
    /// Turns a list into an object; each item takes the first route that admits it.
    route: Option<Vec<ops::route::Spec>>,
    /// Turns an object into the list of its values.
    to_list: Option<ops::to_list::Spec>,
    /// Merges a list of objects into one object.
    merge: Option<bool>,
    /// Moves a value elsewhere.
    r#move: Option<ops::r#move::Spec>,
    /// Moves each item of a list after the items that it uses.
    order: Option<ops::order::Spec>,
    /// Removes a value.
    remove: Option<bool>,
    /// Adds the keys that an object lacks. Strings are templates.
    default: Option<IndexMap<String, Value>>,
    /// Adds keys to an object; one that has another value already is a conflict. Strings are templates.
    set: Option<IndexMap<String, Value>>,
    /// Replaces what a regex matches in a string.
    pub(super) replace: Option<ops::replace::Spec>,
    /// Replaces a value by the result of a minijinja expression.
    compute: Option<String>,
    /// Rewrites names in snake case, and every use of them.
    rename_identifier: Option<ops::rename_identifier::Spec>,
    /// Repairs a Python expression, and rejects one that cannot run.
    expression: Option<ops::expression::Spec>,
    /// Rejects the reply with this message, a template.
    reject: Option<String>,
    /// Rejects the reply with this message, a template, unless the caller allows the rule's id.
    doubt: Option<String>,
    /// Warns with this message, a template.
    warn: Option<String>,
    /// Rejects the reply with this message, a template, if two matches are equal.
    unique: Option<String>,
    /// Rejects a name that is a keyword, or that hides something of a grammar.
    identifier: Option<ops::identifier::Spec>,
    /// Checks that names refer to something.
    resolve: Option<ops::resolve::Spec>,
    /// Rejects definitions that use themselves, directly or through others.
    acyclic: Option<ops::acyclic::Spec>,
}

pub(crate) struct Rule {
    pub id: String,
    pub why: String,
    /// It comes from a pack that is extended.
    pub is_inherited: bool,
    pub examples: Vec<Example>,
    pub(super) grade: Grade,
    pub(super) select: Selection,
    pub(super) when: Tests,
    pub(super) unless: Tests,
    pub(super) bindings: Vec<Binding>,
    pub(super) operation: Box<dyn Operation>,
    /// The name of the operation.
    pub(super) keyword: &'static str,
    /// Its expressions and templates, all as templates.
    pub(super) templates: Vec<String>,
    /// Whether it reads outside its matches, so that a change anywhere can give it work.
    pub(super) reads_root: bool,
}

impl Rule {
    /// On failure, a fault for each part of the rule that has one.
    pub fn compile(spec: &RuleSpec, is_inherited: bool, scope: &mut Scope) -> Result<Self, Vec<Invalid>> {
        // The tests of a variable see no other variables of the rule, so none can depend on itself.
        scope.bindings.clear();
        let bind = |(name, spec): (&String, &BindingSpec)| Binding::compile(name, spec, scope).at(name);
        let bindings = spec.with.iter().map(bind).collect::<Result<_, Invalid>>().at("with");
        scope.sources.clear();
        scope.bindings.extend(spec.with.keys().cloned());
        scope.bindings.extend(spec.when.has_pattern().then(|| "captures".into()));
        let select = scope.selectors.compile(&spec.select).at("select");
        let when = Tests::compile(&spec.when, scope).at("when");
        let unless = Tests::compile(&spec.unless, scope).at("unless");
        let operation = spec.operation(scope);
        let (select, when, unless, bindings, (keyword, operation)) =
            match (select, when, unless, bindings, operation) {
                (Ok(select), Ok(when), Ok(unless), Ok(bindings), Ok(op)) => {
                    (select, when, unless, bindings, op)
                }
                (a, b, c, d, e) => return Err(chain!(a.err(), b.err(), c.err(), d.err(), e.err()).collect()),
            };
        let required_keys = RequiredKeys::all([when.required_keys(), operation.required_keys()]);
        let select = select.requiring(&required_keys, &mut scope.selectors.key_index);
        let reads_root =
            select.reads_root() || when.reads_root() || unless.reads_root() || operation.reads_root();
        let (id, why, grade) = (spec.id.clone(), spec.why.clone(), spec.grade);
        Ok(Self {
            id,
            why,
            is_inherited,
            examples: spec.examples.clone(),
            grade,
            select,
            when,
            unless,
            bindings,
            operation,
            keyword,
            templates: std::mem::take(&mut scope.sources),
            reads_root,
        })
    }

    pub fn may_doubt(&self) -> bool {
        self.operation.may_doubt()
    }
}

impl RuleSpec {
    fn operation(&self, scope: &mut Scope) -> Result<(&'static str, Box<dyn Operation>), Invalid> {
        let (mut given, mut names) = (Vec::new(), Vec::new());
        macro_rules! operations {
            ($($field:ident => $compile:expr,)*) => {$(
                let name = stringify!($field).trim_start_matches("r#");
                names.push(name);
                given.extend(self.$field.as_ref().map(|spec| (name, $compile(spec, scope).at(name))));
            )*};
        }
        operations! {
            rename => ops::rename::compile,
            map => ops::map::compile,
            hoist => ops::hoist::compile,
            wrap => ops::wrap::compile,
            route => ops::route::compile,
            to_list => ops::to_list::compile,
            merge => ops::merge::compile,
            r#move => ops::r#move::compile,
            order => ops::order::compile,
            remove => ops::remove::compile,
            default => |values, scope| ops::set::compile(values, true, scope),
            set => |values, scope| ops::set::compile(values, false, scope),
            replace => ops::replace::compile,
            compute => ops::compute::compile,
            rename_identifier => ops::rename_identifier::compile,
            expression => ops::expression::compile,
            reject => |message, scope| ops::reject::compile(message, Severity::Problem, scope),
            doubt => |message, scope| ops::reject::compile(message, Severity::Doubt, scope),
            warn => |message, scope| ops::reject::compile(message, Severity::Warning, scope),
            unique => ops::unique::compile,
            identifier => ops::identifier::compile,
            resolve => ops::resolve::compile,
            acyclic => ops::acyclic::compile,
        }
        let mut given = given.into_iter();
        match (given.next(), given.next()) {
            (Some((keyword, only)), None) => Ok((keyword, only?)),
            (Some((first, _)), Some((second, _))) => {
                Err(format!("a rule has one operation, and this one has `{first}` already")).at(second)
            }
            (None, _) => Err(format!("this rule has no operation; add one of {}", names.join(", "))).at("id"),
        }
    }
}
