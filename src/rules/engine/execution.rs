//! Runs phases of rules on one document until it stops changing.

use itertools::Itertools;

use super::{BeforeRules, Checks, Engine, Failure, Job, Phase};
use crate::report::{Findings, Place};
use crate::rules::jinja::GrowthBudget;
use crate::rules::plan::Plan;
use crate::rules::plan::editor::Editor;
use crate::rules::plan::expressions::ExpressionResults;
use crate::rules::query::Hit;
use crate::rules::query::prefilter::PresentKeys;
use crate::rules::rule::Rule;
use crate::rules::trace::{Trace, TraceStep};
use crate::schema::Schema;
use crate::support::MIB;
use crate::tree::{Node, Sections};

/// A phase may take one pass for each level of the document, as a recursive rule does, and this many more.
const SPARE_PASSES: usize = 16;

impl Engine {
    #[inline(always)]
    fn plan<'p, 'r>(
        &'p self,
        rule: &'r Rule,
        (reply, schema): (&'p str, &'p Schema),
        keys: &'p PresentKeys,
        findings: &'p mut Findings,
        Scratch { budget, expressions }: &'p mut Scratch,
    ) -> Plan<'p, 'r> {
        Plan {
            rule_id: &rule.id,
            when: &rule.when,
            bindings: &rule.bindings,
            edits: Vec::new(),
            templates: &self.templates,
            reply,
            schema,
            own_schema: self.own_schema.as_ref(),
            keys,
            findings,
            expressions,
            budget,
            depth_limit: self.limits.depth,
            shared: Vec::new(),
            undeclared: None,
        }
    }

    /// After a failure, the document is only partly repaired.
    pub fn run<'a>(
        &self,
        document: &mut Node<'a>,
        findings: &mut Findings,
        job: Job<'_, 'a>,
    ) -> Result<(), Failure> {
        let Job { reply, size, schema, before_rules, checks, trace } = job;
        let mut run = Execution {
            engine: self,
            reply,
            schema,
            document,
            findings,
            trace,
            scratch: Scratch::new(size),
            keys: None,
            version: 1,
            dirty: vec![Sections::ALL; self.phases.iter().map(Phase::steps).sum()],
            path: Vec::new(),
            matches: Matches::default(),
        };
        let mut settled_at = vec![0; self.phases.len()];
        // A later phase can uncover work for an earlier one, and a result must be final.
        for round in 0.. {
            let (version, first_change) = (run.version, run.findings.changes.len());
            for (index, phase) in self.phases.iter().enumerate() {
                if settled_at[index] != run.version {
                    run.run_phase(index, before_rules)?;
                    settled_at[index] = run.version;
                }
                if checks != Checks::None && round == 0 && index + 1 < self.phases.len() {
                    run.check(phase)?;
                }
            }
            if run.version == version {
                break;
            }
            if round > SPARE_PASSES {
                return Err(run.unsettled("the phases do", first_change));
            }
        }
        let Some(last) = self.phases.last().filter(|_| checks == Checks::All) else { return Ok(()) };
        let checked = run.check(last);
        run.scratch.expressions.report(run.document, run.findings);
        checked.map_err(|failure| Failure { is_final_check: true, ..failure })
    }
}

/// What the rules share while they work on one document.
struct Scratch {
    budget: GrowthBudget,
    expressions: ExpressionResults,
}

impl Scratch {
    fn new(size: usize) -> Self {
        let budget = GrowthBudget { bytes: size.saturating_mul(20).max(MIB) };
        Self { budget, expressions: ExpressionResults::default() }
    }
}

/// The paths of one rule's matches, in one buffer that the next rule reuses.
#[derive(Default)]
struct Matches {
    steps: Vec<u32>,
    spans: Vec<(usize, usize)>,
}

