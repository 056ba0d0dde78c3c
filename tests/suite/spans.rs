//! Where an answer starts and ends: what is kept, what is dropped as talk, and what may be either.

use rulemend::{Pack, Report, split_reply};
use serde_json::{Value, json};

use crate::common::{codes, greenhouse, guess};

fn boat() -> Value {
    json!({"type": "object", "properties": {"boat": {"type": "string"}, "crew": {"type": "integer"}, "log": {"type": "string"}}})
}

fn read(schema: Value, reply: &str) -> Report {
    Pack::from_schema(schema).unwrap().normalize(reply)
}

fn guessed(schema: Value, reply: &str) -> Report {
    guess(&Pack::from_schema(schema).unwrap(), reply)
}

fn warnings(report: &Report) -> Vec<(&str, Option<usize>)> {
    report.warnings.iter().map(|warning| (&*warning.code, warning.line)).collect()
}

#[test]
fn a_reply_that_is_valid_yaml_is_that_document() {
    for reply in [
        "quota: {disk: 4}",
        "result: {\"disk\": 4}",
        "Port Vale: {won: 3}\nLeek Town: [1, 2]",
        "a: 1\n# before: {\"a\": 2}",
        "Wren:\n  A small bird.\nRook: A large, black one.",
        "Average rain in the west: 3\nEast: 2",
        "Sent: {\"id\": 1}\nResponse: {\"id\": 2}",
        "\"a\": x}",
        "\"a\": 'x, \"b\": y'",
        "Output: {width: 2}",
        "a: 1\n# other settings\nb: 2 # more than one",
        "? a\n: 1\n? b",
        "%YAML 1.2\n--- !!map\n&k a: 1\nb: *k\n",
        "a: |+\n  x\n\n\n",
        "a: |\n  x",
        "a: use </think> to end\neos: </s>",
        "a: <s>old</s>",
        "{ ? a : b }",
    ] {
        let expected: Value = serde_yaml::from_str(reply).unwrap();
        assert_eq!(read(json!({"type": "object"}), reply).document, Some(expected), "{reply}");
    }
}

#[test]
fn what_cannot_be_part_of_the_answer_is_dropped_with_no_warning() {
    for reply in [
        "Sure, here is the record:\nboat: Tern\ncrew: 4\nLet me know if you need more.",
        "Record:\nboat: Tern\ncrew: 4\n\nExplanation:\n- boat: the first name in the text",
        "boat: Tern\ncrew: 4\n\nNote: I assumed that the cook counts.",
        "boat: Tern\ncrew: 4\n\n### Sources\n- The first line",
        "boat: Tern\ncrew: 4\n\n(Source: the first line)",
        "好的，结果如下：\nboat: Tern\ncrew: 4\n\n希望对你有帮助。",
        "Step 1: Find the name.\nStep 2: Count.\nFinal answer: {\"boat\": \"Tern\", \"crew\": 4}",
        "As rows[0] and [2] say, over [0, 1) we get {\"boat\": \"Tern\", \"crew\": 4}.",
        "**The record**\nboat: Tern\ncrew: 4",
        "YAML\nboat: Tern\ncrew: 4",
        "The record for your boat:\n\nBoat: Tern\nCrew: 4",
        "boat: Tern\ncrew: 4\n\nNote: the flag is not mentioned in the text.",
        "crew: 4\nboat: Tern\nLet me know if you need more.",
        "<think>Hm.</think><answer>boat: Tern\ncrew: 4</answer>",
        "The record that you wanted:\n  boat: Tern\n  crew: 4",
        "At first I had crew: 3.\n{\"boat\": \"Tern\", \"crew\": 4}\n\n**Log**: not mentioned",
        "<answer>boat: Tern\ncrew: 4</answer>",
        "crew: 4\nboat: Tern<|im_end|>\n<|endoftext|>",
        "crew: 4\nboat: Tern</s>\n\nThat is all.",
        "\"boat\": \"Tern\",\n\"crew\": 4\n}",
        "```json\n  \"boat\": \"Tern\", \"crew\": 4}\n```",
        "｛\"boat\"：\"Tern\"，\"crew\"：4｝",
    ] {
        let report = read(boat(), reply);
        assert_eq!(
            report.document,
            Some(json!({"boat": "Tern", "crew": 4})),
            "{reply}\n{:?}",
            report.problems
        );
        assert_eq!(warnings(&report), [], "{reply}");
    }
}

