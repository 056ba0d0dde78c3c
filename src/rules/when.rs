//! `when` and `unless`: tests on a match that a JSONPath filter cannot make, or not readably.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::jinja::{Formula, groups};
use super::query::pattern::Pattern;
use super::query::prefilter::{Depth, PresentKeys, RequiredKeys};
use super::query::steps::{Path, PathStep};
use super::query::{Filter, Hit, Query};
use super::scope::Scope;
use super::table::{Table, TableSpec};
use crate::support::spelling::{alike, hint};
use crate::support::{At, Invalid, Strings};
use crate::tree::{Data, Node};

pub(super) const KINDS: [&str; 6] = ["null", "boolean", "number", "string", "list", "object"];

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
    /// Whether it has a key of its own that the schema does not declare, in an object whose keys it does.
    undeclared: Option<bool>,
    /// It is an object with all of these keys.
    has: Option<TableSpec>,
    /// It is an object with no keys but these.
    only_keys: Option<TableSpec>,
    /// At least one of these holds. Each is a set of tests, or a key that the object has.
    any: Option<Vec<AlternativeSpec>>,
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

impl TestsSpec {
    pub(super) fn has_pattern(&self) -> bool {
        self.pattern.is_some() || self.key_pattern.is_some()
    }
}

#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged, rename = "Alternative")]
enum AlternativeSpec {
    Key(String),
    Tests(Box<TestsSpec>),
}

// Derived, it would not say which of the tests is misspelled.
impl<'de> Deserialize<'de> for AlternativeSpec {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(key) => Ok(Self::Key(key)),
            tests => serde_json::from_value(tests).map(Self::Tests).map_err(serde::de::Error::custom),
        }
    }
}

/// Answers the tests that need the schema or the rule's variables.
pub(super) trait TestContext {
    fn is_undeclared(&mut self, hit: Hit<'_, '_>) -> bool;
    fn is_true(&mut self, expression: &Formula, hit: Hit<'_, '_>) -> Result<bool, String>;
}

/// The tests of one `when` or `unless`, cheapest first.
#[derive(Debug, Default)]
pub(super) struct Tests {
    pub quick: Vec<Test>,
    pub slow: Vec<SlowTest>,
}

/// A test that needs only the document.
#[derive(Debug)]
pub(super) enum Test {
    Kind([bool; 6]),
    Key(Arc<Table>),
    OtherKey(Arc<Table>),
    Has(Arc<Table>),
    OnlyKeys(Arc<Table>),
    KeyPattern(Pattern),
    Pattern(Pattern),
    Listed(Query, Arc<Table>),
    Filter(Filter),
}

/// A test that needs a [`TestContext`].
#[derive(Debug)]
pub(super) enum SlowTest {
    Undeclared(bool),
    Any(Vec<Tests>),
    Expression(Formula),
}

