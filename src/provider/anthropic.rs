//! A schema as Anthropic's structured output takes it: closed objects, and few keywords.

use serde_json::{Map, Value, json};

use super::structured::{has_kind, has_type};
use crate::support::subschemas::{children, subschemas_mut};

const FORMATS: &[&str] =
    &["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];

/// The `format` of an `output_config`. The error says what in the schema it cannot express.
pub(crate) fn output_format(schema: &Value) -> Result<Value, String> {
    let mut schema = schema.clone();
    if schema.get("$defs").is_none()
        && let Some(definitions) = schema.as_object_mut().and_then(|root| root.shift_remove("definitions"))
    {
        schema["$defs"] = definitions;
    }
    close(&mut schema)?;
    check_references(&schema, &schema)?;
    Ok(json!({"type": "json_schema", "schema": schema}))
}

fn is_supported(keyword: &str, value: &Value) -> bool {
    match keyword {
        "format" => FORMATS.iter().any(|format| value == format),
        "minItems" => value.as_u64().is_some_and(|least| least < 2),
        "items" => value.is_object(),
        "type" | "properties" | "required" | "anyOf" | "allOf" | "enum" | "const" | "$ref" | "$defs" => true,
        _ => keyword == "title" || keyword == "description",
    }
}

/// Forbids other keys in every object, and moves each unsupported keyword into the description.
fn close(schema: &mut Value) -> Result<(), String> {
    let has_fields = schema.get("properties").is_some();
    let takes_objects = has_type(schema, "object") || has_fields;
    let is_map = schema["additionalProperties"].is_object() || schema.get("patternProperties").is_some();
    let is_free_form = takes_objects && !has_fields && schema["additionalProperties"] != false;
    // Closed, it would come back empty, and valid.
    if is_map || is_free_form {
        return Err("has no maps, and this schema has one".into());
    }
    let is_typed = takes_objects || has_kind(schema);
    let keywords = schema.as_object_mut().filter(|_| is_typed);
    let keywords = keywords.ok_or("needs a type for each value, and this schema lacks one")?;
    if let Some(branches) = keywords.shift_remove("oneOf") {
        keywords.entry("anyOf").or_insert(branches);
    }
    if let Some(Value::String(reference)) = keywords.get_mut("$ref") {
        *reference = reference.replacen("#/definitions/", "#/$defs/", 1);
    }
    // Branches with no type, such as `{"required": ["a"]}`, only put a condition on the object's keys.
    let is_condition = |keyword: &str, value: &Value| {
        let is_untyped = |branch: &Value| branch.get("type").is_none() && branch.get("$ref").is_none();
        let are_untyped = value.as_array().is_some_and(|all| all.iter().all(is_untyped));
        takes_objects && keyword.ends_with("Of") && are_untyped
    };
    let (mut supported, mut others): (Map<_, _>, Map<_, _>) = std::mem::take(keywords)
        .into_iter()
        .partition(|(keyword, value)| is_supported(keyword, value) && !is_condition(keyword, value));
    others.retain(|keyword, _| keyword != "additionalProperties" && !keyword.starts_with('$'));
    // The model may still follow what it is told.
    if !others.is_empty() {
        let said = supported.get("description").and_then(Value::as_str).unwrap_or_default();
        supported
            .insert("description".into(), format!("{said}\n\n{}", Value::from(others)).trim_start().into());
    }
    if takes_objects {
        supported.entry("type").or_insert("object".into());
        supported.insert("additionalProperties".into(), false.into());
    }
    *keywords = supported;
    let inner = keywords.iter_mut().filter(|(keyword, _)| *keyword != "additionalProperties");
    inner.flat_map(|(keyword, value)| subschemas_mut(keyword, value)).try_for_each(close)
}

fn check_references(schema: &Value, root: &Value) -> Result<(), String> {
    if let Some(reference) = schema["$ref"].as_str()
        && reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)).is_none()
    {
        return Err(format!("cannot follow this schema's reference to `{reference}`"));
    }
    children(schema).try_for_each(|(_, inner)| check_references(inner, root))
}
