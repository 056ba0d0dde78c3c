//! The vocabulary of replies: what every pack inherits, and how a pack changes it.

use rulemend::{Options, Pack};
use serde_json::json;

use crate::common::{Desk, assert_has, codes};

const SCHEMA: &str = r#"{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}"#;
const OTTER: &str = r#"
[[vocabulary]]
id = "otter"
reasoning = [{ open = "<<ponder>>", close = "<<done>>" }]
phrases.refusal = ['Je (?:ne peux|refuse) pas', 'désolé']
"#;
const PONDERED: &str = r#"<<ponder>>{"n": 1}<<done>>{"n": 2}"#;

fn load(desk: &Desk, rest: &str) -> Result<Pack, rulemend::Error> {
    desk.write("schema.json", SCHEMA);
    Pack::load(desk.write("pack.toml", format!("format = 1\nschema = 'schema.json'\n{rest}")))
}

fn pack(rest: &str) -> Pack {
    load(&Desk::new(), rest).unwrap()
}

#[test]
fn a_pack_that_names_no_vocabulary_knows_the_common_marks() {
    for reply in [
        r#"<THINK>{"n": 1}</Think>{"n": 2}"#,
        r#"◁think▷{"n": 1}◁/think▷{"n": 2}"#,
        r#"<|channel|>analysis<|message|>{"n": 1}<|end|><|start|>assistant<|channel|>final<|message|>{"n": 2}"#,
        r#"analysisTry {"n": 1}.assistantfinal{"n": 2}"#,
    ] {
        assert_eq!(pack("").normalize(reply).document, Some(json!({"n": 2})), "{reply}");
    }
}

#[test]
fn a_pack_adds_marks_and_phrases_and_keeps_the_inherited_ones() {
    assert_eq!(codes(&pack("").normalize(PONDERED)), ["ambiguous"]);
    let pack = pack(OTTER);
    assert_eq!(pack.normalize(PONDERED).document, Some(json!({"n": 2})));
    assert_eq!(codes(&pack.normalize("Je ne peux pas.")), ["refusal"]);
    assert_eq!(codes(&pack.normalize("DÉSOLÉ.")), ["refusal"]);
    assert_eq!(codes(&pack.normalize("I cannot help with that.")), ["refusal"]);
}

#[test]
fn an_inherited_entry_can_be_disabled_or_replaced() {
    let reply = r#"<think>{"n": 1}</think>{"n": 2}"#;
    for rest in ["disable = ['reply-reasoning-tags']", &OTTER.replace("otter", "reply-reasoning-tags")] {
        assert_eq!(codes(&pack(rest).normalize(reply)), ["ambiguous"], "{rest}");
    }
}

#[test]
fn the_packs_of_a_folder_inherit_its_base_file() {
    let desk = Desk::new();
    desk.write("base.toml", format!("format = 1\n{OTTER}"));
    assert_eq!(load(&desk, "").unwrap().normalize(PONDERED).document, Some(json!({"n": 2})));
}

#[test]
fn a_pack_of_the_users_own_named_base_is_not_inherited() {
    let desk = Desk::new();
    desk.write("base.toml", "format = 1\n[[rule]]\nid = 'no'\nselect = '$.n'\nreject = 'no'\n");
    assert_eq!(load(&desk, "").unwrap().normalize("n: 2").document, Some(json!({"n": 2})));
}

#[test]
fn a_faulty_entry_is_shown_with_its_cause() {
    for (line, cause) in [
        ("markers = ['<']", "two or more characters"),
        ("phrases.refusal = ['(no']", "unclosed group"),
        ("phrases.refusal = ['x?']", "matches empty text"),
        ("finish_reasons.cut_off = ['a: b']", "one word"),
        ("finish_reasons.unknown = ['a']", "unknown"),
        ("phrases.refusl = ['no']", "refusl"),
    ] {
        let error = load(&Desk::new(), &format!("[[vocabulary]]\nid = 'a'\n{line}")).unwrap_err();
        assert_has(&error.to_string(), cause);
    }
}

fn ended_by(reason: &str) -> Options {
    let mut options = Options::default();
    options.finish_reason = Some(reason.into());
    options
}

#[test]
fn a_finish_reason_counts_in_any_spelling_for_text_and_for_parsed_input() {
    let pack = pack("[[vocabulary]]\nid = 'own'\nfinish_reasons.cut_off = ['out_of_ink']");
    for (reason, problems) in [
        ("END_TURN", &[][..]),
        ("<FinishReason.STOP: 1>", &[]),
        ("None", &[]),
        ("", &[]),
        ("maxTokens", &["cut-off"]),
        ("Out-Of-Ink", &["cut-off"]),
        ("content_filter: RECITATION", &["refusal"]),
        ("incomplete: content_filter", &["refusal"]),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", &["model-failed"]),
    ] {
        let options = ended_by(reason);
        for report in
            [pack.normalize_with("n: 2", &options), pack.normalize_value(&json!({"n": 2}), &options)]
        {
            assert_eq!((&codes(&report)[..], report.warnings.len()), (problems, 0), "{reason}");
        }
    }
}

#[test]
fn under_an_unknown_finish_reason_the_document_must_show_its_own_end() {
    let (pack, options) = (pack(""), ended_by("OTHER"));
    for (reply, problems) in [
        ("n: 2", &["cut-off"][..]),
        ("```yaml\nn: 2", &["cut-off"]),
        ("```yaml\nn: 2\n```", &[]),
        (r#"{"n": 2}"#, &[]),
    ] {
        assert_eq!(codes(&pack.normalize_with(reply, &options)), problems, "{reply}");
    }
    assert_eq!(codes(&pack.normalize_value(&json!({"n": 2}), &options)), ["unknown-ending"]);
}

#[test]
fn a_packs_words_for_dates_lead_repairs_too() {
    let desk = Desk::new();
    desk.write("schema.json", r#"{"properties": {"n": {"type": "string", "format": "date"}}}"#);
    let french = "facts = { months = { mars = 3 }, weekdays = { lundi = 1 }, date_fillers = ['le'] }";
    let manifest = format!("format = 1\nschema = 'schema.json'\n[[vocabulary]]\nid = 'french'\n{french}");
    let pack = Pack::load(desk.write("pack.toml", manifest)).unwrap();
    assert_eq!(pack.normalize("n: le lundi 3 mars 2025").document, Some(json!({"n": "2025-03-03"})));
    assert_eq!(codes(&pack.normalize("n: le lundi 4 mars 2025")), ["pattern"]);
}

#[test]
fn a_packs_own_negation_keeps_an_opposite_from_being_a_typo() {
    let schema = serde_json::json!({"properties": {"mode": {"enum": ["heureux", "active"]}}});
    let hints = |rules: &str, mode: &str| {
        let report = crate::engine::pack_of(rules)
            .with_schema(schema.clone())
            .unwrap()
            .normalize(&format!("mode: {mode}"));
        report.problems[0].message.contains("did you mean")
    };
    let french = "[[vocabulary]]\nid = 'french'\nfields.negations = ['mal']";
    assert!(hints("", "malheureux") && !hints(french, "malheureux") && hints(french, "heurex"));
    assert!(!hints("", "inactive") && !hints(french, "inactive"));
}
