//! A rule's `select`: one or more queries, which may start with the name of a selector.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::prefilter::{KeyIndex, Prefilter, PresentKeys, RequiredKeys};
use super::walk::Walk;
use super::{Hit, Query};
use crate::support::spelling::hint;
use crate::support::{At, Invalid, Strings};
use crate::tree::{Node, Sections};

/// The queries of one `select`.
#[derive(Debug, Clone)]
pub(in crate::rules) struct Selection(Vec<(Arc<Query>, Prefilter)>);

impl Selection {
    /// `keys` are those of `root`. Of its members, only `sections` are entered.
    pub fn each<'a>(
        &self,
        root: &Node<'a>,
        (keys, sections): (&PresentKeys, Sections),
        path: &mut Vec<u32>,
        mut found: impl FnMut(Hit<'_, 'a>),
    ) {
        let mut walk =
            Walk { root, sections, path, found: &mut |node, key, path| found(Hit { root, node, key, path }) };
        self.passing(keys).for_each(|query| walk.run(&query.segments, root, None));
    }

    /// The nodes that match, for a caller that needs no paths.
    pub fn nodes<'n, 'a>(&self, root: &'n Node<'a>, keys: &PresentKeys) -> Vec<&'n Node<'a>> {
        let (mut nodes, path) = (Vec::with_capacity(16), &mut Vec::with_capacity(8));
        let mut walk =
            Walk { root, sections: Sections::ALL, path, found: &mut |node, _, _| nodes.push(node) };
        self.passing(keys).for_each(|query| walk.run(&query.segments, root, None));
        nodes
    }

    fn passing(&self, keys: &PresentKeys) -> impl Iterator<Item = &Query> {
        self.0.iter().filter(|(_, prefilter)| keys.passes(prefilter)).map(|(query, _)| &**query)
    }

    pub fn may_match(&self, keys: &PresentKeys) -> bool {
        self.passing(keys).next().is_some()
    }

    /// Adds the keys that the rule's tests and operation require to each query's prefilter.
    pub fn requiring(self, more: &RequiredKeys, index: &mut KeyIndex) -> Self {
        Self(self.0.into_iter().map(|(query, _)| with_prefilter(query, more, index)).collect())
    }

    pub fn reads_root(&self) -> bool {
        self.0.iter().any(|(query, _)| query.reads_root)
    }

    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        self.0.iter().map(|(query, _)| &**query)
    }
}

fn with_prefilter(query: Arc<Query>, more: &RequiredKeys, index: &mut KeyIndex) -> (Arc<Query>, Prefilter) {
    let prefilter =
        index.prefilter(&RequiredKeys::all([query.required_keys.clone(), more.clone()]), query.depth);
    (query, prefilter)
}

/// Compiles selections. It holds the pack's `[selectors]`, and parses each distinct query once.
#[derive(Default)]
pub(in crate::rules) struct Selectors {
    named: IndexMap<String, Vec<String>>,
    queries: HashMap<String, Arc<Query>>,
    pub key_index: KeyIndex,
}

impl Selectors {
    /// Names a selector. It may build on those named before it.
    pub fn define(&mut self, name: &str, select: &Strings) -> Result<(), Invalid> {
        let queries = self.expand(select).and_then(|queries| self.compile(select).map(|_| queries));
        // A faulty selector is still defined, so that its users are not reported as well.
        self.named.insert(name.into(), queries.as_ref().cloned().unwrap_or_default());
        queries.map(drop)
    }

    /// The queries that a text stands for. They have no prefilter.
    pub fn parse(&self, select: &str) -> Result<Vec<Query>, Invalid> {
        self.expand(&Strings::One(select.into()))?.iter().map(|source| Ok(Query::parse(source)?)).collect()
    }

    fn expand(&self, select: &Strings) -> Result<Vec<String>, Invalid> {
        let mut queries = Vec::new();
        for (index, written) in select.all().iter().map(|written| written.trim()).enumerate() {
            let (name, rest) = written.split_at(written.find(['.', '[']).unwrap_or(written.len()));
            match self.named.get(name) {
                _ if written.starts_with('$') => queries.push(written.to_owned()),
                Some(named) if queries.len() + named.len() > 1000 => {
                    return Err("it stands for over 1,000 queries".into());
                }
                Some(named) => queries.extend(named.iter().map(|query| format!("{query}{rest}"))),
                None => {
                    let near = hint(name, self.named.keys().map(String::as_str));
                    let message = format!("no selector is named `{name}`, and a query starts with `$`{near}");
                    return Err(message).at(&index.to_string());
                }
            }
        }
        Ok(queries)
    }

    pub fn compile(&mut self, select: &Strings) -> Result<Selection, Invalid> {
        let mut compiled = Vec::new();
        for source in self.expand(select)? {
            let query = match self.queries.get(&source) {
                Some(known) => Arc::clone(known),
                None => Arc::new(Query::parse(&source)?),
            };
            self.queries.insert(source, Arc::clone(&query));
            compiled.push(with_prefilter(query, &RequiredKeys::default(), &mut self.key_index));
        }
        Ok(Selection(compiled))
    }
}
