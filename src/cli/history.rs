//! `history`.

use std::fmt::Write;
use std::path::PathBuf;

use crate::api::text::clip;
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::host::history::{self, AttemptRow, RunRow};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The number of a run to show; none lists them all
    run: Option<i64>,
    /// The database that `refine`, `generate` or `serve` wrote
    #[arg(long, value_name = "FILE")]
    history_db: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let path = args.history_db.as_ref().or(settings.config.history_db.as_ref());
    let path = path.ok_or("name the database with --history-db FILE")?;
    let runs = history::runs(path, args.run)?;
    match (args.run, runs.first()) {
        (Some(id), None) => Err(format!("{} has no run {id}", path.display()).into()),
        (Some(_), Some(run)) if args.json => io::print_json(run, true),
        (Some(_), Some(run)) => io::show(details(run)),
        (None, _) if args.json => io::print_json(&runs, true),
        (None, _) => io::show(table(&runs)),
    }
    .map(|()| Exit::Usable)
}

fn table(runs: &[RunRow]) -> String {
    let mut text = style::bold(format_args!(
        "{:>4}  {:20}  {:8}  {:10}  {:>8}  {:20}  subject",
        "run", "started", "command", "status", "attempts", "error"
    )) + "\n";
    for RunRow { id, started_at, command, file, task, error_type, status, attempts } in runs {
        let first_error = attempts.first().and_then(|first| first.error_type.as_deref());
        let error_type = error_type.as_deref().or(first_error).unwrap_or_default();
        let subject = clip(file.as_ref().unwrap_or(task), 50).replace('\n', " ");
        let attempts = attempts.len();
        let line =
            format!("{id:>4}  {started_at:20}  {command:8}  {status:10}  {attempts:>8}  {error_type:20}");
        _ = writeln!(text, "{}  {}", style::harmless(line), style::harmless(subject));
    }
    text
}

fn details(RunRow { id, started_at, command, file, task, error_type, status, attempts }: &RunRow) -> String {
    let fact = |name: &str, value: Option<&String>| match value {
        Some(value) => format!("  {name}: {}\n", style::harmless(value.replace('\n', "\n    "))),
        None => String::new(),
    };
    let mut text = style::bold(format_args!("run {id}: {command} at {started_at}, {status}")) + "\n";
    text.extend([fact("file", file.as_ref()), fact("task", Some(task)), fact("error", error_type.as_ref())]);
    for AttemptRow { number, error_type, root_cause, diff, outcome, failure_reason, reply } in attempts {
        text.extend([
            format!("\n{}\n", style::bold(format_args!("attempt {number}: {outcome}"))),
            fact("error", error_type.as_ref()),
            fact("root cause", root_cause.as_ref()),
            fact("failed because", failure_reason.as_ref()),
            diff.as_deref().map_or_else(|| fact("reply", Some(reply)), style::coloured_diff),
        ]);
    }
    text
}
