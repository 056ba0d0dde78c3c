//! The history database.

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, assert_has, fenced, fixed_tool};
use crate::generate::scripted_command;

const DB: &str = "--history-db=runs.db";

#[test]
#[cfg(target_os = "linux")]
fn a_run_is_recorded_with_its_root_cause_diff_and_outcome() {
    let desk = Desk::new();
    desk.write("tool.py", BROKEN_TOOL);
    let model = scripted_command(&desk, &["No code.", "It doubles.", &fenced("python", &fixed_tool())]);
    desk.run(&["refine", "tool.py", "--task='); DROP TABLE runs; --", "--backoff=0", DB, model]).exits(0);
    assert_has(&desk.run(&["history", DB]).exits(0).stdout, "AssertionError");
    let shown = desk.run(&["history", DB, "1"]).exits(0).stdout;
    for part in [
        "DROP TABLE",
        "attempt 1: no_code",
        "root cause: It doubles.",
        "+    return x / 2",
        "attempt 2: passed",
    ] {
        assert_has(&shown, part);
    }
    assert_has(&desk.run(&["history", DB, "2"]).exits(2).stderr, "no run 2");
}

#[test]
fn several_processes_share_one_database() {
    let desk = Desk::new();
    desk.write("reply", STRATEGY);
    let start =
        |_| desk.call(&["generate", "--task=x", "--count=3", "--model-command=cat reply", DB]).spawn();
    let children: Vec<_> = (0..6).map(start).collect();
    assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
    let runs = desk.run(&["history", DB, "--json"]).json();
    assert_eq!(runs.as_array().unwrap().iter().filter(|run| run["status"] == "valid").count(), 18);
}

#[test]
fn attempts_before_a_kill_are_kept() {
    let desk = Desk::new();
    let model = "--model-command=if [ -e asked ]; then kill -9 $PPID; else touch asked; echo first; fi";
    desk.run(&["generate", "--task=x", "--backoff=0", DB, model]).exits(-1);
    let run = desk.run(&["history", DB, "--json", "1"]).exits(0).json();
    assert_eq!([&run["status"], &run["attempts"][0]["reply"]], ["unfinished", "first\n"]);
}

#[test]
fn another_file_or_a_later_version_is_refused_and_left_alone() {
    let desk = Desk::new();
    let generate = || desk.run(&["generate", "--task=x", "--max-attempts=1", "--model-command=echo no", DB]);
    generate().exits(1);
    let mut later = std::fs::read(desk.path("runs.db")).unwrap();
    // The last byte of `user_version` in SQLite's header.
    later[63] = 9;
    for (contents, words) in [(later, "schema version 9"), (b"some notes".repeat(20), "not a database")] {
        desk.write("runs.db", &contents);
        assert_has(&generate().exits(2).stderr, words);
        assert_eq!(std::fs::read(desk.path("runs.db")).unwrap(), contents);
    }
}
