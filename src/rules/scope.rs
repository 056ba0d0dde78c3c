//! What the rules of a pack share while they compile: tables, named selectors and templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::expression::Grammar;
use super::jinja::Templates;
use super::query::prefilter::{KeyIndex, KeySet, Needs, Sieve};
use super::query::{Hit, Query};
pub(super) use super::table::Table;
use crate::support::fault::{At, Invalid};
use crate::support::rule_file::Strings;
use crate::support::spelling::hint;
use crate::tree::{Node, Sections};

/// The name of a table, a table written in place, or a list of names that each stand for themselves.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the name of a table, a table, or a list of names")]
pub(crate) enum TableSpec {
    Named(String),
    Names(Vec<String>),
    Entries(IndexMap<String, Value>),
}

/// The queries of one `select`.
#[derive(Debug, Clone)]
pub(super) struct Selection(Vec<(Arc<Query>, Sieve)>);

impl Selection {
    /// `keys` are those of `root`. Of its members, only `sections` are entered.
    pub fn each<'a>(
        &self,
        root: &Node<'a>,
        (keys, sections): (&KeySet, Sections),
        path: &mut Vec<u32>,
        mut found: impl FnMut(Hit<'_, 'a>),
    ) {
        for (query, _) in self.0.iter().filter(|(_, sieve)| keys.passes(sieve)) {
            query.each(root, sections, path, &mut found);
        }
    }

    pub fn may_match(&self, keys: &KeySet) -> bool {
        self.0.iter().any(|(_, sieve)| keys.passes(sieve))
    }

    /// Also passes over documents that lack what a match needs.
    pub fn needing(self, more: &Needs, index: &mut KeyIndex) -> Self {
        Self(self.0.into_iter().map(|(query, _)| sieved(query, more, index)).collect())
    }

    pub fn reads_root(&self) -> bool {
        self.0.iter().any(|(query, _)| query.reads_root)
    }

    pub fn paths(&self) -> Vec<Vec<Option<&str>>> {
        self.0.iter().filter_map(|query| query.0.as_path()).collect()
    }
}

fn sieved(query: Arc<Query>, more: &Needs, index: &mut KeyIndex) -> (Arc<Query>, Sieve) {
    let sieve = index.sieve(&Needs::all([query.needs.clone(), more.clone()]), query.depth);
    (query, sieve)
}

pub(crate) struct Scope {
    tables: Arc<IndexMap<String, Arc<Table>>>,
    selectors: IndexMap<String, Vec<String>>,
    queries: HashMap<String, Arc<Query>>,
    patterns: HashMap<String, Regex>,
    pub(super) grammars: IndexMap<String, Arc<Grammar>>,
    pub(super) templates: Templates,
    pub(super) key_index: KeyIndex,
    /// The current rule's own variables: those of its `with`, and `captures` if it has a pattern.
    pub(super) bindings: Vec<String>,
    pub used_tables: BTreeSet<String>,
}

impl Scope {
    pub fn new(tables: IndexMap<String, Table>, fuel: u64) -> Self {
        let tables: Arc<IndexMap<_, _>> =
            Arc::new(tables.into_iter().map(|(name, table)| (name, Arc::new(table))).collect());
        Self {
            templates: Templates::new(Arc::clone(&tables), fuel),
            tables,
            grammars: IndexMap::new(),
            key_index: KeyIndex::default(),
            selectors: IndexMap::new(),
            queries: HashMap::default(),
            patterns: HashMap::default(),
            bindings: Vec::new(),
            used_tables: BTreeSet::new(),
        }
    }

    /// Names a selector. It may build on those named before it.
    pub fn define(&mut self, name: &str, select: &Strings) -> Result<(), Invalid> {
        let queries = self.expand(select).and_then(|queries| self.selection(select).map(|_| queries));
        // A faulty selector is still defined, so that its users are not reported as well.
        self.selectors.insert(name.into(), queries.as_ref().cloned().unwrap_or_default());
        queries.map(drop)
    }

    fn expand(&self, select: &Strings) -> Result<Vec<String>, Invalid> {
        let mut queries = Vec::new();
        for (index, written) in select.all().iter().map(|written| written.trim()).enumerate() {
            let (name, rest) = written.split_at(written.find(['.', '[']).unwrap_or(written.len()));
            match self.selectors.get(name) {
                _ if written.starts_with('$') => queries.push(written.to_owned()),
                Some(named) if queries.len() + named.len() > 1000 => {
                    return Err("it stands for over 1,000 queries".into());
                }
                Some(named) => queries.extend(named.iter().map(|query| format!("{query}{rest}"))),
                None => {
                    let near = hint(name, self.selectors.keys().map(String::as_str));
                    let message = format!("no selector is named `{name}`, and a query starts with `$`{near}");
                    return Err(message).at(&index.to_string());
                }
            }
        }
        Ok(queries)
    }

    pub(super) fn selection(&mut self, select: &Strings) -> Result<Selection, Invalid> {
        let compiled = self.expand(select)?.into_iter().map(|source| {
            if let Some(known) = self.queries.get(&source) {
                return Ok(Arc::clone(known));
            }
            let query = Query::parse(&source).map_err(|why| format!("invalid JSONPath `{source}`: {why}"))?;
            Ok(Arc::clone(self.queries.entry(source).or_insert(Arc::new(query))))
        });
        compiled
            .map(|query| query.map(|query| sieved(query, &Needs::default(), &mut self.key_index)))
            .collect::<Result<_, Invalid>>()
            .map(Selection)
    }

    pub(super) fn pattern(&mut self, source: &str) -> Result<Regex, String> {
        if let Some(known) = self.patterns.get(source) {
            return Ok(known.clone());
        }
        let pattern = crate::support::rule_file::regex(source)?;
        self.patterns.insert(source.into(), pattern.clone());
        Ok(pattern)
    }

    pub(super) fn table(&mut self, spec: &TableSpec) -> Result<Arc<Table>, Invalid> {
        match spec {
            TableSpec::Entries(entries) => Table::new(entries.clone()).map(Arc::new),
            TableSpec::Names(names) => {
                let mut table = Table::default();
                names.iter().for_each(|name| table.insert(name.clone(), name.as_str().into()));
                Ok(Arc::new(table))
            }
            TableSpec::Named(name) => {
                self.used_tables.insert(name.clone());
                let near = || hint(name, self.tables.keys().map(String::as_str));
                self.tables
                    .get(name)
                    .cloned()
                    .ok_or_else(|| format!("no table is named `{name}`{}", near()).into())
            }
        }
    }

    pub(super) fn grammar(&self, name: &str) -> Result<Arc<Grammar>, String> {
        let near = || hint(name, self.grammars.keys().map(String::as_str));
        self.grammars.get(name).cloned().ok_or_else(|| format!("no grammar is named `{name}`{}", near()))
    }

    /// A lone word that names no table is one key.
    pub(super) fn keys(&mut self, spec: &TableSpec) -> Result<Arc<Table>, Invalid> {
        match spec {
            TableSpec::Named(name) if !self.tables.contains_key(name) => {
                self.table(&TableSpec::Names(vec![name.clone()]))
            }
            _ => self.table(spec),
        }
    }

    /// A table whose values replace its names, which must therefore come to an end.
    pub(super) fn aliases(&mut self, spec: &TableSpec) -> Result<Arc<Table>, Invalid> {
        let table = self.table(spec)?;
        table.cycle_fault().map_or(Ok(table), Err)
    }

    pub fn cycle_in(&self, table: &str) -> Option<Invalid> {
        self.tables.get(table)?.cycle_fault()
    }
}
