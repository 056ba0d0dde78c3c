//! A schema as the structured output of OpenAI's chat API, and of compatible servers, takes it.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::support::subschemas::{children, children_mut};

// The limits of OpenAI's strict mode.
const MOST_PROPERTIES: usize = 5000;
const MOST_LEVELS: usize = 10;
const MOST_OPTIONS: usize = 1000;
/// A server that makes a grammar of the schema writes out each repetition, and crashes on thousands.
const MOST_REPETITIONS: u64 = 1000;

/// The `response_format` of a chat completion.
pub(crate) fn response_format(schema: &Value) -> Value {
    let mut schema = if schema.is_object() { schema.clone() } else { json!({}) };
    loosen(&mut schema);
    let strict = schema["type"] == "object" && is_strict(&schema) && is_within_limits(&schema);
    json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema, "strict": strict}})
}

pub(super) fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.iter().any(|one| one == name))
}

/// Whether it limits the type of a value, itself or through other subschemas.
pub(super) fn has_kind(schema: &Value) -> bool {
    ["type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"].iter().any(|key| schema.get(key).is_some())
}

/// Leaves out what Ollama refuses or crashes on. That only allows more, and the reply is checked all the same.
fn loosen(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| match (keyword.as_str(), &*value) {
        // With a `type` added, a branch would hide the `properties` beside it.
        ("anyOf" | "oneOf" | "allOf", Value::Array(branches)) => branches.iter().all(has_kind),
        ("pattern", Value::String(pattern)) => {
            let is_anchored = pattern.starts_with('^') && pattern.ends_with('$');
            is_anchored && !pattern.contains('\\') && !pattern.contains("(?")
        }
        ("minLength" | "maxLength" | "minItems" | "maxItems", _) => value.as_u64() <= Some(MOST_REPETITIONS),
        ("if" | "then" | "else" | "not" | "propertyNames" | "dependentSchemas", _) => false,
        ("contains" | "minContains" | "maxContains", _) => false,
        _ => true,
    });
    children_mut(schema).for_each(loosen);
    if !has_kind(schema) {
        schema["type"] = match (schema.get("properties"), schema.get("items")) {
            (Some(_), None) => json!("object"),
            (None, Some(_)) => json!("array"),
            _ => json!(["object", "array", "string", "number", "boolean", "null"]),
        };
    }
}

fn is_within_limits(root: &Value) -> bool {
    fn count(schema: &Value, own: fn(&Value) -> Option<usize>) -> usize {
        own(schema).unwrap_or(0) + children(schema).map(|(_, inner)| count(inner, own)).sum::<usize>()
    }
    count(root, |schema| Some(schema["properties"].as_object()?.len())) <= MOST_PROPERTIES
        && count(root, |schema| Some(schema["enum"].as_array()?.len())) <= MOST_OPTIONS
        && levels(root, root, &mut HashMap::default(), 0) <= MOST_LEVELS
}

/// How deep objects and lists nest. A reference that leads back to itself adds no level.
fn levels<'s>(schema: &'s Value, root: &'s Value, seen: &mut HashMap<&'s str, usize>, depth: usize) -> usize {
    if depth > 10 * MOST_LEVELS {
        return depth;
    }
    let Some(reference) = schema["$ref"].as_str() else {
        let nested = children(schema).filter(|(keyword, _)| *keyword != "$defs");
        let level = |(keyword, inner)| usize::from(keyword != "anyOf") + levels(inner, root, seen, depth + 1);
        return nested.filter(|(_, inner)| inner.is_object()).map(level).max().unwrap_or(0);
    };
    if !seen.contains_key(reference) {
        seen.insert(reference, 0);
        let target = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
        let found = target.map_or(0, |target| levels(target, root, seen, depth + 1));
        seen.insert(reference, found);
    }
    seen[reference]
}

/// Whether OpenAI's strict mode takes the schema as it is. Rewriting one to fit would change what it allows.
fn is_strict(schema: &Value) -> bool {
    let required = |key: &String| schema["required"].as_array().is_some_and(|all| all.contains(&json!(key)));
    let is_closed = schema["additionalProperties"] == false
        && schema["properties"].as_object().is_some_and(|all| all.keys().all(required));
    let is_allowed = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "properties" | "$defs" => value.as_object().is_some_and(|all| all.values().all(is_strict)),
        "anyOf" => value.as_array().is_some_and(|all| all.iter().all(is_strict)),
        "items" => is_strict(value),
        "$ref" => schema.as_object().is_some_and(|keywords| keywords.len() == 1),
        "type" | "enum" | "const" | "required" | "additionalProperties" => true,
        "title" | "description" | "$schema" => true,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "minItems" | "maxItems" => true,
        _ => false,
    };
    ["type", "anyOf", "$ref"].iter().any(|keyword| schema.get(keyword).is_some())
        && (!has_type(schema, "object") || is_closed)
        && (!has_type(schema, "array") || schema.get("items").is_some())
        && schema.as_object().is_some_and(|keywords| keywords.iter().all(is_allowed))
}
