//! A pack's rules, by phase, and what a run of them takes and gives.

mod execution;

use itertools::Itertools;

use super::jinja::Templates;
use super::query::selection::Selectors;
use super::rule::Rule;
use super::scope::Scope;
use super::trace::{QueryOutcome, QueryOutcomes, Trace};
use crate::report::{Findings, Place};
use crate::schema::Schema;
use crate::support::Limits;
use crate::tree::{Node, Sections};

pub(crate) struct Engine {
    pub phases: Vec<Phase>,
    /// The pack's schema, if the caller has replaced it. Rules read from it the keywords that the caller's lacks.
    pub own_schema: Option<Schema>,
    templates: Templates,
    selectors: Selectors,
    limits: Limits,
}

#[derive(Default)]
pub(crate) struct Phase {
    pub name: String,
    pub rewrites: Vec<Rule>,
    /// They run once the rewrites have settled.
    pub checks: Vec<Rule>,
}

impl Phase {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        self.rewrites.iter().chain(&self.checks)
    }

    fn steps(&self) -> usize {
        self.rewrites.len() + 1
    }
}

/// A rule that broke down, or rules that never settle: a fault of the pack, not of the reply.
#[derive(Debug)]
pub(crate) struct Failure {
    pub rule: String,
    pub place: Place,
    pub message: String,
    /// The rule is a check of the last phase, so all repairs are done and the other checks have run.
    pub is_final_check: bool,
}

impl Failure {
    fn new(rule: &str, place: Place, message: String) -> Self {
        Self { rule: rule.into(), place, message, is_final_check: false }
    }
}

/// Runs at the start of each pass, with the index of the phase and what has changed since it last ran.
type BeforeRules<'f, 'a> = &'f mut dyn FnMut(usize, Sections, &mut Node<'a>, &mut Findings);

/// Which rules that only check, and change nothing, are run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Checks {
    None,
    /// For a fragment, since the checks of the last phase are about a whole document.
    BeforeLastPhase,
    All,
}

pub(crate) struct Job<'j, 'a> {
    /// Empty for a document that came parsed.
    pub reply: &'j str,
    /// About the size of the document, in bytes.
    pub size: usize,
    pub schema: &'j Schema,
    pub before_rules: BeforeRules<'j, 'a>,
    pub checks: Checks,
    pub trace: Option<&'j mut Trace>,
}

impl Engine {
    pub fn new(phases: Vec<Phase>, scope: Scope, limits: Limits) -> Self {
        let Scope { templates, selectors, .. } = scope;
        Self { phases, own_schema: None, templates, selectors, limits }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        self.phases.iter().flat_map(Phase::rules)
    }

    /// A rule, and the name of its phase.
    pub fn find(&self, id: &str) -> Option<(&str, &Rule)> {
        let phases = self.phases.iter();
        let mut rules = phases.flat_map(|phase| phase.rules().map(|rule| (&*phase.name, rule)));
        rules.find(|(_, rule)| rule.id == id)
    }

    /// The paths of what a query or a selector matches, and where each query that matches nothing ends.
    pub fn query(
        &self,
        select: &str,
        root: &Node<'_>,
        schema: &Schema,
    ) -> Result<(Vec<Vec<u32>>, QueryOutcomes), String> {
        let queries = self.selectors.parse(select).map_err(|fault| fault.message)?;
        let outcomes =
            queries.iter().map(|query| (query.source.clone(), QueryOutcome::of(query, root, schema, &[])));
        let misses = outcomes.filter(|(_, outcome)| !outcome.dead_ends.is_empty()).collect();
        Ok((queries.iter().flat_map(|query| query.matches(root)).unique().collect(), misses))
    }
}