#[test]
fn a_key_that_only_introduces_the_answer_is_no_part_of_it() {
    let (open, result) = (json!({"type": ["object", "array"]}), json!({"properties": {"result": {}}}));
    for (schema, reply, document) in [
        (&boat(), "Boat record: {\"crew\": 4}", json!({"crew": 4})),
        (&boat(), "output: {\"crew\": 4}", json!({"crew": 4})),
        (&result, "Result: {\"result\": 4}", json!({"result": 4})),
        (&open, "Output: {\"crew\": 4}", json!({"crew": 4})),
        (&open, "Here it is: {\"crew\": 4}", json!({"crew": 4})),
        (&open, "Here it is: {\"crew\": 4}\n\nStep 1: I counted them.", json!({"crew": 4})),
        (&open, "Crew list:\n[\"Ann\"]", json!(["Ann"])),
        (&open, "Result:\n- 4\n- 9", json!([4, 9])),
        (&open, "Output:\ncrew: 4", json!({"crew": 4})),
        (&open, "Record:\n\ncrew: 4", json!({"crew": 4})),
        (&open, "Error: I cannot help with that.", Value::Null),
    ] {
        assert_eq!(read(schema.clone(), reply).document.unwrap_or_default(), document, "{reply}");
    }
}

#[test]
fn a_stream_and_a_whole_reply_take_the_same_fences() {
    let (pack, answer) = (Pack::from_schema(boat()).unwrap(), json!({"boat": "Tern"}));
    let labels =
        ["", "json", "JSON", "jsonc", "json5", "ndjson", "yml", "text", "md", "js", "python3", "sh", "diff"];
    let mut taken = 0;
    for label in labels {
        for body in ["{\"boat\": \"Tern\"}", "// The boat\n{\"boat\": \"Tern\"}", "# The boat\nboat: Tern"] {
            let (reply, mut stream) = (format!("Here:\n```{label}\n{body}\n```"), pack.stream().unwrap());
            stream.feed(&reply);
            let whole = pack.normalize(&reply).document;
            // Brackets in a YAML fence are shown only at the end, since they may be flow YAML.
            let is_shown = label != "yml" || !body.contains('{');
            assert_eq!(stream.partial(), whole.as_ref().filter(|_| is_shown), "{reply}");
            taken += usize::from(whole.as_ref() == Some(&answer));
        }
    }
    assert_eq!(taken, 31);
}

#[test]
fn every_reader_agrees_on_where_reasoning_ends() {
    let (pack, answer) = (Pack::from_schema(boat()).unwrap(), "```json\n{\"crew\": 4}\n```");
    for (words, is_reasoning) in [
        ("Is it four?</think>", true),
        ("Is it `four`</think>", true),
        ("<THINK>Four.</THINK>", true),
        ("Four, with no `</think>` tag.", false),
        ("Four, with no ``</think>`` tag.", false),
        ("Four, with no \"</think>\" tag.", false),
    ] {
        let reply = format!("{words}\n{answer}");
        let changes = pack.normalize(&reply).changes;
        assert_eq!(changes.iter().any(|change| change.rule == "reasoning"), is_reasoning, "{reply}");
        assert_eq!(split_reply(&reply).text_response.is_empty(), is_reasoning, "{reply}");
        assert_eq!(greenhouse().normalize(&reply).text == answer, is_reasoning, "{reply}");
        let mut stream = pack.stream().unwrap().in_reasoning();
        stream.feed(&reply);
        assert_eq!(stream.partial().is_some(), is_reasoning, "{reply}");
    }
}

