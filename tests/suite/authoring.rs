//! `init`, `test`, `review` and `stats`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::common::{Desk, STRATEGY, assert_has, files_in, repairable_strategy};
use crate::engine::rule;

const MANIFEST: &str = "rules/desk.toml";
const PENDING: &str = "snapshots/desk__bars.yaml.snap.new";

fn thin_pack() -> Desk {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=strategy", "--name=desk"]).exits(0);
    desk
}

/// A reviewed case, and then a rule that changes its outcome.
fn with_a_change() -> Desk {
    let desk = thin_pack();
    desk.write("tests/cases/desk/bars.yaml", STRATEGY.replace("period", "bars"));
    desk.run(&["test"]).exits(1);
    desk.run(&["review", "--accept-all"]).exits(0);
    desk.append(MANIFEST, &rule("bars", "technical", "rename = { bars = 'period' }"));
    desk
}

#[test]
fn every_kind_of_new_pack_passes_at_once_and_nothing_is_overwritten() {
    for flag in [
        "--pack=strategy",
        "--pack=python-tools",
        "--pack=python",
        "--extend=strategy",
        "--extend=python-tools",
        "--schema=schema.json",
    ] {
        let desk = Desk::new();
        desk.write("schema.json", r#"{"required": ["a"], "examples": [{"a": 1}]}"#);
        desk.run(&["init", "mine", flag]).exits(0);
        assert_has(&desk.run(&["test", "--pack=mine"]).exits(0).stdout, "all match");
        desk.run(&["lint", "--pack=mine"]).exits(0);
        let manifest = files_in(&desk.path("mine/rules")).into_iter().find(|file| file.is_file()).unwrap();
        assert!(
            std::fs::read_to_string(&manifest).unwrap().starts_with("#:schema ../schemas/rules.schema.json")
        );
        assert!(desk.path("mine/schemas/rules.schema.json").exists());
        std::fs::write(&manifest, "edited").unwrap();
        assert_has(&desk.run(&["init", "mine", flag]).exits(2).stderr, "exists already");
        assert_eq!(std::fs::read_to_string(manifest).unwrap(), "edited");
    }
}

#[test]
fn a_pack_on_disk_can_be_extended_and_both_can_move() {
    let desk = Desk::new();
    desk.run(&["init", "old/base", "--extend=strategy"]).exits(0);
    desk.run(&["init", "old/team", "--extend=old/base"]).exits(0);
    std::fs::rename(desk.path("old"), desk.path("new")).unwrap();
    desk.run(&["test", "--pack=new/team"]).exits(0);
}

#[test]
fn a_difference_is_shown_and_waits_for_review_except_in_ci() {
    let desk = with_a_change();
    desk.call(&["test"]).env("CI", "true").run().exits(1);
    assert!(!desk.path(PENDING).exists());
    assert_has(&desk.run(&["test"]).exits(1).stdout, "+status: repaired");
    assert!(desk.path(PENDING).exists());
}

#[test]
fn review_takes_skip_reject_and_accept() {
    let desk = with_a_change();
    for (keys, is_pending, passes) in
        [("what\ns\n", true, false), ("", true, false), ("r\n", false, false), ("a\n", false, true)]
    {
        desk.run(&["test"]).exits(1);
        assert_has(&desk.call(&["review"]).stdin(keys).run().stdout, "now fires: bars");
        assert_eq!(desk.path(PENDING).exists(), is_pending);
        assert_eq!(desk.call(&["test"]).env("CI", "1").run().code == 0, passes);
    }
    assert_has(&desk.run(&["review", "--reject-all"]).exits(0).stdout, "nothing to review");
}

#[test]
fn idle_rules_orphaned_snapshots_and_no_cases_are_reported() {
    let desk = thin_pack();
    desk.append(MANIFEST, &rule("idle", "$.never", "remove = true"));
    std::fs::remove_file(desk.path("tests/cases/desk/cut-off.md")).unwrap();
    let stdout = desk.run(&["test"]).exits(0).stdout;
    assert_has(&stdout, "no case or example fires these:\n  idle");
    assert_has(&stdout, "snapshots with no case:\n  snapshots/desk__cut-off.md.snap");
    std::fs::remove_dir_all(desk.path("tests")).unwrap();
    assert_has(&desk.run(&["test"]).exits(1).stdout, "no cases");
}

#[test]
fn watch_runs_again_on_save() {
    let desk = thin_pack();
    let mut child = desk.call(&["test", "--watch"]).spawn();
    let mut verdicts = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .filter(|line| line.starts_with("desk:"));
    let first = verdicts.next();
    desk.write("tests/cases/desk/new.yaml", STRATEGY);
    let second = verdicts.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_has(&first.unwrap(), "all match");
    assert_has(&second.unwrap(), "1 to review");
}

#[test]
fn stats_counts_rates_rules_problems_and_altered_outcomes() {
    let desk = with_a_change();
    let replies = [
        STRATEGY.into(),
        repairable_strategy(),
        STRATEGY.replace("period", "bars"),
        STRATEGY.replace("EMA", "Odd"),
    ];
    replies
        .iter()
        .enumerate()
        .for_each(|(index, reply)| _ = desk.write(&format!("replies/{index}.yaml"), reply));
    let stats = desk.run(&["stats", "replies", "--pack=.", "--against=strategy", "--json"]).exits(0).json();
    assert_eq!([&stats["replies"], &stats["valid_as_written"], &stats["valid_after_repair"]], [4, 1, 3]);
    assert_eq!(
        stats["rules"],
        json!([{"rule": "bars", "replies": 1}, {"rule": "period-aliases", "replies": 1}])
    );
    assert_eq!(stats["problems"][0]["path"], "/indicators/technical_indicators/*/type");
    assert_eq!(
        stats["altered"],
        json!([{"id": "replies/2.yaml", "against": "rejected", "status": "repaired", "document_differs": true}])
    );

    let lines: String = replies.iter().map(|text| format!("{}\n", json!({"text": text}))).collect();
    let ended = desk.call(&["stats"]).stdin(lines + "broken\n").run().exits(0);
    assert!(ended.stdout.contains('█') && ended.stderr.contains("skipped"));
}

#[test]
fn commands_use_the_pack_of_the_folder_that_suits_them() {
    let desk = with_a_change();
    let reply = "tests/cases/desk/bars.yaml";
    desk.run(&["normalize", reply]).exits(0);
    desk.run(&["normalize", "--pack=strategy", reply]).exits(1);
    desk.write("error.txt", "KeyError: 'a'");
    assert_has(&desk.run(&["diagnose", "error.txt"]).exits(0).stdout, "There is no key");

    desk.run(&["init", ".", "--extend=python", "--name=tools"]).exits(0);
    desk.append("rules/tools.toml", "[[error]]\ntype = 'KeyError'\nmessage = 'a'\nstrategy = 'Ours.'\n");
    assert_has(&desk.run(&["diagnose", "error.txt"]).exits(0).stdout, "Ours.");
    desk.run(&["normalize", reply]).exits(0);

    desk.run(&["init", ".", "--extend=strategy", "--name=other"]).exits(0);
    assert_has(&desk.run(&["normalize", reply]).exits(2).stderr, "several packs");
    desk.write("rulemend.toml", "pack = 'rules/desk.toml'");
    desk.run(&["normalize", reply]).exits(0);
}

#[test]
fn a_rules_folder_of_another_tool_is_no_pack() {
    let desk = Desk::new();
    desk.write("rules/lint.toml", "level = 3");
    desk.call(&["normalize"]).stdin(STRATEGY).run().exits(0);
}

#[test]
fn init_copies_out_the_prompts_that_are_named() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=strategy", "--name=desk", "--prompt=retry", "--prompt=generate"])
        .exits(0);
    assert_eq!(desk.read("prompts/generate.j2"), include_str!("../../prompts/strategy-generate.j2"));
    desk.run(&["test"]).exits(0);
    desk.write("prompts/retry.j2", "Again: {{ problems[0].code }}");
    assert_eq!(
        desk.call(&["normalize", "--report"]).stdin("{}").run().json()["retry_prompt"],
        "Again: required"
    );

    desk.run(&["init", "code", "--extend=python", "--prompt=patch"]).exits(0);
    assert_has(&desk.read("code/rules/code.toml"), r#"patch-en = "../prompts/patch-en.j2""#);
    assert_has(
        &desk.run(&["init", "x", "--extend=strategy", "--prompt=retyr"]).exits(2).stderr,
        "did you mean `retry`?",
    );
    assert!(!desk.path("x").exists());
}

#[test]
fn test_runs_the_examples_of_rules() {
    let rename = "rename = { tempo = 'rebalancing_frequency' }";
    let check = "when.pattern = '^Test'\nwarn = '`{{ value }}` is no name'";
    for (select, body, example, failure) in [
        (
            "$.metadata",
            rename,
            "input = 'metadata: {tempo: monthly}', gives = 'metadata: {rebalancing_frequency: monthly}'",
            "",
        ),
        ("$.metadata", rename, "input = 'tempo: M', fires = false", ""),
        (
            "$.metadata",
            rename,
            "input = 'metadata: {tempo: M}', gives = 'metadata: {tempo: M}'",
            r#"it gives {"metadata":{"rebalancing_frequency":"M"}}"#,
        ),
        (
            "$.metadata",
            rename,
            "input = 'metadata: {tempi: M}'",
            "does not fire: at /metadata, `rename` needs",
        ),
        ("$.metadata", rename, "input = 'metadata: {tempo: M}', fires = false", "must not fire"),
        ("$.metadata", rename, "input = '{a: [', fires = false", "does not parse"),
        ("$.metadata.name", check, "input = 'metadata: {name: Test 1}', gives = '`Test 1` is no'", ""),
        (
            "$.metadata.name",
            check,
            "input = 'metadata: {name: Test 1}', gives = 'Test 2'",
            "without \"Test 2\"",
        ),
    ] {
        let desk = thin_pack();
        desk.append(MANIFEST, &rule("own", select, &format!("{body}\nexamples = [{{ {example} }}]")));
        let stdout = desk.run(&["test"]).exits(i32::from(!failure.is_empty())).stdout;
        assert_has(&stdout, if failure.is_empty() { "1 example, all match" } else { failure });
    }
}

#[test]
fn test_runs_the_examples_of_errors_and_guides_and_lists_those_that_nothing_fires() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=python-tools", "--name=desk"]).exits(0);
    desk.append(MANIFEST, "[[error]]\nid = 'quota'\ntype = 'OSError'\nmessage = 'over (?<n>[0-9]+)'\nstrategy = 'Keep to {{ n }}.'\n");
    let guide = "[[guide]]\nid = 'WMA'\nguide = 'module-replacement'\nuses = 'WMA'\ntext = 'Weigh it.'\n";
    let manifest = desk.read(MANIFEST);
    desk.append(MANIFEST, guide);
    assert_has(&desk.run(&["test"]).exits(0).stdout, "  quota (error pattern)\n  WMA (guide entry)\n");
    let with = |error: &str, code: &str| {
        desk.write(
            MANIFEST,
            format!("{manifest}examples = [{{ {error} }}]\n{guide}examples = [{{ input = '{code}' }}]"),
        );
        desk.run(&["test"])
    };
    assert!(
        !with("input = 'OSError: over 5', gives = 'Keep to 5.'", "talib.WMA(x)")
            .exits(0)
            .stdout
            .contains("fires")
    );
    let stdout = with("input = 'OSError: above 5'", "talib.SMA(x)").exits(1).stdout;
    assert_has(&stdout, "is not found in \"above 5\"");
    assert_has(&stdout, "2 examples failed");
}
