//! What `refine` says on stderr.

use itertools::Itertools;

use crate::cli::style;
use crate::{Diagnosis, Evidence, RefineAttempt, RefineReport, RefineStatus};

pub(super) fn of_attempt(name: &str, attempt: &RefineAttempt) -> String {
    let outcome =
        attempt.failure_reason.as_ref().map_or_else(|| style::good("the tests pass"), style::harmless);
    let fix =
        attempt.fix.as_ref().map(|id| format!(", by the fix `{}`", style::harmless(id))).unwrap_or_default();
    format!("{name}: attempt {} ({}{fix}): {outcome}", attempt.number, style::harmless(&attempt.error_type))
}

fn evidence(evidence: &Evidence) -> String {
    let Evidence { failed_before, held_back, held_back_failed_before, nearby_changed, .. } = evidence;
    let tests = style::count(evidence.tests as usize, "test");
    let mut text = format!("passes {tests}, of which {failed_before} failed before; ");
    if *held_back > 0 {
        text +=
            &format!("{held_back} hidden from the model, of which {held_back_failed_before} failed before; ");
    }
    match evidence.nearby_inputs {
        0 => text + "no nearby inputs could be tried",
        inputs => format!("{text}changes the result for {nearby_changed} of {inputs} nearby inputs"),
    }
}

pub(super) fn of_report(name: &str, report: &RefineReport) -> String {
    let attempts = style::count(report.attempts.len(), "attempt");
    let status = match (report.status, &report.diagnosis, report.attempts.is_empty()) {
        (RefineStatus::Fixed, _, true) => style::good("passes as it is"),
        (RefineStatus::Fixed, ..) => format!("{} in {attempts}", style::good("fixed")),
        (RefineStatus::Unfixable, Some(Diagnosis { error_type, message, strategy, .. }), true) => {
            style::bad("unfixable") + &style::harmless(format!(": {error_type}: {message}\n  {strategy}"))
        }
        (RefineStatus::Unfixable, ..) => format!("{} after {attempts}", style::bad("unfixable")),
        (RefineStatus::Unverified, ..) => style::bad("unverified"),
        (RefineStatus::Exhausted, Some(Diagnosis { error_type, message, .. }), true) => {
            style::bad("not fixed") + &style::harmless(format!(": {error_type}: {message}"))
        }
        (RefineStatus::Exhausted | RefineStatus::Error, ..) => {
            format!("{} after {attempts}", style::bad("not fixed"))
        }
    };
    let mut lines = vec![format!("{name}: {status}")];
    if report.code.is_none() && !report.files.is_empty() {
        lines.push(format!("the patch changes {}", style::harmless(report.files.keys().join(", "))));
    }
    lines.extend(report.evidence.iter().map(evidence).chain(report.warnings.iter().map(style::warning)));
    lines.join("\n  ")
}
