//! What `expression` rules have found in the document as it stands. A later repair may still change that.

use foldhash::HashMap;

use super::identifiers::names_in;
use crate::report::findings::ProblemList;
use crate::support::text::clip_middle;
use crate::tree::Node;

#[derive(Default)]
pub(super) struct Readings {
    names: HashMap<Vec<u32>, Vec<String>>,
    /// Each has its path, rule and message.
    refusals: Vec<(Vec<u32>, String, String)>,
}

impl Readings {
    pub fn add_names(&mut self, path: &[u32], names: Vec<String>) {
        self.names.insert(path.into(), names);
    }

    pub fn add_refusal(&mut self, path: &[u32], rule: &str, message: String) {
        self.add_names(path, Vec::new());
        self.refusals.push((path.into(), rule.into(), message));
    }

    pub fn is_parsed(&self, path: &[u32]) -> bool {
        self.names.contains_key(path)
    }

    /// The names that the text at `path` reads: as parsed, or else by the looks of its words.
    pub fn names<'n>(&'n self, path: &[u32], text: &'n str) -> Vec<&'n str> {
        self.names
            .get(path)
            .map_or_else(|| names_in(text).collect(), |names| names.iter().map(String::as_str).collect())
    }

    /// Where a check has objected already, its words are the more exact.
    pub fn refuse(self, document: &Node<'_>, problems: &mut ProblemList) {
        for (path, rule, message) in self.refusals {
            let place = document.place(&path);
            if !problems.has_one_at(&place.pointer) {
                problems.add_from_rule(&rule, place, clip_middle(&message, 500).into_owned());
            }
        }
    }
}
