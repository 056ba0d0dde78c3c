//! What each part needs to compile its own section of a pack's files, and to point at a fault in it.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A manifest or a rule file, as text.
pub(crate) struct RuleFile {
    /// As messages show it.
    pub name: String,
    pub text: String,
    /// 0 for the pack itself, 1 for the one that it extends, and so on.
    pub generation: usize,
    pub is_manifest: bool,
    /// The list items that were left out as faulty, in rising order.
    pub skipped: Vec<(String, usize)>,
}

impl RuleFile {
    /// The span of the value at `keys`, or of the nearest value above it that exists.
    pub(super) fn span_of(&self, keys: &[&str]) -> Range<usize> {
        let Ok(table) = DeTable::parse(&self.text) else { return 0..0 };
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        let mut value = &root;
        for (level, key) in keys.iter().enumerate() {
            let skipped = self.skipped.iter().filter(|(list, _)| level == 1 && list == keys[0]);
            let index = key.parse().ok().map(|index: usize| {
                skipped.fold(index, |index, (_, gap)| index + usize::from(*gap <= index))
            });
            match value.get_ref().get(*key).or_else(|| value.get_ref().get(index?)) {
                Some(inner) => value = inner,
                None => break,
            }
        }
        value.span()
    }
}

/// What one file says under one key.
pub(crate) type Section<'f, T> = (&'f RuleFile, &'f T);

/// An item of a list such as `rule` or `error`, and where it was written.
pub(crate) struct Entry<'f, T> {
    pub spec: &'f T,
    /// The items of the same id that it replaces, the latest first.
    pub replaced: Vec<&'f T>,
    pub file: &'f RuleFile,
    pub index: String,
}

/// One string, or a list of them.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(crate) enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Strings {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Many(all) => all,
        }
    }
}

/// Compiles a user's pattern; the error is one line.
pub(crate) fn regex(pattern: &str) -> Result<regex::Regex, String> {
    regex::Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        format!("invalid regex: {}", error.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}
