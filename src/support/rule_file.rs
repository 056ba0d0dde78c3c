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
        self.with_value(keys, |value, _| value.span()).unwrap_or(0..0)
    }

    /// Where `word` first stands as a whole in the value at `keys`, leaving out what only explains it.
    pub fn span_of_word(&self, keys: &[&str], word: &str) -> Option<Range<usize>> {
        self.with_value(keys, |value, is_exact| self.find(value, word).filter(|_| is_exact))?
    }

    fn find(&self, value: &Spanned<DeValue<'_>>, word: &str) -> Option<Range<usize>> {
        let in_span = |span: Range<usize>| {
            let (text, is_letter) = (&self.text[span.clone()], |c: char| c.is_alphanumeric() || c == '_');
            let is_whole = |at: &usize| {
                !text[..*at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
            };
            let at = span.start + text.match_indices(word).map(|(at, _)| at).find(is_whole)?;
            Some(at..at + word.len())
        };
        match value.get_ref() {
            DeValue::Array(items) => items.iter().find_map(|item| self.find(item, word)),
            DeValue::Table(table) => {
                let mut members =
                    table.iter().filter(|(key, _)| !["id", "why", "examples"].contains(&&**key.get_ref()));
                members.find_map(|(key, value)| self.find(value, word).or_else(|| in_span(key.span())))
            }
            _ => in_span(value.span()),
        }
    }

    /// Each string in the file, with the keys that lead to it and its span.
    pub fn strings(&self) -> Vec<(Vec<String>, String, Range<usize>)> {
        let walk = |root: &Spanned<DeValue<'_>>, _| {
            let (mut found, mut waiting) = (Vec::new(), vec![(Vec::new(), root)]);
            while let Some((keys, value)) = waiting.pop() {
                let under = |key: String| [&keys[..], &[key]].concat();
                match value.get_ref() {
                    DeValue::String(text) => found.push((keys, text.to_string(), value.span())),
                    DeValue::Array(items) => waiting.extend(
                        items.iter().enumerate().map(|(index, item)| (under(index.to_string()), item)),
                    ),
                    DeValue::Table(table) => {
                        waiting.extend(table.iter().map(|(key, value)| (under(key.to_string()), value)))
                    }
                    _ => {}
                }
            }
            found
        };
        self.with_value(&[], walk).unwrap_or_default()
    }

    /// `read` is given the value at `keys` or the nearest one above it, and whether it is the former.
    fn with_value<T>(&self, keys: &[&str], read: impl FnOnce(&Spanned<DeValue<'_>>, bool) -> T) -> Option<T> {
        let root = Spanned::new(0..0, DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner()));
        let mut value = &root;
        for (level, key) in keys.iter().enumerate() {
            let skipped = self.skipped.iter().filter(|(list, _)| level == 1 && list == keys[0]);
            let index = key.parse().ok().map(|index: usize| {
                skipped.fold(index, |index, (_, gap)| index + usize::from(*gap <= index))
            });
            match value.get_ref().get(*key).or_else(|| value.get_ref().get(index?)) {
                Some(inner) => value = inner,
                None => return Some(read(value, false)),
            }
        }
        Some(read(value, true))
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

/// An input that shows what an entry is for, or what it must leave alone. `rulemend test` runs it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    /// For a rule, part of a document in YAML or JSON. For an error, a line of stderr. For a guide entry, code.
    pub input: String,
    /// The document just after a repair. For anything else, a part of its message.
    pub gives: Option<String>,
    /// `false` if the entry must not fire.
    #[serde(default = "must_fire")]
    pub fires: bool,
}

fn must_fire() -> bool {
    true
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
