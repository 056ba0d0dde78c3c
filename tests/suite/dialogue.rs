//! The document loop, driven step by step.

use rulemend::{Completion, Dialogue, Error, GenerateReport, GenerateStatus, Message, Pack, Request};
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
fn another_try_asks_only_for_the_doubtful_fields_and_keeps_the_rest() {
    for second in ["{guests: 2, cots: null}", "guests: '2'", "{nights: 9, guests: 2}"] {
        let (report, requests) = run(grounded(), &["nights: 4\ncots: 31", second]);
        assert_eq!(report.document, Some(json!({"nights": 4, "guests": 2})));
        assert_eq!(report.evidence.unwrap().len(), 2);
        assert!(report.attempts[1].report.changes.iter().any(|change| change.rule == "kept"));
        let (mut patched, patch) =
            (serde_yaml::from_str(second).unwrap(), json!(report.attempts[1].report.patch));
        json_patch::patch(&mut patched, &serde_json::from_value::<json_patch::Patch>(patch).unwrap())
            .unwrap();
        assert_eq!(Some(patched), report.document);
        let prompt = &requests[1].prompt;
        ["\"cots\": integer", "\"guests\": integer", "31", "two guests"]
            .iter()
            .for_each(|part| assert_has(prompt, part));
        assert!(!prompt.contains("\"nights\": integer"), "{prompt}");
    }
}

#[test]
fn a_field_that_was_made_up_may_be_answered_with_nothing() {
    for second in ["{\"cots\": null}", "{}", "cots: null"] {
        let (report, _) = run(grounded(), &["{nights: 4, guests: 2, cots: 31}", second]);
        assert_eq!(report.document, Some(json!({"nights": 4, "guests": 2})));
    }
}

#[test]
fn a_value_that_is_no_option_is_asked_for_with_the_doubtful_ones() {
    let schema = json!({"properties": {"nights": {}, "cots": {}, "bed": {"enum": ["single", "double"]}}});
    let dialogue =
        Pack::from_schema(schema).unwrap().dialogue([Message::new("user", "4 nights, in a queen.")]);
    let (report, _) =
        run(dialogue.unwrap().grounded(true), &["{nights: 4, cots: 3, bed: queen}", "bed: double"]);
    assert_eq!(report.document, Some(json!({"nights": 4, "bed": "double"})));
}

#[test]
fn a_field_that_the_source_gives_in_other_words_than_its_options_is_not_dropped() {
    let pack =
        Pack::from_schema(json!({"properties": {"nights": {}, "bed": {"enum": ["single", "double"]}}}))
            .unwrap();
    let after =
        |task, replies| run(pack.dialogue([Message::new("user", task)]).unwrap().grounded(true), replies).0;
    let replies = ["{nights: 4, bed: queen}", "bed: null", "nights: 4"];
    assert_eq!(codes(&after("4 nights, in a queen.", &replies).attempts[2].report), ["unused-fact"]);
    assert_eq!(after("4 nights.", &replies[..2]).document, Some(json!({"nights": 4})));
}

#[test]
fn the_settled_values_outlast_a_reply_that_is_invalid() {
    let (report, _) = run(grounded(), &["{nights: 7, guests: 2}", "nights: null", "nights: 4"]);
    assert_eq!(report.document, Some(json!({"nights": 4, "guests": 2})));
}

#[test]
fn a_doubt_about_an_item_of_a_list_asks_for_the_whole_document() {
    let dialogue =
        Pack::from_schema(json!({"type": "array"})).unwrap().dialogue([Message::new("user", "3 and 5")]);
    let (report, requests) = run(dialogue.unwrap().grounded(true), &["[3, 8]", "[3, 5]"]);
    assert_eq!((report.document, &*requests[1].messages[1].content), (Some(json!([3, 5])), "[3, 8]"));
}

#[test]
fn a_document_that_stays_unfaithful_is_returned_only_if_that_is_allowed() {
    for reply in ["{nights: 4, guests: 2, cots: 31}", "nights: 4"] {
        let (report, requests) = run(grounded(), &[reply; 3]);
        assert_eq!((report.status, report.document), (GenerateStatus::Exhausted, None));
        assert_ne!(requests[1].prompt, requests[2].prompt);
    }
    let (report, _) = run(grounded().options(allowing(&["unused-fact"])), &["nights: 4"]);
    assert_eq!(warnings(&report), ["unused-fact"]);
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
fn a_grounded_strategy_is_asked_for_with_the_names_of_the_fields_and_not_their_bounds() {
    let dialogue =
        Pack::load("strategy").unwrap().dialogue([Message::new("user", "Buy above the 40-day EMA.")]);
    let reply = "{metadata: {name: Trend, strategy_type: momentum, rebalancing_frequency: M}, \
        indicators: {technical_indicators: [{name: obv, type: OBV}]}, entry_conditions: close > ema_40}";
    let (_, requests) = run(dialogue.unwrap().grounded(true), &[reply, reply, reply]);
    assert_has(&requests[0].prompt, "trailing_stop (trail_percent, activation_profit), holding_period_days");
    assert_has(&requests[0].prompt, "; position_sizing (method (equal_weight or factor_weighted or");
    assert!(!requests[0].prompt.contains("0.001"));
    assert_has(&requests[1].prompt, "name: ema_40, type: EMA and period: 40");
}

#[test]
fn an_example_under_another_name_is_a_copy_and_one_of_its_values_is_a_doubt() {
    let strategy =
        |task: &str| Pack::load("strategy").unwrap().dialogue([Message::new("user", task)]).unwrap();
    let example = include_str!("../../prompts/strategy-example.yaml");
    let renamed = example.replacen("  name: ", "  name: My ", 1);
    let (report, _) = run(strategy("Follow the 40-day trend."), &[&renamed, STRATEGY]);
    assert_eq!(codes(&report.attempts[0].report), ["copied-example"]);

    let with_stop = format!("{STRATEGY}exit_conditions: {{stop_loss_pct: 0.07}}");
    let (report, _) = run(strategy("Follow the 40-day trend."), &[&with_stop, STRATEGY]);
    assert_eq!(codes(&report.attempts[0].report), ["copied-example"]);
    let lenient = strategy("Follow the 40-day trend.").options(allowing(&["copied-example"]));
    assert_eq!(warnings(&run(lenient, &[&with_stop]).0), ["copied-example"]);
    assert_eq!(run(strategy("Follow the 40-day trend, and stop at 7%."), &[&with_stop]).0.warnings, []);
}
