//! What a standard writer wrote comes back as it was: whole, as a stream, and in a tool call.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use rulemend::{Options, Pack, Status, Toolset};
use serde_json::{Value, json};

use crate::properties::holds;

static OPEN: LazyLock<Pack> = LazyLock::new(|| Pack::from_schema(json!({"type": "object"})).unwrap());

/// Lines of source code, paths, LaTeX and prose. Many start as the rest of a LaTeX command or of a path would.
const LINES: &[&str] = &[
    "exists = os.path.exists(p)",
    "i = 0",
    "e = err.Error()",
    "\text := filepath.Ext(name)",
    "\top, frac = divmod(a, b)",
    "\t\treturn \"a\\tb\\n\"",
    "mid=$(( ($lo + $hi) / 2 ))",
    "ls $HOME",
    r"pattern = re.compile(r'\b\d+\s*\_\w\b')",
    r#"printf("%s\\n", "it's");"#,
    "SELECT * FROM t WHERE a LIKE 'x\\_%';",
    "case C:",
    "}",
    "```",
    ".",
    "src",
    "main.py",
    "%TEMP%",
    r"C:\new\table\read.me",
    r"\\server\share\bin",
    "/usr/lib/x.so",
    r"\frac{a}{b} \neq \beta \times \theta",
    r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}",
    "$x",
    "less than it was, and",
    "not the first",
    "parallel lines cost $5",
    // With names alone, `.\nname\tage` would be a path too, and so a doubt.
    "name\tage\t#",
    "\u{c}",
    "Größe 台 🥾",
    "",
];

fn text() -> impl Strategy<Value = String> {
    (prop::collection::vec(select(LINES), 1..7), select(&["\n", "\n", "\r\n", "; "][..]))
        .prop_map(|(lines, gap)| lines.join(gap))
}

fn document() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        6 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((select(LINES), inner), 0..3).prop_map(Value::from_iter),
        ]
    });
    (text(), value).prop_map(|(content, more)| json!({"content": content, "more": more}))
}

/// As Python's `json.dumps` writes it by default.
fn in_ascii(json: &str) -> String {
    let escaped = |unit: u16| {
        char::from_u32(unit.into()).filter(char::is_ascii).map_or(format!("\\u{unit:04x}"), Into::into)
    };
    json.encode_utf16().map(escaped).collect()
}

#[test]
fn json_comes_back_equal_whole_and_as_a_stream() {
    holds(400, 100, document(), |document| {
        [document.to_string(), format!("{document:#}"), in_ascii(&document.to_string())].iter().all(|reply| {
            let mut stream = OPEN.stream().unwrap();
            reply.split_inclusive(|_| true).for_each(|letter| stream.feed(letter));
            let report = stream.finish(&Options::default());
            assert_eq!(report.document.as_ref(), Some(&document), "{reply}\n{:?}", report.problems);
            assert_eq!(stream.partial(), Some(&document), "{reply}");
            report.status == Status::Valid && report.warnings.is_empty()
        })
    });
}

#[test]
fn a_stream_shows_a_file_before_its_string_ends() {
    holds(300, 100, prop::collection::vec(select(LINES), 1..9), |lines| {
        let content = format!("# start\n{}\n# end", lines.join("\n"));
        let (reply, mut stream) = (json!({"content": content}).to_string(), OPEN.stream().unwrap());
        stream.feed(reply.strip_suffix("\"}").unwrap());
        // A closing brace on its own line may be the end of JSON whose last quote is lost.
        stream.partial() == Some(&json!({"content": content}))
    });
}

#[test]
fn the_arguments_of_a_call_come_back_equal() {
    let schema = json!({"type": "object", "properties": {"content": {"type": "string"}}});
    let tools = Toolset::new(&json!([{"name": "save", "parameters": schema}])).unwrap();
    holds(300, 100, text(), |content| {
        let arguments = json!({"content": content});
        let call = json!({"id": "c", "type": "function", "function": {"name": "save", "arguments": arguments.to_string()}});
        [
            json!({"role": "assistant", "tool_calls": [call]}).to_string(),
            format!("<tool_call>\n{}\n</tool_call>", json!({"name": "save", "arguments": arguments})),
            format!("<tool_call>\n<function=save>\n<parameter=content>\n{content}\n</parameter>\n</function>\n</tool_call>"),
        ]
        .iter()
        .all(|reply| {
            assert_eq!(tools.normalize(reply).calls[0].arguments.as_ref(), Some(&arguments), "{reply}");
            true
        })
    });
}
