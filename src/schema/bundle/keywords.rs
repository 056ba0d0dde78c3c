//! Which keywords hold subschemas, and which check nothing.

use serde_json::Value;

/// How a keyword's value holds subschemas.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::schema) enum Holds {
    One,
    List,
    Map,
    Nothing,
}

pub(in crate::schema) fn holds(keyword: &str, value: &Value) -> Holds {
    match (keyword, value) {
        ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(_)) => Holds::List,
        (
            "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs"
            | "definitions",
            Value::Object(_),
        ) => Holds::Map,
        ("items" | "additionalItems" | "unevaluatedItems" | "contains", _)
        | ("additionalProperties" | "unevaluatedProperties" | "propertyNames", _)
        | ("not" | "if" | "then" | "else", _) => Holds::One,
        _ => Holds::Nothing,
    }
}

/// The subschemas in a keyword's value, each with its key or index if it has one.
pub(in crate::schema) fn subschemas<'v>(keyword: &str, value: &'v Value) -> Vec<(Option<String>, &'v Value)> {
    match (holds(keyword, value), value) {
        (Holds::One, _) => vec![(None, value)],
        (Holds::List, Value::Array(items)) => {
            items.iter().enumerate().map(|(index, item)| (Some(index.to_string()), item)).collect()
        }
        (Holds::Map, Value::Object(members)) => {
            members.iter().map(|(key, member)| (Some(key.clone()), member)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn subschemas_mut<'v>(keyword: &str, value: &'v mut Value) -> Vec<&'v mut Value> {
    match (holds(keyword, value), value) {
        (Holds::One, value) => vec![value],
        (Holds::List, Value::Array(items)) => items.iter_mut().collect(),
        (Holds::Map, Value::Object(members)) => members.values_mut().collect(),
        _ => Vec::new(),
    }
}

pub(in crate::schema) fn remove_own(subschema: &mut Value) {
    let Some(keywords) = subschema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !keyword.starts_with("x-rulemend"));
    keywords.iter_mut().flat_map(|(keyword, value)| subschemas_mut(keyword, value)).for_each(remove_own);
}

/// Whether a keyword can make a value invalid.
pub(in crate::schema) fn is_check(keyword: &str) -> bool {
    const OTHERS: &[&str] = &[
        "$ref",
        "$dynamicRef",
        "$recursiveRef",
        "type",
        "enum",
        "const",
        "format",
        "pattern",
        "multipleOf",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minContains",
        "maxContains",
        "uniqueItems",
        "minProperties",
        "maxProperties",
        "required",
        "properties",
        "patternProperties",
        "dependencies",
        "dependentRequired",
        "dependentSchemas",
    ];
    holds(keyword, &Value::Array(Vec::new())) != Holds::Nothing || OTHERS.contains(&keyword)
}

pub(in crate::schema) const TYPES: &[&str] =
    &["string", "number", "integer", "boolean", "array", "object", "null"];
