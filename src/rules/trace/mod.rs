//! What the engine records for an author: each rule that matched, and all that one watched rule met.

mod obstacles;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::plan::Plan;
use super::query::dead_end::DeadEnd;
use super::query::{Hit, Query};
use super::rule::Rule;
use crate::report::{Action, Change};
use crate::schema::Schema;
use crate::tree::{Node, is_within, push_token, source_of};
use obstacles::obstacles;

const MOST_MATCHES: usize = 1000;
const MOST_EARLIER: usize = 6;

#[derive(Default)]
pub(crate) struct Trace {
    pub steps: Vec<TraceStep>,
    pub watch: Option<Watch>,
}

/// One run of a rule that matched something, or of the step before the rules (`rule` is empty).
#[derive(Debug)]
pub(crate) struct TraceStep {
    pub phase: String,
    pub rule: String,
    pub matched: Vec<String>,
    pub changes: Vec<Change>,
}

/// By the text of each query.
pub(crate) type QueryOutcomes = IndexMap<String, QueryOutcome>;

/// What one rule met, over all its runs.
#[derive(Default)]
pub(crate) struct Watch {
    pub rule: String,
    pub has_run: bool,
    pub queries: QueryOutcomes,
    /// By pointer: what held the match back when it was first seen, unless it passed later.
    pub matches: IndexMap<String, Observation>,
    /// The document after the rule's last change.
    pub result: Option<Value>,
}

#[derive(Serialize)]
pub(crate) struct QueryOutcome {
    /// The most steps that have found something.
    #[serde(skip)]
    steps: usize,
    /// Where the path ends. Empty if the query has matched.
    pub dead_ends: Vec<Observation>,
}

#[derive(Serialize)]
pub(crate) struct Observation {
    pub pointer: String,
    /// Why the rule goes no further here. Empty for a match that passed.
    pub obstacles: Vec<String>,
    /// What other rules and repairs had done to the place by then.
    pub earlier: Vec<Change>,
}

impl QueryOutcome {
    pub(super) fn of(query: &Query, root: &Node<'_>, schema: &Schema, changes: &[&Change]) -> Self {
        let (steps, dead_ends) = query.dead_ends(root, schema);
        let observe = |DeadEnd { pointer, key, reason }| Observation {
            earlier: earlier(changes, &pointer, key),
            obstacles: vec![reason],
            pointer,
        };
        Self { steps, dead_ends: dead_ends.into_iter().map(observe).collect() }
    }
}

impl Watch {
    pub fn of(rule: &str) -> Self {
        Self { rule: rule.into(), ..Self::default() }
    }

    /// Tries the rule without a shortcut and without editing. `changes` are those made so far.
    pub(super) fn observe(
        &mut self,
        rule: &Rule,
        root: &Node<'_>,
        changes: &[Change],
        plan: &mut Plan<'_, '_>,
    ) {
        self.has_run = true;
        let changes: Vec<_> =
            changes.iter().filter(|change| change.rule != rule.id && change.action != Action::Read).collect();
        for query in rule.select.queries() {
            let outcome = QueryOutcome::of(query, root, plan.schema, &changes);
            if self.queries.get(&query.source).is_none_or(|known| outcome.steps > known.steps) {
                self.queries.insert(query.source.clone(), outcome);
            }
            for path in query.matches(root).iter().take(MOST_MATCHES) {
                let Some(hit) = Hit::at(root, path) else { continue };
                let (pointer, obstacles) = (root.place(path).pointer, obstacles(rule, hit, plan));
                let known = self.matches.get(&pointer);
                if known.is_none_or(|known| obstacles.is_empty() && !known.obstacles.is_empty()) {
                    let earlier = earlier(&changes, &pointer, None);
                    self.matches.insert(pointer.clone(), Observation { pointer, obstacles, earlier });
                }
            }
        }
    }
}

/// The changes that made, replaced or took away the node at `pointer` or a child of it, or only its child `key`.
fn earlier(changes: &[&Change], pointer: &str, key: Option<&str>) -> Vec<Change> {
    let mut place = pointer.to_owned();
    key.inspect(|key| push_token(&mut place, key));
    let is_child =
        |other: &str| key.is_none() && other.rsplit_once('/').is_some_and(|(parent, _)| parent == place);
    let bears_on_place = |change: &&Change| {
        let source = source_of(change);
        // A hoist's pointer is that of the object which gains the members.
        let is_hoist = source.as_ref().is_some_and(|source| is_within(source, &change.pointer));
        let mut ends = source.iter().map(String::as_str).chain((!is_hoist).then_some(&*change.pointer));
        ends.any(|end| is_within(&place, end) || is_child(end))
    };
    changes.iter().copied().filter(bears_on_place).take(MOST_EARLIER).cloned().collect()
}