impl Matches {
    /// In the document's order, each once.
    fn hits<'h, 'a>(&'h mut self, root: &'h Node<'a>) -> Vec<Hit<'h, 'a>> {
        let steps = &self.steps;
        self.spans.sort_unstable_by_key(|(start, end)| &steps[*start..*end]);
        self.spans.dedup_by_key(|(start, end)| &steps[*start..*end]);
        self.spans.iter().filter_map(|(start, end)| Hit::at(root, &steps[*start..*end])).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    None,
    Matched,
    Changed,
}

/// The state of the engine while it works on one document.
struct Execution<'r, 'a> {
    engine: &'r Engine,
    reply: &'r str,
    schema: &'r Schema,
    document: &'r mut Node<'a>,
    findings: &'r mut Findings,
    trace: Option<&'r mut Trace>,
    scratch: Scratch,
    keys: Option<PresentKeys>,
    /// Rises with each step that changes the document.
    version: usize,
    /// For each step of each phase, the sections that have changed since it last found nothing to do.
    dirty: Vec<Sections>,
    path: Vec<u32>,
    matches: Matches,
}

impl<'a> Execution<'_, 'a> {
    /// Goes round the steps of a phase until each has run once without a change.
    fn run_phase(&mut self, index: usize, before_rules: BeforeRules<'_, 'a>) -> Result<(), Failure> {
        let phase = &self.engine.phases[index];
        let (steps, mut quiet, mut most_passes) = (phase.steps(), 0, SPARE_PASSES);
        let first_step: usize = self.engine.phases[..index].iter().map(Phase::steps).sum();
        for pass in 0.. {
            let first_change = self.findings.changes.len();
            for step in 0..steps {
                let sections = std::mem::replace(&mut self.dirty[first_step + step], Sections::NONE);
                let known_changes = self.findings.changes.len();
                let effect = match step.checked_sub(1) {
                    Some(rule) => self.apply(phase, &phase.rewrites[rule], sections)?,
                    None => {
                        before_rules(index, sections, self.document, self.findings);
                        self.add_to_trace(phase, "", Vec::new(), known_changes);
                        let has_changed = self.findings.changes.len() > known_changes;
                        if has_changed { Effect::Changed } else { Effect::None }
                    }
                };
                // An operation must be given all of its matches, not only the new ones.
                if effect != Effect::None && step > 0 {
                    self.dirty[first_step + step] = Sections::ALL;
                }
                quiet = if effect == Effect::Changed { 0 } else { quiet + 1 };
                if effect == Effect::Changed {
                    self.invalidate(known_changes);
                }
                if quiet == steps {
                    return Ok(());
                }
            }
            if pass == 1 {
                most_passes += self.document.depth();
            }
            if pass >= most_passes {
                return Err(self.unsettled(&format!("phase `{}` does", phase.name), first_change));
            }
        }
        Ok(())
    }

    /// Forgets what the changes from index `known_changes` on have made stale.
    fn invalidate(&mut self, known_changes: usize) {
        let Findings { changes, problems, .. } = &self.findings;
        // A conflict edits the document without listing a change.
        let changed =
            if problems.is_empty() { Sections::changed_by(&changes[known_changes..]) } else { Sections::ALL };
        self.dirty.iter_mut().for_each(|dirty| dirty.add(changed));
        self.version += 1;
        self.scratch.expressions = ExpressionResults::default();
        self.keys = None;
    }

    fn check(&mut self, phase: &Phase) -> Result<(), Failure> {
        let outcomes = phase.checks.iter().map(|rule| self.apply(phase, rule, Sections::ALL).map(drop));
        outcomes.fold(Ok(()), Result::and)
    }

    fn unsettled(&self, subject: &str, first_change: usize) -> Failure {
        let changes = self.findings.changes[first_change..].iter();
        let rules: Vec<_> = changes.map(|change| change.rule.as_str()).sorted().dedup().collect();
        let message =
            format!("{subject} not settle; these rules keep changing the document: {}", rules.join(", "));
        Failure::new(rules.first().copied().unwrap_or_default(), Place::default(), message)
    }

    #[inline(always)]
    fn apply(&mut self, phase: &Phase, rule: &Rule, sections: Sections) -> Result<Effect, Failure> {
        if self.trace.is_some() {
            self.observe(rule);
        }
        let keys_of = || self.engine.selectors.key_index.keys_of(self.document);
        if sections == Sections::NONE || !rule.select.may_match(self.keys.get_or_insert_with(keys_of)) {
            return Ok(Effect::None);
        }
        self.run_rule(phase, rule, if rule.reads_root { Sections::ALL } else { sections })
    }

