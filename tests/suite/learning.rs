//! `suggest`: rules that are learnt from corrections, and guessed from spellings.

use serde_json::{Value, json};

use crate::common::{Desk, Ended, STRATEGY, assert_has};

const MANIFEST: &str = "rules/own.toml";

fn pack_for(schema: &Value) -> Desk {
    let desk = Desk::new();
    desk.write("given.json", schema.to_string());
    desk.run(&["init", ".", "--schema=given.json", "--name=own"]).exits(0);
    desk
}

fn pairs(pairs: impl IntoIterator<Item = (Value, Value)>) -> String {
    let line = |(text, corrected): (Value, Value)| json!({"text": text.to_string(), "corrected": corrected});
    pairs.into_iter().map(|pair| format!("{}\n", line(pair))).collect()
}

/// Appends what `suggest` prints to the manifest, which must then pass `lint` and its own examples.
fn learn(desk: &Desk, lines: &str) -> Ended {
    let ended = desk.call(&["suggest"]).stdin(lines).run().exits(0);
    desk.append(MANIFEST, &ended.stdout);
    desk.run(&["lint"]).exits(0);
    assert_eq!(ended.stdout.matches("[[rule]]").count(), ended.stdout.matches("examples = ").count());
    let tested = desk.call(&["test"]).env("CI", "1").run().stdout;
    assert!(!tested.contains("fails") && !tested.contains("fires these"), "{tested}");
    ended
}

fn documents(desk: &Desk, replies: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let lines: String =
        replies.into_iter().map(|reply| format!("{}\n", json!({"text": reply.to_string()}))).collect();
    let reports = desk.call(&["normalize", "--jsonl"]).stdin(lines).run().json_lines();
    reports.into_iter().map(|report| report["document"].clone()).collect()
}

/// Learns from the first `count` pairs, and must then mend the next `count` with this many rules.
#[track_caller]
fn assert_learns(
    schema: &Value,
    count: usize,
    rules: usize,
    pair: impl Fn(usize) -> (Value, Value),
) -> String {
    let desk = pack_for(schema);
    let Ended { stdout, stderr, .. } = learn(&desk, &pairs((0..count).map(&pair)));
    let (replies, expected): (Vec<_>, Vec<_>) = (count..2 * count).map(&pair).unzip();
    assert_eq!(documents(&desk, replies), expected, "{stdout}{stderr}");
    assert_eq!(documents(&desk, expected.clone()), expected);
    assert_eq!(stdout.matches("[[rule]]").count(), rules, "{stdout}");
    stdout
}

/// What `suggest` says about pairs from which it must learn nothing.
#[track_caller]
fn refusal(schema: &Value, lines: &str) -> String {
    let Ended { stdout, stderr, .. } = learn(&pack_for(schema), lines);
    assert_eq!(stdout, "");
    stderr
}

