//! The HTTP client against a loopback server of the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rulemend::{BoxError, Clock, Completion, HttpModel, Model};
use serde_json::{Value, json};

use crate::common::{Desk, Ended, STRATEGY, assert_has};

const KEY: &str = "sk-test-0123456789";

/// Reads one request, as its head and its body.
pub fn receive(stream: &mut impl Read) -> std::io::Result<(String, Value)> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body).unwrap_or_default()))
}

/// Gives the answers in turn, and hands over each request.
pub fn serve(answers: Vec<String>) -> (String, Receiver<(String, Value)>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (answer, stream) in answers.into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            _ = sender.send(receive(&mut stream).unwrap());
            _ = stream.write_all(answer.as_bytes());
        }
    });
    (url, requests)
}

pub fn answer(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
        body.len()
    )
}

pub fn saying(message: Value) -> String {
    answer(200, "", json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
}

fn hello() -> String {
    saying(json!({"content": "hello"}))
}

struct StillClock(std::sync::mpsc::Sender<f64>);

impl Clock for StillClock {
    fn sleep(&mut self, duration: Duration) -> Result<(), BoxError> {
        Ok(self.0.send(duration.as_secs_f64())?)
    }
}

/// The outcome, the waits in seconds, and the bodies that were sent.
fn ask(answers: Vec<String>) -> (Result<Completion, String>, Vec<f64>, Vec<Value>) {
    let ((url, requests), (clock, waits)) = (serve(answers), channel());
    let outcome = HttpModel::new(&url, "m").api_key(KEY).clock(StillClock(clock)).complete(&"Hi.".into());
    (
        outcome.map_err(|error| error.to_string()),
        waits.try_iter().collect(),
        requests.try_iter().map(|(_, body)| body).collect(),
    )
}

#[test]
fn content_reasoning_and_refusals_in_every_form() {
    let parts = json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}, {"type": "text", "text": "b"}]);
    for (message, text, reasoning, refusal) in [
        (json!({"content": null, "reasoning": "hm"}), "", "hm", None),
        (json!({"content": "", "reasoning_content": "hm"}), "", "hm", None),
        (json!({"content": parts}), "ab", "hm", None),
        (json!({"content": null, "tool_calls": [{"function": {"arguments": "{}"}}]}), "{}", "", None),
        (json!({"content": null, "refusal": "No."}), "", "", Some("No.")),
    ] {
        let reply = ask(vec![saying(message)]).0.unwrap();
        assert_eq!((&*reply.text, &*reply.reasoning, reply.refusal.as_deref()), (text, reasoning, refusal));
    }
    let filtered = ask(vec![answer(400, "", json!({"error": {"code": "content_filter"}}))]).0.unwrap();
    assert_eq!(filtered.finish_reason.as_deref(), Some("content_filter"));
}

#[test]
fn passing_faults_are_retried_with_growing_jittered_waits() {
    let (outcome, waits, _) =
        ask([408, 409, 429, 503].map(|status| answer(status, "", "")).into_iter().chain([hello()]).collect());
    assert_eq!(outcome.unwrap().text, "hello");
    let full = [0.5, 1.0, 2.0, 4.0];
    assert!(
        waits.iter().zip(full).all(|(wait, full)| (full * 0.75..=full).contains(wait)) && waits != full,
        "{waits:?}"
    );
    assert_has(&ask(vec![answer(500, "", "broken"); 5]).0.unwrap_err(), "status 500");
    assert_eq!(ask(vec![String::new(), hello()]).0.unwrap().text, "hello");
}

