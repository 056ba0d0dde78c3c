//! Each limit is refused by name. How quickly is a matter for the benchmarks.

use rulemend::{Options, Pack, Report, Toolset, to_yaml};
use serde_json::{Value, json};

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, assert_has, codes};

fn open_pack() -> Pack {
    Pack::from_schema(json!({"type": ["object", "array"]})).unwrap()
}

#[track_caller]
fn assert_refused_by(report: &Report, limit: &str) {
    assert_eq!(codes(report), ["limit"]);
    assert_has(&report.problems[0].message, &format!("`{limit}`"));
}

#[test]
fn a_reply_past_8_mib() {
    assert_refused_by(&open_pack().normalize(&format!("a: {}", "x".repeat(8 << 20))), "reply_bytes");
}

#[test]
fn nesting_past_100_levels_in_every_form() {
    let indented = |levels: usize| (0..levels).map(|level| format!("{}a:\n", " ".repeat(level))).collect();
    let forms: [&dyn Fn(usize) -> String; 4] = [
        &|levels| "[".repeat(levels) + &"]".repeat(levels),
        &|levels| "{a: ".repeat(levels) + "x" + &"}".repeat(levels),
        &|levels| "- ".repeat(levels) + "x",
        &indented,
    ];
    for form in forms {
        assert!(open_pack().normalize(&form(100)).document.is_some(), "{}", form(3));
        assert_refused_by(&open_pack().normalize(&form(101)), "depth");
        assert_refused_by(&open_pack().normalize(&form(3000)), "depth");
    }
    assert_refused_by(&open_pack().normalize(&"[".repeat(1 << 20)), "depth");
    let deep = (0..101).fold(json!(1), |inner, _| Value::Array(vec![inner]));
    assert_refused_by(&open_pack().normalize_value(&deep, &Options::default()), "depth");
}

/// As small as a thread's stack is under musl.
fn on_a_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Objects inside each other, and at the bottom a number.
fn chain_schema() -> Value {
    let next = json!({"anyOf": [{"$ref": "#"}, {"type": "integer"}]});
    json!({"type": "object", "properties": {"next": next}, "required": ["next"]})
}

fn chain(levels: usize, end: Value) -> Value {
    (0..levels).fold(end, |inner, _| json!({"next": inner}))
}

#[test]
fn a_deep_reply_is_read_on_a_small_stack() {
    for levels in [1, 30, 60, 100, 500] {
        let pack = Pack::from_schema(chain_schema()).unwrap().with_limit("depth", levels.max(100)).unwrap();
        let [valid, quoted, wrong] = [json!(7), json!("7"), json!([])].map(|end| chain(levels as usize, end));
        let mut texts = vec![
            valid.to_string(),
            quoted.to_string().replace("next", "Next"),
            to_yaml(&valid),
            json!({"role": "assistant", "content": valid.to_string()}).to_string(),
        ];
        // The YAML parser has a limit of its own on brackets.
        texts.extend((levels < 256).then(|| format!("next: {}", valid["next"]).replace("\":", "\": ")));
        let options = &Options::default();
        for text in &texts {
            let (report, streamed) = on_a_small_stack(|| {
                let mut stream = pack.stream().unwrap();
                stream.feed(&format!("{text}\n"));
                (pack.normalize(text), (stream.finish(options), stream))
            });
            assert!(report.document.as_ref() == Some(&valid), "{levels}: {:?}", report.problems);
            assert!(streamed.0.document == report.document);
        }
        let (repaired, rejected) = on_a_small_stack(|| {
            (pack.normalize_value(&quoted, options), pack.normalize_value(&wrong, options))
        });
        assert!(repaired.document == Some(valid) && rejected.retry_prompt.is_some());
    }
    assert_refused_by(&on_a_small_stack(|| open_pack().normalize(&"[".repeat(3000))), "depth");
}