fn closed(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

fn opened(mut schema: Value) -> Value {
    if let Some(members) = schema.as_object_mut() {
        members.retain(|key, value| key != "additionalProperties" || value != false);
        members.values_mut().for_each(|value| *value = opened(value.take()));
    }
    schema
}

fn pipeline_schema() -> Value {
    let stage = closed(
        json!({"script": {"type": "string"}, "retries": {"type": "integer"}, "when": {"enum": ["always", "manual", "on_failure"]}}),
    );
    closed(json!({
        "name": {"type": "string"},
        "owner": closed(json!({"email": {"type": "string"}, "team": {"type": "string"}})),
        "stages": {"type": "object", "additionalProperties": stage},
        "artifacts": {"type": "array", "items": closed(json!({"path": {"type": "string"}, "days": {"type": "integer"}}))},
    }))
}

fn rename(object: &mut Value, old: &str, new: &str) {
    let value = object.as_object_mut().unwrap().shift_remove(old).unwrap();
    object[new] = value;
}

/// Each bit of a scrambled `number` switches one habit on.
fn pipeline(number: usize) -> (Value, Value) {
    let (options, words) = (["always", "manual", "on_failure"], ["every time", "by hand", "if broken"]);
    let stage = |at: usize| json!({"script": format!("make {number}-{at}"), "retries": (number + at) % 3, "when": options[(number + at) % 3]});
    let right = json!({
        "name": format!("Pipeline {number}"),
        "owner": {"email": format!("dev{number}@example.org"), "team": format!("team {}", number % 4)},
        "stages": (0..1 + number % 3).map(|at| (format!("step{}", number + at), stage(at))).collect::<serde_json::Map<_, _>>(),
        "artifacts": (0..1 + number % 2).map(|at| json!({"path": format!("out/{number}/{at}"), "days": 1 + number % 2})).collect::<Value>(),
    });
    let (mut wrong, has) = (right.clone(), |bit: usize| (number * 37 + 11) >> bit & 1 == 1);
    for (at, stage) in wrong["stages"].as_object_mut().unwrap().values_mut().enumerate() {
        if has(0) {
            rename(stage, "script", "cmd");
        }
        if has(1) {
            stage["when"] = words[(number + at) % 3].into();
        }
    }
    for artifact in wrong["artifacts"].as_array_mut().unwrap().iter_mut().filter(|_| has(2)) {
        *artifact = json!({"details": artifact});
    }
    if has(3) {
        wrong["squad"] = wrong["owner"].as_object_mut().unwrap().shift_remove("team").unwrap();
    }
    if has(4) {
        rename(&mut wrong, "artifacts", "outputs");
    }
    (wrong, right)
}

#[test]
fn five_habits_that_overlap_are_learnt_from_forty_pairs() {
    for schema in [pipeline_schema(), opened(pipeline_schema())] {
        let rules = assert_learns(&schema, 40, 5, pipeline);
        for part in [
            r#"select = "$.stages.*""#,
            r#"rename = { cmd = "script" }"#,
            r#"move = { to = "$.owner.team" }"#,
            "hoist = true",
            r#""by hand" = "manual""#,
        ] {
            assert_has(&rules, part);
        }
    }
}

#[test]
fn a_habit_in_a_recursive_schema_is_mended_at_every_depth() {
    let schema =
        closed(json!({"label": {"type": "string"}, "parts": {"type": "array", "items": {"$ref": "#"}}}));
    let tree = |key: &str, number: usize| {
        (0..1 + number / 2)
            .fold(json!([]), |parts, depth| json!([{key: format!("part {number}.{depth}"), "parts": parts}]))
            [0]
        .take()
    };
    assert_has(
        &assert_learns(&schema, 4, 1, |number| (tree("caption", number), tree("label", number))),
        r#"["$", "$..parts[*]"]"#,
    );
}

#[test]
fn objects_of_one_kind_share_their_evidence_and_their_rule() {
    let address = closed(json!({"postcode": {"type": "string"}}));
    let schema = closed(json!({"sender": address, "receiver": address}));
    assert_learns(&schema, 2, 1, |number| {
        let right = json!({"sender": {"postcode": format!("A{number}")}, "receiver": {"postcode": format!("B{number}")}});
        let mut wrong = right.clone();
        rename(&mut wrong[["sender", "receiver"][number % 2]], "postcode", "zip");
        (wrong, right)
    });
}

#[test]
fn values_are_gathered_wrapped_and_unwrapped() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let schema = closed(json!({
        "limits": closed(json!({"cpu": number, "disk": number})),
        "author": {"type": "object", "required": ["login"], "properties": {"login": text, "bio": text}},
        "price": number,
    }));
    let rules = assert_learns(&schema, 3, 3, |n| {
        let wrong = json!({"cpu": n, "disk": 50 + n, "author": format!("ann{n}"), "price": {"net": 900 + n}});
        (
            wrong,
            json!({"limits": {"cpu": n, "disk": 50 + n}, "author": {"login": format!("ann{n}")}, "price": 900 + n}),
        )
    });
    assert_has(&rules, r#"select = "$['cpu','disk']""#);
}

#[test]
fn a_key_whose_values_are_always_other_words_is_learnt_with_them() {
    let schema = closed(json!({"id": {"type": "integer"}, "severity": {"enum": ["low", "high"]}}));
    assert_learns(&schema, 4, 2, |n| {
        (
            json!({"id": n, "impact": (["slight", "grave"][n % 2])}),
            json!({"id": n, "severity": (["low", "high"][n % 2])}),
        )
    });
}

#[test]
fn a_rename_is_learnt_though_the_packs_rules_then_change_the_value() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=strategy", "--name=own"]).exits(0);
    let line = json!({"text": STRATEGY.replace("rebalancing_frequency: M", "tempo: monthly"), "corrected": STRATEGY});
    assert_has(
        &learn(&desk, &format!("{line}\n{line}\n")).stdout,
        r#"rename = { tempo = "rebalancing_frequency" }"#,
    );
}