impl Tests {
    pub fn compile(spec: &TestsSpec, scope: &mut Scope) -> Result<Self, Invalid> {
        let mut tests = Vec::new();
        if let Some(kinds) = spec.kind.as_ref().map(Strings::all) {
            if let Some(unknown) = kinds.iter().find(|kind| !KINDS.contains(&kind.as_str())) {
                let (all, near) = (KINDS.join(", "), hint(unknown, KINDS));
                return Err(format!("unknown kind `{unknown}`; the kinds are {all}{near}")).at("kind");
            }
            tests.push(Test::Kind(KINDS.map(|kind| kinds.iter().any(|wanted| wanted == kind))));
        }
        tests.extend(scope.optional_table(&spec.key).at("key")?.map(Test::Key));
        tests.extend(scope.optional_table(&spec.other_key).at("other_key")?.map(Test::OtherKey));
        let mut keys = |spec: &Option<TableSpec>| spec.as_ref().map(|spec| scope.keys(spec)).transpose();
        tests.extend(keys(&spec.has).at("has")?.map(Test::Has));
        tests.extend(keys(&spec.only_keys).at("only_keys")?.map(Test::OnlyKeys));
        let mut pattern =
            |source: &Option<String>| source.as_ref().map(|text| scope.pattern(text)).transpose();
        tests.extend(pattern(&spec.key_pattern).at("key_pattern")?.map(Test::KeyPattern));
        tests.extend(pattern(&spec.pattern).at("pattern")?.map(Test::Pattern));
        for (query, table) in &spec.listed {
            let place = Query::parse_singular(query).at(query).at("listed")?;
            tests.push(Test::Listed(place, scope.table(table).at(query).at("listed")?));
        }
        let filter = spec.filter.as_deref().map(Filter::parse).transpose();
        tests.extend(filter.map_err(|why| format!("invalid filter: {why}")).at("filter")?.map(Test::Filter));
        let mut slow = Vec::from_iter(spec.undeclared.map(SlowTest::Undeclared));
        if let Some(alternatives) = &spec.any {
            slow.push(SlowTest::Any(Self::alternatives(alternatives, scope).at("any")?));
        }
        if let Some(expression) = &spec.expr {
            slow.push(SlowTest::Expression(scope.test(expression).at("expr")?));
        }
        Ok(Self { quick: tests, slow })
    }

    fn alternatives(specs: &[AlternativeSpec], scope: &mut Scope) -> Result<Vec<Self>, Invalid> {
        if specs.is_empty() {
            return Err("an empty `any` never holds; list keys or sets of tests".into());
        }
        let compile = |(index, spec): (usize, &AlternativeSpec)| match spec {
            AlternativeSpec::Key(key) => {
                let has = Test::Has(scope.table(&TableSpec::Names(vec![key.clone()]))?);
                Ok(Self { quick: vec![has], slow: Vec::new() })
            }
            AlternativeSpec::Tests(tests) => Self::compile(tests, scope).at(&index.to_string()),
        };
        specs.iter().enumerate().map(compile).collect()
    }

    pub fn required_keys(&self) -> RequiredKeys {
        RequiredKeys::all(self.quick.iter().map(|test| match test {
            Test::Key(keys) => keys.required_keys(Depth::MATCH),
            Test::Has(keys) if !keys.entries().is_empty() => keys.required_keys(Depth::MATCH.below(1)),
            Test::Listed(place, _) => place.required_keys.clone(),
            Test::Filter(filter) => filter.required_keys.clone(),
            _ => RequiredKeys::default(),
        }))
    }

    pub fn count(&self) -> usize {
        self.quick.len() + self.slow.len()
    }

    /// Whether a test asks more of the match than its kind and its key.
    pub fn reads_value(&self) -> bool {
        let is_outward = |test: &Test| {
            matches!(test, Test::Kind(_) | Test::Key(_) | Test::OtherKey(_) | Test::KeyPattern(_))
        };
        !self.slow.is_empty() || !self.quick.iter().all(is_outward)
    }

    /// The table of `key`.
    pub fn keys(&self) -> Option<&Table> {
        self.quick.iter().find_map(|test| if let Test::Key(keys) = test { Some(&**keys) } else { None })
    }

    /// The regex whose groups are the `captures`.
    pub fn pattern(&self) -> Option<&Regex> {
        self.quick.iter().rev().find_map(|test| match test {
            Test::Pattern(pattern) | Test::KeyPattern(pattern) => Some(&pattern.regex),
            _ => None,
        })
    }

    /// The paths that the tests read, from the root, if the match is at one of `places`.
    pub fn tested_paths(&self, places: &[Path]) -> Vec<Path> {
        let own = self.quick.iter().flat_map(|test| match test {
            Test::Has(keys) => {
                let pairs = places.iter().cartesian_product(keys.names());
                pairs.map(|(place, key)| [&place[..], &[PathStep::Key(key.into())]].concat()).collect()
            }
            Test::Listed(query, _) => query.paths_from(places),
            Test::Filter(filter) => filter.tested_paths(places),
            _ => Vec::new(),
        });
        let inner =
            self.slow.iter().flat_map(|test| if let SlowTest::Any(all) = test { &all[..] } else { &[] });
        own.chain(inner.flat_map(|tests| tests.tested_paths(places))).collect()
    }

