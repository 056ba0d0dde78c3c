//! Which files of a project are its code, and which are its tests, their data or their configuration.

use foldhash::HashSet;

use super::{Project, file_name, is_python, module_name};
use crate::code::Brief;
use crate::code::policy::Policy;
use crate::code::source::program::Program;
use crate::code::source::walk::defined_name;
use crate::code::source::{on_deep_stack, recover, syntax};

pub(crate) struct Roles<'r> {
    pub project: &'r Project,
    pub policy: &'r Policy,
    /// The files that the user named as the code.
    pub named: &'r [String],
    /// The one file of a project that has no other, and is run as a program.
    pub lone: Option<&'r str>,
    /// The one file that may change, for a caller that takes only that file back.
    pub only: Option<&'r str>,
    /// The files in which pytest found test functions.
    pub collected: HashSet<String>,
}

impl Roles<'_> {
    fn is_named(&self, path: &str) -> bool {
        self.named.iter().any(|named| named == path)
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.lone.is_none()
            && (self.policy.test_files.iter().any(|pattern| pattern.is_match(path))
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
            _ if self.is_test(path) || !self.is_named(path) && self.serves_tests(path) => Err(format!(
                "`{path}` belongs to the tests or the configuration, which may not change; fix the code"
            )),
            _ => Ok(()),
        }
    }

    /// A data file that a test names, or a module of cases and checks that only tests import.
    fn serves_tests(&self, path: &str) -> bool {
        let name = if is_python(path) { module_name(path) } else { file_name(path) };
        let mentions = |other: &&str| {
            let has_word = |text: &str| {
                text.contains(name) && (!is_python(path) || recover::words(text).contains(&name))
            };
            *other != path && is_python(other) && self.project.text(other).is_some_and(has_word)
        };
        let (tests, code): (Vec<_>, Vec<_>) =
            self.project.paths().filter(mentions).partition(|other| self.is_test(other));
        let does_no_work = |text: &str| {
            let tree = syntax::parse(text).ok()?;
            Some(
                Program::new(text, tree.suite(), Brief::default())
                    .code
                    .iter()
                    .all(|part| defined_name(part).is_none()),
            )
        };
        let is_support =
            |text: &str| code.is_empty() && on_deep_stack(|| does_no_work(text)) == Some(Some(true));
        !tests.is_empty() && (!is_python(path) || self.project.text(path).is_some_and(is_support))
    }
}