#[test]
fn a_deep_call_is_read_on_a_small_stack() {
    let tools = Toolset::new(&json!([{"name": "follow", "parameters": chain_schema()}])).unwrap();
    for levels in [1, 30, 60, 97] {
        let (arguments, valid) = (chain(levels, json!("7")), chain(levels, json!(7)));
        let call = json!({"name": "follow", "arguments": arguments});
        let block = json!([{"type": "tool_use", "id": "a", "name": "follow", "input": arguments}]);
        let mut reports = vec![on_a_small_stack(|| tools.try_parse(&block))];
        let mut texts = vec![call.to_string(), format!("<tool_call>{call}</tool_call>")];
        // A call in Python's form has a limit of its own.
        texts.extend((levels < 32).then(|| format!("follow(next={})", arguments["next"])));
        for text in texts {
            reports.extend(on_a_small_stack(|| {
                let mut stream = tools.stream();
                stream.feed(&text);
                stream.flush();
                [tools.try_parse(&text), stream.finish(&Options::default())]
            }));
        }
        for report in reports {
            assert!(
                report.calls[0].arguments.as_ref() == Some(&valid),
                "{levels}: {:?}",
                report.report.problems
            );
        }
    }
}

#[test]
fn a_list_of_one_is_not_made_if_it_would_nest_too_deep() {
    let pack = Pack::from_schema(json!({"properties": {"rows": {"type": "array"}}})).unwrap();
    let read = |depth| pack.with_limit("depth", depth).unwrap().normalize(r#"{"rows": {"a": 1, "b": []}}"#);
    assert_eq!(read(4).document, Some(json!({"rows": [{"a": 1, "b": []}]})));
    assert_eq!(codes(&read(3)), ["type"]);
}

#[test]
fn aliases_that_multiply() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(", "));
    let reply = "l0: &l0 text\n".to_owned() + &(1..12).map(level).collect::<String>();
    assert_refused_by(&open_pack().normalize(&reply), "alias_factor");
    assert_eq!(open_pack().normalize("a: &x [1]\nb: *x").document, Some(json!({"a": [1], "b": [1]})));
}

#[test]
fn integers_keep_every_digit_or_are_refused() {
    let edges = json!([i64::MIN, u64::MAX, 9_007_199_254_740_993_u64]);
    assert_eq!(open_pack().normalize(&edges.to_string()).document, Some(edges));
    for reply in
        ["[18446744073709551616]", "a: -9223372036854775809", "a: 0x1FFFFFFFFFFFFFFFF", "a: .nan", "[1e999]"]
    {
        assert_eq!(codes(&open_pack().normalize(reply)), ["number"], "{reply}");
    }
}

#[test]
fn python_that_is_too_large_or_too_deep() {
    let pack = Pack::load("python-tools").unwrap();
    let refusal = |patched: String| pack.guard(BROKEN_TOOL, &patched).unwrap().problems.remove(0);
    assert_has(&refusal("#".repeat(2 << 20)).message, "`source_bytes`");
    for deep in [
        "(".repeat(100_000),
        "-".repeat(200_000) + "1",
        "1".to_owned() + &"+1".repeat(200_000),
        "a".to_owned() + &".a".repeat(200_000),
    ] {
        assert_ne!(refusal(deep).code, "internal");
    }
}

#[test]
fn only_the_end_of_a_capture_is_read() {
    let stderr = format!("KeyError: 'early'\n{}", "é noise\n".repeat(200_000));
    let pack = Pack::load("python-tools").unwrap();
    assert_eq!(pack.diagnose(&stderr).unwrap().error_type, "UnknownError");
    assert_eq!(pack.diagnose(&(stderr + "IndexError: late")).unwrap().error_type, "IndexError");
}

#[test]
fn the_retry_prompt_stays_short_however_much_is_wrong() {
    let pack = Pack::from_schema(json!({"additionalProperties": {"type": "integer"}})).unwrap();
    let reply: String =
        (0..3000).map(|index| format!("k{index}{}: {}\n", "é".repeat(200), "ü".repeat(300))).collect();
    let prompt = pack.normalize(&reply).retry_prompt.unwrap();
    assert!(prompt.chars().count() < 2000);
    assert_has(&prompt, " more\n");
}

#[test]
fn limits_can_be_set_in_code_by_flag_and_in_the_config() {
    assert_refused_by(&open_pack().with_limit("depth", 2).unwrap().normalize("[[[1]]]"), "depth");
    assert_has(&open_pack().with_limit("dept", 2).unwrap_err().to_string(), "did you mean `depth`");
    let desk = Desk::new();
    desk.write("reply.yaml", STRATEGY);
    assert_has(
        &desk.run(&["normalize", "reply.yaml", "--limit", "reply_bytes=10"]).exits(1).stderr,
        "reply_bytes",
    );
    desk.write("rulemend.toml", "[limits]\ndepth = 2");
    assert_has(&desk.run(&["normalize", "reply.yaml"]).exits(1).stderr, "`depth`");
}
