//! The HTTP client against a loopback server of the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use rulemend::{BoxError, Clock, Completion, HttpModel, Model};
use serde_json::{Value, json};

use crate::common::{Desk, STRATEGY, assert_has};

const KEY: &str = "sk-test-0123456789";

/// Gives the answers in turn, and hands over each request's head and body.
fn serve(answers: Vec<String>) -> (String, Receiver<(String, Value)>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (answer, stream) in answers.into_iter().zip(listener.incoming()) {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            _ = sender.send((head, serde_json::from_slice(&body).unwrap()));
            _ = stream.get_mut().write_all(answer.as_bytes());
        }
    });
    (url, requests)
}

fn answer(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
        body.len()
    )
}

fn saying(message: Value) -> String {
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

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }
}

/// The outcome, the waits in seconds, and the bodies that were sent.
fn ask(answers: Vec<String>) -> (Result<Completion, String>, Vec<f64>, Vec<Value>) {
    let ((url, requests), (clock, waits)) = (serve(answers), channel());
    let outcome = HttpModel::new(&url, "m").api_key(KEY).clock(StillClock(clock)).complete("Hi.");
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
        ("Retry-After: Thu, 01 Jan 1970 00:02:00 GMT\r\n", 120.0),
    ] {
        assert_eq!(ask(vec![answer(429, headers, ""), hello()]).1, [wait]);
    }
    let (outcome, waits, _) = ask(vec![answer(429, "retry-after: 3600\r\n", "")]);
    assert!(outcome.unwrap_err().contains("3600") && waits.is_empty());
}

#[test]
fn errors_with_status_200_or_in_a_list_are_errors() {
    let busy = answer(200, "", json!({"error": {"code": 429, "message": "busy"}}));
    assert_eq!(ask(vec![busy, hello()]).0.unwrap().text, "hello");
    for (fault, words) in [
        (answer(400, "", json!([{"error": {"message": "bad model"}}])), "bad model"),
        (answer(200, "", json!({"error": "no credit"})), "no credit"),
        (answer(200, "", "<html>"), "not JSON"),
        (answer(200, "", json!({"choices": []})), "not a chat completion"),
        (answer(200, "", " ".repeat(17 << 20)), "larger than"),
    ] {
        let (outcome, _, sent) = ask(vec![fault, hello()]);
        assert_has(&outcome.unwrap_err(), words);
        assert_eq!(sent.len(), 1);
    }
}

#[test]
fn the_name_of_the_token_limit_is_switched_once() {
    let demand = answer(400, "", json!({"error": {"message": "Use 'max_completion_tokens' instead."}}));
    let (outcome, _, sent) = ask(vec![demand.clone(), demand, hello()]);
    assert!(outcome.is_err());
    let limits: Value =
        sent.iter().map(|body| json!([body["max_tokens"], body["max_completion_tokens"]])).collect();
    assert_eq!(limits, json!([[4096, null], [null, 4096]]));
}

#[test]
fn a_silent_server_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let model = HttpModel::new(&format!("http://{}", listener.local_addr().unwrap()), "m");
    let outcome = model.timeout(Duration::from_millis(10)).backoff(Duration::ZERO).complete("Hi.");
    assert_has(&outcome.unwrap_err().to_string(), "timed out");
}

#[test]
fn the_command_sends_the_key_and_extra_fields_and_records_neither_key_nor_transport_errors() {
    let (url, requests) = serve(vec![
        answer(503, "", "overloaded"),
        saying(json!({"content": format!("Your key is {KEY}.")})),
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
