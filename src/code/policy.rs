//! What patched code may import and do.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::fault::Faults;
use crate::support::rule_file::{Section, regex};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Policy")]
pub(crate) struct PolicySpec {
    /// The modules that code may import, with their submodules. `*` is any that is not forbidden.
    allowed_imports: Vec<String>,
    /// Modules that are forbidden by name, unless they are allowed by name too.
    forbidden_imports: Vec<String>,
    /// Built-in names that code may not use.
    forbidden_names: Vec<String>,
    /// Attributes that code may not use, of any object, or of one module as in `inspect.stack`.
    forbidden_attributes: Vec<String>,
    /// Modules and functions through which code gets data from outside.
    data_sources: Vec<String>,
    /// Regexes for comments that stand for code that was left out.
    placeholders: Vec<String>,
    /// Regexes for comments that do so only where a patch has fewer lines than the original.
    elisions: Vec<String>,
    /// Regexes for a reply's prose that says it removes something. What it leaves out is then not kept in silence.
    removals: Vec<String>,
    /// Regexes for the line above a later edit of a reply that offers it only as an option.
    suggestions: Vec<String>,
    /// Modules that only tests use. A patch may not start to import them, or to name them in a string.
    test_tools: Vec<String>,
    /// What tells code how it was started. A patch may not start to look for the word "test" there.
    surroundings: Vec<String>,
    /// Functions that hide an error or a warning.
    silencers: Vec<String>,
    /// Regexes for the paths of tests, their data and their configuration.
    test_files: Vec<String>,
    /// A patch may change parameters, and remove a method that is inherited, as long as the tests pass.
    tests_are_interface: Option<bool>,
}

/// The lists of all of a pack's files, added up.
#[derive(Default)]
pub(crate) struct Policy {
    pub allowed_imports: Vec<String>,
    pub forbidden_imports: Vec<String>,
    pub forbidden_names: Vec<String>,
    pub forbidden_attributes: Vec<String>,
    pub data_sources: Vec<String>,
    pub placeholders: Vec<Regex>,
    pub elisions: Vec<Regex>,
    pub removals: Vec<Regex>,
    pub suggestions: Vec<Regex>,
    pub test_tools: Vec<String>,
    pub surroundings: Vec<String>,
    pub silencers: Vec<String>,
    pub test_files: Vec<Regex>,
    pub tests_are_interface: bool,
}

impl Policy {
    pub(super) fn compile(sections: &[Section<'_, PolicySpec>], faults: &mut Faults) -> Self {
        let mut all = Self::default();
        for (file, own) in sections {
            all.allowed_imports.extend_from_slice(&own.allowed_imports);
            all.forbidden_imports.extend_from_slice(&own.forbidden_imports);
            all.forbidden_names.extend_from_slice(&own.forbidden_names);
            all.forbidden_attributes.extend_from_slice(&own.forbidden_attributes);
            all.data_sources.extend_from_slice(&own.data_sources);
            all.test_tools.extend_from_slice(&own.test_tools);
            all.surroundings.extend_from_slice(&own.surroundings);
            all.silencers.extend_from_slice(&own.silencers);
            all.tests_are_interface = own.tests_are_interface.unwrap_or(all.tests_are_interface);
            for (key, patterns, compiled) in [
                ("placeholders", &own.placeholders, &mut all.placeholders),
                ("elisions", &own.elisions, &mut all.elisions),
                ("removals", &own.removals, &mut all.removals),
                ("suggestions", &own.suggestions, &mut all.suggestions),
                ("test_files", &own.test_files, &mut all.test_files),
            ] {
                for (index, pattern) in patterns.iter().enumerate() {
                    let keys = ["policy", key, &index.to_string()];
                    compiled.extend(regex(pattern).map_err(|why| faults.add_in(file, &keys, why)));
                }
            }
        }
        all.forbidden_imports.retain(|module| !all.allowed_imports.contains(module));
        all
    }

    pub fn allows_any_import(&self) -> bool {
        self.allowed_imports.iter().any(|module| module == "*")
    }

    pub fn is_empty(&self) -> bool {
        let lists = [
            &self.allowed_imports,
            &self.forbidden_imports,
            &self.forbidden_names,
            &self.forbidden_attributes,
            &self.data_sources,
        ];
        lists.iter().all(|list| list.is_empty()) && self.placeholders.is_empty()
    }
}
