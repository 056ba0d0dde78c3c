//! Compiles a pack's tables, selectors, phases and rules into an engine.

use indexmap::IndexMap;

use super::compile::Compiler;
use super::format::PhaseSpec;
use super::load::entries;
use crate::rules::{Engine, Phase, Rule, Scope, Table};
use crate::schema::{Coercion, Coercions, Schema};
use crate::support::limits::Limits;
use crate::support::spelling::hint;

impl Compiler<'_> {
    fn scope(&mut self, limits: Limits) -> Scope {
        let mut tables = IndexMap::<String, Table>::new();
        for file in self.sources {
            for (name, entries) in &file.spec.tables {
                let own = Table::new(entries.clone())
                    .map_err(|fault| self.faults.add_in(&file.source, &["tables", name], fault))
                    .unwrap_or_default();
                tables.entry(name.clone()).or_default().extend(own);
            }
        }
        let mut scope = Scope::new(tables, limits.fuel);
        // A selector that an extending pack redefines keeps its place, so those built on it follow.
        let mut manifests_first: Vec<_> = self.sources.iter().collect();
        manifests_first
            .sort_by_key(|file| (std::cmp::Reverse(file.source.generation), !file.source.is_manifest));
        let selectors: IndexMap<_, _> = manifests_first
            .into_iter()
            .flat_map(|file| file.spec.selectors.iter().map(move |(name, select)| (name, (file, select))))
            .collect();
        for (name, (file, select)) in selectors {
            scope
                .define(name, select)
                .unwrap_or_else(|fault| self.faults.add_in(&file.source, &["selectors", name], fault));
        }
        scope
    }

    fn phases(&mut self, has_rules: bool) -> (Vec<Phase>, Vec<Coercions>) {
        let phase = |name: &str, coercions| (Phase { name: name.into(), ..Phase::default() }, coercions);
        let Some(file) = self.sources.iter().rfind(|file| !file.spec.phase.is_empty()) else {
            let structure =
                phase("structure", Coercions::of(&[Coercion::Keys, Coercion::Wrappers, Coercion::Encoded]));
            return has_rules
                .then_some(structure)
                .into_iter()
                .chain([phase("values", Coercions::ALL)])
                .unzip();
        };
        let specs: &[PhaseSpec] = &file.spec.phase;
        for (index, spec) in specs
            .iter()
            .enumerate()
            .filter(|(index, spec)| specs[..*index].iter().any(|other| other.name == spec.name))
        {
            self.faults.add_in(
                &file.source,
                &["phase", &index.to_string(), "name"],
                format!("the phase `{}` is listed twice", spec.name),
            );
        }
        specs.iter().map(|spec| phase(&spec.name, Coercions::of(&spec.coerce))).unzip()
    }

    /// Only the lints need the schema.
    #[cfg_attr(not(feature = "cli"), expect(unused_variables))]
    pub(super) fn engine(&mut self, limits: Limits, schema: Option<&Schema>) -> (Engine, Vec<Coercions>) {
        let mut scope = self.scope(limits);
        let rules =
            entries(self.sources, ("rule", |spec| &spec.rule), |rule| Some(&rule.id), &mut self.faults);
        let (mut phases, coercions) = self.phases(!rules.is_empty());
        let names: Vec<_> = phases.iter().map(|phase| phase.name.clone()).collect();
        let position = |name: &str| {
            let unknown = || {
                format!(
                    "no phase is named `{name}`; the phases are {}{}",
                    names.join(", "),
                    hint(name, names.iter().map(String::as_str))
                )
            };
            names.iter().position(|known| known == name).ok_or_else(unknown)
        };
        let default_phase =
            self.sources.iter().rev().find_map(|file| Some((file, file.spec.default_phase.as_ref()?)));
        let default_phase = default_phase.and_then(|(file, name)| {
            position(name).map_err(|why| self.faults.add_in(&file.source, &["default_phase"], why)).ok()
        });
        for entry in rules {
            let (file, keys) = (entry.file, ["rule", &entry.index]);
            let named = [entry.spec].iter().chain(&entry.replaced).find_map(|spec| spec.phase.as_deref());
            let named = named.and_then(|name| {
                position(name).map_err(|why| self.faults.add_in(file, &[keys[0], keys[1], "phase"], why)).ok()
            });
            match Rule::compile(entry.spec, file.generation > 0, &mut scope) {
                Ok(rule) if rule.is_check() => phases[named.unwrap_or(names.len() - 1)].checks.push(rule),
                Ok(rule) => {
                    #[cfg(feature = "cli")]
                    self.lint_mapping(&rule, (file, &keys), schema);
                    phases[named.or(default_phase).unwrap_or(0)].rewrites.push(rule);
                }
                Err(faults) => faults.into_iter().for_each(|fault| self.faults.add_in(file, &keys, fault)),
            }
        }
        #[cfg(feature = "cli")]
        self.lint_tables(&scope);
        (Engine::new(phases, scope, limits), coercions)
    }
}
