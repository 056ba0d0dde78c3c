//! `--jsonl`.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, fixed_tool};

#[test]
fn reports_come_in_order_on_any_number_of_threads() {
    let line = |id: usize| {
        format!("{}\n", json!({"id": id, "text": if id.is_multiple_of(3) { "no" } else { STRATEGY }}))
    };
    let input: String = (0..1500).map(line).collect();
    let run = |jobs| Desk::new().call(&["normalize", "--jsonl", jobs]).stdin(input.clone()).run().exits(1);
    let (one, many) = (run("--jobs=1"), run("--jobs=5"));
    assert_eq!(one.stdout, many.stdout);
    assert!(many.json_lines().iter().map(|report| report["id"].as_u64().unwrap()).eq(0..1500));
}

#[test]
fn a_bad_line_gets_its_own_report_and_the_run_goes_on() {
    let cut = json!({"id": {"any": ["json"]}, "text": STRATEGY, "finish_reason": "length"});
    let long = json!({"id": 4, "text": "x".repeat(80_000)});
    let good = json!({"id": "last", "text": STRATEGY});
    let mut input = b"not json\n{\"id\": 2}\n\n{\"id\": 3, \"text\": \"\xFF\"}\n".to_vec();
    input.extend(format!("{long}\n{cut}\r\n{good}").bytes());
    let reports = Desk::new()
        .call(&["normalize", "--jsonl", "--limit=reply_bytes=999"])
        .stdin(input)
        .run()
        .exits(1)
        .json_lines();
    let brief: Value =
        reports.iter().map(|report| json!([report["id"], report["problems"][0]["code"]])).collect();
    let expected = json!([
        [null, "bad-line"],
        [2, "bad-line"],
        [3, "bad-line"],
        [4, "limit"],
        [cut["id"], "cut-off"],
        ["last", null]
    ]);
    assert_eq!(brief, expected);
}

#[test]
fn each_command_answers_a_line_without_waiting_for_the_next() {
    for (command, request, key, answer) in [
        ("normalize", json!({"id": 1, "text": STRATEGY}), "status", json!("valid")),
        ("diagnose", json!({"id": 1, "stderr": "KeyError: 1"}), "error_type", json!("KeyError")),
        ("guard", json!({"id": 1, "original": BROKEN_TOOL, "patched": fixed_tool()}), "allowed", json!(true)),
    ] {
        let desk = Desk::new();
        let mut child = desk.call(&[command, "--jsonl"]).spawn();
        let (mut stdin, mut lines) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let mut ask = |line: &dyn std::fmt::Display| {
            stdin.write_all(format!("{line}\n").as_bytes()).unwrap();
            serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()
        };
        assert_eq!(ask(&request)[key], answer);
        assert_eq!(ask(&"[]")["problems"][0]["code"], "bad-line");
        assert_eq!(ask(&request)["id"], 1);
        drop(stdin);
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn a_line_with_an_unknown_key_is_bad() {
    for (command, line) in [
        ("normalize", json!({"id": 1, "text": STRATEGY, "finishReason": "length"})),
        ("diagnose", json!({"id": 1, "stderr": "KeyError: 1", "finishReason": "length"})),
        (
            "guard",
            json!({"id": 1, "original": BROKEN_TOOL, "patched": fixed_tool(), "finishReason": "length"}),
        ),
    ] {
        let report = Desk::new().call(&[command, "--jsonl"]).stdin(line.to_string()).run().exits(1).json();
        assert_eq!([&report["id"], &report["problems"][0]["code"]], [&json!(1), &json!("bad-line")]);
        assert!(report["problems"][0]["message"].as_str().unwrap().contains("`finishReason`"));
    }
}