#[test]
fn values_that_coincide_are_told_apart_by_other_pairs_or_not_at_all() {
    let schema = closed(json!({"public": {"type": "boolean"}, "pinned": {"type": "boolean"}}));
    let pair = |a: bool, b: bool| (json!({"open": a, "stuck": b}), json!({"public": a, "pinned": b}));
    assert_learns(&schema, 4, 1, |n| pair(n % 2 == 0, n % 4 < 2));
    assert_has(&refusal(&schema, &pairs([pair(true, true), pair(false, false)])), "goes to another place");
}

#[test]
fn a_value_that_was_merely_changed_teaches_nothing() {
    let schema = closed(json!({
        "id": {"type": "integer"}, "port": {"type": "integer", "maximum": 9999}, "day": {"type": "string", "pattern": "^2"},
        "colour": {"enum": ["red", "green"]},
    }));
    let right =
        |n: usize| json!({"id": n, "port": 80, "day": "2031-01-02", "colour": (["red", "green"][n % 2])});
    for (key, wrong, numbers) in [
        ("port", json!(70000), [0, 2, 4]),
        ("day", json!("tomorrow"), [0, 2, 4]),
        ("colour", json!("green"), [0, 2, 4]),
        ("colour", json!("red or green"), [0, 2, 4]),
        ("colour", json!("unknown"), [0, 2, 4]),
        ("colour", json!("purple"), [0, 2, 3]),
    ] {
        let pair = |n| {
            let mut reply = right(n);
            reply[key] = wrong.clone();
            (reply, right(n))
        };
        refusal(&schema, &pairs(numbers.map(pair)));
    }
}

#[test]
fn no_rule_is_proposed_that_one_reply_speaks_against() {
    let schema = json!({"required": ["id", "seconds"], "properties": {"id": {}, "seconds": {"type": "integer"}, "unit": {}}});
    let habit = pairs((1..4).map(|n| (json!({"id": "a", "wait": n}), json!({"id": "a", "seconds": n}))));
    assert_has(&learn(&pack_for(&schema), &habit).stdout, "saved 3 of 3 calls");
    let accepted = json!({"id": "kept", "text": "{id: a, seconds: 5, wait: 9}"});
    for (line, reason) in [
        (
            pairs([(json!({"id": "a", "wait": 2}), json!({"id": "a", "seconds": 120}))]),
            "corrected in another way",
        ),
        (pairs([(json!({"wait": 2}), json!({"id": "a", "seconds": 2, "wait": 7}))]), "would alter"),
        (format!("{accepted}\n"), "would alter what was accepted in kept"),
    ] {
        assert_has(&refusal(&schema, &(habit.clone() + &line)), reason);
    }
    assert_has(&refusal(&schema, habit.lines().next().unwrap()), "nothing to suggest");
}

#[test]
fn a_word_that_says_more_than_its_option_is_not_mapped() {
    let schema =
        json!({"required": ["fuel"], "properties": {"fuel": {"enum": ["petrol", "diesel"]}, "grade": {}}});
    let lines = pairs((0..3).map(|_| (json!({"fuel": "super"}), json!({"fuel": "petrol", "grade": 98}))));
    assert_has(&refusal(&schema, &lines), "change more than that");
}

