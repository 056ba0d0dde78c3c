//! `init`, `lint`, `test`, `review`, `stats` and `suggest`.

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
    assert_has(&stdout, "rules that no case fires:\n  idle");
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
fn suggested_rules_rescue_as_many_as_they_say() {
    let desk = thin_pack();
    let (option, key) = (
        STRATEGY.replace("momentum", "momentum_strategy"),
        STRATEGY.replace("rebalancing_frequency", "rebalancing_freq"),
    );
    for (index, reply) in [&option, &option, &option.replace("EMA", "Odd"), &key, &key].iter().enumerate() {
        desk.write(&format!("replies/{index}.yaml"), reply);
    }
    let manifest = desk.read(MANIFEST);
    let rules = desk.run(&["suggest", "replies", "--pack=."]).exits(0).stdout;
    assert_eq!((rules.matches("# rescues 2 of 5").count(), desk.read(MANIFEST)), (2, manifest));
    desk.append(MANIFEST, &rules);
    assert_eq!(desk.run(&["stats", "replies", "--pack=.", "--json"]).json()["valid_after_repair"], 4);
}

#[test]
fn no_alias_is_suggested_between_names_that_may_mean_two_things() {
    let schema = json!({"required": ["total", "quantity", "state"], "properties": {
        "total": {}, "quantity": {}, "state": {"enum": ["paid", "open"]},
    }});
    let suggested = |replies: &[&str]| {
        let desk = Desk::new();
        desk.write("schema.json", schema.to_string());
        replies
            .iter()
            .enumerate()
            .for_each(|(index, reply)| _ = desk.write(&format!("in/{index}.yaml"), reply));
        let rules = desk.run(&["suggest", "in", "--schema=schema.json", "--min-count=1"]).exits(0).stdout;
        rules.lines().filter(|line| line.contains(" = {")).collect::<String>()
    };
    let short = "{total: 1, qty: 2, state: paid}";
    assert_eq!(suggested(&[short]), r#"rename = { qty = "quantity" }"#);
    assert_eq!(suggested(&[short, "{total: 1, qty: 2, quantity: 24, state: paid}"]), "");
    assert_eq!(suggested(&["{total: 1, quantity: 2, status: paid}"]), r#"rename = { status = "state" }"#);
    for reply in [
        "{subtotal: 1, quantity: 2, state: paid}",
        "{fee: 1, quantity: 2, state: paid}",
        "{total: 1, quantity: 2, state: partly_paid}",
    ] {
        assert_eq!(suggested(&[reply]), "", "{reply}");
    }
}

#[test]
fn lint_finds_a_group_that_a_replacement_would_copy_as_text() {
    for (with, code) in
        [(r"\1 GB", 2), (r"\g<1>", 2), ("{{ captures[1] }}", 2), ("${1} GB", 0), (r"C:\data\${1}", 0)]
    {
        let (desk, replace) =
            (thin_pack(), format!("replace = {{ pattern = '([0-9]+) gigs', with = '{with}' }}"));
        desk.append(MANIFEST, &rule("size", "$.size", &replace));
        let ended = desk.run(&["lint"]).exits(code);
        assert_eq!(ended.stderr.contains("copied as it is"), code == 2, "{with}");
    }
}