    #[cold]
    fn observe(&mut self, rule: &Rule) {
        let watch = self.trace.as_mut().and_then(|trace| trace.watch.as_mut());
        let Some(watch) = watch.filter(|watch| watch.rule == rule.id) else { return };
        let (keys, mut scratch) = (self.engine.selectors.key_index.keys_of(self.document), Scratch::new(0));
        let findings = &mut Findings::default();
        let mut plan = self.engine.plan(rule, (self.reply, self.schema), &keys, findings, &mut scratch);
        watch.observe(rule, self.document, &self.findings.changes, &mut plan);
    }

    #[inline(never)]
    fn run_rule(&mut self, phase: &Phase, rule: &Rule, sections: Sections) -> Result<Effect, Failure> {
        let document = &*self.document;
        let keys = self.keys.get_or_insert_with(|| self.engine.selectors.key_index.keys_of(document));
        let (first_change, depth_limit) = (self.findings.changes.len(), self.engine.limits.depth);
        let mut plan =
            self.engine.plan(rule, (self.reply, self.schema), keys, self.findings, &mut self.scratch);
        if rule.when.are_ruled_out(keys, || !plan.undeclared(document).is_empty()) {
            return Ok(Effect::None);
        }
        let fail = |path: &[u32], why: String| {
            Failure::new(&rule.id, document.place(path), format!("rule `{}` failed: {why}", rule.id))
        };
        let (matches, mut failure, is_traced) = (&mut self.matches, None, self.trace.is_some());
        matches.steps.clear();
        matches.spans.clear();
        rule.select.each(document, (keys, sections), &mut self.path, |hit| {
            if failure.is_some() || !is_traced && !rule.operation.may_apply(hit) {
                return;
            }
            match rule.when.admit(&rule.unless, hit, &mut plan) {
                Ok(true) => {
                    matches.spans.push((matches.steps.len(), matches.steps.len() + hit.path.len()));
                    matches.steps.extend_from_slice(hit.path);
                }
                Ok(false) => {}
                Err(why) => failure = Some(fail(hit.path, why)),
            }
        });
        if matches.spans.is_empty() || failure.is_some() {
            return failure.map_or(Ok(Effect::None), Err);
        }
        let mut hits = matches.hits(document);
        let matched = hits.iter().filter(|_| is_traced).map(|hit| document.place(hit.path).pointer).collect();
        hits.retain(|hit| !is_traced || rule.operation.may_apply(*hit));
        rule.operation.plan_all(&hits, &mut plan).map_err(|(index, why)| fail(hits[index].path, why))?;
        let edits = plan.edits;
        let changed = !edits.is_empty();
        let may_deepen = edits.iter().any(|(path, edit)| edit.may_deepen(path));
        Editor { document: self.document, rule_id: &rule.id, grade: rule.grade, findings: self.findings }
            .apply(edits);
        if may_deepen && self.document.depth() > depth_limit {
            let message = format!("after rule `{}`, {}", rule.id, self.engine.limits.depth_message());
            return Err(Failure::new(&rule.id, Place::default(), message));
        }
        self.add_to_trace(phase, &rule.id, matched, first_change);
        Ok(if changed { Effect::Changed } else { Effect::Matched })
    }

    fn add_to_trace(&mut self, phase: &Phase, rule: &str, matched: Vec<String>, first_change: usize) {
        let Some(trace) = &mut self.trace else { return };
        let changes = self.findings.changes[first_change..].to_vec();
        let is_news = !matched.is_empty() && trace.steps.iter().all(|step| step.rule != rule);
        if is_news || !changes.is_empty() {
            if let Some(watch) =
                trace.watch.as_mut().filter(|watch| watch.rule == rule && !changes.is_empty())
            {
                watch.result = Some(self.document.to_value());
            }
            trace.steps.push(TraceStep { phase: phase.name.clone(), rule: rule.into(), matched, changes });
        }
    }
}
