//! JSONPath queries that only mark places, for the parts above the engine.

use foldhash::HashSet;

use super::Query;
use super::walk::{Found, Walk};
use crate::tree::{Node, Sections};

#[derive(Default)]
pub(crate) struct Paths(Vec<Query>);

impl Paths {
    /// The error says what is wrong with the query.
    pub fn add(&mut self, source: &str) -> Result<(), String> {
        self.0.push(Query::parse(source)?);
        Ok(())
    }

    pub fn matches(&self, root: &Node<'_>) -> HashSet<Vec<u32>> {
        let (mut paths, path) = (HashSet::default(), &mut Vec::new());
        let found: Found<'_, '_, '_> = &mut |_, _, path| _ = paths.insert(path.to_vec());
        let mut walk = Walk { root, sections: Sections::ALL, path, found };
        self.0.iter().for_each(|query| walk.run(&query.segments, root, None));
        paths
    }
}
