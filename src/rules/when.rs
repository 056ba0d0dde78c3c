//! `when` and `unless`: tests on a match that a JSONPath filter cannot make, or not readably.

use std::sync::Arc;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::expr::Formula;
use super::plan::Plan;
use super::query::{Filter, Hit, SingularQuery};
use super::scope::{Scope, Table, TableSpec};
use super::sieve::{Depth, Needs};
use crate::support::fault::{At, Invalid};
use crate::support::rule_file::Strings;
use crate::support::spelling::hint;
use crate::tree::{Data, Node};

const KINDS: [&str; 6] = ["null", "boolean", "number", "string", "list", "object"];

/// Tests on a matched node.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestsSpec {
    /// It is of this kind, or one of these: null, boolean, number, string, list, object.
    kind: Option<Strings>,
    /// Its own key is in this list or table, ignoring case and separators.
    key: Option<TableSpec>,
    /// It has a key of its own, which is not in this list or table.
    other_key: Option<TableSpec>,
    /// Its own key matches this regex.
    key_pattern: Option<String>,
    /// It is a string that matches this regex.
    pattern: Option<String>,
    /// Each query, such as `@.unit`, finds a string that is in the list or table.
    #[serde(default)]
    listed: IndexMap<String, TableSpec>,
    /// This JSONPath filter holds, with the node as `@`.
    filter: Option<String>,
    /// This minijinja expression is true.
    expr: Option<String>,
}

/// Cheapest first.
#[derive(Debug)]
pub(super) struct Tests(Vec<Test>);

#[derive(Debug)]
enum Test {
    Kind([bool; 6]),
    Key(Arc<Table>),
    OtherKey(Arc<Table>),
    KeyPattern(Regex),
    Pattern(Regex),
    Listed(SingularQuery, Arc<Table>),
    Filter(Filter),
    Expression(Formula),
}

impl Tests {
    pub fn compile(spec: &TestsSpec, scope: &mut Scope) -> Result<Self, Invalid> {
        let mut tests = Vec::new();
        if let Some(kinds) = spec.kind.as_ref().map(Strings::all) {
            if let Some(unknown) = kinds.iter().find(|kind| !KINDS.contains(&kind.as_str())) {
                return Err(format!(
                    "unknown kind `{unknown}`; the kinds are {}{}",
                    KINDS.join(", "),
                    hint(unknown, KINDS)
                ))
                .at("kind");
            }
            tests.push(Test::Kind(KINDS.map(|kind| kinds.iter().any(|wanted| wanted == kind))));
        }
        if let Some(keys) = &spec.key {
            tests.push(Test::Key(scope.table(keys).at("key")?));
        }
        if let Some(keys) = &spec.other_key {
            tests.push(Test::OtherKey(scope.table(keys).at("other_key")?));
        }
        if let Some(pattern) = &spec.key_pattern {
            tests.push(Test::KeyPattern(scope.pattern(pattern).at("key_pattern")?));
        }
        if let Some(pattern) = &spec.pattern {
            tests.push(Test::Pattern(scope.pattern(pattern).at("pattern")?));
        }
        for (query, table) in &spec.listed {
            let place = SingularQuery::parse(query).at(query).at("listed")?;
            tests.push(Test::Listed(place, scope.table(table).at(query).at("listed")?));
        }
        if let Some(filter) = &spec.filter {
            tests.push(Test::Filter(
                Filter::parse(filter).map_err(|why| format!("invalid filter: {why}")).at("filter")?,
            ));
        }
        if let Some(expression) = &spec.expr {
            tests.push(Test::Expression(scope.expression(expression).at("expr")?));
        }
        Ok(Self(tests))
    }

    pub fn needs(&self) -> Needs {
        Needs::all(self.0.iter().map(|test| match test {
            Test::Key(keys) => keys.needs(Depth::MATCH),
            Test::Listed(place, _) => place.needs.clone(),
            Test::Filter(filter) => filter.needs.clone(),
            _ => Needs::default(),
        }))
    }

    /// Whether a test may look at more than the match.
    pub fn reads_root(&self) -> bool {
        self.0.iter().any(|test| match test {
            Test::Listed(place, _) => place.reads_root,
            Test::Filter(filter) => filter.reads_root,
            other => matches!(other, Test::Expression(_)),
        })
    }

    /// Whether every test holds and none of `unless` does. Expressions, which can fail, come last.
    #[inline]
    pub fn admit(&self, unless: &Self, hit: Hit<'_, '_>, plan: &mut Plan<'_, '_>) -> Result<bool, String> {
        if self.0.iter().any(|test| test.holds(hit) == Some(false))
            || unless.0.iter().any(|test| test.holds(hit) == Some(true))
        {
            return Ok(false);
        }
        self.expressions_admit(unless, hit, plan)
    }

    fn expressions_admit(
        &self,
        unless: &Self,
        hit: Hit<'_, '_>,
        plan: &mut Plan<'_, '_>,
    ) -> Result<bool, String> {
        let wanted = self.0.iter().map(|test| (test, true));
        for (test, wanted) in wanted.chain(unless.0.iter().map(|test| (test, false))) {
            if let Test::Expression(expression) = test
                && plan.evaluate(expression, hit, &[])?.is_true() != wanted
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn none() -> Self {
        Self(Vec::new())
    }
}

impl Test {
    fn holds(&self, hit: Hit<'_, '_>) -> Option<bool> {
        Some(match self {
            Self::Kind(kinds) => match hit.node.data {
                Data::Null | Data::Gone => kinds[0],
                Data::Bool(_) => kinds[1],
                Data::Number(_) => kinds[2],
                Data::String(_) => kinds[3],
                Data::List(_) => kinds[4],
                Data::Object(_) => kinds[5],
            },
            Self::Key(keys) => hit.key.is_some_and(|key| keys.get(key).is_some()),
            Self::OtherKey(keys) => hit.key.is_some_and(|key| keys.get(key).is_none()),
            Self::KeyPattern(pattern) => hit.key.is_some_and(|key| pattern.is_match(key)),
            Self::Pattern(pattern) => hit.node.as_str().is_some_and(|text| pattern.is_match(text)),
            Self::Listed(place, table) => {
                place.find(hit).and_then(Node::as_str).is_some_and(|text| table.get(text).is_some())
            }
            Self::Filter(filter) => filter.holds(hit),
            Self::Expression(_) => return None,
        })
    }
}
