//! The document loop, driven step by step.

use rulemend::{
    Completion, Dialogue, Error, GenerateReport, GenerateStatus, Message, Options, Pack, Request,
};
use serde_json::json;

use crate::common::{STRATEGY, allowing, assert_has, codes};

const TASK: &str = "Book 4 nights for two guests.";

fn booking(messages: Vec<Message>) -> Dialogue {
    let fields =
        json!({"nights": {"type": "integer"}, "guests": {"type": "integer"}, "cots": {"type": "integer"}});
    Pack::from_schema(json!({"required": ["nights"], "properties": fields}))
        .unwrap()
        .dialogue(messages)
        .unwrap()
}

fn grounded() -> Dialogue {
    booking(vec![Message::new("user", TASK)]).grounded(true)
}

/// Every reply must be asked for, and no more.
fn run(mut dialogue: Dialogue, replies: &[&str]) -> (GenerateReport, Vec<Request>) {
    let mut requests = Vec::new();
    for reply in replies {
        requests.push(dialogue.request().unwrap().expect("a request"));
        assert_eq!(dialogue.report().status, GenerateStatus::Unfinished);
        dialogue.feed(*reply).unwrap();
    }
    assert!(matches!(dialogue.feed("more"), Err(Error::Ended)));
    (dialogue.report(), requests)
}

fn warnings(report: &GenerateReport) -> Vec<&str> {
    report.warnings.iter().map(|warning| warning.code.as_str()).collect()
}

#[test]
fn earlier_messages_are_kept_and_the_model_sees_only_its_last_reply() {
    let earlier = [("system", "Be brief."), ("user", "Hello."), ("assistant", "Yes?"), ("user", TASK)];
    let earlier = earlier.map(|(role, text)| Message::new(role, text));
    let (_, requests) = run(booking(earlier.to_vec()), &["nights: few", "nights: some", "nights: 4"]);
    let Request { messages, prompt, schema, .. } = &requests[2];
    assert_eq!((&messages[..3], messages.len()), (&earlier[..3], 6));
    assert_has(&messages[3].content, TASK);
    assert_eq!(messages[4], Message::new("assistant", "nights: some"));
    assert_has(&messages[5].content, "found \"some\"");
    assert!(prompt.starts_with("Be brief.") && prompt.contains("nights: some") && !prompt.contains("few"));
    assert_eq!(schema.as_ref().unwrap()["required"], json!(["nights"]));
}

#[test]
fn a_grounding_warning_leads_to_another_try_that_quotes_the_fact() {
    let (report, requests) = run(grounded(), &["nights: 4\ncots: 31", "nights: 4\nguests: 2"]);
    assert_eq!((warnings(&report), &report.document), (vec![], &Some(json!({"nights": 4, "guests": 2}))));
    for fact in ["/cots", "31", "two guests"] {
        assert_has(&requests[1].messages[2].content, fact);
    }
}

#[test]
fn a_warning_that_persists_comes_with_the_nearest_document() {
    let (report, _) = run(grounded(), &["{nights: 4, guests: 2, cots: 31}", "nights: 17", "no"]);
    assert_eq!((report.status, warnings(&report)), (GenerateStatus::Valid, vec!["ungrounded"]));
    assert_eq!(report.document.unwrap()["cots"], 31);
}

#[test]
fn a_fact_for_which_the_model_twice_finds_no_place_costs_no_third_call() {
    assert_eq!(warnings(&run(grounded(), &["nights: 4", "nights: 4"]).0), ["unused-fact"]);
}

#[test]
fn with_warnings_denied_an_unfaithful_document_is_never_returned() {
    let mut options = Options::default();
    options.deny_warnings = true;
    let (report, _) = run(grounded().options(options), &["nights: 17"; 3]);
    assert_eq!((report.status, report.document), (GenerateStatus::Exhausted, None));
}

#[test]
fn an_earlier_message_may_give_a_value_and_need_not() {
    let messages =
        vec![Message::new("system", "There are 12 cots, and 48 rooms."), Message::new("user", TASK)];
    let (report, _) = run(booking(messages).grounded(true), &["{nights: 4, guests: 2, cots: 12}"]);
    assert_eq!(report.warnings, []);
}

#[test]
fn a_prompt_that_the_server_cut_short_is_noticed() {
    let after_reading = |input_tokens| {
        let mut dialogue = booking(vec![Message::new("user", "a quiet room, ".repeat(3000))]);
        let mut reply = Completion::from("nights: 4");
        reply.usage.input_tokens = input_tokens;
        dialogue.feed(reply).unwrap();
        dialogue.report()
    };
    let cut = after_reading(2050);
    assert_eq!((cut.status, codes(&cut.attempts[0].report)), (GenerateStatus::Unfixable, vec!["prompt-cut"]));
    assert!(after_reading(12_100).document.is_some() && after_reading(0).document.is_some());
}

#[test]
fn an_example_under_another_name_is_a_copy_and_one_of_its_values_is_a_doubt() {
    let strategy =
        |task: &str| Pack::load("strategy").unwrap().dialogue([Message::new("user", task)]).unwrap();
    let example = include_str!("../../prompts/strategy-example.yaml");
    let renamed = example.replacen("  name: ", "  name: My ", 1);
    let (report, _) = run(strategy("Follow the 40-day trend."), &[&renamed, STRATEGY]);
    assert_eq!(codes(&report.attempts[0].report), ["copied-example"]);

    let with_stop = STRATEGY.to_owned() + &example[example.find("exit_conditions").unwrap()..];
    let (report, _) = run(strategy("Follow the 40-day trend."), &[&with_stop, STRATEGY]);
    assert_eq!(codes(&report.attempts[0].report), ["copied-example"]);
    let lenient = strategy("Follow the 40-day trend.").options(allowing(&["copied-example"]));
    assert_eq!(warnings(&run(lenient, &[&with_stop]).0), ["copied-example"]);
    assert_eq!(run(strategy("Follow the 40-day trend, and stop at 7%."), &[&with_stop]).0.warnings, []);
}
