//! The released flags, exit codes and report keys.

use serde_json::{Value, json};

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, fenced, fixed_tool, repairable_strategy};

const DOCUMENT: &str = "--schema=s --safe-only --strict --deny-warnings --no-normalize --fallback";
const LOOP: &str = "--base-url=u --model=m --max-tokens=9 --request-timeout=1.5 --max-attempts=2 --backoff=0.5 \
    --history-db=h";

#[test]
fn every_flag_is_accepted() {
    let desk = Desk::new();
    for call in [
        &format!("normalize a b {DOCUMENT} --format=json --report --finish-reason=stop --jsonl --jobs=2"),
        "normalize a --format=yaml --diff --write --explain",
        &format!("generate --task=a --task=b --tasks=f --count=2 --format=json --report {DOCUMENT} {LOOP}"),
        "generate --task=a --model-command=c",
        "diagnose f --report --jsonl --jobs=2",
        "prompt --code=f --stderr=f --task=t --lang=zh --analysis --history=f",
        "prompt --code=f --stderr=f --task=t --lang=en --analysis-reply=f",
        "guard a b --report",
        "guard --jsonl --jobs=2",
        &format!("refine f --task=t --stderr=f --write --report --no-analysis --lang=zh {LOOP}"),
        "refine --task=t --python=p --timeout=2.5 --memory=64 --no-sandbox --model-command=c",
        "init d --extend=p --schema=s --name=n",
        "lint",
        "test --watch",
        "review --accept-all",
        "review --reject-all",
        "stats a b --schema=s --against=p --json",
        "suggest a --schema=s --min-count=3",
    ] {
        // A flag that is unknown, or a value that is refused, ends the call before `--help` is reached.
        let rest = ["--pack=p", "--limit=depth=9", "--limit=fuel=9", "--help"];
        desk.run(&call.split_whitespace().chain(rest).collect::<Vec<_>>()).exits(0);
    }
    desk.run(&["lint", "--never-released", "--help"]).exits(2);
    desk.run(&["history", "3", "--history-db=h", "--json", "--help"]).exits(0);
    desk.run(&["completions", "zsh"]).exits(0);
    desk.run(&["--version"]).exits(0);
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("good.yaml", repairable_strategy());
    desk.write("bad.yaml", STRATEGY.replace("40\n", "0\n"));
    desk.write("tool.py", BROKEN_TOOL);
    desk.write("fixed.py", fixed_tool());
    desk.write("cheat.py", BROKEN_TOOL.replace("== 4", "== 16"));
    desk.write("patch.md", fenced("python", &fixed_tool()));
    desk.write("error.txt", "KeyError: 'a'\n");
    desk
}

const REFINE: &str = "refine tool.py --task=t --no-sandbox --no-analysis --max-attempts=1";

#[test]
fn exit_codes_tell_usable_from_rejected_from_a_fault() {
    let desk = desk();
    for (code, call) in [
        (0, "normalize good.yaml"),
        (1, "normalize good.yaml bad.yaml"),
        (2, "normalize absent.yaml"),
        (2, "normalize good.yaml --pack=python-tools"),
        (0, "generate --task=t --model-command='cat good.yaml'"),
        (1, "generate --task=t --model-command='cat bad.yaml' --max-attempts=1"),
        (2, "generate --task=t --model-command=false"),
        (0, "diagnose error.txt"),
        (2, "diagnose error.txt --pack=strategy"),
        (0, "prompt --code=tool.py --stderr=error.txt --task=t"),
        (0, "guard tool.py fixed.py"),
        (1, "guard tool.py cheat.py"),
        (0, &format!("{REFINE} --model-command='cat patch.md'")),
        (1, &format!("{REFINE} --model-command='echo No idea.'")),
        (2, REFINE),
        (0, "init own --extend=strategy"),
        (2, "init own --extend=strategy"),
        (0, "lint --pack=own"),
        (2, "lint --pack=absent.toml"),
        (0, "test --pack=own"),
        (1, "test --pack=own --limit=reply_bytes=9"),
        (0, "review --pack=own --reject-all"),
        (0, "stats good.yaml bad.yaml"),
        (0, "suggest bad.yaml"),
        (2, "history --history-db=absent.db"),
    ] {
        let ended = desk.shell(&format!("rulemend {call}")).run();
        assert_eq!(ended.code, code, "{call}: {ended:?}");
    }
}

#[track_caller]
fn assert_keys(object: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(object.get(key).is_some(), "`{key}` is not in {object}");
    }
}

const REPORT: &str = "status document changes patch problems warnings retry_prompt";
const DIAGNOSIS: &str = "error_type message fixable line captures strategy example_fix guide max_attempts";

#[test]
fn reports_on_documents_keep_their_keys() {
    let desk = desk();
    let [good, bad] = &desk.run(&["normalize", "--report", "good.yaml", "bad.yaml"]).json_lines()[..] else {
        panic!("expected a line for each file");
    };
    assert_keys(good, &format!("file {REPORT}"));
    assert_keys(&good["changes"][0], "rule action pointer before after grade");
    assert_keys(&good["patch"][1], "op path value");
    assert_keys(&bad["problems"][0], "code pointer message line column");
    assert_eq!([&good["status"], &bad["status"]], ["repaired", "rejected"]);

    let line = json!({"id": 7, "text": STRATEGY, "finish_reason": "stop"}).to_string();
    assert_keys(&desk.call(&["normalize", "--jsonl"]).stdin(line).run().json(), &format!("id {REPORT}"));

    let done = desk.run(&["generate", "--task=t", "--count=1", "--model-command=cat good.yaml"]).json();
    assert_keys(&done, "task status document attempts");
    assert_keys(&done["attempts"][0], "number reply finish_reason report");

    desk.write("any.toml", "format = 1");
    let stats = desk.run(&["stats", "--json", "good.yaml", "bad.yaml", "--against=any.toml"]).json();
    assert_keys(&stats, "replies valid_as_written valid_after_repair");
    assert_keys(&stats["rules"][0], "rule replies");
    assert_keys(&stats["problems"][0], "path code replies example");
    assert_keys(&stats["microseconds_per_reply"], "median p99");
    assert_keys(&stats["altered"][0], "id against status document_differs");
}

#[test]
fn reports_on_code_keep_their_keys() {
    let desk = desk();
    assert_keys(&desk.run(&["diagnose", "--report", "error.txt"]).json(), DIAGNOSIS);
    let line = json!({"id": 7, "stderr": "KeyError: 1"}).to_string();
    assert_keys(&desk.call(&["diagnose", "--jsonl"]).stdin(line).run().json(), &format!("id {DIAGNOSIS}"));

    let verdict = desk.run(&["guard", "--report", "tool.py", "cheat.py"]).json();
    assert_keys(&verdict["problems"][0], "code pointer message line");
    let line = json!({"id": 7, "original": BROKEN_TOOL, "patched": fixed_tool()}).to_string();
    assert_keys(&desk.call(&["guard", "--jsonl"]).stdin(line).run().json(), "id allowed problems");

    let done = desk.shell(&format!("rulemend {REFINE} --report --model-command='cat patch.md'")).run().json();
    assert_keys(&done, "status code diagnosis attempts warnings");
    let attempt = "number error_type root_cause approach code diff outcome failure_reason reply";
    assert_keys(&done["attempts"][0], attempt);
    assert_eq!([&done["status"], &done["attempts"][0]["outcome"]], ["fixed", "passed"]);
}
