//! A Standard Schema as the validator of documents.

use wasm_bindgen::prelude::*;

use super::convert::{Result, from_json, to_json};
use crate::api::validator::{Objection, Validator};
use crate::api::validator_schema::{drop_foreign_patterns, note_dropped_keys};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(
        typescript_type = "{ givesValue: boolean; has(tool: string): boolean; validate(tool: string, json: string): string | undefined }"
    )]
    pub type Validators;

    #[wasm_bindgen(method, getter, js_name = givesValue)]
    fn gives_value(this: &Validators) -> bool;

    /// A parser's validator has `""` for its tool.
    #[wasm_bindgen(method)]
    fn has(this: &Validators, tool: &str) -> bool;

    /// The objections as JSON, or `None` if the validator threw.
    #[wasm_bindgen(method)]
    fn validate(this: &Validators, tool: &str, json: &str) -> Option<String>;
}

pub(super) struct JsValidator<'v> {
    validators: &'v Validators,
    tool: &'v str,
}

impl<'v> JsValidator<'v> {
    pub fn of(validators: Option<&'v Validators>, tool: &'v str) -> Option<Self> {
        validators.filter(|all| all.has(tool)).map(|validators| Self { validators, tool })
    }

    pub fn as_dyn(&self) -> &dyn Validator {
        self
    }
}

impl Validator for JsValidator<'_> {
    fn validate(&self, document: &str) -> Option<Vec<Objection>> {
        from_json(&self.validators.validate(self.tool, document)?).ok()
    }

    fn gives_value(&self) -> bool {
        self.validators.gives_value()
    }
}

/// Fits the JSON Schema that a Standard Schema gives of itself.
#[wasm_bindgen(js_name = fitSchema)]
pub fn fit_schema(schema: &str) -> Result<String> {
    let mut schema = from_json(schema)?;
    drop_foreign_patterns(&mut schema);
    note_dropped_keys(&mut schema);
    to_json(&schema)
}
