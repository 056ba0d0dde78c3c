//! Compiles what a pack knows about failed code: its error table, its guide and its policy.

use super::compile::Compiler;
use super::format::Policy;
use super::load::entries;
use crate::code::diagnose::ErrorTable;
use crate::code::guide::GuideEntry;
use crate::support::limits::Limits;
use crate::support::prompts::Prompts;

impl Compiler<'_> {
    pub(super) fn errors(&mut self, limits: Limits, prompts: &Prompts) -> (ErrorTable, Vec<GuideEntry>) {
        let is_guide = |name: &str| {
            prompts
                .in_language(name, "en")
                .map(drop)
                .ok_or_else(|| format!("no prompt is named `{name}`; add its template under `[prompts]`"))
        };
        let mut table = ErrorTable::new(limits.fuel);
        let mut errors = entries(
            self.sources,
            ("error", |spec| &spec.error),
            |error| error.id.as_deref(),
            &mut self.faults,
        );
        errors.sort_by_key(|entry| (entry.spec.breadth(), entry.file.generation));
        for entry in errors {
            table
                .add(entry.spec)
                .unwrap_or_else(|fault| self.faults.add_in(entry.file, &["error", &entry.index], fault));
            if let Some(Err(why)) = entry.spec.guide.as_deref().map(is_guide) {
                self.faults.add_in(entry.file, &["error", &entry.index, "guide"], why);
            }
        }
        let mut guide = Vec::new();
        for entry in
            entries(self.sources, ("guide", |spec| &spec.guide), |entry| Some(&entry.id), &mut self.faults)
        {
            is_guide(&entry.spec.guide)
                .unwrap_or_else(|why| self.faults.add_in(entry.file, &["guide", &entry.index, "guide"], why));
            guide.extend(
                GuideEntry::compile(entry.spec)
                    .map_err(|fault| self.faults.add_in(entry.file, &["guide", &entry.index], fault)),
            );
        }
        (table, guide)
    }

    pub(super) fn policy(&mut self) -> (Policy, Vec<regex::Regex>) {
        let (mut all, mut placeholders) = (Policy::default(), Vec::new());
        for (file, own) in self.sources.iter().map(|file| (file, &file.spec.policy)) {
            all.allowed_imports.extend_from_slice(&own.allowed_imports);
            all.forbidden_imports.extend_from_slice(&own.forbidden_imports);
            all.forbidden_names.extend_from_slice(&own.forbidden_names);
            all.forbidden_attributes.extend_from_slice(&own.forbidden_attributes);
            for (index, pattern) in own.placeholders.iter().enumerate() {
                let keys = ["policy", "placeholders", &index.to_string()];
                placeholders.extend(
                    crate::support::rule_file::regex(pattern)
                        .map_err(|why| self.faults.add_in(&file.source, &keys, why)),
                );
            }
        }
        all.forbidden_imports.retain(|module| !all.allowed_imports.contains(module));
        (all, placeholders)
    }
}
