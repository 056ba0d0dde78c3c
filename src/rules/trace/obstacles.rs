//! Says which tests hold a match back, and what they found.

use itertools::Itertools;
use minijinja::Value;

use crate::rules::jinja::Formula;
use crate::rules::plan::Plan;
use crate::rules::query::Hit;
use crate::rules::query::pattern::Pattern;
use crate::rules::query::shown::shown;
use crate::rules::rule::Rule;
use crate::rules::when::{KINDS, SlowTest, Test, Tests};
use crate::support::spelling::{alike, hint};
use crate::support::template::reads;
use crate::support::text::clip;
use crate::tree::Node;

/// Empty if the operation gets the match.
pub(super) fn obstacles(rule: &Rule, hit: Hit<'_, '_>, plan: &mut Plan<'_, '_>) -> Vec<String> {
    let mismatch = (!rule.operation.may_apply(hit)).then(|| {
        let (needs, found) = (rule.operation.needs(), shown(Some(hit.node), plan.schema));
        let near = if plan.schema.has_secrets() { String::new() } else { rule.operation.near_miss(hit) };
        let fits = |index: usize| {
            Hit::at(hit.root, &hit.path_to_child(index)).is_some_and(|child| rule.operation.may_apply(child))
        };
        let is_inside = near.is_empty() && (0..hit.node.child_count()).any(fits);
        let near = if is_inside { "; it would apply to what is in that, so add `[*]`" } else { &near };
        format!("`{}` needs {needs}, and found {found}{near}", rule.keyword)
    });
    let mut obstacles = Vec::from_iter(mismatch);
    rule.when.explain(&rule.unless, hit, plan, &mut obstacles);
    obstacles
}

impl Tests {
    /// A sentence for each test of `when` that fails, and of `unless` that holds. As in [`admit`](Self::admit), a
    /// slow test runs only if nothing has held the match back yet; `obstacles` are the reasons so far.
    fn explain(&self, unless: &Self, hit: Hit<'_, '_>, plan: &mut Plan<'_, '_>, obstacles: &mut Vec<String>) {
        let sections = [("when", self, true, "fails"), ("unless", unless, false, "holds")];
        for (section, tests, wanted, verb) in sections {
            for test in tests.quick.iter().filter(|test| test.holds(hit) != wanted) {
                obstacles.push(format!("`{section}.{}` {verb}: {}", test.written(), test.found(hit, plan)));
            }
        }
        for (section, tests, wanted, verb) in sections {
            for test in &tests.slow {
                let outcome = if obstacles.is_empty() { test.holds(hit, plan) } else { Ok(wanted) };
                let verb = match outcome {
                    Ok(holds) if holds == wanted => continue,
                    Ok(_) => verb.into(),
                    Err(_) if plan.schema.has_secrets() => "breaks down".into(),
                    Err(why) => format!("breaks down ({why})"),
                };
                obstacles.push(format!("`{section}.{}` {verb}: {}", test.written(), test.found(hit, plan)));
            }
        }
    }
}

fn on_one_line(source: &str) -> String {
    clip(&source.split_whitespace().join(" "), 200).into()
}

impl Test {
    fn written(&self) -> String {
        match self {
            Self::Kind(kinds) => {
                format!(
                    "kind = {}",
                    KINDS.iter().zip(kinds).filter(|kind| *kind.1).map(|kind| kind.0).join(", ")
                )
            }
            Self::Key(keys) => format!("key = {}", keys.listing()),
            Self::OtherKey(keys) => format!("other_key = {}", keys.listing()),
            Self::Has(keys) => format!("has = {}", keys.listing()),
            Self::OnlyKeys(keys) => format!("only_keys = {}", keys.listing()),
            Self::KeyPattern(Pattern { regex, .. }) => {
                format!("key_pattern = {}", on_one_line(regex.as_str()))
            }
            Self::Pattern(Pattern { regex, .. }) => format!("pattern = {}", on_one_line(regex.as_str())),
            Self::Listed(_, table) => format!("listed = {}", table.listing()),
            Self::Filter(filter) => format!("filter = {}", on_one_line(&filter.source)),
        }
    }