#[test]
fn what_may_be_either_is_a_doubt_with_its_line() {
    for (reply, line, keys) in [
        ("Weather: rain all day long\nboat: Tern", 1, 2),
        ("boat: Tern\n\nAnalysis: the hull is sound.", 3, 1),
        ("Analysis: the hull is sound.\n\nboat: Tern", 1, 1),
        ("boat: Tern\n\nBased on: Skua", 3, 2),
        ("Flag Norway\nboat: Tern", 1, 1),
        ("Plan: count them</think>\nboat: Tern", 1, 2),
        ("crew: 4\nFlag Norway", 2, 1),
        ("boat: Tern\n\nWarning: the bilge pump is weak.", 3, 2),
        ("log: |\n  We left at dawn.\n\nThe wind rose at noon.", 4, 1),
        ("{\"boat\": \"Tern\"}\n\n{\"flag\": \"NO\"}", 3, 1),
        ("{\"boat\": \"Tern\"}\nLog: we left at dawn in fog", 2, 1),
    ] {
        let report = guessed(boat(), reply);
        assert_eq!(warnings(&report), [("swallowed-entry", Some(line))], "{reply}");
        assert_eq!(report.document.unwrap().as_object().unwrap().len(), keys, "{reply}");
    }
}

#[test]
fn what_may_be_a_damaged_part_of_the_answer_is_refused_with_its_line() {
    for (reply, line) in [
        ("boat: Tern\nlog: |\nWe left at dawn.", 3),
        ("log: We left\nBefore dawn, in fog.", 2),
        ("log: We left at dawn.\nYou can see the route online.", 2),
        ("log:\nHere is what happened.", 2),
        ("crew 4\nboat: Tern", 1),
        ("{\"boat\": \"Tern\"}\n<crew>4</crew>", 2),
        ("flag:NO\nboat: Tern", 1),
        ("Here is the record: flag: NO\nboat: Tern", 1),
        ("\"crew\": 4,\n\"boat\": \"Tern\"", 1),
        ("{\"boat\": \"Tern\"}\n\n**Crew**: 4", 3),
        ("boat: Tern\n# ... and 3 more fields", 2),
        ("log: \"a\nb </think>\"\nboat: Tern", 1),
    ] {
        assert_eq!(
            read(boat(), reply).problems.first().map(|problem| problem.line),
            Some(Some(line)),
            "{reply}"
        );
    }
}

#[test]
fn json_lines_are_a_list_only_if_all_are_whole() {
    let boats = || json!({"type": "array", "items": boat()});
    for gap in ["\n", ",\n", ""] {
        let reply = format!(r#"{{"crew": 1}}{gap}{{"crew": 2}}"#);
        assert_eq!(read(boats(), &reply).document, Some(json!([{"crew": 1}, {"crew": 2}])));
        assert_eq!(codes(&read(boat(), &reply)), ["ambiguous"]);
        assert_eq!(codes(&read(boats(), &reply.replace('2', "1"))), ["ambiguous"]);
        assert_eq!(codes(&read(boats(), &format!("{reply}{gap}{{\"cr"))), ["cut-off"]);
        assert_eq!(codes(&read(boats(), &format!("```jsonl\n{reply}\n"))), ["cut-off"]);
    }
}

#[test]
fn numbers_in_a_sentence_are_a_list_only_if_it_calls_them_the_answer() {
    let read = |reply| read(json!({"type": "array", "items": {"type": "integer"}}), reply).document;
    assert_eq!(read("The answer is [4, 9]."), Some(json!([4, 9])));
    for more in [
        "[4] * 9",
        "[4, 9]\n16, 25",
        "[4, 9], 16, 25]",
        "-4\n- 9",
        "- 4\n* 9",
        "- 4\n\n• 9",
        "– 4\n\n- 9",
        "I cannot help, but try:\n- 4",
        "I need more facts:\n- 4",
    ] {
        assert_eq!(read(more), None, "{more}");
    }
    assert_eq!(read("Both are squares [4, 9]."), None);
    assert_eq!(read("As sizes[2] shows, there are none:\n[]"), Some(json!([])));
}

#[test]
fn a_comment_in_the_place_of_a_last_item_may_stand_for_more() {
    for (reply, lines) in
        [("[4,\n// other squares\n]", &[2][..]), ("- 4\n# 更多", &[2]), ("- 4\n# other squares\n- 9", &[])]
    {
        let expected: Vec<_> = lines.iter().map(|line| ("omitted-data", Some(*line))).collect();
        assert_eq!(warnings(&guessed(json!({"type": "array"}), reply)), expected, "{reply}");
    }
}
