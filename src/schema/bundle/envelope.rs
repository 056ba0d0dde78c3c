//! Takes a schema out of the tool or the response format that a provider's API wraps it in.

use serde_json::{Map, Value};

use super::keywords::{TYPES, is_check};
use crate::support::text::clip;

/// The keys under which providers put a schema, or the next layer around it.
const INNER_KEYS: &[&str] = &[
    "schema",
    "json_schema",
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "responseSchema",
    "response_schema",
    "responseJsonSchema",
    "response_json_schema",
    "function",
    "toolSpec",
    "json",
    "response_format",
    "output_format",
    "output_config",
    "format",
    "text",
    "tools",
    "functions",
    "functionDeclarations",
    "function_declarations",
];
/// What an envelope may say for its schema, and the keyword for that.
const PASSED_ON: &[(&str, &str)] = &[
    ("name", "title"),
    ("description", "description"),
    ("$schema", "$schema"),
    ("$defs", "$defs"),
    ("definitions", "definitions"),
    ("components", "components"),
];

/// Whether `layer` checks anything when it is read as a schema.
fn checks(layer: &Map<String, Value>) -> bool {
    layer.iter().any(|(key, value)| match (key.as_str(), value) {
        ("type", Value::String(name)) => TYPES.iter().any(|known| known.eq_ignore_ascii_case(name)),
        ("format", value) => value.is_string(),
        (keyword, _) => is_check(keyword),
    })
}

pub(super) fn open(mut layer: Value) -> Result<Value, String> {
    let (mut outer, mut is_opened) = (Map::new(), false);
    loop {
        layer =
            match layer {
                Value::Array(mut tools) if tools.len() == 1 => tools.remove(0),
                Value::Array(tools) => {
                    return Err(format!("it is a list of {} items; give one schema", tools.len()));
                }
                Value::Object(mut members) if !checks(&members) => {
                    let holds_layer = |key: &&&str| {
                        members.get(**key).is_some_and(|value| value.is_object() || value.is_array())
                    };
                    let Some(key) = INNER_KEYS.iter().find(holds_layer) else {
                        refuse_if_mistaken(&members, is_opened)?;
                        return Ok(members.into());
                    };
                    let inner = members.shift_remove(*key).unwrap_or_default();
                    outer.extend(PASSED_ON.iter().filter_map(|(key, keyword)| {
                        Some((keyword.to_string(), members.shift_remove(*key)?))
                    }));
                    is_opened = true;
                    inner
                }
                Value::Object(mut schema) => {
                    outer.into_iter().for_each(|(keyword, value)| _ = schema.entry(keyword).or_insert(value));
                    return Ok(schema.into());
                }
                other => return Ok(other),
            };
    }
}

/// A schema may allow anything, but not by mistake.
fn refuse_if_mistaken(members: &Map<String, Value>, is_opened: bool) -> Result<(), String> {
    let is_own = |key: &str| {
        key.starts_with(['$', '_'])
            || key.starts_with("x-")
            || ["definitions", "default", "contentSchema"].contains(&key)
    };
    let stray = members.iter().find(|(key, value)| !is_own(key) && value.as_object().is_some_and(checks));
    match stray {
        Some((key, _)) => Err(format!(
            "it would accept anything, since `{}` is not a keyword; put fields under `properties`",
            clip(key, 60)
        )),
        None if is_opened && members.contains_key("name") => {
            Err("it names a tool or a format, but has no schema for it".into())
        }
        None => Ok(()),
    }
}
