//! Which keywords check nothing.

use serde_json::Value;

use crate::support::subschemas::{Holds, holds, subschemas_mut};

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
