//! "Choosing the answer" in docs/reference/reading.md.

use rulemend::Pack;
use serde_json::json;

use crate::common::codes;

const PARTS: &[(&str, &str)] = &[
    ("ANSWER", r#"{"tree": "oak", "age": 80}"#),
    ("OTHER", r#"{"tree": "elm", "age": 12}"#),
    ("BROKEN", r#"{"tree": "oak ... or ash" "age" 80}"#),
    ("INVALID", r#"{"tree": "oak", "age": "old"}"#),
    ("BLANKS", r#"{"tree": "<name>", "age": 0}"#),
    ("SCHEMA", r#"{"type": "object", "properties": {"tree": {"type": "string"}}}"#),
];

/// The problems of a rejection, or else the warnings, which must then be about `ANSWER`.
fn verdict(outline: &str) -> String {
    let schema =
        json!({"properties": {"tree": {"type": "string"}, "age": {"type": "integer"}}, "required": ["tree"]});
    let reply = PARTS.iter().fold(outline.to_owned(), |reply, (name, text)| reply.replace(name, text));
    let report = Pack::from_schema(schema).unwrap().normalize(&reply);
    let Some(document) = &report.document else { return codes(&report).join(" ") };
    assert_eq!(*document, json!({"tree": "oak", "age": 80}), "{outline}");
    report.warnings.iter().fold("taken".into(), |all, warning| format!("{all} {}", warning.code))
}

#[test]
fn each_row_decides_as_the_table_says() {
    let rows = [
        ("The schema is SCHEMA, so:\nANSWER", "taken"),
        ("SCHEMA", "no-answer"),
        (r#"Given {"soil": 3}, I get ANSWER"#, "taken"),
        ("BLANKS\nANSWER\nBLANKS", "taken"),
        ("{\"tree\": <name>, \"age\": ...}\nANSWER", "taken"),
        ("Fill this in:\nBLANKS", "no-answer"),
        ("BROKEN\n\nBLANKS", "syntax"),
        ("BROKEN\n\nFor example:\nOTHER", "syntax"),
        ("ANSWER\n\nFor instance, a young one is OTHER", "taken"),
        ("Example:\nOTHER\nAnswer:\nANSWER", "taken"),
        ("Here is an example:\nANSWER", "taken"),
        ("Here is an example:\nOTHER\nIn a park:\nANSWER", "ambiguous"),
        ("ANSWER\nOnce more:\n```json\nANSWER\n```", "taken"),
        ("So {\"age\": 80}, and in all:\nANSWER", "taken"),
        ("BROKEN\nOops, let me fix that:\nANSWER", "taken"),
        ("INVALID\n更正：\nANSWER", "taken"),
        ("INVALID\nCorrection:\n{\"tree\": \"oak\"}", "ambiguous"),
        ("OTHER\nCorrection:\nANSWER", "ambiguous"),
        ("BROKEN\nANSWER", "syntax"),
        ("{\"age\": 12}\nANSWER", "ambiguous"),
        ("ANSWER\nINVALID", "ambiguous"),
    ];
    assert_eq!(
        rows.map(|(outline, _)| (outline, verdict(outline))),
        rows.map(|(outline, expected)| (outline, expected.into()))
    );
}

#[test]
fn talk_is_read_before_it_is_dropped() {
    let rows = [
        ("I cannot help with that.\nANSWER", "refusal"),
        ("抱歉，我无法提供这些信息。\nANSWER", "refusal"),
        ("I can't provide the height, but here is the rest:\nANSWER", "taken"),
        ("I can't provide that, but it would look like this:\nANSWER", "refusal"),
        ("The text does not mention a tree. If there were one:\nANSWER", "no-answer"),
        ("文中没有提到树。示例：\nANSWER", "no-answer"),
        ("The text does not mention a height.\nANSWER", "taken"),
        ("ANSWER\nSorry, I made a mistake there.", "ambiguous"),
        ("ANSWER\n上面的年龄写错了。", "ambiguous"),
        ("ANSWER\nWait, is that right?\nANSWER", "taken"),
        ("ANSWER\nActually, it may be older.", "contradicted"),
        ("ANSWER\n- **Age**: 81", "ambiguous"),
        ("ANSWER\n- **Tree**: Oak\n- **Age**: 80", "taken"),
        ("ANSWER\nI left out the rest for brevity.", "omitted-data"),
        ("The text names no tree, so I used placeholder values.\nANSWER", "made-up"),
        ("ANSWER\nI made the age up.", "made-up"),
        ("ANSWER\nThe wood is made up of oaks.", "taken"),
        ("```json\nANSWER\n// 其余省略\n```", "syntax"),
    ];
    assert_eq!(
        rows.map(|(outline, _)| (outline, verdict(outline))),
        rows.map(|(outline, expected)| (outline, expected.into()))
    );
}