    /// Whether a test may look at more than the match.
    pub fn reads_root(&self) -> bool {
        self.quick.iter().any(|test| match test {
            Test::Listed(place, _) => place.reads_root,
            Test::Filter(filter) => filter.reads_root,
            _ => false,
        }) || self.slow.iter().any(|test| match test {
            SlowTest::Any(alternatives) => alternatives.iter().any(Self::reads_root),
            other => matches!(other, SlowTest::Expression(_)),
        })
    }

    /// Whether the document as a whole shows that they hold nowhere.
    pub fn are_ruled_out(&self, keys: &PresentKeys, has_undeclared: impl FnOnce() -> bool) -> bool {
        let cannot_match = |test: &Test| matches!(test, Test::Pattern(pattern) | Test::KeyPattern(pattern) if !pattern.may_match(&keys.bytes));
        self.quick.iter().any(cannot_match)
            || matches!(self.slow[..], [SlowTest::Undeclared(true), ..]) && !has_undeclared()
    }

    /// Whether every test holds and none of `unless` does. Expressions, which can fail, come last.
    #[inline(always)]
    pub fn admit(
        &self,
        unless: &Self,
        hit: Hit<'_, '_>,
        context: &mut dyn TestContext,
    ) -> Result<bool, String> {
        if !self.quick.iter().all(|test| test.holds(hit)) || unless.quick.iter().any(|test| test.holds(hit)) {
            return Ok(false);
        }
        for (tests, wanted) in [(&self.slow, true), (&unless.slow, false)] {
            for test in tests {
                if test.holds(hit, context)? != wanted {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// What `pattern`, or else `key_pattern`, finds in the match.
    pub fn captures(&self, hit: Hit<'_, '_>) -> Option<minijinja::Value> {
        self.quick.iter().rev().find_map(|test| match test {
            Test::Pattern(Pattern { regex, .. }) => Some(groups(regex, &regex.captures(hit.node.as_str()?)?)),
            Test::KeyPattern(Pattern { regex, .. }) => Some(groups(regex, &regex.captures(hit.key?)?)),
            _ => None,
        })
    }
}

impl SlowTest {
    pub fn holds(&self, hit: Hit<'_, '_>, context: &mut dyn TestContext) -> Result<bool, String> {
        match self {
            Self::Undeclared(is_wanted) => Ok(context.is_undeclared(hit) == *is_wanted),
            Self::Any(alternatives) => {
                let mut outcomes =
                    alternatives.iter().map(|tests| tests.admit(&Tests::default(), hit, context));
                outcomes.find(|outcome| *outcome != Ok(false)).unwrap_or(Ok(false))
            }
            Self::Expression(expression) => context.is_true(expression, hit),
        }
    }
}

impl Test {
    #[inline(always)]
    pub fn holds(&self, hit: Hit<'_, '_>) -> bool {
        match self {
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
            Self::Has(keys) => hit.node.as_object().is_some_and(|object| {
                keys.entries().iter().all(|(key, _)| object.iter().any(|member| alike(member.key(), key)))
            }),
            Self::OnlyKeys(keys) => hit
                .node
                .as_object()
                .is_some_and(|object| object.iter().all(|member| keys.get(member.key()).is_some())),
            Self::KeyPattern(pattern) => hit.key.is_some_and(|key| pattern.is_match(key)),
            Self::Pattern(pattern) => hit.node.as_str().is_some_and(|text| pattern.is_match(text)),
            Self::Listed(place, table) => {
                place.find(hit).and_then(Node::as_str).is_some_and(|text| table.get(text).is_some())
            }
            Self::Filter(filter) => filter.holds(hit),
        }
    }
}
