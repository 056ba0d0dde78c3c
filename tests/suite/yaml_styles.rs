//! Writes a document in one of the many styles that YAML allows, and tests the mending of single lines.

use serde_json::Value;

/// Takes each decision of style from a list of random bytes.
pub struct Writer<'c>(pub std::iter::Cycle<std::slice::Iter<'c, u8>>);

impl Writer<'_> {
    fn pick(&mut self, options: u8) -> usize {
        usize::from(self.0.next().unwrap() % options)
    }

    pub fn document(&mut self, value: &Value) -> String {
        let head = ["", "", "", "---\n", "%YAML 1.2\n---\n", "# was: {\"a\": 1}\n"][self.pick(6)];
        let tail = ["", "", "", "...\n", "# old: [1, 2]\n"][self.pick(5)];
        let body = match self.pick(8) {
            0 => serde_yaml::to_string(value).unwrap(),
            _ => self.block(value, 0),
        };
        format!("{head}{body}{tail}")
    }

    fn block(&mut self, value: &Value, indent: usize) -> String {
        let margin = " ".repeat(indent);
        match value {
            Value::Array(items) => {
                items.iter().map(|item| format!("{margin}-{}", self.child(item, indent, false))).collect()
            }
            _ => {
                let entry = |(key, member): (&String, &Value)| {
                    let key = self.inline(&key.as_str().into(), false);
                    let lead =
                        if self.pick(8) == 0 { format!("? {key}\n{margin}:") } else { format!("{key}:") };
                    format!("{margin}{lead}{}", self.child(member, indent, true))
                };
                value.as_object().unwrap().iter().map(entry).collect()
            }
        }
    }

    /// What follows a dash or a colon, to the end of its last line.
    fn child(&mut self, value: &Value, indent: usize, is_member: bool) -> String {
        let (step, style) = (1 + self.pick(4), self.pick(6));
        let is_filled = value.as_array().is_some_and(|items| !items.is_empty())
            || value.as_object().is_some_and(|map| !map.is_empty());
        let tag = if value.is_array() { " !!seq" } else { " !!map" };
        match value {
            Value::Array(_) if is_filled && is_member && style == 2 => {
                format!("\n{}", self.block(value, indent))
            }
            _ if is_filled && style > 1 => {
                format!(
                    "{}\n{}",
                    ["", "", tag, " &node", " # next"][self.pick(5)],
                    self.block(value, indent + step)
                )
            }
            Value::String(text)
                if style < 2 && !text.starts_with(char::is_whitespace) && !text.is_empty() =>
            {
                let lines: String =
                    text.lines().map(|line| format!("{}{line}\n", " ".repeat(indent + step))).collect();
                format!(" {}\n{lines}", ["|", "|-", "|+", ">", ">-"][self.pick(5)])
            }
            _ => format!(" {}{}\n", self.inline(value, false), ["", "", "", " # ok"][self.pick(4)]),
        }
    }

    fn inline(&mut self, value: &Value, in_flow: bool) -> String {
        match value {
            Value::Array(items) => format!(
                "[{}]",
                items.iter().map(|item| self.inline(item, true)).collect::<Vec<_>>().join(", ")
            ),
            Value::Object(map) => {
                let entry = |(key, member): (&String, &Value)| {
                    format!("{}: {}", self.inline(&key.as_str().into(), true), self.inline(member, true))
                };
                format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
            Value::String(text) => {
                let may_be_plain = serde_yaml::to_string(text).unwrap() == format!("{text}\n")
                    && !(in_flow && text.contains([',', '[', ']', '{', '}', ':', '?']));
                match self.pick(6) {
                    0 if !text.contains(['\n', '\t']) => format!("'{}'", text.replace('\'', "''")),
                    1 if may_be_plain => format!("!!str {text}"),
                    2..=4 if may_be_plain => text.clone(),
                    _ => value.to_string(),
                }
            }
            _ => value.to_string(),
        }
    }
}

#[test]
fn a_document_in_flow_style_may_hold_formulas() {
    let pack = rulemend::Pack::from_schema(true.into()).unwrap();
    let read = |reply: &str| pack.normalize(reply).document;
    let expected = serde_json::json!({"a": "(x - y) / 2", "b": ["x < 3 & y<=4"]});
    assert_eq!(read("{a: (x - y) / 2, b: [x < 3 & y<=4]}"), Some(expected));
    assert_eq!(read("{a: (1, 2)}"), Some(serde_json::json!({"a": [1, 2]})));
    assert_eq!(read("{a: <your value>}"), None);
}

fn ticket(lines: &str) -> Option<Value> {
    let reply = crate::common::fenced("yaml", &format!("floor: 1\n{lines}\n"));
    crate::common::repo_pack("any-schema").normalize(&reply).document
}

#[test]
fn a_line_with_one_repair_is_mended() {
    for (lines, pointer, text) in [
        ("title: >= 5 rooms", "/title", ">= 5 rooms"),
        ("title: > 10 rooms", "/title", "> 10 rooms"),
        ("title: \"Dune\" by Herbert", "/title", "\"Dune\" by Herbert"),
        ("title: x\nreporter:\n  - name: Ada\n  phone: none", "/reporter/name", "Ada"),
    ] {
        assert_eq!(
            ticket(lines).as_ref().and_then(|ticket| ticket.pointer(pointer)),
            Some(&text.into()),
            "{lines}"
        );
    }
}

#[test]
fn a_line_with_two_readings_is_not_mended() {
    for lines in ["title: &first Leak: tap", "title: Leak: see #532", "title: \"Leak \"tap", "title: | tap"] {
        assert_eq!(ticket(lines), None, "{lines}");
    }
}
