//! Which keywords of JSON Schema hold subschemas.

use serde_json::Value;

/// The items of a list. Any other value has none.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The members of an object. Any other value has none.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// How a keyword's value holds subschemas.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    One,
    List,
    Map,
    Nothing,
}

pub(crate) fn holds(keyword: &str, value: &Value) -> Holds {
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
pub(crate) fn subschemas<'v>(keyword: &str, value: &'v Value) -> Vec<(Option<String>, &'v Value)> {
    match holds(keyword, value) {
        Holds::One => vec![(None, value)],
        Holds::List => items(value).enumerate().map(|(at, item)| (Some(at.to_string()), item)).collect(),
        Holds::Map => members(value).map(|(key, member)| (Some(key.clone()), member)).collect(),
        Holds::Nothing => Vec::new(),
    }
}

/// The subschemas one level inside `schema`, each with its keyword.
pub(crate) fn children(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    members(schema).flat_map(|(keyword, value)| {
        subschemas(keyword, value).into_iter().map(|(_, inner)| (&**keyword, inner))
    })
}

pub(crate) fn children_mut(schema: &mut Value) -> impl Iterator<Item = &mut Value> {
    schema.as_object_mut().into_iter().flatten().flat_map(|(keyword, value)| subschemas_mut(keyword, value))
}

pub(crate) fn subschemas_mut<'v>(keyword: &str, value: &'v mut Value) -> Vec<&'v mut Value> {
    match (holds(keyword, value), value) {
        (Holds::One, value) => vec![value],
        (Holds::List, Value::Array(items)) => items.iter_mut().collect(),
        (Holds::Map, Value::Object(members)) => members.values_mut().collect(),
        _ => Vec::new(),
    }
}