#[test]
fn the_servers_own_wait_is_obeyed_up_to_two_minutes() {
    for (headers, wait) in [
        ("retry-after: 7\r\n", 7.0),
        ("retry-after: 7\r\nretry-after-ms: 250\r\n", 0.25),
        ("Date: Thu, 01 Jan 1970 00:00:00 GMT\r\nRetry-After: Thu, 01 Jan 1970 00:02:00 GMT\r\n", 120.0),
    ] {
        assert_eq!(ask(vec![answer(429, headers, ""), hello()]).1, [wait]);
    }
    let (outcome, waits, _) = ask(vec![answer(429, "retry-after: 3600\r\n", "")]);
    assert!(outcome.unwrap_err().contains("3600") && waits.is_empty());
}

#[test]
fn errors_with_status_200_or_in_a_list_are_errors() {
    let busy = answer(200, "", json!({"error": {"code": 429, "message": "busy"}}));
    let hollow =
        [json!({"choices": []}), json!({"id": "1", "choices": null})].map(|body| answer(200, "", body));
    for passing in [busy, answer(200, "", "")].into_iter().chain(hollow) {
        assert_eq!(ask(vec![passing, hello()]).0.unwrap().text, "hello");
    }
    for (fault, words) in [
        (answer(400, "", json!([{"error": {"message": "bad model"}}])), "bad model"),
        (answer(200, "", json!({"error": "no credit"})), "no credit"),
        (answer(200, "", "<html>"), "not JSON"),
        (answer(200, "", " ".repeat(17 << 20)), "larger than"),
    ] {
        let (outcome, _, sent) = ask(vec![fault, hello()]);
        assert_has(&outcome.unwrap_err(), words);
        assert_eq!(sent.len(), 1);
    }
}

/// The `json_schema` that `--structured` sends.
fn structured(pack: &rulemend::Pack) -> Value {
    let (url, requests) = serve(vec![hello()]);
    let request = pack.dialogue([rulemend::Message::new("user", "Hi.")]).unwrap().request().unwrap().unwrap();
    HttpModel::new(&url, "m").structured(true).complete(&request).unwrap();
    requests.recv().unwrap().1["response_format"]["json_schema"].take()
}

#[test]
fn structured_output_leaves_out_what_a_grammar_cannot_hold() {
    let schema = json!({
        "type": "object",
        "properties": {
            "pattern": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 5000},
            "code": {"type": "string", "pattern": "^\\d+$", "maxLength": 9},
            "word": {"type": "string", "pattern": "[a-z]"},
            "note": {"title": "Note"},
        },
        "anyOf": [{"required": ["code"]}, {"required": ["word"]}],
    });
    let sent = structured(&rulemend::Pack::from_schema(schema).unwrap());
    let any = ["object", "array", "string", "number", "boolean", "null"];
    let properties = json!({
        "pattern": {"type": "string", "pattern": "^[a-z]+$"},
        "code": {"type": "string", "maxLength": 9},
        "word": {"type": "string"},
        "note": {"title": "Note", "type": any},
    });
    assert_eq!(sent["schema"], json!({"type": "object", "properties": properties}));
    let strategy = structured(&crate::common::repo_pack("strategy"))["schema"].to_string();
    assert!(
        strategy.contains("indicators")
            && !strategy.contains(r#"[{"required""#)
            && !strategy.contains("\\\\d")
    );
}

#[test]
fn strict_is_asked_for_only_within_its_limits() {
    let closed = |properties: Value| {
        let required: Vec<_> = properties.as_object().unwrap().keys().collect();
        json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
    };
    let deep = |levels| (0..levels).fold(json!({"type": "string"}), |inner, _| closed(json!({"a": inner})));
    let wide = |count| closed((0..count).map(|key| (format!("k{key}"), json!({"type": "string"}))).collect());
    let options = |count| closed(json!({"a": {"type": "integer", "enum": (0..count).collect::<Vec<_>>()}}));
    for (within, past) in [(deep(10), deep(11)), (wide(5000), wide(5001)), (options(1000), options(1001))] {
        let strict = |schema| structured(&rulemend::Pack::from_schema(schema).unwrap())["strict"].take();
        assert_eq!((strict(within), strict(past)), (json!(true), json!(false)));
    }
}

