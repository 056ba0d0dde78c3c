//! Backslashes in quoted strings: each is an escape, text, named in a warning, or refused.

use rulemend::{Grade, Pack, Report, to_yaml};
use serde_json::json;

use crate::common::codes;

/// The reports on `body` in double quotes, as JSON and as YAML.
fn read(body: &str) -> [Report; 2] {
    let pack = Pack::from_schema(json!({"properties": {"a": {}}})).unwrap();
    [format!(r#"{{"a": "{body}"}}"#), format!(r#"a: "{body}""#)].map(|reply| pack.normalize(&reply))
}

#[test]
fn latex_regexes_and_paths_keep_their_backslashes() {
    for (body, text) in [
        (r"3 \times 4", r"3 \times 4"),
        (r"\frac{1}{2}\nso \theta \to 0", "\\frac{1}{2}\nso \\theta \\to 0"),
        (r"$a \neq b$", r"$a \neq b$"),
        (r"\text{kg}", r"\text{kg}"),
        (r"\\sqrt{2} \times \\pi", r"\sqrt{2} \times \pi"),
        (r"\begin{matrix} 1 \\ 2\\ab \end{matrix}", r"\begin{matrix} 1 \\ 2\\ab \end{matrix}"),
        (r"\\begin{matrix} 1 \\\\ \sqrt{2} \\end{matrix}", r"\begin{matrix} 1 \\ \sqrt{2} \end{matrix}"),
        (r"\bcat\b", r"\bcat\b"),
        (r"\b[A-Z]\d+\b", r"\b[A-Z]\d+\b"),
        (r".\notes.txt", r".\notes.txt"),
        (r"%TEMP%\notes", r"%TEMP%\notes"),
        (r"docs\data\notes", r"docs\data\notes"),
        (r"src\tests\run.py", r"src\tests\run.py"),
        (r"D:\tools\new", r"D:\tools\new"),
        (r"D:\data\new\_old", r"D:\data\new\_old"),
    ] {
        for report in read(body) {
            assert_eq!(report.document, Some(json!({"a": text})), "{body}: {:?}", report.problems);
        }
    }
}

#[test]
fn reading_a_valid_escape_as_text_is_assumed() {
    for report in read(r"\frac{1}{2}") {
        assert_eq!(
            (&*report.changes[0].rule, report.changes[0].grade),
            ("literal-backslash", Grade::Assumed)
        );
    }
}

#[test]
fn ordinary_escapes_are_read_in_silence() {
    for body in [
        r"Q:\nWhy not?",
        r"a\tb\nnext\r\n",
        r"\\frac{1}{2}\nthen",
        r"$5\nother $6",
        r"C:\\temp",
        r"a.txt\nb.txt",
        r"~\nnext",
        r"Steps\ni. one",
    ] {
        let expected: String = serde_json::from_str(&format!("\"{body}\"")).unwrap();
        for report in read(body) {
            assert_eq!((report.document, report.warnings), (Some(json!({"a": expected})), vec![]), "{body}");
        }
    }
}

#[test]
fn what_may_be_either_is_named() {
    for body in [
        r"a\top",
        r"echo $a\ni=$b",
        r"open C:\temp now",
        r"logs\today.txt",
        r"logs\new.txt",
        r"HOME\tim",
        r"cat\b",
    ] {
        for report in read(body) {
            assert_eq!(report.warnings[0].code, "swallowed-backslash", "{body}");
        }
    }
    for (body, code) in
        [(r"\fancy{x}", "ambiguous"), (r"see docs\data\notes", "syntax"), (r"\d\\d", "syntax")]
    {
        for report in read(body) {
            assert_eq!(codes(&report), [code], "{body}");
        }
    }
}

#[test]
fn an_escaped_underscore_is_an_underscore() {
    let [json, _] = read(r"snake\_case\nnext");
    assert_eq!(json.document, Some(json!({"a": "snake_case\nnext"})));
}

#[test]
fn control_characters_that_look_like_latex_read_back_from_our_yaml() {
    let document = json!({"a": "\times \u{c}rac"});
    assert_eq!(
        Pack::from_schema(json!(true)).unwrap().normalize(&to_yaml(&document)).document,
        Some(document)
    );
}

#[test]
fn a_path_says_nothing_of_the_backslashes_before_it() {
    let pack = rulemend::Pack::from_schema(serde_json::json!({"type": "object"})).unwrap();
    let report = pack.normalize(r#"{"note": "Saved.\nSee C:\Users\tom"}"#);
    assert_eq!(report.document.unwrap()["note"], "Saved.\nSee C:\\Users\\tom");
}
