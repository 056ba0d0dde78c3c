//! `Parser` and `Toolset`: their policies, a caller's checks, the cache, and packs in memory.

use rulemend::{Error, Message, Pack, Parser, Policy, Problem, Reply, Status, Toolset};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has, codes};

fn stay() -> Value {
    json!({"type": "object", "required": ["nights"], "properties": {"nights": {"type": "integer"}}})
}

fn hotel() -> Toolset {
    Toolset::new(
        &json!([{"name": "book", "input_schema": stay()}, {"name": "leave", "input_schema": stay()}]),
    )
    .unwrap()
}

fn policy(change: impl FnOnce(&mut Policy)) -> Policy {
    let mut policy = Policy::default();
    change(&mut policy);
    policy
}

fn at_most_a_week(stay: &Value) -> Vec<Problem> {
    let is_long = stay["nights"].as_u64().unwrap() > 7;
    Vec::from_iter(is_long.then(|| Problem::new("too-long", "/nights", "a stay has 7 nights at most")))
}

#[test]
fn a_policy_holds_for_every_reply_and_a_fact_for_one() {
    let parser = Parser::new(stay()).unwrap().policy(policy(|policy| policy.strict = true)).unwrap();
    assert_eq!(codes(&parser.try_parse(Reply::from("nights: 3").finish_reason("length"))), ["cut-off"]);
    assert_eq!(
        parser.try_parse(Reply::from("nights: 3").source("Four nights.")).problems[0].code,
        "ungrounded"
    );
    assert_eq!(parser.try_parse("nights: 3").warnings, []);

    let (mut stream, mut dialogue) = (parser.stream(), parser.dialogue([Message::new("user", "3 nights.")]));
    stream.feed("nights: '3'");
    let fed = dialogue.feed("nights: '3'").unwrap().report.clone();
    for report in [parser.try_parse(&json!({"nights": "3"})), stream.finish(&Default::default()), fed] {
        assert_eq!(codes(&report), ["strict"]);
    }
    let tools = hotel().policy(policy(|policy| policy.strict = true)).unwrap();
    assert_eq!(codes(&tools.try_parse(&openai_call(r#"{"nights": "3"}"#)).report), ["strict"]);
}

#[test]
fn a_code_that_is_no_doubt_cannot_be_allowed() {
    let unknown = || policy(|policy| policy.allow = vec!["unknown-argumnt".into()]);
    for error in [Parser::new(stay()).unwrap().policy(unknown()).err(), hotel().policy(unknown()).err()] {
        assert!(matches!(&error, Some(Error::Input(why)) if why.contains("`unknown-argument`")), "{error:?}");
    }
}

#[test]
fn a_check_sees_only_valid_documents_and_its_problems_go_to_the_model() {
    let no_odd =
        |stay: &Value| Vec::from_iter((stay["nights"] == 5).then(|| Problem::new("odd", "", "not 5")));
    let parser = Parser::new(stay()).unwrap().check(at_most_a_week).check(no_odd);
    assert_eq!(parser.parse::<Value>("Nights: '3'").unwrap(), json!({"nights": 3}));
    assert_eq!(codes(&parser.try_parse("nights: many")), ["type"]);
    assert_eq!(codes(&parser.try_parse("nights: 5")), ["odd"]);
    let report = parser.try_parse("# the stay\nnights: '30'");
    assert_eq!(
        (codes(&report), report.problems[0].line, &report.document),
        (vec!["too-long"], Some(2), &None)
    );

    let mut dialogue = parser.dialogue([Message::new("user", "A long stay.")]);
    dialogue.feed("nights: 30").unwrap();
    assert_has(&dialogue.request().unwrap().unwrap().prompt, "7 nights at most");
}

#[test]
fn a_check_of_calls_is_told_the_tool_and_stops_them_all() {
    let tools = hotel().check(|name, stay| if name == "book" { at_most_a_week(stay) } else { Vec::new() });
    assert_eq!(tools.parse("[leave(nights=30), book(nights=2)]").unwrap().len(), 2);
    let read = tools.try_parse("[leave(nights=2), Book(nights=30)]");
    assert_eq!(
        (codes(&read.report), &*read.report.problems[0].pointer),
        (vec!["too-long"], "/1/arguments/nights")
    );
    assert!(read.calls.iter().all(|call| call.arguments.is_none()));
    assert_has(read.calls[1].message.as_ref().unwrap(), "7 nights at most");
    let odd_code = hotel().check(|_, _| vec![Problem::new("no-call", "", "not today")]);
    assert!(!odd_code.try_parse("[book(nights=2)]").has_no_call());
}

#[test]
fn a_check_cannot_put_a_secret_into_the_prompt() {
    let schema = json!({"properties": {"pin": {"type": "string", "writeOnly": true}}});
    let weak = |card: &Value| vec![Problem::new("weak", "/pin", format!("{} is too weak", card["pin"]))];
    let report = Parser::new(schema).unwrap().check(weak).try_parse("pin: hunter22");
    assert_eq!(codes(&report), ["weak"]);
    assert!(!json!(report).to_string().contains("hunter22"), "{report:?}");
}

#[test]
fn the_cache_tells_apart_what_differs() {
    let prompt = |schema| {
        let dialogue = Parser::new(schema).unwrap().dialogue([Message::new("user", "Go.")]);
        dialogue.request().unwrap().unwrap().prompt
    };
    let [first, second] = [["zebra", "apple"], ["apple", "zebra"]]
        .map(|[a, b]| prompt(json!({"properties": {a: {"type": "string"}, b: {"type": "string"}}})));
    assert!(first.find("zebra") < first.find("apple") && second.find("apple") < second.find("zebra"));

    let (plain, list) =
        (Pack::from_schema(stay()).unwrap(), json!([{"name": "book", "input_schema": stay()}]));
    let small = plain.with_limit("reply_bytes", 5).unwrap();
    for (pack, status) in [(&plain, Status::Valid), (&small, Status::Rejected), (&plain, Status::Valid)] {
        assert_eq!(pack.with_schema(stay()).unwrap().normalize("nights: 3").status, status);
        let read = pack.toolset(&list).unwrap().try_parse(r#"{"name": "book", "arguments": {"nights": 3}}"#);
        assert_eq!(read.report.status, status);
    }
}

fn renaming_to(key: &str) -> String {
    format!("format = 1\n[[rule]]\nid = 'r'\nwhy = 'w'\nselect = '$'\nrename = {{ days = '{key}' }}\n")
}

#[test]
fn a_load_sees_an_edit_and_leaves_earlier_packs_as_they_were() {
    let desk = Desk::new();
    let manifest = desk.write("pack.toml", "format = 1\ninclude = ['more.toml']");
    desk.write("more.toml", renaming_to("nights"));
    let (old, twin) = (Pack::load(&manifest).unwrap(), Pack::load(&manifest).unwrap());
    let parser = old.parser().unwrap();
    desk.write("more.toml", renaming_to("length"));
    assert_eq!(Pack::load(&manifest).unwrap().normalize("days: 1").document, Some(json!({"length": 1})));
    assert_eq!(parser.try_parse("days: 1").document, Some(json!({"nights": 1})));
    old.reload().unwrap();
    assert_eq!(parser.try_parse("days: 1").document, Some(json!({"length": 1})));
    assert_eq!(
        old.with_schema(json!(true)).unwrap().normalize("days: 1").document,
        Some(json!({"length": 1}))
    );
    assert_eq!(twin.normalize("days: 1").document, Some(json!({"nights": 1})));
}

#[test]
fn a_pack_is_assembled_from_files_in_memory() {
    let files = [
        (
            "hotel/rules/hotel.toml",
            "\u{feff}format = 1\r\nextend = '../../base'\r\nschema = '../stay.json'".into(),
        ),
        ("base/rules/base-pack.toml", renaming_to("nights")),
        ("hotel/stay.json", json!({"$ref": "parts/stay.json"}).to_string()),
        ("hotel/parts/stay.json", stay().to_string()),
    ];
    let pack = Pack::from_files("hotel", files.clone()).unwrap();
    pack.reload().unwrap();
    let restored: Pack = serde_json::from_value(json!(pack)).unwrap();
    for pack in [pack.with_limit("depth", 9).unwrap(), restored, pack] {
        assert_eq!(pack.normalize("days: '3'").document, Some(json!({"nights": 3})));
    }
    // The disk has this file, and is not asked.
    let error = Pack::from_files("rules/strategy.toml", files).unwrap_err();
    assert_has(&error.to_string(), "cannot read rules/strategy.toml: there is no such file");
}

#[test]
fn a_dialogue_keeps_images_and_tool_results_and_draws_on_the_results() {
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAA"}});
    let result = json!({"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "12 nights"}]});
    let chat = json!([
        {"role": "user", "content": [{"type": "text", "text": "Look."}, image], "name": "guest"},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "t1"}]},
        {"role": "user", "content": [result, {"type": "text", "text": "Book that.", "cache_control": {}}]},
    ]);
    let messages: Vec<Message> = serde_json::from_value(chat.clone()).unwrap();
    let mut dialogue = Parser::new(stay()).unwrap().dialogue(messages).grounded(true);
    let sent = json!(dialogue.request().unwrap().unwrap().messages);
    assert_eq!([&sent[0], &sent[1], &sent[2]["content"][0]], [&chat[0], &chat[1], &result]);
    assert_eq!(sent[2]["content"][1]["cache_control"], json!({}));
    for part in ["Book that.", "nights"] {
        assert_has(sent[2]["content"][1]["text"].as_str().unwrap(), part);
    }
    assert_eq!(dialogue.feed("nights: 12").unwrap().report.warnings, []);
    assert!(serde_json::from_value::<Message>(json!({"role": "user", "content": 5})).is_err());
}

fn after(reply: Reply<'_>) -> Option<Value> {
    let mut dialogue = hotel().dialogue([Message::new("user", "Book.")]);
    dialogue.feed(reply).unwrap();
    dialogue.request().map(|request| json!(request.messages[1..]))
}

fn openai_call(arguments: &str) -> Value {
    let call = json!({"id": "c1", "type": "function", "function": {"name": "book", "arguments": arguments}});
    json!({"choices": [{"message": {"role": "assistant", "content": null, "tool_calls": [call]}, "finish_reason": "tool_calls"}]})
}

#[test]
fn a_rejected_call_is_answered_in_its_providers_form() {
    let reply = openai_call(r#"{"nights": "many"}"#);
    let turns = after((&reply).into()).unwrap();
    assert_eq!(
        turns[0],
        json!({"role": "assistant", "tool_calls": reply["choices"][0]["message"]["tool_calls"]})
    );
    assert_eq!([&turns[1]["role"], &turns[1]["tool_call_id"]], ["tool", "c1"]);
    assert_has(turns[1]["content"].as_str().unwrap(), "expected an integer");

    let uses = ["t1", "t2"].map(|id| json!({"type": "tool_use", "id": id, "name": "book", "input": {}}));
    let turns =
        after((&json!({"role": "assistant", "content": uses, "stop_reason": "tool_use"})).into()).unwrap();
    assert_eq!(turns[0], json!({"role": "assistant", "content": uses}));
    let results = turns[1]["content"].as_array().unwrap().iter().map(|result| &result["tool_use_id"]);
    assert_eq!(Vec::from_iter(results), ["t1", "t2"]);

    // A server would refuse to take these back as calls.
    for (reply, said) in
        [(&openai_call(r#"{"nights": "#), "nights"), (&json!("[book()]"), "[book()]"), (&json!(""), "…")]
    {
        let turns = after(reply.into()).unwrap();
        assert_has(turns[0]["content"].as_str().unwrap(), said);
        assert_eq!((turns[0].get("tool_calls"), &turns[1]["role"]), (None, &json!("user")));
    }
}

#[test]
fn a_dialogue_of_tools_ends_at_calls_an_answer_a_refusal_or_its_last_attempt() {
    let refused = Reply::from("").finish_reason("content_filter");
    for reply in [(&openai_call("{'nights': '2'}")).into(), "We are full.".into(), refused] {
        assert_eq!(after(reply), None);
    }
    let mut dialogue = hotel().dialogue([Message::new("user", "Book.")]).max_attempts(3);
    let mut lengths = Vec::new();
    while let Some(request) = dialogue.request() {
        lengths.push((request.messages.len(), request.delay.as_secs()));
        dialogue.feed("[book()]").unwrap();
    }
    assert_eq!(lengths, [(1, 0), (3, 1), (3, 2)]);
    assert!(matches!(dialogue.feed("[book(nights=1)]"), Err(Error::Ended)));
}

#[test]
fn a_turn_that_a_server_would_not_take_back_is_shown_as_text_with_its_tools_names() {
    let using =
        |id: &str, name: &str| json!({"type": "tool_use", "id": id, "name": name, "input": {"nights": []}});
    let item = json!({"type": "function_call", "call_id": "c1", "name": "book", "arguments": "{}"});
    for reply in [
        json!([using("t", "book"), using("t", "leave")]),
        json!([using("t", "book it!")]),
        json!({"output": [item]}),
    ] {
        let said = after((&reply).into()).unwrap()[0]["content"].clone();
        assert!(said.as_str().unwrap().starts_with(r#"{"name": "book"#), "{said}");
    }
    let blocks = json!([{"type": "text", "text": " "}, using("t", "book")]);
    assert_eq!(after((&blocks).into()).unwrap()[0]["content"], json!([blocks[1]]));

    let response = openai_call("{}");
    assert_eq!(after((&response.to_string()).into()), after((&response).into()));
    assert_eq!(after(r#"{"error": {"message": "overloaded"}}"#.into()), Some(json!([])));
}

#[test]
fn a_dialogue_of_tools_does_not_show_a_secret_again() {
    let mut login = stay();
    login["properties"]["pin"] = json!({"type": "string", "writeOnly": true});
    let tools = Toolset::new(&json!([{"name": "book", "input_schema": login}])).unwrap();
    let block = json!([{"type": "tool_use", "id": "t", "name": "book", "input": {"pin": "hunter22"}}]);
    for reply in [json!("[book(pin='hunter22')]"), openai_call(r#"{"pin": "hunter22"}"#), block] {
        let mut dialogue = tools.dialogue([Message::new("user", "Book.")]);
        dialogue.feed(&reply).unwrap();
        let request = format!("{:?}", dialogue.request().unwrap());
        assert!(request.contains("`nights` is missing") && !request.contains("hunter22"), "{request}");
    }
}
