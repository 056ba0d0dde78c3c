//! What `lint` reports besides the faults that stop a pack from loading.

use serde_json::Value;

use super::compile::Compiler;
use crate::rules::{Rule, Scope};
use crate::schema::Schema;
use crate::support::rule_file::RuleFile;
use crate::support::spelling::{alike, hint};

impl Compiler<'_> {
    pub(super) fn lint_tables(&mut self, scope: &Scope) {
        // A rule that did not compile may be a table's only user.
        let has_faults = !self.faults.0.is_empty();
        let is_mentioned =
            |name: &str| self.sources.iter().any(|file| file.source.text.contains(&format!("\"{name}\"")));
        for file in self.sources.iter().filter(|file| self.lints && file.source.generation == 0) {
            for name in file
                .spec
                .tables
                .keys()
                .filter(|name| !(scope.used_tables.contains(*name) || has_faults && is_mentioned(name)))
            {
                let near = hint(name, scope.used_tables.iter().map(String::as_str));
                self.faults.add_in(
                    &file.source,
                    &["tables", name],
                    format!("no rule uses the table `{name}`{near}"),
                );
                if let Some(cycle) = scope.cycle_in(name) {
                    self.faults.add_in(&file.source, &["tables", name], cycle);
                }
            }
        }
    }

    pub(super) fn lint_mapping(
        &mut self,
        rule: &Rule,
        (rule_file, keys): (&RuleFile, &[&str]),
        schema: Option<&Schema>,
    ) {
        let Some(((paths, table), schema)) = rule.mapping().zip(schema).filter(|_| self.lints) else {
            return;
        };
        let options: Option<Vec<_>> = paths.iter().map(|path| schema.options_at(path)).collect();
        let Some(options) = options.map(|lists| lists.concat()).filter(|options| !options.is_empty()) else {
            return;
        };
        let is_allowed = |value: &Value| {
            let is_respelled =
                |text| options.iter().filter_map(|option| option.as_str()).any(|option| alike(option, text));
            let is_mapped_on = |text| table.get(text).is_some_and(|next| next != value);
            options.contains(&value)
                || value.as_str().is_some_and(|text| is_respelled(text) || is_mapped_on(text))
        };
        for (name, value) in table.entries().iter().filter(|(_, value)| !is_allowed(value)) {
            let near =
                hint(value.as_str().unwrap_or_default(), options.iter().filter_map(|option| option.as_str()));
            let message = format!(
                "rule `{}` maps `{name}` to {value}, which the schema does not allow there{near}",
                rule.id
            );
            let mut tables =
                self.sources.iter().rev().flat_map(|file| {
                    file.spec.tables.iter().map(move |(table, entries)| (file, table, entries))
                });
            match tables.find(|(.., entries)| entries.get(name) == Some(value)) {
                Some((file, table, _)) => self.faults.add_in(&file.source, &["tables", table, name], message),
                None => self.faults.add_in(rule_file, &[keys, &["map", name]].concat(), message),
            }
        }
    }
}
