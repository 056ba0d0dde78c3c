//! `history`.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::host::history::{AttemptRow, Database};
use crate::support::text::clip;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The number of a run to show; none lists them all
    run: Option<i64>,
    /// The database that `refine` or `generate` wrote
    #[arg(long, value_name = "FILE")]
    history_db: Option<PathBuf>,
    /// Print JSON
    #[arg(long, visible_alias = "report")]
    json: bool,
}

#[derive(Serialize)]
struct Run {
    id: i64,
    started_at: String,
    command: String,
    file: Option<String>,
    task: String,
    error_type: Option<String>,
    status: String,
    attempts: Vec<AttemptRow>,
}

impl Database {
    fn runs(&self, only: Option<i64>) -> rusqlite::Result<Vec<Run>> {
        let mut runs = self.connection.prepare(
            "SELECT id, started_at, command, file, task, error_type, status \
             FROM runs WHERE ?1 IS NULL OR id = ?1 ORDER BY id",
        )?;
        let mut attempts = self.connection.prepare(
            "SELECT number, error_type, root_cause, diff, outcome, failure_reason, reply \
             FROM attempts WHERE run_id = ? ORDER BY number",
        )?;
        let found = runs.query_map([only], |row| {
            let (id, started_at, command, file, task, error_type, status) = row.try_into()?;
            let attempts = attempts.query_map([id], |row| {
                let (number, error_type, root_cause, diff, outcome, failure_reason, reply) =
                    row.try_into()?;
                Ok(AttemptRow { number, error_type, root_cause, diff, outcome, failure_reason, reply })
            });
            Ok(Run {
                id,
                started_at,
                command,
                file,
                task,
                error_type,
                status,
                attempts: attempts?.collect::<Result<_, _>>()?,
            })
        });
        found?.collect()
    }
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let path = args
        .history_db
        .as_ref()
        .or(settings.config.history_db.as_ref())
        .ok_or("name the database with --history-db FILE")?;
    let database = Database::open(path, false)?;
    let runs = database.runs(args.run).map_err(|error| database.fault(&error))?;
    match (args.run, runs.first()) {
        (Some(id), None) => Err(format!("{} has no run {id}", path.display()).into()),
        (Some(_), Some(run)) if args.json => io::print_json(run, true),
        (Some(_), Some(run)) => io::show(details(run)),
        (None, _) if args.json => io::print_json(&runs, true),
        (None, _) => io::show(table(&runs)),
    }
    .map(|()| Exit::Usable)
}

fn table(runs: &[Run]) -> String {
    let mut text = style::bold(format_args!(
        "{:>4}  {:20}  {:8}  {:10}  {:>8}  {:20}  subject",
        "run", "started", "command", "status", "attempts", "error"
    )) + "\n";
    for Run { id, started_at, command, file, task, error_type, status, attempts } in runs {
        let error_type = error_type
            .as_ref()
            .or(attempts.first().and_then(|first| first.error_type.as_ref()))
            .map_or("", String::as_str);
        let subject = clip(file.as_ref().unwrap_or(task), 50).replace('\n', " ");
        let line = format_args!(
            "{id:>4}  {started_at:20}  {command:8}  {status:10}  {:>8}  {error_type:20}  {subject}",
            attempts.len()
        );
        _ = writeln!(text, "{}", style::harmless(line));
    }
    text
}

fn details(run: &Run) -> String {
    let fact = |name: &str, value: Option<&String>| {
        value
            .map(|value| format!("  {name}: {}\n", style::harmless(value.replace('\n', "\n    "))))
            .unwrap_or_default()
    };
    let mut text = format!(
        "{}\n",
        style::bold(format_args!("run {}: {} at {}, {}", run.id, run.command, run.started_at, run.status))
    );
    text.extend([
        fact("file", run.file.as_ref()),
        fact("task", Some(&run.task)),
        fact("error", run.error_type.as_ref()),
    ]);
    for attempt in &run.attempts {
        _ = writeln!(
            text,
            "\n{}",
            style::bold(format_args!("attempt {}: {}", attempt.number, attempt.outcome))
        );
        text.extend([
            fact("error", attempt.error_type.as_ref()),
            fact("root cause", attempt.root_cause.as_ref()),
            fact("failed because", attempt.failure_reason.as_ref()),
        ]);
        text.push_str(
            &attempt
                .diff
                .as_deref()
                .map_or_else(|| fact("reply", Some(&attempt.reply)), style::coloured_diff),
        );
    }
    text
}
