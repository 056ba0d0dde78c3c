//! The entries of a guide, such as one for each function of a library that may not be imported.

use minijinja::{Value, context};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::code::Language;
use crate::support::{At, Entry, Example, Invalid};

/// One entry of a guide.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "GuideEntry")]
pub(crate) struct GuideEntrySpec {
    /// An entry of the same id in an extending pack replaces this one.
    pub id: String,
    /// The guide that it belongs to, which is the name of a prompt.
    pub guide: String,
    /// A regex. The entry is shown if it matches the code, or if no entry's does.
    uses: String,
    /// The advice.
    pub text: String,
    /// The advice in Chinese.
    text_zh: Option<String>,
    /// Python that the model can copy.
    code: Option<String>,
    /// Code for which the entry must be shown, or must not.
    #[serde(default)]
    pub examples: Vec<Example>,
}

pub(crate) struct GuideEntry {
    pub spec: GuideEntrySpec,
    pub uses: Regex,
    pub is_inherited: bool,
}

impl GuideEntry {
    pub fn compile(Entry { spec, file, .. }: &Entry<'_, GuideEntrySpec>) -> Result<Self, Invalid> {
        let uses = crate::support::regex(&spec.uses).at("uses")?;
        Ok(Self { uses, spec: (*spec).clone(), is_inherited: file.generation > 0 })
    }

    pub fn to_value(&self, language: Language) -> Value {
        let GuideEntrySpec { id, text, text_zh, code, .. } = &self.spec;
        let text = text_zh.as_ref().filter(|_| language == Language::Chinese).unwrap_or(text);
        context! { id => id.as_str(), text => text.trim(), code => code.as_deref() }
    }
}
