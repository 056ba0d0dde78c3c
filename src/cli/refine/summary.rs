//! What `refine` says on stderr.

use crate::cli::style;
use crate::{Evidence, RefineAttempt, RefineReport, RefineStatus};

pub(super) fn of_attempt(name: &str, attempt: &RefineAttempt) -> String {
    let outcome = attempt.failure_reason.as_ref().map_or_else(|| style::good("passed"), style::harmless);
    let fix =
        attempt.fix.as_ref().map(|id| format!(", by the fix `{}`", style::harmless(id))).unwrap_or_default();
    format!("{name}: attempt {} at {}{fix}: {outcome}", attempt.number, style::harmless(&attempt.error_type))
}

fn evidence(evidence: &Evidence) -> String {
    let Evidence {
        tests,
        failed_before,
        held_back,
        held_back_failed_before,
        nearby_inputs,
        nearby_changed,
        ..
    } = *evidence;
    let parts = [
        Some(format!(
            "passes {}, of which {failed_before} failed before",
            style::count(tests as usize, "test")
        )),
        (held_back > 0)
            .then(|| format!("{held_back} held back, of which {held_back_failed_before} failed before")),
        Some(match nearby_inputs {
            0 => "no nearby inputs could be tried".into(),
            _ => format!("changes the result for {nearby_changed} of {nearby_inputs} nearby inputs"),
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub(super) fn of_report(name: &str, report: &RefineReport) -> String {
    let attempts = style::count(report.attempts.len(), "attempt");
    let status = match (report.status, &report.diagnosis, report.attempts.is_empty()) {
        (RefineStatus::Fixed, _, true) => style::good("passes as it is"),
        (RefineStatus::Fixed, ..) => format!("{} in {attempts}", style::good("fixed")),
        (RefineStatus::Unfixable, Some(failure), true) => {
            format!(
                "{}: {}",
                style::bad("unfixable"),
                style::harmless(format_args!(
                    "{}: {}\n  {}",
                    failure.error_type, failure.message, failure.strategy
                ))
            )
        }
        (RefineStatus::Unfixable, ..) => format!("{} after {attempts}", style::bad("unfixable")),
        (RefineStatus::Unverified, ..) => style::bad("unverified"),
        (RefineStatus::Exhausted, Some(failure), true) => {
            format!(
                "{}: {}",
                style::bad("not fixed"),
                style::harmless(format_args!("{}: {}", failure.error_type, failure.message))
            )
        }
        (RefineStatus::Exhausted, ..) => format!("{} after {attempts}", style::bad("not fixed")),
    };
    let evidence =
        report.evidence.as_ref().map(|found| format!("\n  {}", evidence(found))).unwrap_or_default();
    let files =
        Vec::from_iter(report.files.keys().map(String::as_str).filter(|_| report.code.is_none())).join(", ");
    let files =
        if files.is_empty() { files } else { format!("\n  the patch changes {}", style::harmless(files)) };
    report.warnings.iter().fold(format!("{name}: {status}{files}{evidence}"), |text, warning| {
        format!("{text}\n  {} {}", style::doubtful("warning:"), style::harmless(warning))
    })
}
