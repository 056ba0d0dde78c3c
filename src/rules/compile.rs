//! Compiles a pack's tables, selectors and rules into an engine.

use indexmap::IndexMap;

use super::engine::{Engine, Phase};
use super::expression::Grammar;
use super::lint::lint;
use super::rule::Rule;
use super::scope::Scope;
use super::spec::EngineSpec;
use super::table::Table;
use crate::schema::Schema;
use crate::support::spelling::hint;
use crate::support::{Faults, Limits};

/// Asks for the lints.
#[derive(Clone, Copy)]
pub(crate) struct Lints<'l> {
    /// The schema of the documents, if the pack has a valid one.
    pub schema: Option<&'l Schema>,
}

impl EngineSpec<'_> {
    fn scope(&self, limits: Limits, faults: &mut Faults) -> Scope {
        let mut tables = IndexMap::<String, Table>::new();
        for (file, own_tables) in &self.tables {
            for (name, entries) in *own_tables {
                let own =
                    Table::new(entries.clone()).map_err(|why| faults.add_in(file, &["tables", name], why));
                tables.entry(name.clone()).or_default().extend(own.unwrap_or_default());
            }
        }
        let mut scope = Scope::new(tables, limits.fuel);
        // A selector that an extending pack redefines keeps its place, so those built on it follow.
        let mut manifests_first = self.selectors.clone();
        manifests_first.sort_by_key(|(file, _)| (std::cmp::Reverse(file.generation), !file.is_manifest));
        let selectors: IndexMap<_, _> = manifests_first
            .into_iter()
            .flat_map(|(file, own)| own.iter().map(move |(name, select)| (name, (file, select))))
            .collect();
        for (name, (file, select)) in selectors {
            let defined = scope.selectors.define(name, select);
            defined.unwrap_or_else(|fault| faults.add_in(file, &["selectors", name], fault));
        }
        // Grammars of one name add up.
        let mut grammars = IndexMap::<String, Grammar>::new();
        for (file, own_grammars) in &self.grammars {
            for (name, spec) in *own_grammars {
                let added = grammars.entry(name.clone()).or_default().add(spec, &mut scope.selectors);
                added.unwrap_or_else(|fault| faults.add_in(file, &["grammars", name], fault));
            }
        }
        scope.grammars = grammars.into_iter().map(|(name, grammar)| (name, grammar.into())).collect();
        scope
    }

    /// `names` are those of the phases, in order. There is at least one. `usual` is the index of the
    /// one for repairs, unless the pack names another.
    pub fn compile(
        &self,
        names: &[&str],
        usual: usize,
        limits: Limits,
        lints: Option<Lints<'_>>,
        faults: &mut Faults,
    ) -> Engine {
        let mut scope = self.scope(limits, faults);
        let mut phases: Vec<_> =
            names.iter().map(|name| Phase { name: (*name).into(), ..Phase::default() }).collect();
        let position = |name: &str| {
            names.iter().position(|known| *known == name).ok_or_else(|| {
                let near = hint(name, names.iter().copied());
                format!("no phase is named `{name}`; the phases are {}{near}", names.join(", "))
            })
        };
        let default_phase = self.default_phase.and_then(|(file, name)| {
            position(name).map_err(|why| faults.add_in(file, &["default_phase"], why)).ok()
        });
        for entry in &self.rules {
            let (file, keys) = (entry.file, ["rule", &entry.index]);
            let named = [entry.spec].iter().chain(&entry.replaced).find_map(|spec| spec.phase.as_deref());
            let named = named.and_then(|name| {
                position(name).map_err(|why| faults.add_in(file, &[keys[0], keys[1], "phase"], why)).ok()
            });
            match Rule::compile(entry.spec, file.generation > 0, &mut scope) {
                Ok(rule) if rule.operation.severity().is_some() => {
                    phases[named.unwrap_or(names.len() - 1)].checks.push(rule)
                }
                Ok(rule) => phases[named.or(default_phase).unwrap_or(usual)].rewrites.push(rule),
                Err(found) => found.into_iter().for_each(|fault| faults.add_in(file, &keys, fault)),
            }
        }
        if let Some(Lints { schema }) = lints {
            lint(self, &phases, &scope, schema, faults);
        }
        Engine::new(phases, scope, limits)
    }
}
