//! Backslashes in quoted strings: each is an escape, text, or a doubt.

use rulemend::{Grade, Pack, Report, to_yaml};
use serde_json::json;

use crate::common::{codes, guess};

fn pack() -> Pack {
    let fields = json!({"a": {}, "b": {}, "room_name": {"enum": ["main_hall", "one\rtwo"]}});
    Pack::from_schema(json!({"properties": fields})).unwrap()
}

/// The reports on `body` in double quotes, as JSON and as YAML.
fn read(body: &str) -> [Report; 2] {
    [format!(r#"{{"a": "{body}"}}"#), format!(r#"a: "{body}""#)].map(|reply| pack().normalize(&reply))
}

#[test]
fn a_writer_who_did_not_escape_meant_its_backslashes() {
    for (body, text) in [
        (r"3 \times 4", r"3 \times 4"),
        (r"\frac{1}{2}\nso \theta \to 0 \neq x", "\\frac{1}{2}\nso \\theta \\to 0 \\neq x"),
        (r"\text{kg}", r"\text{kg}"),
        (r"\alpha", r"\alpha"),
        (r"\\sqrt{2} \times \\pi", r"\sqrt{2} \times \pi"),
        (r"\begin{matrix} 1 \\ 2\\ab \end{matrix}", r"\begin{matrix} 1 \\ 2\\ab \end{matrix}"),
        (r"\\begin{matrix} 1 \\\\ \sqrt{2} \\end{matrix}", r"\begin{matrix} 1 \\ \sqrt{2} \end{matrix}"),
        (r"\bcat\b", r"\bcat\b"),
        (r"\b[A-Z]\d+\b", r"\b[A-Z]\d+\b"),
        (r"^\d+\/\d+$", r"^\d+\/\d+$"),
        (r"docs\data\notes", r"docs\data\notes"),
        (r"D:\tools\new", r"D:\tools\new"),
        (r"D:\data\new\_old", r"D:\data\new\_old"),
        (r"Saved.\nSee C:\Users\tom", "Saved.\nSee C:\\Users\\tom"),
    ] {
        for report in read(body) {
            assert_eq!(report.document, Some(json!({"a": text})), "{body}: {:?}", report.problems);
            assert!(report.changes.iter().all(|change| change.grade == Grade::Safe), "{body}");
        }
    }
}

#[test]
fn a_word_after_an_escape_is_no_sign() {
    for body in [
        r"it already\nexists, more or\nless",
        r"a=$1\nmid=$2\ni=$3",
        r".\nlib\nsetup.py",
        r"Q:\nWhy not?",
        r"Plan C:\nnone at all",
        r"name\tage\ttag\r\n",
        r"if ok {\n\text := 1\n\tfrac = 2\n}",
        r"\\frac{1}{2}\nthen",
        r"C:\\temp\nnew",
        r"end of one\fstart of two",
        r"It ends.\fand\n\fgoes on",
        r"10%\r20%",
    ] {
        let expected: String = serde_json::from_str(&format!("\"{body}\"")).unwrap();
        for report in read(body) {
            assert_eq!((report.document, report.changes), (Some(json!({"a": expected})), vec![]), "{body}");
        }
    }
}

#[test]
fn what_may_be_either_is_a_doubt() {
    for body in [
        r"$a \neq b$",
        r"open C:\temp now",
        r"C:\new",
        r"type logs\today.txt",
        r"cd src\release",
        r"cat\b",
        r"\fancy{x}",
        r"see \fancy x",
        r"src\forms",
        r"open src\forms.py now",
        r"see docs\data\notes",
        r"cd C:\data\nls",
        r"\d\\d",
        r"\w+\t\w+",
        r"LIKE 'a\_%'",
        r"snake\_case\nnext",
        r"x\ne y, so \sqrt{x}",
        r"\d, caf\xe9",
        r"echo 'it\'s'",
    ] {
        for report in read(body) {
            assert_eq!(codes(&report), ["swallowed-backslash"], "{body}");
        }
    }
    assert_eq!(guess(&pack(), r#"{"a": "LIKE 'a\_%'"}"#).document, Some(json!({"a": r"LIKE 'a\_%'"})));
}

#[test]
fn the_rest_of_the_reply_shows_whether_its_writer_escapes() {
    for (reply, is_doubted) in [
        (r#"{"a": "C:\Users", "b": "backup\new.txt"}"#, true),
        (r#"{"a": "C:\\Users", "b": "backup\new.txt"}"#, false),
        (r#"{"a": "C:\Users", "b": "two\nshort lines"}"#, false),
        ("{\"a\": \"print('a\\nb')\nx = 1\"}", true),
        ("{\"a\": \"It's one\\ntwo\nthree\"}", false),
    ] {
        assert_eq!(codes(&pack().normalize(reply)) == ["swallowed-backslash"], is_doubted, "{reply}");
    }
}

#[test]
fn a_key_or_an_option_of_the_schema_shows_the_reading() {
    for (reply, option) in
        [(r#"{"room\_name": "main\_hall"}"#, "main_hall"), (r#"{"room_name": "one\rtwo"}"#, "one\rtwo")]
    {
        let report = pack().normalize(reply);
        assert_eq!((report.document, report.warnings), (Some(json!({"room_name": option})), vec![]));
    }
    assert_eq!(codes(&pack().normalize(r#"{"a": 1, "floor\_plan": 2}"#)), ["swallowed-backslash"]);
}

#[test]
fn control_characters_that_look_like_latex_read_back_from_our_yaml() {
    let document = json!({"a": "\times \u{c}rac", "b": "logs\today.txt", "c": "x \neq y "});
    assert_eq!(
        Pack::from_schema(json!(true)).unwrap().normalize(&to_yaml(&document)).document,
        Some(document)
    );
}