#[test]
fn other_changes_in_a_few_retries_do_not_hide_a_habit() {
    let schema = closed(
        json!({"title": {}, "note": {}, "size": {"type": "integer", "maximum": 9}, "pages": {"type": "integer"}}),
    );
    let pair = |n: usize| {
        (
            json!({"title": "A", "note": "B", "size": 1, "extent": n}),
            json!({"title": "A", "note": "B", "size": 1, "pages": n}),
        )
    };
    let mut all: Vec<_> = (10..16).map(pair).collect();
    all[0].1["note"] = "reworded".into();
    all[1].0["size"] = 50.into();
    all[2].1 = json!({"title": "Another", "note": "answer", "size": 7, "pages": 300});
    assert_has(&learn(&pack_for(&schema), &pairs(all)).stdout, "saved 3 of 6 calls");
}

#[test]
fn one_commonplace_value_or_one_list_is_no_evidence() {
    let schema = closed(json!({"seconds": {}}));
    for value in [json!(0), json!(1), json!(true)] {
        let lines = pairs((0..3).map(|_| (json!({"minutes": value}), json!({"seconds": value}))));
        assert_has(&refusal(&schema, &lines), "may be chance");
    }
    assert_learns(&schema, 2, 1, |n| (json!({"wait": n}), json!({"seconds": n})));
    assert_learns(&schema, 2, 1, |_| (json!({"wait": 45}), json!({"seconds": 45})));
    let schema = closed(json!({"rights": {"items": {"enum": ["read", "write", "admin"]}}}));
    refusal(
        &schema,
        &pairs((0..3).map(|_| (json!({"rights": ["view", "root"]}), json!({"rights": ["admin", "read"]})))),
    );
    assert_learns(&schema, 6, 1, |n| {
        let two = |words: [&str; 3]| json!({"rights": [words[n % 3], words[(n + 1) % 3]]});
        (two(["view", "edit", "root"]), two(["read", "write", "admin"]))
    });
}

#[test]
fn a_key_around_the_whole_document_is_learnt() {
    let record = closed(json!({"name": {}, "age": {}}));
    assert_learns(&record, 4, 3, |n| {
        (
            json!({(["folks", "crowd"][n % 2]): {"alias": format!("N{n}"), "age": 30}}),
            json!({"name": format!("N{n}"), "age": 30}),
        )
    });
    let list = json!({"type": "array", "items": record});
    assert_learns(&list, 2, 1, |n| {
        (json!({"folks": [{"name": "N", "age": n}]}), json!([{"name": "N", "age": n}]))
    });
}

#[test]
fn a_reworded_value_or_a_default_that_is_spelled_out_hides_no_habit() {
    let schema = json!({"required": ["title"], "properties": {"title": {}, "level": {"default": "low"}}});
    let mut all: Vec<_> = (0..4)
        .map(|n| {
            (
                json!({"banner": format!("big news {n}")}),
                json!({"title": format!("big news {n}"), "level": "low"}),
            )
        })
        .collect();
    all[0].1["title"] = "big news 0 today".into();
    assert_has(&learn(&pack_for(&schema), &pairs(all)).stdout, "saved 3 of 4 calls");
}

#[test]
fn a_field_of_the_schema_is_never_moved() {
    let schema = json!({"required": ["summary"], "properties": {"summary": {}, "body": {}}});
    refusal(
        &schema,
        &pairs((0..3).map(|n| (json!({"body": format!("t{n}")}), json!({"summary": format!("t{n}")})))),
    );
}

#[test]
fn odd_keys_stay_text_in_the_rules() {
    for key in ["it's", "a \"b\"", "{{ x }}", "a.b[0]", "名前", "back\\slash", "new\nline", "~/"] {
        let schema =
            closed(json!({key: {"type": "array", "items": closed(json!({"value": {}, "other": {}}))}}));
        assert_learns(&schema, 2, 1, |n| {
            (json!({key: [{key: n, "other": "x"}]}), json!({key: [{"value": n, "other": "x"}]}))
        });
    }
}

