//! What a subschema says about a value, besides which values it allows.

use serde_json::{Value, json};

use crate::schema::validate::formats::Temporal;
use crate::support::subschemas::{items, members};

/// Users write `x-rulemend-exempt` and `x-rulemend-settled`. The Python package writes the other such keywords.
#[derive(Debug, Default)]
pub(in crate::schema) struct Annotations {
    pub title: Option<String>,
    pub temporal: Option<Temporal>,
    /// Whether it has a default other than null, `""`, `[]` or `{}`.
    pub has_default: bool,
    /// Whether the schema says outright that keys which it does not name are welcome.
    pub takes_any_key: bool,
    /// Whether it has `properties`, even if none are in them.
    pub has_properties: bool,
    /// Whether the user's class throws unknown keys away.
    pub drops_other_keys: bool,
    /// Keys that are read here, though they are not among the `properties`.
    pub other_keys: Vec<String>,
    /// Those of them that are further names of fields.
    pub aliases: Vec<String>,
    /// Whether the user's own code sees the value first, and so must get the type that the model wrote.
    pub keeps_type: bool,
    /// Whether the user's own code sees the whole object first, and so may read any key.
    pub has_own_reader: bool,
    /// For a decimal, whether its digits are always passed on as text, or only where a float would lose some.
    pub decimal: Option<bool>,
    /// Whether it is `writeOnly`.
    pub is_secret: bool,
    /// Whether it has `unevaluatedProperties` or `unevaluatedItems`, whose shape may not apply to a given child.
    pub has_unevaluated: bool,
    /// Whether the value need not come from the source.
    pub is_exempt: Option<bool>,
    /// Whether no rule changes or moves a value that is valid here.
    pub is_settled: bool,
}

fn texts(list: &Value) -> impl Iterator<Item = String> {
    items(list).filter_map(Value::as_str).map(Into::into)
}

impl Annotations {
    /// Whether the user's own code may rearrange what stands here.
    pub fn is_preprocessed(&self) -> bool {
        self.keeps_type || self.has_own_reader
    }

    pub(super) fn add(&mut self, part: &Value) {
        let is_empty = |value: &Value| [json!(null), json!(""), json!([]), json!({})].contains(value);
        for (keyword, value) in members(part) {
            self.has_unevaluated |= keyword.starts_with("unevaluated") && value.is_object();
            match keyword.as_str() {
                "title" if self.title.is_none() => self.title = value.as_str().map(Into::into),
                "format" => self.temporal = Temporal::ALL.iter().find(|one| value == one.0).map(|one| one.1),
                "properties" => self.has_properties = true,
                "default" => self.has_default |= !is_empty(value),
                "additionalProperties" | "unevaluatedProperties" => self.takes_any_key |= *value != false,
                "dependencies" | "dependentRequired" | "dependentSchemas" => {
                    for (key, needs) in members(value) {
                        self.other_keys.extend(texts(needs).chain([key.clone()]));
                    }
                }
                "not" | "if" => {
                    let named = members(&value["properties"]).map(|(key, _)| key.clone());
                    self.other_keys.extend(named.chain(texts(&value["required"])));
                }
                "x-rulemend-computed-default" => self.has_default = true,
                "x-rulemend-drops-other-keys" => self.drops_other_keys = true,
                "x-rulemend-aliases" => {
                    self.other_keys.extend(texts(value));
                    self.aliases.extend(texts(value));
                }
                "x-rulemend-takes-any-key" => (self.takes_any_key, self.has_own_reader) = (true, true),
                "x-rulemend-keeps-type" => self.keeps_type = true,
                "x-rulemend-decimal" => self.decimal = value.as_bool(),
                "x-rulemend-exempt" => self.is_exempt = value.as_bool(),
                "x-rulemend-settled" => self.is_settled = *value == true,
                "writeOnly" => self.is_secret |= *value == true,
                _ => {}
            }
        }
    }
}
