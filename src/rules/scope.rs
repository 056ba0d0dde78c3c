//! What the rules of a pack share while they compile: tables, named selectors and templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::expression::Grammar;
use super::jinja::{Form, Formula, MATCH_VARIABLES, Templates};
use super::query::pattern::Pattern;
use super::query::selection::Selectors;
use super::table::{Table, TableSpec};
use crate::support::Invalid;
use crate::support::spelling::hint;

pub(crate) struct Scope {
    pub(super) tables: Arc<IndexMap<String, Arc<Table>>>,
    pub(super) selectors: Selectors,
    patterns: HashMap<String, Pattern>,
    pub(super) grammars: IndexMap<String, Arc<Grammar>>,
    pub(super) templates: Templates,
    /// The current rule's own variables: those of its `with`, and `captures` if it has a pattern.
    pub(super) bindings: Vec<String>,
    /// The current rule's expressions and templates so far, all as templates.
    pub(super) sources: Vec<String>,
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
            selectors: Selectors::default(),
            patterns: HashMap::default(),
            bindings: Vec::new(),
            sources: Vec::new(),
            used_tables: BTreeSet::new(),
        }
    }

    pub(super) fn pattern(&mut self, source: &str) -> Result<Pattern, String> {
        if let Some(known) = self.patterns.get(source) {
            return Ok(known.clone());
        }
        let pattern = Pattern::new(source)?;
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
                Ok(named(&self.tables, "table", name)?)
            }
        }
    }

    pub(super) fn optional_table(&mut self, spec: &Option<TableSpec>) -> Result<Option<Arc<Table>>, Invalid> {
        spec.as_ref().map(|spec| self.table(spec)).transpose()
    }

    pub(super) fn grammar(&self, name: &str) -> Result<Arc<Grammar>, String> {
        named(&self.grammars, "grammar", name)
    }

    /// As `table`, but `has = "size"` is the one key `size` if no table has that name.
    pub(super) fn keys(&mut self, spec: &TableSpec) -> Result<Arc<Table>, Invalid> {
        match spec {
            TableSpec::Named(name) if !self.tables.contains_key(name) => {
                self.table(&TableSpec::Names(vec![name.clone()]))
            }
            _ => self.table(spec),
        }
    }

    /// As `table`, for `rename` and `map`: a cycle such as `a = "b"`, `b = "a"` would never settle.
    pub(super) fn aliases(&mut self, spec: &TableSpec) -> Result<Arc<Table>, Invalid> {
        let table = self.table(spec)?;
        table.cycle_fault().map_or(Ok(table), Err)
    }

    pub(super) fn expression(&mut self, source: &str) -> Result<Formula, Invalid> {
        self.formula(source, Form::Expression, &[])
    }

    pub(super) fn test(&mut self, source: &str) -> Result<Formula, Invalid> {
        self.formula(source, Form::Test, &[])
    }

    /// A template; `extra` names the variables that its operation adds.
    pub(super) fn text(&mut self, source: &str, extra: &[&str]) -> Result<Formula, Invalid> {
        if !source.contains("{{") && !source.contains("{%") {
            return Ok(Formula::Constant(source.into()));
        }
        self.formula(source, Form::Template, extra)
    }

    fn formula(&mut self, source: &str, form: Form, extra: &[&str]) -> Result<Formula, Invalid> {
        for rest in source.split("lookup(").skip(1) {
            let Some(call) = rest.trim_start().strip_prefix(['\'', '"']) else { continue };
            self.table(&TableSpec::Named(call.split(['\'', '"']).next().unwrap_or_default().into()))?;
        }
        let bindings = self.bindings.iter().map(String::as_str);
        let known: Vec<_> = MATCH_VARIABLES.iter().chain(extra).copied().chain(bindings).collect();
        self.sources.push(form.as_template(source));
        self.templates.add(source, form, &known)
    }
}

fn named<T>(all: &IndexMap<String, Arc<T>>, kind: &str, name: &str) -> Result<Arc<T>, String> {
    let near = || hint(name, all.keys().map(String::as_str));
    all.get(name).cloned().ok_or_else(|| format!("no {kind} is named `{name}`{}", near()))
}
