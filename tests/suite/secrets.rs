//! The value of a `writeOnly` field is in the document, and nowhere else.

use rulemend::{Options, Pack, Problem};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has};

fn schema() -> Value {
    let token = json!({"type": "string", "writeOnly": true, "pattern": "^[a-z0-9 ]+$"});
    json!({"type": "object", "required": ["host"], "properties": {
        "host": {"type": "string", "format": "hostname"},
        "api_token": {"anyOf": [token, {"type": "null"}]},
        "codes": {"type": "array", "items": {"type": "integer", "maximum": 9999, "writeOnly": true}},
    }})
}

#[test]
fn no_message_or_change_shows_a_secret() {
    let pack = Pack::from_schema(schema()).unwrap();
    let long = format!("{{\"host\": \"a\", \"api_token\": \"{}\"}}", "Zq7\\\"é".repeat(30));
    for (reply, secret) in [
        ("host: a\napi_token: Zq7", "Zq7"),
        ("host: a\nApiToken: 70415", "70415"),
        ("host: a\napi_token: 70415", "70415"),
        ("host: a\napi_token: zq7\napi_token: xv9", "xv9"),
        ("host: a\napi_token: zq7\napiToken: xv9", "zq7"),
        ("host: a\napi_token: zq7: xv9 # k2m", "xv9"),
        ("host: a\ncodes: ['7041', 70415]", "7041"),
        ("{'host': 'a', 'api_token': 'zq7", "zq7"),
        ("{\"host\": \"a\" \"api_token\" = = zq7xv9}", "zq7xv9"),
        ("The token is zq7xv9, as you asked.", "zq7xv9"),
        ("It is zq7xv9:\n```json\n{\"host\": \"a\"}\n```", "zq7xv9"),
        (r#""{\"host\": \"a\", \"api_token\": \"zq7\"}""#, "zq7"),
        (&long, "Zq7"),
    ] {
        let mut strict = Options::default();
        strict.strict = true;
        for report in [pack.normalize(reply), pack.normalize_with(reply, &strict)] {
            let told =
                format!("{:?}", (&report.changes, &report.problems, &report.warnings, &report.retry_prompt));
            assert!(told.contains("***") || !report.problems.is_empty(), "{reply}: {told}");
            assert!(!told.contains(secret), "{reply}: {told}");
        }
    }
}

#[test]
fn the_document_and_the_other_fields_are_not_masked() {
    let pack = Pack::from_schema(schema()).unwrap();
    let report = pack.normalize("host: a\napi_token: 70415");
    assert_eq!(report.document, Some(json!({"host": "a", "api_token": "70415"})));
    let refused = pack.reject(report, vec![Problem::new("revoked", "/api_token", "70415 was revoked")]);
    assert_eq!(refused.problems[0].message, "*** was revoked");
    let report = pack.normalize("host: not a host\napi_token: ZQ");
    assert_has(&report.problems[0].message, "found \"not a host\"");
    assert_has(&report.problems[1].message, "found \"***\"; expected a string matching");
}

#[test]
fn the_command_neither_prints_nor_records_a_secret() {
    let desk = Desk::new();
    desk.write("login.json", schema().to_string());
    desk.write("reply.txt", "host: []\napi_token: 70415");
    let model = "sh -c 'cat >> prompts.txt; cat reply.txt'";
    let shared = ["--schema", "login.json"];
    let generate = [
        "generate",
        "--task",
        "Sign in.",
        "--model-command",
        model,
        "--backoff",
        "0",
        "--history-db",
        "runs.db",
    ];
    for call in [&generate[..], &["normalize", "--explain", "reply.txt"]] {
        let ended = desk.run(&[call, &shared].concat()).exits(1);
        assert!(ended.stderr.contains("/host") && !ended.stderr.contains("70415"), "{}", ended.stderr);
    }
    assert_has(&desk.read("prompts.txt"), "/host");
    for file in ["prompts.txt", "runs.db"] {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(desk.path(file)).unwrap()).contains("70415"),
            "{file}"
        );
    }
}

#[test]
fn a_stream_hides_secret_items_whose_list_also_has_a_union() {
    let sizes = json!([{"minItems": 2}, {"maxItems": 0}]);
    let codes = json!({"type": "array", "items": {"type": "string", "writeOnly": true}, "anyOf": sizes});
    let mut stream = Pack::from_schema(json!({"properties": {"codes": codes}})).unwrap().stream().unwrap();
    stream.feed(r#"{"codes": ["first-code", "second-"#);
    assert_eq!(stream.partial(), Some(&json!({"codes": []})));
}
