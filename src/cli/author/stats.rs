//! `stats`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;

use super::replies::ReplyArgs;
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::report::{Report, Status};
use crate::support::text::clip;

const ROWS_SHOWN: usize = 12;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    replies: ReplyArgs,
    /// Also list the replies whose outcome differs under this pack
    #[arg(long, value_name = "OTHER_PACK")]
    against: Option<PathBuf>,
    /// Print JSON
    #[arg(long, visible_alias = "report")]
    json: bool,
}

#[derive(Default, Serialize)]
struct Stats {
    replies: usize,
    valid_as_written: usize,
    valid_after_repair: usize,
    rules: Vec<RuleUse>,
    problems: Vec<ProblemGroup>,
    microseconds_per_reply: Times,
    #[serde(skip_serializing_if = "Option::is_none")]
    altered: Option<Vec<Altered>>,
}

#[derive(Serialize)]
struct RuleUse {
    rule: String,
    replies: usize,
}

#[derive(Serialize)]
struct ProblemGroup {
    /// A pointer, with `*` for each index.
    path: String,
    code: String,
    replies: usize,
    example: String,
}

#[derive(Default, Serialize)]
struct Times {
    median: f32,
    p99: f32,
}

#[derive(Serialize)]
struct Altered {
    id: String,
    /// Under the other pack.
    against: Status,
    status: Status,
    document_differs: bool,
}

fn generalised(pointer: &str) -> String {
    pointer
        .split('/')
        .map(|token| if token.parse::<usize>().is_ok() { "*" } else { token })
        .collect::<Vec<_>>()
        .join("/")
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let schema = args.replies.schema.as_deref();
    let pack = settings.document_pack(schema)?;
    let other = args
        .against
        .as_deref()
        .map(|other| settings.recipe(Some(other), schema)?.load().map_err(Stop::from))
        .transpose()?;
    let (mut stats, mut times, mut altered) = (Stats::default(), Vec::new(), Vec::new());
    let (mut rules, mut problems) =
        (BTreeMap::<String, usize>::new(), BTreeMap::<(String, String), (usize, String)>::new());
    args.replies.each(settings, &pack.current().documents, |reply| {
        let start = Instant::now();
        let report = pack.normalize_with(&reply.text, &reply.options);
        times.push(start.elapsed().as_nanos() as f32 / 1000.0);
        stats.valid_as_written += usize::from(report.is_valid_as_written());
        stats.valid_after_repair += usize::from(report.document.is_some());
        for rule in report.changes.iter().map(|change| &change.rule).collect::<BTreeSet<_>>() {
            *rules.entry(rule.clone()).or_default() += 1;
        }
        let groups: BTreeMap<_, _> = report
            .problems
            .iter()
            .map(|problem| ((generalised(&problem.pointer), problem.code.clone()), &problem.message))
            .collect();
        groups.into_iter().for_each(|(group, message)| {
            problems.entry(group).or_insert_with(|| (0, message.clone())).0 += 1
        });
        if let Some(Report { status: against, document, .. }) =
            other.as_ref().map(|other| other.normalize_with(&reply.text, &reply.options))
            && (against != report.status || document != report.document)
        {
            altered.push(Altered {
                id: reply.id,
                against,
                status: report.status,
                document_differs: document != report.document,
            });
        }
    })?;
    times.sort_by(f32::total_cmp);
    stats.replies = times.len();
    stats.microseconds_per_reply =
        Times { median: times[times.len() / 2], p99: times[times.len() * 99 / 100] };
    stats.rules = rules.into_iter().map(|(rule, replies)| RuleUse { rule, replies }).collect();
    stats.rules.sort_by_key(|row| std::cmp::Reverse(row.replies));
    stats.problems = problems
        .into_iter()
        .map(|((path, code), (replies, example))| ProblemGroup { path, code, replies, example })
        .collect();
    stats.problems.sort_by_key(|row| std::cmp::Reverse(row.replies));
    stats.altered = other.map(|_| altered);
    if args.json { io::print_json(&stats, true) } else { io::show(stats.table()) }.map(|()| Exit::Usable)
}

impl Stats {
    fn table(&self) -> String {
        let bar = |count: usize, label: &str| {
            let filled = (20 * count).div_ceil(self.replies);
            format!(
                "  {}{} {:>15}  {}\n",
                "█".repeat(filled),
                style::faint("·".repeat(20 - filled)),
                style::share(count, self.replies),
                style::harmless(label)
            )
        };
        let heading = |text: &str| format!("\n{}\n", style::bold(text));
        let Times { median, p99 } = self.microseconds_per_reply;
        let mut text = format!(
            "{}, {median:.0} µs each (median; 99% within {p99:.0} µs)\n",
            style::bold(style::count(self.replies, "reply"))
        );
        text.extend([
            bar(self.valid_as_written, "valid as written"),
            bar(self.valid_after_repair, "valid after repair"),
        ]);
        text.extend((!self.rules.is_empty()).then(|| heading("Most used rules")));
        text.extend(self.rules.iter().take(ROWS_SHOWN).map(|row| bar(row.replies, &row.rule)));
        text.extend((!self.problems.is_empty()).then(|| heading("Commonest problems")));
        for ProblemGroup { path, code, replies, example } in self.problems.iter().take(ROWS_SHOWN) {
            text += &bar(
                *replies,
                &format!("{} [{code}]", if path.is_empty() { "the whole reply" } else { path }),
            );
            _ = writeln!(text, "{:40}{}", "", style::faint(clip(example, 70)));
        }
        if let Some(altered) = &self.altered {
            text += &heading(&format!(
                "{} with another outcome (the other pack -> this one)",
                style::count(altered.len(), "reply")
            ));
            for Altered { id, against, status, .. } in altered {
                let change = if against == status {
                    "another document".into()
                } else {
                    format!("{against} -> {status}")
                };
                _ = writeln!(
                    text,
                    "  {}: {}",
                    style::harmless(id),
                    if *against == Status::Rejected { style::good(change) } else { style::bad(change) }
                );
            }
        }
        text
    }
}
