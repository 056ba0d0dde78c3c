//! Which files of a project are its code, and which are its tests, their data or their configuration.

use foldhash::HashSet;

use super::{Project, file_name, is_python, module_name};
use crate::code::policy::Policy;
use crate::code::source::{Contents, Program, Source, defined_name, on_deep_stack, recover};

pub(crate) struct Roles<'r> {
    pub project: &'r Project,
    pub policy: &'r Policy,
    /// The files that the user named as the code.
    pub named: &'r [String],
    /// The one file of a project that has no other, and is run as a program.
    pub lone: Option<&'r str>,
    /// The one file that may change, for a caller that takes only that file back.
    pub only: Option<&'r str>,
    /// The files in which pytest found tests, other than modules with doctests.
    pub collected: HashSet<String>,
}

impl Roles<'_> {
    pub fn is_named(&self, path: &str) -> bool {
        self.named.iter().any(|named| named == path)
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.lone.is_none()
            && (self.policy.test_files.is_match(path)
                || self.collected.contains(path) && !self.is_named(path))
    }

    pub fn is_code(&self, path: &str) -> bool {
        self.lone == Some(path) || is_python(path) && !self.is_test(path)
    }

    /// Its tests are in other files.
    pub fn is_module(&self, path: &str) -> bool {
        self.lone.is_none() && !self.collected.contains(path)
    }

    /// The error is the reason for the next prompt.
    pub fn may_change(&self, path: &str) -> Result<(), String> {
        match self.only {
            Some(only) if only != path => {
                Err(format!("the reply changes `{path}`, and only `{only}` may change"))
            }
            _ if self.is_test(path) => Err(format!(
                "`{path}` belongs to the tests or the configuration, which may not change; fix the code"
            )),
            _ if !self.is_named(path) && self.serves_tests(path) => Err(format!(
                "`{path}` belongs to the tests that use it, unless it is named before --tests; fix the code"
            )),
            _ => Ok(()),
        }
    }

    /// A data file that a test names, or a module of cases and checks that tests import beside the code.
    fn serves_tests(&self, path: &str) -> bool {
        let python = self.project.paths().filter(|other| is_python(other) && *other != path);
        let (tests, code): (Vec<_>, Vec<_>) = python.partition(|other| self.is_test(other));
        let naming = |files: &[&str], name: &str| {
            let texts = files.iter().filter_map(|file| self.project.source(file));
            Vec::from_iter(texts.filter(|text| text.contains(name)))
        };
        if !is_python(path) {
            return !naming(&tests, file_name(path)).is_empty();
        }
        let Some(own) = self.project.source(path).filter(|_| !file_name(path).starts_with("__")) else {
            return false;
        };
        let (name, packages) = (module_name(path), Vec::from_iter(path.split('/')));
        let mentions = |source: &Source| {
            HashSet::from_iter(source.entries().iter().flat_map(|entry| entry.mentions.clone()))
        };
        // If the test names no other module of the code, this module is what it tests.
        let has_subject = |names: &HashSet<String>| {
            let mut modules = code.iter().map(|other| module_name(other));
            modules.any(|module| !packages.contains(&module) && names.contains(module))
        };
        let defines_nothing = || {
            own.parsed().ok()?;
            let inside = Contents::of(Program::new(own, false).code);
            Some(inside.statements.iter().all(|statement| defined_name(statement).is_none()))
        };
        on_deep_stack(defines_nothing) == Some(Some(true))
            && !naming(&code, name).into_iter().any(|text| recover::words(text).contains(&name))
            && naming(&tests, name)
                .into_iter()
                .map(mentions)
                .any(|names| names.contains(name) && (has_subject(&names) || has_subject(&mentions(own))))
    }
}
