//! Asks a provider to hold its model to a schema.

use serde_json::{Value, json};

/// The `response_format` of a chat completion.
pub(crate) fn response_format(schema: &Value) -> Value {
    let schema = if schema.is_object() { schema } else { &json!({}) };
    let strict = schema["type"] == "object" && is_strict(schema);
    json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema, "strict": strict}})
}

/// Whether OpenAI's strict mode takes the schema as it is. Bending one to fit would change what it means.
fn is_strict(schema: &Value) -> bool {
    let is_closed = || {
        let required =
            |key: &String| schema["required"].as_array().is_some_and(|all| all.contains(&json!(key)));
        schema["additionalProperties"] == false
            && schema["properties"].as_object().is_some_and(|all| all.keys().all(required))
    };
    let has_type = |name| {
        schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&json!(name)))
    };
    let is_allowed = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "properties" | "$defs" => value.as_object().is_some_and(|all| all.values().all(is_strict)),
        "anyOf" => value.as_array().is_some_and(|all| all.iter().all(is_strict)),
        "items" => is_strict(value),
        "$ref" => schema.as_object().is_some_and(|keywords| keywords.len() == 1),
        "type"
        | "enum"
        | "const"
        | "required"
        | "additionalProperties"
        | "title"
        | "description"
        | "$schema" => true,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "minItems" | "maxItems" => true,
        _ => false,
    };
    ["type", "anyOf", "$ref"].iter().any(|keyword| schema.get(keyword).is_some())
        && (!has_type("object") || is_closed())
        && (!has_type("array") || schema.get("items").is_some())
        && schema.as_object().is_some_and(|keywords| keywords.iter().all(is_allowed))
}
