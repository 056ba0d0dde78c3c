//! Gemini's dialect of JSON Schema. Its SDK writes keywords in snake case, and its API writes bounds as strings.

use serde_json::Value;

use crate::support::spelling::snake_case;
use crate::support::subschemas::subschemas_mut;

const COUNTS: &[&str] = &["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];
const OTHERS: &[&str] = &["anyOf", "additionalProperties", "propertyOrdering"];

/// Rewrites `min_items: "2"` as `minItems: 2`, and so on, since the validator ignores unknown keywords.
pub(crate) fn standardize(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // An SDK's object has every keyword, and null for those that were not set.
    if keywords.contains_key("any_of") {
        keywords.retain(|_, value| !value.is_null());
    }
    let renamed = COUNTS.iter().chain(OTHERS).map(|keyword| (snake_case(keyword), *keyword));
    for (own, keyword) in renamed.chain([("ref".into(), "$ref"), ("defs".into(), "$defs")]) {
        if let Some(value) = keywords.shift_remove(&own) {
            keywords.entry(keyword).or_insert(value);
        }
    }
    let is_numeric = keywords.get("type").is_some_and(|kind| kind == "INTEGER" || kind == "NUMBER");
    for (keyword, value) in keywords {
        let numbers = match &mut *value {
            Value::Array(options) if keyword == "enum" && is_numeric => &mut options[..],
            bound if COUNTS.contains(&&**keyword) => std::slice::from_mut(bound),
            Value::String(target) if keyword == "$ref" && target.starts_with("#/defs/") => {
                target.insert(2, '$');
                continue;
            }
            _ => &mut [],
        };
        for text in numbers {
            if let Some(number) = text.as_str().and_then(|text| text.parse().ok()) {
                *text = Value::Number(number);
            }
        }
        subschemas_mut(keyword, value).into_iter().for_each(standardize);
    }
}
