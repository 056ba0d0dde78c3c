//! Takes one parsed document through the pack's phases and the schema.

use super::ReplyOptions;
use super::phases::Phases;
use super::validation::Validation;
use crate::report::{Action, Code, Findings, Place};
use crate::rules::{Checks, Failure, Job, Trace};
use crate::schema::{Coercer, Coercion, Coercions, Schema};
use crate::support::text::clip;
use crate::support::{Limits, MIB};
use crate::syntax::{Parsed, doubt_other_strings, number};
use crate::tree::{Node, Sections, Style};
use crate::vocabulary::Vocabulary;

/// How many added keys are left out when looking for near misses.
const MOST_DEFAULTS: usize = 1000;
const MOST_POINTER_BYTES: usize = 128 * MIB;
/// A smaller reply cannot reach `MOST_POINTER_BYTES`, so it is not measured.
const SMALL_REPLY: usize = 16 * 1024;

pub(super) struct Repairer<'a> {
    pub schema: &'a Schema,
    pub phases: &'a Phases,
    pub vocabulary: &'a Vocabulary,
    pub limits: &'a Limits,
    /// Empty for a document that came parsed.
    pub reply: &'a str,
    pub options: ReplyOptions<'a>,
    pub trace: Option<&'a mut Trace>,
}

#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// The document as it was parsed, if that may differ from `document`.
    pub parsed: Option<Node<'a>>,
    pub document: Node<'a>,
    pub findings: Findings,
}

impl From<Findings> for Outcome<'_> {
    fn from(findings: Findings) -> Self {
        Self { findings, ..Self::default() }
    }
}

impl Outcome<'_> {
    pub fn is_accepted(&self) -> bool {
        self.findings.problems.is_empty()
    }
}

impl<'a> Repairer<'a> {
    pub fn repair_parsed(&mut self, Parsed { root, mut notes, .. }: Parsed<'a>) -> Outcome<'a> {
        if self.is_beyond_listing(&root) {
            return self.accept_as_written(root, notes.is_empty());
        }
        let json = root.origin.written(self.reply).filter(|_| notes.is_json && notes.is_empty());
        if notes.has_bare_backslash {
            doubt_other_strings(&root, self.reply, self.vocabulary, &mut notes);
        }
        let has_unrepresentable = notes.has_unrepresentable;
        let mut findings = notes.into_findings(&root);
        if self.options.policy.no_normalize {
            for change in findings.changes.drain(..).filter(|change| change.rule != Code::MergeKey.as_str()) {
                let message = format!("this does not parse as it is written ({})", change.rule);
                findings.problems.add(Code::Syntax, root.place_of(&change.pointer), message);
            }
        }
        let mut outcome = self.repair(root, findings, json);
        self.schema.settle(&outcome.document, &mut outcome.findings.warnings);
        let unrepresentable =
            has_unrepresentable.then(|| outcome.document.find_style(Style::Unrepresentable));
        for path in unrepresentable.into_iter().flatten() {
            let Some(node) = outcome.document.descend(&path) else { continue };
            if self.options.validator.is_some_and(|own| own.gives_value()) && number::is_oversized(node) {
                continue;
            }
            let written = node.as_str().unwrap_or_default();
            let why = match written.trim_start_matches('-').as_bytes() {
                [b'0', b'0'..=b'9', ..] => "a number has no leading zero",
                digits if digits.iter().all(u8::is_ascii_digit) => {
                    "integers are limited to 64 bits, and none is rounded"
                }
                _ => "JSON has no such number",
            };
            let written = clip(written, 40);
            let message =
                format!("found `{written}`, but {why}; write another number, or quote it if it is text");
            outcome.findings.problems.add(Code::Number, outcome.document.place(&path), message);
        }
        outcome
    }

    /// `json` is the text of `root`, if that is standard JSON.
    pub fn repair(&mut self, root: Node<'a>, findings: Findings, json: Option<&'a str>) -> Outcome<'a> {
        let mut validation = Validation::new(self.schema, self.reply, json, self.options.validator);
        let mut outcome = match self.options.policy.no_normalize {
            true => Outcome { parsed: None, document: root, findings },
            false => match self.run_phases(root, findings, Some(&mut validation)) {
                Ok(outcome) => outcome,
                Err((mut untouched, Failure { rule, place, message, .. }))
                    if self.options.policy.fallback =>
                {
                    let message = format!("{message}; the document was validated as it was written");
                    validation.forget();
                    untouched.findings.warnings.add_for_rule(Code::RuleFailed, Some(&rule), place, message);
                    *untouched
                }
                Err((untouched, failure)) => return failed(*untouched, failure),
            },
        };
        if !self.options.is_fragment {
            validation.explain(&outcome.document, &mut outcome.findings);
        }
        outcome
    }

    /// Each change and problem holds its whole pointer, so long keys above many values would fill the memory.
    pub fn is_beyond_listing(&self, root: &Node<'_>) -> bool {
        !(1..SMALL_REPLY).contains(&self.reply.len())
            && root.pointer_bytes(0) > MOST_POINTER_BYTES + 16 * self.reply.len()
    }

