//! Takes a schema out of the tool or the response format that a provider's API wraps it in.

use jsonschema::Draft;
use serde_json::{Map, Value, json};

use super::keywords::{TYPES, is_check};
use crate::provider::gemini;
use crate::support::text::clip;
use crate::vocabulary::Vocabulary;

/// The keys of an envelope that are copied into its schema, and the keyword that each becomes.
const PASSED_ON: &[(&str, &str)] = &[
    ("name", "title"),
    ("description", "description"),
    ("$schema", "$schema"),
    ("$defs", "$defs"),
    ("definitions", "definitions"),
    ("components", "components"),
];

/// The keywords that the validator does not know, since they check nothing.
const ANNOTATIONS: &[&str] = &[
    "title",
    "description",
    "default",
    "example",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "nullable",
];

/// Whether `layer` checks anything when it is read as a schema.
fn checks(layer: &Map<String, Value>) -> bool {
    layer.iter().any(|(key, value)| match (key.as_str(), value) {
        ("type", Value::String(name)) => TYPES.iter().any(|known| known.eq_ignore_ascii_case(name)),
        ("format", value) => value.is_string(),
        (keyword, _) => is_check(keyword),
    })
}

/// The next layer, which may be written as a JSON string.
fn inner_layer(layer: &Map<String, Value>) -> Option<Value> {
    // `"type": "object"` is sometimes put beside the schema, and not in it.
    let is_typed = layer.get("type").is_some_and(|name| name == "object");
    let is_envelope = !checks(layer) || is_typed && layer.keys().filter(|key| is_check(key)).count() == 1;
    let keys = is_envelope.then(|| &Vocabulary::base().providers.envelope_keys)?;
    let inner = keys.iter().find_map(|key| match layer.get(key)? {
        Value::String(text) => serde_json::from_str(text).ok().filter(Value::is_object),
        inner => (inner.is_object() || inner.is_array()).then(|| inner.clone()),
    });
    inner.filter(|inner| !is_typed || inner.as_object().is_some_and(checks))
}

/// The schema inside any number of envelopes. The error says why there is none.
pub(super) fn open(mut layer: Value) -> Result<Value, String> {
    let (mut outer, mut is_opened) = (Map::new(), false);
    loop {
        let mut members = match layer {
            Value::Array(mut tools) if tools.len() == 1 => {
                layer = tools.remove(0);
                continue;
            }
            Value::Array(all) => return Err(format!("it is a list of {} items; give one schema", all.len())),
            Value::Object(members) => members,
            other => return Ok(other),
        };
        let kind = members.get("type").and_then(Value::as_str);
        layer = match inner_layer(&members) {
            Some(inner) => inner,
            None if kind == Some("json_object") => json!({"type": "object"}),
            None if checks(&members) => {
                let is_geminis = matches!(kind, Some("OBJECT" | "ARRAY"));
                outer.into_iter().for_each(|(keyword, value)| _ = members.entry(keyword).or_insert(value));
                let mut schema = members.into();
                if is_geminis {
                    gemini::standardize(&mut schema);
                }
                return Ok(schema);
            }
            None => return refuse_if_mistaken(&members, is_opened).map(|()| members.into()),
        };
        let passed_on =
            |(key, keyword): &(&str, &str)| Some((keyword.to_string(), members.shift_remove(*key)?));
        outer.extend(PASSED_ON.iter().filter_map(passed_on));
        is_opened = true;
    }
}

fn holds_schema(value: &Value) -> bool {
    value.as_object().is_some_and(|members| checks(members) || members.values().any(holds_schema))
}

/// `{}` allows anything on purpose, but `{"age": {"type": "integer"}}` does so by mistake.
fn refuse_if_mistaken(members: &Map<String, Value>, is_opened: bool) -> Result<(), String> {
    if is_opened && members.contains_key("name") {
        return Err("it names a tool or a format, but has no schema for it".into());
    }
    // A faulty `type` is left to the validator, which says what is wrong with it.
    let is_known = |key: &str| {
        let is_extension = key.starts_with(['$', '_']) || key.starts_with("x-");
        is_extension || key == "id" || ANNOTATIONS.contains(&key) || Draft::Draft202012.is_known_keyword(key)
    };
    // A data file may have a `title` or an `id` too.
    let is_marked = members.keys().any(|key| key.starts_with('$'));
    let stray = members.iter().find(|(key, value)| !is_known(key) && (!is_marked || holds_schema(value)));
    let Some((key, _)) = stray else { return Ok(()) };
    let advice = "give the schema alone, with its fields under `properties`";
    Err(format!("it would accept anything, since `{}` is not a keyword; {advice}", clip(key, 60)))
}
