//! A report, and how it came about, in words, for stderr.

use std::fmt::Write;

use itertools::Itertools;

use super::style;
use crate::api::Code;
use crate::api::authoring::{Fit, Lookup, Observation, QueryOutcome, RuleStory, Step};
use crate::api::text::clip;
use crate::{Action, Report, Status};

const MATCHES_SHOWN: usize = 20;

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
            let mut places = shown.map(|place| style::place(place)).join(", ");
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

/// What one rule matched, what held it back, and what it did.
pub(super) fn rule_story(story: &RuleStory) -> String {
    let RuleStory { rule, why, phase, has_run, queries, matches, changes, raised } = story;
    let mut text = format!(
        "{}, in phase {}: {}\n",
        style::bold(format_args!("rule {rule}")),
        style::harmless(phase),
        style::faint(why)
    );
    if !has_run {
        return text + &style::bad("it did not run: the reply was decided before the rule was reached");
    }
    text.extend(queries.iter().map(|(query, outcome)| dead_ends(query, outcome)));
    for place in matches.iter().sorted_by_key(|place| !place.obstacles.is_empty()).take(MATCHES_SHOWN) {
        text += &observation(if place.obstacles.is_empty() { "passed at" } else { "held back at" }, place);
    }
    if let more @ 1.. = matches.len().saturating_sub(MATCHES_SHOWN) {
        _ = writeln!(text, "  and {more} more");
    }
    let effects = changes.iter().map(style::good).chain(raised.iter().map(style::bad)).join("\n  ");
    match (effects.is_empty(), matches.iter().any(|place| place.obstacles.is_empty())) {
        (false, _) if raised.iter().any(|problem| problem.is(Code::RuleFailed)) => {
            format!("{text}it failed\n  {effects}")
        }
        (false, _) => format!("{text}it fired\n  {effects}"),
        (true, true) => {
            text + &style::doubtful("it did not fire: its operation found nothing to change or to report")
        }
        (true, false) => text + &style::doubtful("it did not fire"),
    }
}

/// Whether a query matches, and if not, where its path ends.
pub(super) fn dead_ends(query: &str, QueryOutcome { dead_ends, .. }: &QueryOutcome) -> String {
    let verdict = if dead_ends.is_empty() { style::good("matches") } else { style::bad("matches nothing") };
    let places: String = dead_ends.iter().map(|place| observation("the path ends at", place)).collect();
    format!("{} {verdict}\n{places}", style::harmless(query))
}

fn observation(label: &str, Observation { pointer, obstacles, earlier }: &Observation) -> String {
    let earlier = earlier.iter().map(|change| style::faint(format_args!("earlier, {change}")));
    let lines = obstacles.iter().map(style::harmless).chain(earlier);
    lines.fold(format!("  {label} {}\n", style::bold(style::place(pointer))), |text, line| {
        text + "    " + &line + "\n"
    })
}

/// Which entry of the error table was chosen for an exception, and why no other was.
pub(super) fn lookup(Lookup { error_type, message, entries }: &Lookup) -> String {
    let mut text = format!(
        "{} {}\n",
        style::bold(format_args!("looking up {error_type}")),
        style::faint(format_args!("{message:?}"))
    );
    let (others, relevant): (Vec<_>, Vec<_>) = entries.iter().partition(|tried| tried.fit == Fit::OtherType);
    for tried in relevant {
        let verdict =
            if tried.fit == Fit::Chosen { style::good("chosen") } else { style::doubtful("held back") };
        _ = writeln!(text, "  {}: {verdict}: {}", style::bold(&tried.entry), style::harmless(&tried.reason));
    }
    for row in others.chunks(3) {
        let row = row.iter().map(|tried| format!("{} ({})", tried.entry, clip(&tried.reason, 30))).join(", ");
        _ = writeln!(text, "  {}", style::faint(format_args!("for other types: {row}")));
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
        let code = match problem.doubt {
            true => format!("[a doubt; --allow {} accepts it]", problem.code),
            false => format!("[{}]", problem.code),
        };
        format!("{} {}", style::harmless(problem), style::faint(code))
    });
    let warnings = report.warnings.iter().filter(|warning| !report.problems.contains(warning));
    let lines = changes.map(style::harmless).chain(problems).chain(warnings.map(style::warning));
    lines.fold(format!("{name}: {status}\n"), |text, line| text + "  " + &line + "\n")
}
