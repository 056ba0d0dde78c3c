//! JSONPath queries that only mark places, for the parts above the engine.

use foldhash::HashSet;

use super::Query;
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
        for query in &self.0 {
            query.each(root, Sections::ALL, &mut Vec::new(), |hit| _ = found.insert(hit.path.to_vec()));
        }
        found
    }
}
