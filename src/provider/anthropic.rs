//! A schema as Anthropic's structured output takes it: closed objects, and few keywords.

use serde_json::{Map, Value, json};

use crate::support::subschemas::{subschemas, subschemas_mut};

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

fn is_taken(keyword: &str, value: &Value) -> bool {
    match keyword {
        "format" => FORMATS.iter().any(|format| value == format),
        "minItems" => value.as_u64().is_some_and(|least| least < 2),
        "items" => value.is_object(),
        "type" | "properties" | "required" | "anyOf" | "allOf" | "enum" | "const" | "$ref" | "$defs" => true,
        _ => keyword == "title" || keyword == "description",
    }
}

fn close(schema: &mut Value) -> Result<(), String> {
    let takes_objects = schema["type"] == "object"
        || schema["type"].as_array().is_some_and(|all| all.contains(&json!("object")))
        || schema.get("properties").is_some();
    let has_own_keys =
        schema["additionalProperties"].is_object() || schema.get("patternProperties").is_some();
    let is_open =
        takes_objects && schema.get("properties").is_none() && schema["additionalProperties"] != false;
    // Closed, it would come back empty, and valid.
    if has_own_keys || is_open {
        return Err("has no maps, and this schema has one".into());
    }
    let is_bounded = |keywords: &&mut Map<String, Value>| {
        takes_objects
            || ["type", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"]
                .iter()
                .any(|key| keywords.contains_key(*key))
    };
    let keywords = schema
        .as_object_mut()
        .filter(is_bounded)
        .ok_or("needs a type for each value, and this schema lacks one")?;
    if let Some(branches) = keywords.shift_remove("oneOf") {
        keywords.entry("anyOf").or_insert(branches);
    }
    if let Some(Value::String(reference)) = keywords.get_mut("$ref") {
        *reference = reference.replacen("#/definitions/", "#/$defs/", 1);
    }
    let is_about_keys = |(_, value): &(&String, &Value)| {
        value.as_array().is_some_and(|all| {
            all.iter().all(|branch| branch.get("type").is_none() && branch.get("$ref").is_none())
        })
    };
    let conditions: Vec<_> = keywords
        .iter()
        .filter(|(key, _)| takes_objects && key.ends_with("Of"))
        .filter(is_about_keys)
        .map(|(key, _)| key.clone())
        .collect();
    let (mut taken, mut others): (Map<_, _>, Map<_, _>) = std::mem::take(keywords)
        .into_iter()
        .partition(|(key, value)| is_taken(key, value) && !conditions.contains(key));
    others.retain(|keyword, _| keyword != "additionalProperties" && !keyword.starts_with('$'));
    // The model may still follow what it is told.
    if !others.is_empty() {
        let said = taken.get("description").and_then(Value::as_str).unwrap_or_default();
        taken.insert("description".into(), format!("{said}\n\n{}", Value::from(others)).trim_start().into());
    }
    if takes_objects {
        taken.entry("type").or_insert("object".into());
        taken.insert("additionalProperties".into(), false.into());
    }
    *keywords = taken;
    let inner = keywords.iter_mut().filter(|(keyword, _)| *keyword != "additionalProperties");
    inner.flat_map(|(keyword, value)| subschemas_mut(keyword, value)).try_for_each(close)
}

fn check_references(schema: &Value, root: &Value) -> Result<(), String> {
    if let Some(reference) = schema["$ref"].as_str()
        && reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)).is_none()
    {
        return Err(format!("cannot follow this schema's reference to `{reference}`"));
    }
    let keywords = schema.as_object().into_iter().flatten();
    keywords
        .flat_map(|(keyword, value)| subschemas(keyword, value))
        .try_for_each(|(_, inner)| check_references(inner, root))
}
