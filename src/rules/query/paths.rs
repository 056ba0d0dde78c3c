//! JSONPath queries that only mark places, for the parts above the engine.

use foldhash::HashSet;

use super::Query;
use crate::tree::Node;

#[derive(Default)]
pub(crate) struct Paths(Vec<Query>);

impl Paths {
    /// The error says what is wrong with the query.
    pub fn add(&mut self, source: &str) -> Result<(), String> {
        self.0.push(Query::parse(source)?);
        Ok(())
    }

    pub fn matches(&self, root: &Node<'_>) -> HashSet<Vec<u32>> {
        self.0.iter().flat_map(|query| query.matches(root)).collect()
    }
}