    fn found(&self, hit: Hit<'_, '_>, plan: &Plan<'_, '_>) -> String {
        let keys = || hit.node.children().filter_map(|(key, _)| key);
        let found = format!("found {}", shown(Some(hit.node), plan.schema));
        match (self, hit.key) {
            (Self::Key(_) | Self::OtherKey(_) | Self::KeyPattern(_), None) => "the match has no key".into(),
            (Self::Key(table), Some(key)) if table.get(key).is_none() => {
                format!("its key is `{key}`{}", table.near_miss([key]))
            }
            (Self::Key(_) | Self::OtherKey(_) | Self::KeyPattern(_), Some(key)) => {
                format!("its key is `{key}`")
            }
            (Self::Has(table), _) => match table.names().find(|name| !keys().any(|key| alike(key, name))) {
                Some(name) => format!("{found}, without `{name}`{}", hint(name, keys())),
                None => found,
            },
            (Self::OnlyKeys(table), _) => match keys().find(|key| table.get(key).is_none()) {
                Some(key) => format!("{found}, which also has `{key}`"),
                None => found,
            },
            (Self::Listed(query, _), _) => {
                format!("{} is {}", query.source, shown(query.find(hit), plan.schema))
            }
            (Self::Filter(filter), _) => filter.readings(hit, plan.schema),
            _ => found,
        }
    }
}

impl SlowTest {
    fn written(&self) -> String {
        match self {
            Self::Undeclared(flag) => format!("undeclared = {flag}"),
            Self::Any(_) => "any".into(),
            Self::Expression(Formula::Compiled(compiled)) => {
                format!("expr = {}", on_one_line(&compiled.source))
            }
            Self::Expression(_) => "expr".into(),
        }
    }

    fn found(&self, hit: Hit<'_, '_>, plan: &mut Plan<'_, '_>) -> String {
        match self {
            Self::Undeclared(_) => {
                hit.key.map_or("the match has no key".into(), |key| format!("its key is `{key}`"))
            }
            Self::Any(alternatives) => {
                let mut explain = |(index, tests): (usize, &Tests)| {
                    let mut obstacles = Vec::new();
                    tests.explain(&Tests::default(), hit, plan, &mut obstacles);
                    let said =
                        obstacles.iter().map(|obstacle| obstacle.replacen("`when.", "`", 1)).join("; ");
                    format!("({}) {}", index + 1, if said.is_empty() { "holds" } else { &said })
                };
                alternatives.iter().enumerate().map(&mut explain).join(" ")
            }
            Self::Expression(formula) => readings(formula, hit, plan),
        }
    }
}

/// The values that an expression reads, such as `parent.total is 30`.
fn readings(formula: &Formula, hit: Hit<'_, '_>, plan: &mut Plan<'_, '_>) -> String {
    let Formula::Compiled(compiled) = formula else { return String::new() };
    let read = reads(&compiled.form.as_template(&compiled.source)).into_iter().filter_map(|read| {
        compiled.variables.iter().find(|(name, _)| *name == read.variable)?;
        let steps: Vec<_> = read.steps.iter().map_while(Option::as_deref).collect();
        let value = steps.iter().fold(plan.variable(&read.variable, false, hit).ok()?, |value, step| {
            let item = || value.get_item(&Value::from(step.parse::<i64>().ok()?)).ok();
            value.get_attr(step).ok().filter(|found| !found.is_undefined()).or_else(item).unwrap_or_default()
        });
        let json = serde_json::to_value(&value).ok().filter(|_| !value.is_undefined());
        let node = json.as_ref().map(Node::borrowing);
        let name = [&*read.variable].into_iter().chain(steps).join(".");
        Some(format!("{name} is {}", shown(node.as_ref(), plan.schema)))
    });
    read.unique().take(8).join(", ")
}
