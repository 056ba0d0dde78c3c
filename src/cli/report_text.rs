//! A report in words, for stderr.

use std::fmt::Write;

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
        _ = match why {
            Some(why) => {
                let places: Vec<_> = step
                    .matched
                    .iter()
                    .take(6)
                    .map(|pointer| if pointer.is_empty() { "the document" } else { pointer })
                    .collect();
                let more = if step.matched.len() > places.len() {
                    format!(" and {} more", step.matched.len() - places.len())
                } else {
                    String::new()
                };
                writeln!(
                    text,
                    "  {}: {}\n    matched {}{more}",
                    style::bold(&step.rule),
                    style::faint(why),
                    style::harmless(places.join(", "))
                )
            }
            None => writeln!(text, "  {}", style::bold("led by the schema")),
        };
        let raised = report
            .problems
            .iter()
            .chain(&report.warnings)
            .filter(|problem| problem.rule.as_ref() == Some(&step.rule));
        let effects: Vec<_> = step.changes.iter().map(style::good).chain(raised.map(style::bad)).collect();
        _ = writeln!(
            text,
            "    {}",
            if effects.is_empty() { style::faint("nothing to do") } else { effects.join("\n    ") }
        );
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
    let changes = report
        .changes
        .iter()
        .filter(|_| lists_changes && report.status != Status::Rejected)
        .map(style::harmless);
    let problems = report.problems.iter().map(|problem| {
        let lifted = if problem.doubt { ", a doubt: see --allow" } else { "" };
        format!("{} {}", style::harmless(problem), style::faint(format_args!("[{}{lifted}]", problem.code)))
    });
    let warnings = report.warnings.iter().filter(|warning| !report.problems.contains(warning));
    let warnings =
        warnings.map(|warning| format!("{} {}", style::doubtful("warning:"), style::harmless(warning)));
    changes
        .chain(problems)
        .chain(warnings)
        .fold(format!("{name}: {status}\n"), |text, line| text + "  " + &line + "\n")
}