#[test]
fn write_adds_the_rules_and_their_cases_for_review() {
    let desk = pack_for(&pipeline_schema());
    desk.write("PAIRS.JSONL", pairs((0..40).map(pipeline)));
    assert_has(
        &desk.run(&["suggest", "PAIRS.JSONL", "--write"]).exits(0).stderr,
        "added 5 rules to rules/own.toml",
    );
    assert_has(
        &desk.call(&["review"]).stdin("a\n".repeat(9)).run().exits(0).stdout,
        "now fires: cmd-as-script",
    );
    desk.run(&["test"]).exits(0);
    let manifest = desk.read(MANIFEST);
    assert_has(&desk.run(&["suggest", "PAIRS.JSONL", "--write"]).exits(0).stderr, "nothing to suggest");
    assert_eq!(desk.read(MANIFEST), manifest);
    assert_has(
        &desk.run(&["suggest", "PAIRS.JSONL", "--write", "--pack=strategy"]).exits(2).stderr,
        "a pack of your own",
    );
}

#[test]
fn a_manifest_that_can_take_no_rule_is_left_as_it_is() {
    let desk = pack_for(&pipeline_schema());
    desk.append(MANIFEST, "rule = []\n");
    let manifest = desk.read(MANIFEST);
    desk.call(&["suggest", "--write"]).stdin(pairs((0..40).map(pipeline))).run().exits(2);
    assert_eq!(desk.read(MANIFEST), manifest);
    desk.run(&["test"]).exits(0);
}

#[test]
fn no_secret_reaches_a_rule_or_a_case() {
    let desk = pack_for(&closed(json!({"user": {}, "password": {"type": "string", "writeOnly": true}})));
    let lines = pairs((0..2).map(|n| {
        (
            json!({"user": "a", "phrase": format!("hunter{n}")}),
            json!({"user": "a", "password": format!("hunter{n}")}),
        )
    }));
    assert_has(
        &desk.call(&["suggest", "--write"]).stdin(lines).run().exits(0).stdout,
        r#"phrase = "password""#,
    );
    desk.shell("grep -r hunter .").run().exits(1);
}

#[test]
fn the_retries_in_a_history_are_pairs() {
    let desk = pack_for(&closed(json!({"city": {"type": "string"}})));
    let model = "if grep -q place; then echo '{\"city\": \"Oslo\"}'; else echo '{\"place\": \"Oslo\"}'; fi";
    for _ in 0..2 {
        desk.run(&[
            "generate",
            "--task=Oslo",
            "--model-command",
            model,
            "--backoff=0",
            "--history-db=runs.db",
        ])
        .exits(0);
    }
    let rules = desk.run(&["suggest", "--history-db=runs.db"]).exits(0).stdout;
    assert_has(&rules, "saved 2 of 2 calls");
    assert_has(&rules, r#"rename = { place = "city" }"#);
}

#[test]
fn a_correction_that_is_itself_invalid_is_named_and_not_used() {
    let lines = pairs((0..2).map(|n| (json!({"a": n}), json!({"b": n}))));
    assert_has(&refusal(&closed(json!({"c": {}})), &lines), "rejects the correction of stdin:1");
}

#[test]
fn rules_guessed_from_spellings_save_as_many_calls_as_they_say() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=strategy", "--name=own"]).exits(0);
    let (option, key) = (
        STRATEGY.replace("momentum", "momentum_strategy"),
        STRATEGY.replace("rebalancing_frequency", "rebalancing_freq"),
    );
    for (index, reply) in [&option, &option, &option.replace("EMA", "Odd"), &key, &key].iter().enumerate() {
        desk.write(&format!("replies/{index}.yaml"), reply);
    }
    let manifest = desk.read(MANIFEST);
    let rules = desk.run(&["suggest", "replies", "--pack=."]).exits(0).stdout;
    assert_eq!((rules.matches("saved 2 of 5").count(), desk.read(MANIFEST)), (2, manifest));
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
        rules.lines().filter(|line| line.starts_with("rename") || line.starts_with("map")).collect::<String>()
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
