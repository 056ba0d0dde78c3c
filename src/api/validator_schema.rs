//! Fits the JSON Schema that a caller's validator gives of itself. It leads repairs, and accepts or rejects nothing.

use serde_json::{Value, json};

use super::Pack;
use crate::support::subschemas::children_mut;

/// A validator has its language's regexes, and some of those mean nothing in a JSON Schema.
pub(crate) fn drop_foreign_patterns(schema: &mut Value) {
    let is_foreign = |pattern: &str| Pack::from_schema(json!({"pattern": pattern})).is_err();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, value| keyword != "pattern" || !value.as_str().is_some_and(is_foreign));
        if let Some(Value::Object(by_pattern)) = keywords.get_mut("patternProperties") {
            let own = |(key, of): (String, _)| (if is_foreign(&key) { String::new() } else { key }, of);
            *by_pattern = std::mem::take(by_pattern).into_iter().map(own).collect();
        }
    }
    children_mut(schema).for_each(drop_foreign_patterns);
}

/// Notes that the validator drops an object's unknown keys, unless the schema says what becomes of them. Zod does.
#[cfg(feature = "js")]
pub(crate) fn note_dropped_keys(schema: &mut Value) {
    if schema.get("properties").is_some() && schema.get("additionalProperties").is_none() {
        schema["x-rulemend-drops-other-keys"] = true.into();
    }
    children_mut(schema).for_each(note_dropped_keys);
}