    /// For a document that is too large to list changes for: it is valid as it stands, or rejected.
    pub fn accept_as_written(&self, root: Node<'a>, is_well_formed: bool) -> Outcome<'a> {
        let has_rules = self.phases.has_rules();
        let mut validation = Validation::new(self.schema, self.reply, None, self.options.validator);
        if is_well_formed && !has_rules && validation.is_accepted(&root, &Findings::default()) {
            return Outcome { document: root, ..Outcome::default() };
        }
        let message = "the keys are too long, and hold too many values, for repairs or problems to be listed";
        Findings::rejection(Code::Limit, Place::default(), message).into()
    }

    pub fn rewrite(&mut self, fragment: Node<'a>) -> Outcome<'a> {
        self.run_phases(fragment, Findings::default(), None)
            .unwrap_or_else(|(untouched, failure)| failed(*untouched, failure))
    }

    /// Without `validation`, only the rules repair. If a rule fails, gives the outcome as it was before any rule ran.
    fn run_phases(
        &mut self,
        parsed: Node<'a>,
        mut findings: Findings,
        mut validation: Option<&mut Validation<'_>>,
    ) -> Result<Outcome<'a>, (Box<Outcome<'a>>, Failure)> {
        let Self { schema, phases, vocabulary, limits, reply, .. } = *self;
        let has_rules = phases.has_rules();
        let size = if reply.is_empty() { parsed.weight() } else { reply.len() };
        let before = (findings.changes.len(), findings.problems.clone(), findings.warnings.clone());
        let undo = |findings: &mut Findings| {
            findings.changes.truncate(before.0);
            (findings.problems, findings.warnings) = (before.1.clone(), before.2.clone());
        };
        let checks = match validation {
            None => Checks::None,
            Some(_) if self.options.is_fragment => Checks::BeforeLastPhase,
            Some(_) => Checks::All,
        };
        let mut respells_keys = true;
        loop {
            let mut document = parsed.clone();
            let mut has_unnamed_key = phases.coercions.iter().all(|allowed| allowed.is_empty());
            let mut coerce =
                |phase: usize, sections: Sections, document: &mut Node<'a>, findings: &mut Findings| {
                    let allowed = phases.coercions[phase];
                    let allowed = if respells_keys { allowed } else { allowed.without(Coercion::Keys) };
                    if let Some(validation) = validation.as_deref_mut().filter(|_| !allowed.is_empty()) {
                        let focus = validation.focus(document, findings, has_rules);
                        let coercer = Coercer::new(schema, reply, vocabulary, limits, allowed, findings);
                        let has_met_one = coercer
                            .warning_of_near_misses(!has_rules)
                            .with_focus(focus)
                            .run(document, size, sections);
                        // A pass over the whole document shows whether the rules have renamed them all.
                        let is_recount = has_rules && sections == Sections::ALL;
                        has_unnamed_key = has_met_one || has_unnamed_key && !is_recount;
                    }
                };
            let job = Job {
                reply,
                size,
                schema,
                before_rules: &mut coerce,
                checks,
                trace: self.trace.as_deref_mut(),
            };
            let failure = phases.engine.run(&mut document, &mut findings, job).err();
            let mut is_invalid =
                || validation.iter_mut().any(|known| !known.is_accepted(&document, &findings));
            // A check may rely on the schema. Where that is not met, the reply is at fault and not the pack.
            if let Some(failure) = failure.filter(|failure| !(failure.is_final_check && is_invalid())) {
                tracing::warn!(rule = failure.rule, "a rule failed");
                undo(&mut findings);
                return Err((Box::new(Outcome { parsed: None, document: parsed, findings }), failure));
            }
            if has_unnamed_key && validation.is_some() {
                if has_rules {
                    self.warn_of_near_misses(document.clone(), size, &mut findings);
                }
                schema.doubt_misplaced(&document, vocabulary, &mut findings);
            }
            schema.doubt_currencies(&document, vocabulary, &mut findings);
            // If respelling a key made a valid document invalid, start again without that repair.
            if !respells_keys || !validation.iter_mut().any(|known| known.was_spoiled(&document, &findings)) {
                return Ok(Outcome { parsed: Some(parsed), document, findings });
            }
            undo(&mut findings);
            validation.iter_mut().for_each(|validation| validation.forget());
            respells_keys = false;
        }
    }

    /// Warns of misspelled keys that the rules have neither renamed nor refused.
    fn warn_of_near_misses(&self, mut document: Node<'_>, size: usize, findings: &mut Findings) {
        // A default that a rule gave does not show that the model meant another key.
        for added in findings.changes.iter().filter(|change| change.action == Action::Add).take(MOST_DEFAULTS)
        {
            let path = document.path_to(&added.pointer);
            document.descend_mut(&path).filter(|node| node.equals(&added.after)).map(std::mem::take);
        }
        document.sweep(false);
        let mut found = Findings::default();
        Coercer::new(self.schema, self.reply, self.vocabulary, self.limits, Coercions::of(&[]), &mut found)
            .warning_of_near_misses(true)
            .run(&mut document, size, Sections::ALL);
        found.warnings.retain(|warning, _| {
            warning.is(Code::NearMiss) && !findings.problems.has_one_at(&warning.pointer)
        });
        findings.warnings.append(found.warnings);
    }
}

fn failed(mut untouched: Outcome<'_>, Failure { rule, place, message, .. }: Failure) -> Outcome<'_> {
    untouched.findings.problems.add_for_rule(Code::RuleFailed, Some(&rule), place, message);
    untouched
}
