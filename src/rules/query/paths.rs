//! JSONPath queries that only mark places, for the parts above the engine.

use foldhash::HashSet;

use super::Query;
use super::walk::Walk;
use crate::tree::{Node, Sections};

#[derive(Default)]
pub(crate) struct Paths(Vec<Query>);

impl Paths {
    /// The error says what is wrong with the query.
    pub fn add(&mut self, source: &str) -> Result<(), String> {
        self.0
            .push(Query::parse(source.trim()).map_err(|why| format!("invalid JSONPath `{source}`: {why}"))?);
        Ok(())
    }

    pub fn matches(&self, root: &Node<'_>) -> HashSet<Vec<u32>> {
        let mut found = HashSet::default();
        let mut walk = Walk {
            root,
            sections: Sections::ALL,
            path: &mut Vec::new(),
            found: &mut |_, _, path| _ = found.insert(path.to_vec()),
        };
        self.0.iter().for_each(|query| walk.run(&query.segments, root, None));
        found
    }
}
