//! Small replies in tables: what each is read as, or why it is refused. The snapshots show whole reports.

use std::sync::LazyLock;

use rulemend::Pack;
use serde_json::{Value, json};

use crate::common::{codes, guess, repo_pack};

static TICKET: LazyLock<Pack> = LazyLock::new(|| repo_pack("any-schema"));

#[test]
fn titles_are_read_exactly() {
    for (reply, title) in [
        (r#"{"title": "a\u00e9\ud83d\ude00\/\b", "floor": 1}"#, "aé😀/\u{8}"),
        (r#"{'title': 'it\'s "on"', 'floor': 1}"#, "it's \"on\""),
        ("{'title': 'it's on', 'floor': 1}", "it's on"),
        ("{“title”: “on”, “floor”: 1}", "on"),
        (r#"{"title": "C:\dir\sub", "floor": 1}"#, r"C:\dir\sub"),
        (r#"{"title": "say "hi" now", "floor": 1}"#, r#"say "hi" now"#),
        ("{/* a */ \"title\": \"x\", # b\n \"floor\": 1, }", "x"),
        ("{title: on, floor: 1}", "on"),
        ("```js\n{title: 'x', floor: 1};\n```", "x"),
        ("```json {\"title\": \"x\", \"floor\": 1}```", "x"),
        ("<answer>{\"title\": \"x\", \"floor\": 1}</answer>", "x"),
        ("[{\"title\": \"x\", \"floor\": 1}]", "x"),
        ("title: 0x1F\nfloor: 1", "0x1F"),
        ("title: 1e3\nfloor: 1", "1e3"),
        ("title: True\nfloor: 1", "True"),
        ("title: !!str 12\nfloor: !!int 1", "12"),
        ("title: [draft] lift\nfloor: 1", "[draft] lift"),
        ("title: *urgent* lift\nfloor: 1", "*urgent* lift"),
        ("title: \"Lift\" is stuck\nfloor: 1", "\"Lift\" is stuck"),
        ("title: 'it's on'\nfloor: 1", "it's on"),
        ("title: !important lift repair\nfloor: 1", "!important lift repair"),
        ("title: != 5\nfloor: 1", "!= 5"),
        ("title: ! 5\nfloor: !!int '1'", "5"),
        ("title: !name 'x'\nfloor: 1", "x"),
        ("floor: 1\n&k !!str title: x\nother: *k", "x"),
        ("title: x\nrooms: !!seq\n- a\nnote: a: b\nfloor: 1", "x"),
        ("title: x\nfloor: 1\nreporter: {phone: '1', ext, name: a} # may be omitted", "x"),
        ("title: x\nfloor: 1\n'a # ... more': 1", "x"),
        ("ti\\_tle: x\nfloor: 1", "x"),
        ("title: >50 kg\nfloor: 1", ">50 kg"),
        ("title: été: chaud\nfloor: 1", "été: chaud"),
        ("title: Lift: stuck\n  since noon\nfloor: 1", "Lift: stuck since noon"),
        ("title: Lift\n  \x0cstuck at the: café\nfloor: 1", "Lift stuck at the: café"),
        ("title: |\n  a: b: c\nnote: x: y\nfloor: 1", "a: b: c\n"),
        ("title: \"a\n  b\"\nnote: x: y\nrooms: [a,\n  b]\nfloor: 1", "a b"),
        ("%YAML 1.2\n---\ntitle: x\nfloor: 1\n...\n", "x"),
        ("Title: x\nFloor: 1", "x"),
        ("title: #532 is back\nfloor: 1", "#532 is back"),
        ("title: wait...\nfloor: 1\nrooms: ['...']", "wait..."),
        (r#"{"title": "x", "floor": 1} Send it with {"retries": 2}."#, "x"),
        ("Here:\n{\n\u{a0}\u{a0}title\u{a0}: 'x',\n\u{a0}\u{a0}floor: 1\n}", "x"),
        ("title: \"a\\tb\\x41\\u00e9\"\nnote: x: y\nfloor: 1", "a\tbAé"),
        ("title: \"\\ud83d\\ude00\"\nfloor: 1", "😀"),
        ("title: \"C:\\dir\"\nfloor: 1", r"C:\dir"),
        ("note: &t x\ntitle: *t\nother: a: b\nfloor: 1", "x"),
        ("{\u{a0}\"title\":\u{a0}\"x\", \"floor\": 1}", "x"),
    ] {
        let report = if reply.contains(": !") { guess(&TICKET, reply) } else { TICKET.normalize(reply) };
        let read = report.document.as_ref().map(|document| (&document["title"], &document["floor"]));
        assert_eq!(read, Some((&json!(title), &json!(1))), "{reply}\n{:?}", report.problems);
    }
}

#[test]
fn what_has_no_one_reading_is_refused() {
    for (reply, code) in [
        (r#"{"title": "x", "floor": 1"#, "cut-off"),
        (r#"{"title": "x\"#, "cut-off"),
        ("{\u{a0}\"old\":\u{a0}{\"title\": \"x\", \"floor\": 1},\u{a0}\"new\":\u{a0}", "cut-off"),
        ("{\"title\": \"x\", /* open", "cut-off"),
        (r#"{"title": "x", "floor": 1]"#, "syntax"),
        (r#"{"title": "x", "floor": undefined}"#, "syntax"),
        (r#"{"title": "x", "floor": }"#, "syntax"),
        (r#"{"title": "x" "floor" 1}"#, "syntax"),
        (r#"{"title": "\ud83d", "floor": 1}"#, "syntax"),
        (r#"{"title": "x", "floor": 1}, "cost": 2}"#, "syntax"),
        (r#"{"title": "x", "floor": 1.5}"#, "type"),
        (r#"{"title": "x", "floor": "3,14"}"#, "type"),
        (r#"{"title": "x", "floor": "about 3"}"#, "type"),
        (r#"{"title": "x", "floor": true}"#, "type"),
        (r#"{"title": null, "floor": 1}"#, "type"),
        (r#"{"title": "x", "floor": 1, "state": "not open"}"#, "option"),
        (r#"{"title": "x", "floor": 1, "due_date": "2031-02-30"}"#, "pattern"),
        (r#"{"title": "x", "floor": 1, "dueDate": "2031-02-03", "due_date": "2031-02-04"}"#, "conflict"),
        ("title: x\nfloor: 1\n<<: 3", "syntax"),
        ("title: !urgent lift\nfloor: 1", "syntax"),
        ("title: x\nfloor: !!int one", "syntax"),
        ("title: x\nfloor: 1\nreporter: {name: Lee, Kim}", "syntax"),
        ("title: x\nfloor: 1\nrooms: [€2,400, hall]", "grouped-number"),
        ("title: x\nrooms:\n  - a\n  # ... 20 more\nfloor: 1", "syntax"),
        ("title: x\nrooms: [a] # 其余房间省略\nfloor: 1", "syntax"),
        (r#"{"title": "x", "floor": 1, "rooms": ["a" /* 12 other rooms not shown */]}"#, "syntax"),
        ("title: x\nfloor: 1\nrooms: [a, b, ...]", "syntax"),
        ("title: x\nfloor: 1\nrooms:\n  - a\n  - …", "syntax"),
        ("title: x\nfloor: 1\nrooms:\n  1. hall\n  2. attic", "type"),
        ("title: x\nfloor: 1\nrooms:\n  hall\n  attic", "type"),
        ("title: #ask the caller\nfloor: 1", "type"),
        ("title: x\nfloor: 1\n\nNote: tell me if you need more.", "ambiguous"),
        (r#"For example {"title": "x", "floor": 1}. My answer: {"floor": 2}"#, "required"),
        ("title: x\nfloor: 1\n---\ntitle: y\nfloor: 1", "ambiguous"),
        ("```yaml\ntitle: \"x\nfloor: 1\n```", "syntax"),
        ("```yaml\nreporter:\n    - name: a\n\t- é: 1\n    phone: x\ntitle: a\nfloor: 1\n```", "syntax"),
        ("<think>title: x\nfloor: 1</think>", "no-answer"),
        ("\0\0\0", "binary"),
    ] {
        assert_eq!(codes(&TICKET.normalize(reply)), [code], "{reply}");
    }
}

#[test]
fn text_that_may_have_been_data_is_a_doubt() {
    for (reply, warning) in [
        ("title: x\nfloor: 1\nrooms:\n  - a\n    - b", Some(("swallowed-entry", 4))),
        ("title: !Ref 'x'\nfloor: 1", Some(("swallowed-tag", 1))),
        ("title: x\nfloor: 1\nrooms:\n  - #12", None),
        ("title: |\n  # ... and so on\n  end\nfloor: 1", None),
        ("Hello!\nSummary: the lift is stuck\ntitle: x\nfloor: 1", Some(("swallowed-entry", 2))),
        ("Summary: the lift is stuck\n\ntitle: x\nfloor: 1", Some(("swallowed-entry", 1))),
    ] {
        let report = guess(&TICKET, reply);
        let found = report.warnings.first().map(|found| (&*found.code, found.line.unwrap()));
        assert_eq!((found, report.document.is_some()), (warning, true), "{reply}");
    }
}

#[test]
fn a_key_that_lost_its_indentation_does_not_replace_its_parent() {
    let home = json!({"type": "object", "properties": {"city": {}}});
    let pack = Pack::from_schema(json!({"properties": {"home": home, "name": {}}})).unwrap();
    assert_eq!(codes(&pack.normalize("name: a\nhome:\ncity: Oslo")), ["ambiguous"]);
    assert_eq!(pack.normalize("home:\nname: a").document, Some(json!({"name": "a"})));
    assert_eq!(codes(&pack.normalize("name: a\nhome: null\ncity: Oslo")), ["misplaced-key"]);
    let pack = Pack::from_schema(json!({"properties": {"labels": {"type": "object"}}})).unwrap();
    assert_eq!(codes(&pack.normalize("labels:\ntier: gold")), ["ambiguous"]);
}

#[test]
fn a_no_break_space_after_a_key_is_named() {
    let problem = TICKET.normalize("```yaml\ntitle:\u{a0}x\nfloor: 1\n```").problems.remove(0);
    assert!(problem.message.contains("no-break space") && problem.line == Some(2), "{problem}");
}

#[test]
fn keys_that_look_like_markup_read_back_from_our_yaml() {
    for key in ["~~~rooms", "```rooms", "</think>", "[/THINK]"] {
        let document = json!({"title": "x", "floor": 1, "extra": {key: null}});
        assert_eq!(TICKET.normalize(&rulemend::to_yaml(&document)).document, Some(document));
    }
}

#[test]
fn entries_that_look_like_talk_read_back_from_our_yaml() {
    let pack = Pack::from_schema(json!(true)).unwrap();
    for document in [
        json!({"Here is one": 1, "last": "word<eos>"}),
        json!({"Output": [1]}),
        json!({"a": {"b: > c".repeat(200): 1}}),
        json!({"a\tb": 1, "c": "true}"}),
        json!({"Reply": "I cannot help with that."}),
        json!({"a": "two\nlines</s>\n"}),
    ] {
        let report = pack.normalize(&rulemend::to_yaml(&document));
        assert_eq!((report.document, report.changes), (Some(document), vec![]));
    }
}

#[test]
fn coercion_follows_every_way_of_combining_schemas() {
    let integer = || json!({"type": "integer"});
    let rows: [(Value, &str, Value); 12] = [
        (
            json!({"allOf": [{"properties": {"a": integer()}}, {"properties": {"b": integer()}}]}),
            r#"{"a": "1", "b": "2"}"#,
            json!({"a": 1, "b": 2}),
        ),
        (
            json!({"patternProperties": {"^n": integer()}}),
            r#"{"n1": "1", "s": "2"}"#,
            json!({"n1": 1, "s": "2"}),
        ),
        (json!({"additionalProperties": integer()}), r#"{"a": "1"}"#, json!({"a": 1})),
        (
            json!({"type": "array", "prefixItems": [integer(), {"type": "string"}]}),
            r#"["1", 2]"#,
            json!([1, "2"]),
        ),
        (
            json!({"properties": {"a": {"$ref": "#it"}}, "$defs": {"x": {"$anchor": "it", "type": "integer"}}}),
            r#"{"a": "1"}"#,
            json!({"a": 1}),
        ),
        (
            json!({"$id": "https://a.test/r", "properties": {"a": {"$ref": "n"}}, "$defs": {"x": {"$id": "n", "type": "integer"}}}),
            r#"{"a": "1"}"#,
            json!({"a": 1}),
        ),
        (
            json!({"properties": {"a": {"$ref": "#/$defs/a%20b"}}, "$defs": {"a b": integer()}}),
            r#"{"a": "1"}"#,
            json!({"a": 1}),
        ),
        (
            json!({"properties": {"a": {}}, "dependentSchemas": {"a": {"properties": {"b": integer()}}}}),
            r#"{"a": 0, "b": "1"}"#,
            json!({"a": 0, "b": 1}),
        ),
        (
            json!({"properties": {"a": {"anyOf": [integer(), {"type": "null"}]}}}),
            r#"{"a": "1"}"#,
            json!({"a": 1}),
        ),
        (
            json!({"properties": {"a": {"enum": [1, 2]}, "b": {"const": "x_y"}, "c": {"enum": ["1"]}}}),
            r#"{"a": "2", "b": "X Y", "c": 1}"#,
            json!({"a": 2, "b": "x_y", "c": "1"}),
        ),
        (json!({"type": "boolean"}), "True", json!(true)),
        (json!({"type": "number"}), "```\n2.5\n```", json!(2.5)),
    ];
    for (schema, reply, expected) in rows {
        assert_eq!(
            Pack::from_schema(schema.clone()).unwrap().normalize(reply).document,
            Some(expected),
            "{schema}"
        );
    }
}

#[test]
fn a_schema_never_reaches_for_another_document() {
    assert!(Pack::from_schema(json!({"$ref": "file:///no/such/schema.json"})).is_err());
    assert!(Pack::from_schema(json!({"type": "strnig"})).is_err());
}
