//! The history database: a row for each run, and one for each attempt, committed as it ends.

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rusqlite::{Connection, OpenFlags, TransactionBehavior, params};
use serde::Serialize;

use crate::loops::generate::GenerateAttempt;
use crate::loops::refine::RefineAttempt;
use crate::report::{Problem, Status};

/// SQLite's `application_id`: "rmnd".
const APPLICATION: i32 = 0x726D_6E64;
/// SQLite's `user_version`.
const VERSION: i32 = 1;
const TABLES: &str = "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        command TEXT NOT NULL,
        file TEXT,
        task TEXT NOT NULL,
        error_type TEXT,
        status TEXT NOT NULL DEFAULT 'unfinished'
    );
    CREATE TABLE attempts (
        run_id INTEGER NOT NULL REFERENCES runs (id),
        number INTEGER NOT NULL,
        error_type TEXT,
        root_cause TEXT,
        diff TEXT,
        outcome TEXT NOT NULL,
        failure_reason TEXT,
        reply TEXT NOT NULL,
        PRIMARY KEY (run_id, number)
    );";

#[derive(Serialize)]
pub(crate) struct AttemptRow {
    pub number: u32,
    pub error_type: Option<String>,
    pub root_cause: Option<String>,
    pub diff: Option<String>,
    pub outcome: String,
    pub failure_reason: Option<String>,
    pub reply: String,
}

/// A status as reports spell it.
pub(crate) fn word_for(status: &impl Serialize) -> String {
    serde_json::to_value(status).ok().and_then(|word| word.as_str().map(Into::into)).unwrap_or_default()
}

impl AttemptRow {
    pub fn of_patch(attempt: &RefineAttempt) -> Self {
        let RefineAttempt { number, error_type, root_cause, diff, outcome, failure_reason, reply, .. } =
            attempt.clone();
        let (error_type, root_cause, outcome) = (Some(error_type), Some(root_cause), word_for(&outcome));
        Self { number, error_type, root_cause, diff, outcome, failure_reason, reply }
    }

    pub fn of_reply(attempt: &GenerateAttempt, has_secrets: bool) -> Self {
        let GenerateAttempt { number, reply, report, .. } = attempt;
        Self::of_text(*number, reply, report.status, &report.problems, has_secrets)
    }

    pub fn of_text(
        number: u32,
        reply: &str,
        status: Status,
        problems: &[Problem],
        has_secrets: bool,
    ) -> Self {
        Self {
            number,
            error_type: problems.first().map(|problem| problem.code.clone()),
            root_cause: None,
            diff: None,
            outcome: status.to_string(),
            failure_reason: (!problems.is_empty()).then(|| problems.iter().join("\n")),
            reply: if has_secrets { "(not kept, since the schema has a secret field)" } else { reply }.into(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct RunRow {
    pub id: i64,
    pub started_at: String,
    pub command: String,
    pub file: Option<String>,
    pub task: String,
    pub error_type: Option<String>,
    pub status: String,
    pub attempts: Vec<AttemptRow>,
}

fn fault(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot use the history {}: {why}", path.display())
}

fn open(path: &Path, may_create: bool) -> Result<Connection, String> {
    let (create, behavior) = match may_create {
        true => (OpenFlags::SQLITE_OPEN_CREATE, TransactionBehavior::Immediate),
        false => (OpenFlags::empty(), TransactionBehavior::Deferred),
    };
    // Absolute, so that no name is taken for one of SQLite's special ones.
    let file = std::path::absolute(path).ok().filter(|file| may_create || file.exists());
    let file = file.ok_or_else(|| fault(path, "there is no such file"))?;
    let prepare = || {
        let mut connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE | create)?;
        connection.busy_timeout(Duration::from_secs(60))?;
        let setup = connection.transaction_with_behavior(behavior)?;
        let number = |query: &str| setup.query_row(query, [], |row| row.get::<_, i32>(0));
        let mut found = (number("PRAGMA application_id")?, number("PRAGMA user_version")?);
        if may_create && found == (0, 0) && number("SELECT count(*) FROM sqlite_schema")? == 0 {
            let marks = format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};");
            setup.execute_batch(&format!("{TABLES} {marks}"))?;
            found = (APPLICATION, VERSION);
        }
        setup.commit().map(|()| (connection, found))
    };
    match prepare().map_err(|error| fault(path, error))? {
        (connection, (APPLICATION, VERSION)) => Ok(connection),
        (_, (APPLICATION, version)) => Err(fault(
            path,
            format!("it has schema version {version}, and this rulemend reads version {VERSION}"),
        )),
        _ => Err(fault(path, "it is not a rulemend history")),
    }
}

/// Creates the database if there is none, and checks that it can be written.
pub(crate) fn prepare(path: &Path) -> Result<(), String> {
    open(path, true).map(drop)
}

/// Every run with its attempts, or `only` that one.
pub(crate) fn runs(path: &Path, only: Option<i64>) -> Result<Vec<RunRow>, String> {
    read_runs(&open(path, false)?, only).map_err(|error| fault(path, error))
}

fn read_runs(connection: &Connection, only: Option<i64>) -> rusqlite::Result<Vec<RunRow>> {
    let mut runs = connection.prepare(
        "SELECT id, started_at, command, file, task, error_type, status \
         FROM runs WHERE ?1 IS NULL OR id = ?1 ORDER BY id",
    )?;
    let mut attempts = connection.prepare(
        "SELECT number, error_type, root_cause, diff, outcome, failure_reason, reply \
         FROM attempts WHERE run_id = ? ORDER BY number",
    )?;
    let found = runs.query_map([only], |row| {
        let (id, started_at, command, file, task, error_type, status) = row.try_into()?;
        let attempts = attempts.query_map([id], |row| {
            let (number, error_type, root_cause, diff, outcome, failure_reason, reply) = row.try_into()?;
            Ok(AttemptRow { number, error_type, root_cause, diff, outcome, failure_reason, reply })
        });
        let attempts = attempts?.collect::<Result<_, _>>()?;
        Ok(RunRow { id, started_at, command, file, task, error_type, status, attempts })
    });
    found?.collect()
}

/// Records one run, or nothing if there is no database.
pub(crate) struct Recorder {
    database: Option<(Connection, PathBuf)>,
    id: i64,
}

impl Recorder {
    pub fn begin(path: Option<&Path>, command: &str, file: Option<&str>, task: &str) -> Result<Self, String> {
        let database = path.map(|path| open(path, true).map(|connection| (connection, path.into())));
        let (run, values) = (Self { database: database.transpose()?, id: 0 }, params![command, file, task]);
        let id = run.execute("INSERT INTO runs (command, file, task) VALUES (?, ?, ?)", values)?;
        Ok(Self { id, ..run })
    }

    pub fn add(&self, attempt: &AttemptRow) -> Result<(), String> {
        let AttemptRow { number, error_type, root_cause, diff, outcome, failure_reason, reply } = attempt;
        let values = params![self.id, number, error_type, root_cause, diff, outcome, failure_reason, reply];
        self.execute("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn end(&self, status: &str, error_type: Option<&str>) -> Result<(), String> {
        let values = params![status, error_type, self.id];
        self.execute("UPDATE runs SET status = ?, error_type = ? WHERE id = ?", values).map(drop)
    }

    /// Each statement is a transaction of its own.
    fn execute(&self, statement: &str, values: impl rusqlite::Params) -> Result<i64, String> {
        let Some((connection, path)) = &self.database else { return Ok(0) };
        connection.execute(statement, values).map_err(|error| fault(path, error))?;
        Ok(connection.last_insert_rowid())
    }
}
