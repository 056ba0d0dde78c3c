//! What `lint` reports about rules, besides the faults that stop a pack from loading.

mod paths;
mod places;
mod targets;

use itertools::chain;

use super::engine::Phase;
use super::query::Query;
use super::query::steps::Path;
use super::rule::{Rule, RuleSpec};
use super::scope::Scope;
use super::spec::EngineSpec;
use crate::report::Code;
use crate::schema::Schema;
use crate::support::spelling::{LooseMap, hint};
use crate::support::{Entry, Faults, Invalid};
use targets::last_key;

/// A rule, and where it is written.
struct Written<'l, 'f> {
    rule: &'l Rule,
    entry: &'l Entry<'f, RuleSpec>,
}

struct Linter<'l, 'f> {
    spec: &'l EngineSpec<'f>,
    schema: Option<&'l Schema>,
    /// In the order in which they run.
    rules: Vec<Written<'l, 'f>>,
    /// The keys that rules take away from where they are, with the ids of those rules.
    taken: LooseMap<Vec<&'l str>>,
    /// The keys whose values a rule gives another shape.
    reshaped: LooseMap<()>,
}

pub(super) fn lint<'l>(
    spec: &'l EngineSpec<'_>,
    phases: &'l [Phase],
    scope: &Scope,
    schema: Option<&'l Schema>,
    faults: &mut Faults,
) {
    spec.lint_tables(scope, faults);
    spec.lint_entries(faults);
    let written = |rule: &'l Rule| {
        Some(Written { rule, entry: spec.rules.iter().find(|entry| entry.spec.id == rule.id)? })
    };
    let linter =
        Linter::new(spec, schema, phases.iter().flat_map(Phase::rules).filter_map(written).collect());
    for written in &linter.rules {
        // A pack can add entries to the tables of the rules that it inherits.
        if let Some(schema) = schema {
            linter.check_values(written, schema, faults);
            linter.check_targets(written, schema, faults);
        }
        if !written.rule.is_inherited {
            linter.check_attributes(written, faults);
            if let Some(schema) = schema {
                linter.check_paths(written, schema, faults);
                linter.check_depth(written, schema, faults);
            }
        }
    }
    linter.check_rivals(faults);
}

impl Written<'_, '_> {
    fn places(&self) -> Vec<Path> {
        self.rule.select.queries().flat_map(Query::paths).collect()
    }

    fn is_check(&self) -> bool {
        self.rule.operation.severity().is_some()
    }

    /// Whether the match is gone from its place afterwards.
    fn takes_match(&self) -> bool {
        matches!(self.rule.keyword, "move" | "hoist" | "remove")
    }

    fn has_filter(&self) -> bool {
        self.rule.select.queries().any(|query| !query.tested_paths().is_empty())
    }

    /// Whether it takes all that stands under its keys.
    fn is_unconditional(&self) -> bool {
        self.rule.when.count() == self.rule.when.keys().iter().count()
            && self.rule.unless.count() == 0
            && !self.has_filter()
    }

    /// The same for two rules that admit the same matches.
    fn tests(&self) -> String {
        let RuleSpec { select, when, unless, .. } = self.entry.spec;
        format!("{:?}", (self.has_filter().then_some(select), when, unless))
    }
}

impl<'l, 'f> Linter<'l, 'f> {
    fn new(spec: &'l EngineSpec<'f>, schema: Option<&'l Schema>, rules: Vec<Written<'l, 'f>>) -> Self {
        let (mut taken, mut reshaped) = (LooseMap::<Vec<_>>::default(), LooseMap::default());
        for written in &rules {
            let routes = written.routes().into_iter().flatten();
            let sources = routes.filter_map(|route| route.from.filter(|from| *from != route.to));
            let matches = written.keyed_places().into_iter().filter(|_| written.takes_match());
            for key in chain!(sources, matches).filter_map(|path| last_key(&path).map(String::from)) {
                let others =
                    taken.get(&key).into_iter().flatten().copied().filter(|id| *id != written.rule.id);
                taken.insert(&key, chain!(others, [&*written.rule.id]).collect());
            }
            if matches!(written.rule.keyword, "wrap" | "route" | "merge" | "to_list" | "compute") {
                written
                    .keyed_places()
                    .iter()
                    .filter_map(|place| last_key(place))
                    .for_each(|key| _ = reshaped.insert(key, ()));
            }
        }
        Self { spec, schema, rules, taken, reshaped }
    }

    fn is_taken_by_another(&self, written: &Written<'_, '_>, key: &str) -> bool {
        self.taken.get(key).is_some_and(|takers| takers.iter().any(|id| *id != written.rule.id))
    }

    /// Underlines `word` in the rule, or in a table or selector of the pack's own; or else the rule's `key`.
    fn report(
        &self,
        Written { entry, rule }: &Written<'_, '_>,
        key: &str,
        word: &str,
        message: String,
        faults: &mut Faults,
    ) {
        let in_rule = ["rule", &entry.index, key];
        let own = [(entry.file, &in_rule[..]), (entry.file, &in_rule[..2])]
            .into_iter()
            .filter(|_| !rule.is_inherited);
        let tables = self.spec.tables.iter().map(|(file, _)| (*file, &["tables"][..]));
        let selectors = self.spec.selectors.iter().map(|(file, _)| (*file, &["selectors"][..]));
        let shared = if key == "select" { Vec::from_iter(selectors) } else { tables.collect() };
        let mut places = chain!(own, shared.into_iter().filter(|(file, _)| file.generation == 0));
        match places.find(|(file, keys)| file.span_of_word(keys, word).is_some()) {
            Some((file, keys)) => faults.add_in(file, keys, Invalid::about(word, message)),
            None if rule.is_inherited => {}
            None => faults.add_in(entry.file, &in_rule, message),
        }
    }
}

impl EngineSpec<'_> {
    fn lint_tables(&self, scope: &Scope, faults: &mut Faults) {
        // A rule that did not compile may be a table's only user.
        let has_faults = !faults.0.is_empty();
        let is_mentioned =
            |name: &str| self.tables.iter().any(|(file, _)| file.text.contains(&format!("\"{name}\"")));
        let is_used = |name: &str| scope.used_tables.contains(name) || has_faults && is_mentioned(name);
        for (file, tables) in self.tables.iter().filter(|(file, _)| file.generation == 0) {
            for name in tables.keys().filter(|name| !is_used(name)) {
                let near = hint(name, scope.used_tables.iter().map(String::as_str));
                faults.add_in(file, &["tables", name], format!("no rule uses the table `{name}`{near}"));
                if let Some(cycle) = scope.tables[name].cycle_fault() {
                    faults.add_in(file, &["tables", name], cycle);
                }
            }
        }
    }

    fn lint_entries(&self, faults: &mut Faults) {
        for Entry { spec, file, index, .. } in self.rules.iter().filter(|entry| entry.file.generation == 0) {
            let id = &spec.id;
            if Code::OF_DOCUMENTS.iter().any(|code| code.as_str() == id) {
                let message = format!(
                    "`{id}` is one of rulemend's own codes, so reports would mix the two; choose another id"
                );
                faults.add_in(file, &["rule", index, "id"], message);
            }
            if spec.replace.as_ref().is_some_and(|replace| replace.misnames_group()) {
                let message = "this would be copied as it is; write a group as `${1}`, or use `template`";
                faults.add_in(file, &["rule", index, "replace", "with"], message);
            }
        }
    }
}
