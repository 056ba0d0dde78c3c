//! Keeps a call's arguments as the text that the model wrote, since a `Value` would round a long number.
//!
//! A path is a list of keys, in which `*` stands for each item of a list.

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// Replaces each object or list at `path` in `value` by its text in `written`.
pub(super) fn quote(value: &mut Value, written: &RawValue, path: &[&str]) {
    match (path.split_first(), value) {
        (None, value @ (Value::Object(_) | Value::Array(_))) => *value = written.get().into(),
        (Some((&"*", rest)), Value::Array(items)) => {
            let texts: Vec<&RawValue> = serde_json::from_str(written.get()).unwrap_or_default();
            items.iter_mut().zip(texts).for_each(|(item, text)| quote(item, text, rest));
        }
        (Some((key, rest)), Value::Object(members)) if members.contains_key(*key) => {
            let texts: IndexMap<String, &RawValue> = serde_json::from_str(written.get()).unwrap_or_default();
            texts.get(*key).into_iter().for_each(|text| quote(&mut members[*key], text, rest));
        }
        _ => {}
    }
}

/// Serializes a value with each text at the path as the JSON that it holds.
pub(super) struct Unquoted<'v>(pub &'v Value, pub &'v [&'v str]);

impl Serialize for Unquoted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.1.split_first(), self.0) {
            (None, Value::String(text)) => match serde_json::from_str::<&RawValue>(text) {
                Ok(json) => json.serialize(serializer),
                Err(_) => text.serialize(serializer),
            },
            (Some((&"*", rest)), Value::Array(items)) => {
                serializer.collect_seq(items.iter().map(|item| Self(item, rest)))
            }
            (Some((wanted, rest)), Value::Object(members)) => {
                let mut map = serializer.serialize_map(Some(members.len()))?;
                members.iter().try_for_each(|(key, member)| match key == wanted {
                    true => map.serialize_entry(key, &Self(member, rest)),
                    false => map.serialize_entry(key, member),
                })?;
                map.end()
            }
            (_, other) => other.serialize(serializer),
        }
    }
}