#[test]
fn no_limit_of_tokens_is_sent_unless_asked_and_its_name_is_switched_once() {
    let demand = answer(400, "", json!({"error": {"message": "Use 'max_completion_tokens' instead."}}));
    let limits = |set: &dyn Fn(HttpModel) -> HttpModel| -> Value {
        let (url, requests) = serve(vec![demand.clone(), demand.clone(), hello()]);
        assert!(set(HttpModel::new(&url, "m")).complete(&"Hi.".into()).is_err());
        requests
            .try_iter()
            .map(|(_, body)| json!([body["max_tokens"], body["max_completion_tokens"]]))
            .collect()
    };
    let extra = || json!({"max_completion_tokens": 9}).as_object().unwrap().clone();
    assert_eq!(limits(&|model| model), json!([[null, null]]));
    assert_eq!(limits(&|model| model.max_tokens(70)), json!([[70, null], [null, 70]]));
    assert_eq!(limits(&|model| model.extra_body(extra())), json!([[null, 9]]));
    assert_eq!(limits(&|model| model.extra_body(extra()).max_tokens(70)), json!([[null, 70]]));
}

#[test]
fn a_used_up_quota_is_final_and_the_servers_advice_beats_its_status() {
    let daily = json!([{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}, {"retryDelay": "2s"}]);
    let raw = json!({"message": "Provider returned error", "metadata": {"raw": "context too long"}});
    for (fault, words) in [
        (answer(429, "", json!({"error": {"code": "insufficient_quota", "message": "Top up."}})), "Top up."),
        (answer(429, "", json!([{"error": {"message": "x", "details": daily}}])), "daily quota"),
        (answer(503, "x-should-retry: false\r\n", "gone"), "status 503"),
        (answer(400, "", json!({"error": raw})), "context too long"),
    ] {
        assert_has(&ask(vec![fault, hello()]).0.unwrap_err(), words);
    }
    assert!(ask(vec![answer(400, "x-should-retry: true\r\n", ""), hello()]).0.is_ok());
    let wait = json!({"error": {"details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "34.5s"}]}});
    assert_eq!(ask(vec![answer(429, "", wait), hello()]).1, [34.5]);
}

#[test]
fn a_reply_is_never_changed_and_an_error_loses_only_a_real_key() {
    let outcome = |key: &str, answer: String| {
        let reply = HttpModel::new(&serve(vec![answer]).0, "m").api_key(key).complete(&"Hi.".into());
        reply.map_or_else(|error| error.to_string(), |reply| reply.text)
    };
    let (text, fault) = ("status: placeholder", |text: &str| answer(401, "", json!({"error": text})));
    assert_eq!(outcome("placeholder", saying(json!({"content": text}))), text);
    assert_has(&outcome("e", fault("the model is expensive")), "the model is expensive");
    assert_has(&outcome(KEY, fault(&format!("{KEY} is wrong"))), "[key] is wrong");
}

fn generate(answers: Vec<String>, config: &str, flags: &[&str]) -> (Ended, Vec<(String, Value)>) {
    let ((url, requests), desk) = (serve(answers), Desk::new());
    desk.write("n.json", r#"{"type": "object", "properties": {"n": {"type": "integer"}}}"#);
    desk.write("rulemend.toml", format!("schema = 'n.json'\nmodel = 'm'\nbackoff = 0\n{config}"));
    let ended = desk.run(&[&["generate", "--task=Count 3.", "--report", "--base-url", &url], flags].concat());
    (ended, requests.try_iter().collect())
}

#[test]
fn the_command_keeps_the_system_prompt_and_sums_the_tokens() {
    let counted = |text: &str| {
        let usage = json!({"prompt_tokens": 50, "completion_tokens": 4});
        answer(200, "", json!({"choices": [{"message": {"content": text}}], "usage": usage}))
    };
    let config = "[extra_body]\nmodel = 'other'\nmessages = []";
    let (ended, sent) = generate(vec![counted("n: many"), counted("n: 3")], config, &["--system=Be brief."]);
    assert_eq!(ended.json()["usage"], json!({"input_tokens": 100, "output_tokens": 8}));
    assert!(ended.stderr.contains("`model`") && ended.stderr.contains("`messages`"), "{}", ended.stderr);
    let chat = sent[1].1["messages"].as_array().unwrap();
    assert_eq!(
        chat.iter().map(|turn| &turn["role"]).collect::<Vec<_>>(),
        ["system", "user", "assistant", "user"]
    );
    assert_eq!(
        [&chat[0]["content"], &chat[2]["content"], &sent[1].1["model"]],
        ["Be brief.", "n: many", "m"]
    );
}

#[test]
fn structured_output_is_asked_for_and_still_checked() {
    let replies = [r#"{"n": "many"}"#, r#"{"n": 3}"#].map(|text| saying(json!({"content": text})));
    let (ended, sent) = generate(replies.into(), "", &["--structured"]);
    assert_eq!((&ended.json()["document"], sent.len()), (&json!({"n": 3}), 2));
    assert_eq!(sent[0].1["response_format"]["json_schema"]["schema"]["properties"]["n"]["type"], "integer");

    let lack = answer(400, "", json!({"error": {"message": "This response_format type is unavailable"}}));
    assert_has(&generate(vec![lack], "", &["--structured"]).0.exits(2).stderr, "no structured output");
    let ignored = generate(vec![saying(json!({"content": "Sure!\n\nn: 3"}))], "", &["--structured"]).0;
    assert_has(&ignored.stderr, "ignored --structured");
}

#[test]
fn a_header_is_sent_and_kept_secret() {
    let echo = answer(401, "", json!({"error": format!("{KEY} has expired")}));
    let (ended, sent) = generate(vec![echo], "", &["--header", &format!("api-key: {KEY}")]);
    assert_has(&sent[0].0, &format!("api-key: {KEY}\r\n"));
    assert_has(&ended.exits(2).stderr, "[key] has expired");
    assert!(!generate(Vec::new(), "", &["--header", KEY]).0.exits(2).stderr.contains(KEY));
}

#[test]
fn a_silent_server_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let model = HttpModel::new(&format!("http://{}", listener.local_addr().unwrap()), "m");
    let outcome = model.timeout(Duration::from_millis(10)).backoff(Duration::ZERO).complete(&"Hi.".into());
    assert_has(&outcome.unwrap_err().to_string(), "timed out");
}

#[test]
fn the_command_sends_the_key_and_extra_fields_and_records_neither_key_nor_transport_errors() {
    let (url, requests) = serve(vec![
        answer(503, "", "overloaded"),
        saying(json!({"content": "One moment."})),
        saying(json!({"content": STRATEGY})),
        answer(401, "", json!({"error": {"message": format!("{KEY} is wrong")}})),
    ]);
    let desk = Desk::new();
    desk.write(
        "rulemend.toml",
        "model = 'm'\nbackoff = 0\nhistory_db = 'runs.db'\n[extra_body]\ntemperature = 0.5",
    );
    let run = || {
        desk.call(&["generate", "--task=x", "--report"])
            .env("OPENAI_BASE_URL", &url)
            .env("OPENAI_API_KEY", KEY)
            .run()
    };
    let (valid, refused) = (run().exits(0), run().exits(2));
    assert_eq!(valid.json()["attempts"].as_array().unwrap().len(), 2);
    for (head, body) in requests.try_iter() {
        assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}")));
        assert!(body["temperature"] == 0.5 && !body.to_string().contains("overloaded"));
    }
    let history = String::from_utf8_lossy(&std::fs::read(desk.path("runs.db")).unwrap()).into_owned();
    assert!(![valid.stdout, valid.stderr, refused.stderr, history].concat().contains(KEY));
}
