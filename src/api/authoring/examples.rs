//! Runs the examples that rules, error patterns and guide entries carry.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::code::diagnose::Fit;
use crate::code::{CodePack, Language};
use crate::document::DocumentPack;
use crate::pack::Parts;
use crate::report::Code;
use crate::rules::Watch;
use crate::support::Example;
use crate::tree::Node;

/// A rule, an error pattern or a guide entry. The three kinds may share an id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
pub(crate) enum EntryName {
    Rule(String),
    #[display("{_0} (error pattern)")]
    Error(String),
    #[display("{_0} (guide entry)")]
    Guide(String),
}

pub(crate) struct FailedExample {
    pub entry: EntryName,
    pub input: String,
    pub reason: String,
}

#[derive(Default)]
pub(crate) struct ExampleResults {
    pub count: usize,
    pub failed: Vec<FailedExample>,
    /// The pack's own entries that no example fires. Inherited ones are tested in the pack that they come from.
    pub(super) idle: Vec<EntryName>,
}

/// What an entry gave; or else why it did not fire.
type Firing = Result<Given, String>;

enum Given {
    Document(Value),
    /// Its messages or its advice.
    Text(String),
}

pub(super) fn run(parts: &Parts) -> ExampleResults {
    let (documents, code, mut results) = (&*parts.documents, &*parts.code, ExampleResults::default());
    let mut test = |entry: EntryName, examples: &[Example], fire: &dyn Fn(&str) -> Result<Firing, String>| {
        let mut has_fired = false;
        for example in examples {
            let firing = fire(&example.input);
            has_fired |= matches!(firing, Ok(Ok(_)));
            let reason = firing.and_then(|firing| judge(example, firing, documents)).err();
            let failed =
                |reason| FailedExample { entry: entry.clone(), input: example.input.clone(), reason };
            results.failed.extend(reason.map(failed));
        }
        results.count += examples.len();
        results.idle.extend((!has_fired).then_some(entry));
    };
    for rule in documents.phases.engine.rules().filter(|rule| !rule.is_inherited) {
        test(EntryName::Rule(rule.id.clone()), &rule.examples, &|input| {
            fire_rule(documents, &rule.id, input)
        });
    }
    for entry in code.errors.entries().iter().filter(|entry| !entry.is_inherited) {
        let fire = |stderr: &str| Ok(fire_error(code, &entry.name, entry.spec.needs_isolation(), stderr));
        test(EntryName::Error(entry.name.clone()), &entry.spec.examples, &fire);
    }
    for entry in code.guides.iter().filter(|entry| !entry.is_inherited) {
        let fire = |source: &str| match entry.uses.is_match(source) {
            true => Ok(Ok(Given::Text(entry.spec.text.clone()))),
            false => Ok(Err(format!("`uses = {}` is not found in it", entry.uses))),
        };
        test(EntryName::Guide(entry.spec.id.clone()), &entry.spec.examples, &fire);
    }
    results
}

fn judge(example: &Example, firing: Firing, documents: &DocumentPack) -> Result<(), String> {
    match (firing, example.fires, &example.gives) {
        (_, false, Some(_)) => Err("it has `gives`, though it must not fire".into()),
        (Err(reason), true, _) => Err(format!("it does not fire: {reason}")),
        (Ok(Given::Document(result)), false, _) => Err(format!("it must not fire, but gives {result}")),
        (Ok(Given::Text(text)), false, _) => Err(format!("it must not fire, but says {text:?}")),
        (Ok(Given::Text(text)), true, Some(part)) if !text.contains(part) => {
            Err(format!("it says {text:?}, without {part:?}"))
        }
        (Ok(Given::Document(result)), true, Some(gives)) => {
            let expected =
                documents.read_plain(gives).map_err(|why| format!("`gives` does not parse: {why}"))?;
            let is_same = Node::borrowing(&result).equals(&expected);
            if is_same { Ok(()) } else { Err(format!("it gives {result}, not {expected}")) }
        }
        _ => Ok(()),
    }
}

/// The document just after the rule has changed `input`, if it does.
pub(super) fn result_of(documents: &DocumentPack, rule: &str, input: &str) -> Option<Value> {
    if let Ok(Ok(Given::Document(result))) = fire_rule(documents, rule, input) { Some(result) } else { None }
}

fn fire_rule(documents: &DocumentPack, id: &str, input: &str) -> Result<Firing, String> {
    let (findings, watch) =
        documents.try_example(input, id).map_err(|why| format!("it does not parse: {why}"))?;
    let found = findings.problems.iter().chain(findings.warnings.iter()).map(|(problem, _)| problem);
    let raised: Vec<_> = found.filter(|problem| problem.rule.as_deref() == Some(id)).collect();
    if let Some(failure) = raised.iter().find(|problem| problem.is(Code::RuleFailed)) {
        return Err(failure.message.clone());
    }
    let is_changed = findings.changes.iter().any(|change| change.rule == id);
    Ok(match watch.result {
        Some(result) if is_changed => Ok(Given::Document(result)),
        _ if raised.is_empty() => Err(first_obstacle(&watch)),
        _ => Ok(Given::Text(raised.iter().map(|problem| &problem.message).join("\n"))),
    })
}

fn first_obstacle(watch: &Watch) -> String {
    let dead_ends = watch.queries.values().flat_map(|query| &query.dead_ends);
    let Some(place) = watch.matches.values().chain(dead_ends).next() else {
        return "it was not reached".into();
    };
    let obstacle = place.obstacles.first().map_or("there is nothing to do", String::as_str);
    let earlier = place.earlier.iter().map(|change| format!("; earlier, {change}")).join("");
    format!("at {}, {obstacle}{earlier}", if place.pointer.is_empty() { "the top" } else { &place.pointer })
}

fn fire_error(code: &CodePack, name: &str, is_isolated: bool, stderr: &str) -> Firing {
    let exception = code.exception_in(stderr);
    let lookups = code.errors.explain(&exception, is_isolated);
    if lookups.iter().any(|lookup| lookup.chosen() == Some(name)) {
        return Ok(Given::Text(code.errors.diagnose(&exception, Language::English, is_isolated).strategy));
    }
    let own = lookups.iter().flat_map(|lookup| &lookup.entries).find(|tried| tried.entry == name);
    Err(match own {
        Some(tried) if tried.fit == Fit::HeldBack => tried.reason.clone(),
        _ => format!("the exception is read as {}", exception.class),
    })
}

/// The error patterns that a capture of stderr fires, and the entries of their guides that `source` fires.
pub(super) fn fired_by(code: &CodePack, stderr: &str, source: &str) -> BTreeSet<EntryName> {
    let lookups = code.errors.explain(&code.exception_in(stderr), false);
    let errors = lookups.iter().filter_map(|lookup| Some(EntryName::Error(lookup.chosen()?.into())));
    let guide = code.diagnose(stderr, Language::English).guide;
    let shown = code
        .guides
        .iter()
        .filter(|entry| Some(&entry.spec.guide) == guide.as_ref() && entry.uses.is_match(source));
    errors.chain(shown.map(|entry| EntryName::Guide(entry.spec.id.clone()))).collect()
}
