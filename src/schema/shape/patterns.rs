//! The regular expressions of `patternProperties`, read as the validator reads them.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::json;

use crate::schema::validate::bridge::{Tree, View};
use crate::tree::Data;

#[derive(Debug)]
pub(in crate::schema) struct KeyPattern {
    pub source: String,
    compiled: OnceLock<Option<Validator<Tree>>>,
}

impl KeyPattern {
    pub(super) fn new(source: &str) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    pub fn is_match(&self, key: &str) -> bool {
        let compile = || jsonschema::options_for::<Tree>().build(&json!({"pattern": self.source})).ok();
        let key = Data::String(key.into()).into();
        self.compiled.get_or_init(compile).as_ref().is_some_and(|pattern| pattern.is_valid(View::of(&key)))
    }
}
