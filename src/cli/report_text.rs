//! A report in words, for stderr.

use std::fmt::Write;

use itertools::Itertools;

use super::style;
use crate::api::authoring::Step;
use crate::{Action, Report, Status};

/// Step by step, which rule matched where and what it did.
pub(super) fn explanation(report: &Report, steps: &[Step]) -> String {
    let mut text = format!("{}\n", style::bold("reading the reply"));
    for change in report.changes.iter().filter(|change| change.action == Action::Read) {
        _ = writeln!(text, "    {}", style::good(change));
    }
    for (index, Step { trace: step, why }) in steps.iter().enumerate() {
        if index == 0 || steps[index - 1].trace.phase != step.phase {
            _ = writeln!(text, "{}", style::bold(format_args!("phase {}", step.phase)));
        }
        if let Some(why) = why {
            let shown = step.matched.iter().take(6);
            let mut places =
                shown.map(|place| if place.is_empty() { "the document" } else { place }).join(", ");
            if let more @ 1.. = step.matched.len().saturating_sub(6) {
                _ = write!(places, " and {more} more");
            }
            _ = writeln!(text, "  {}: {}", style::bold(&step.rule), style::faint(why));
            _ = writeln!(text, "    matched {}", style::harmless(places));
        } else {
            _ = writeln!(text, "  {}", style::bold("led by the schema"));
        }
        let problems = report.problems.iter().chain(&report.warnings);
        let raised = problems.filter(|problem| problem.rule.as_ref() == Some(&step.rule));
        let effects = step.changes.iter().map(style::good).chain(raised.map(style::bad)).join("\n    ");
        let effects = if effects.is_empty() { style::faint("nothing to do") } else { effects };
        _ = writeln!(text, "    {effects}");
    }
    text
}

/// The status, and a line for each change, problem and warning.
pub(super) fn summary(name: &str, report: &Report, lists_changes: bool) -> String {
    let status = match report.status {
        Status::Valid => style::good("valid"),
        Status::Repaired => {
            format!("{} with {}", style::good("repaired"), style::count(report.changes.len(), "change"))
        }
        Status::Rejected => {
            format!("{} with {}", style::bad("rejected"), style::count(report.problems.len(), "problem"))
        }
    };
    let changes = report.changes.iter().filter(|_| lists_changes && report.status != Status::Rejected);
    let problems = report.problems.iter().map(|problem| {
        let lifted = if problem.doubt { ", a doubt: see --allow" } else { "" };
        format!("{} {}", style::harmless(problem), style::faint(format_args!("[{}{lifted}]", problem.code)))
    });
    let warnings = report.warnings.iter().filter(|warning| !report.problems.contains(warning));
    let lines = changes.map(style::harmless).chain(problems).chain(warnings.map(style::warning));
    lines.fold(format!("{name}: {status}\n"), |text, line| text + "  " + &line + "\n")
}
