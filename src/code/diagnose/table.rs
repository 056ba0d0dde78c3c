//! The error-pattern table.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use minijinja::{Environment, Value};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Diagnosis;
use super::exception::Exception;
use crate::code::Language;
use crate::support::template::TemplateFault;
use crate::support::{At, Example, Invalid, Strings, regex, template};

/// One kind of failure. The narrowest entry that fits wins: type and message, message, type, neither.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Error")]
pub(crate) struct ErrorSpec {
    /// Lets an extending pack replace or disable the entry.
    pub id: Option<String>,
    /// The class names, without their modules.
    r#type: Option<Strings>,
    /// A regex that the message must match. Its named groups become captures.
    pub(super) message: Option<String>,
    /// The entry is tried first, and only if one of these is known of the failure.
    #[serde(default)]
    pub(super) only_if: Vec<Origin>,
    /// A regex for a line that counts as this exception though no traceback shows it.
    line: Option<String>,
    /// A regex for a model's reply that is no answer, but the text of this failure.
    reply: Option<String>,
    /// The type to report in place of the printed one.
    report_as: Option<String>,
    /// How to fix it: a template with the captures, `error_type` and `message`.
    strategy: String,
    /// The same in Chinese.
    strategy_zh: Option<String>,
    /// Code that shows such a fix.
    example: Option<String>,
    /// The name of a prompt that the patch prompt includes.
    pub guide: Option<String>,
    /// No patch can help.
    #[serde(default)]
    unfixable: bool,
    /// No patch can help if a capture has one of these values.
    #[serde(default)]
    unfixable_if: IndexMap<String, Vec<String>>,
    /// The most attempts that it is worth.
    max_attempts: Option<std::num::NonZeroU32>,
    /// Lines of stderr for which the entry must be chosen, or must not.
    #[serde(default)]
    pub examples: Vec<Example>,
}

/// What shows that a failure did not come from outside the code.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Origin {
    /// The traceback ends at a `raise` in the user's code.
    Raised,
    /// `refine` saw it in the sandbox, which refused nothing.
    Isolated,
}

impl ErrorSpec {
    pub fn breadth(&self) -> (bool, bool, bool) {
        (self.only_if.is_empty(), self.message.is_none(), self.r#type.is_none())
    }

    /// Whether only a run in the sandbox is sure to meet its `only_if`.
    pub fn needs_isolation(&self) -> bool {
        self.only_if.contains(&Origin::Isolated)
    }

    pub(super) fn types(&self) -> &[String] {
        self.r#type.as_ref().map_or(&[], Strings::all)
    }
}

pub(crate) struct Entry {
    /// Its id, or else where it is written.
    pub name: String,
    pub is_inherited: bool,
    pub spec: ErrorSpec,
    message: Option<Regex>,
    line: Option<Regex>,
    reply: Option<Regex>,
}

/// The first test of an entry that an exception fails.
pub(super) enum Mismatch {
    Type,
    Origin,
    Message,
}

impl Entry {
    /// What its `message` finds, if the entry fits.
    pub(super) fn captures(
        &self,
        exception: &Exception,
        is_isolated: bool,
    ) -> Result<BTreeMap<String, String>, Mismatch> {
        let (types, origins) = (self.spec.types(), &self.spec.only_if);
        let is_known =
            |origin: &Origin| if *origin == Origin::Raised { exception.is_explicit } else { is_isolated };
        if !types.is_empty() && !types.contains(&exception.class) {
            return Err(Mismatch::Type);
        }
        if !origins.is_empty() && !origins.iter().any(is_known) {
            return Err(Mismatch::Origin);
        }
        let Some(pattern) = &self.message else { return Ok(BTreeMap::new()) };
        let message = exception.shown_message();
        let groups = pattern.captures(&message).ok_or(Mismatch::Message)?;
        Ok(self
            .capture_names()
            .filter_map(|name| Some((name.into(), groups.name(name)?.as_str().into())))
            .collect())
    }

    pub fn capture_names(&self) -> impl Iterator<Item = &str> {
        self.message.iter().flat_map(Regex::capture_names).flatten()
    }
}

pub(crate) struct ErrorTable {
    /// In the order in which they are tried.
    pub(super) entries: Vec<Entry>,
    strategies: Environment<'static>,
}

impl ErrorTable {
    pub fn new(fuel: u64) -> Self {
        Self { entries: Vec::new(), strategies: template::environment(fuel) }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn add(&mut self, written: &crate::support::Entry<'_, ErrorSpec>) -> Result<(), Invalid> {
        let (spec, file) = (written.spec, written.file);
        let message = spec.message.as_deref().map(regex).transpose().at("message")?;
        let line = spec.line.as_deref().map(regex).transpose().at("line")?;
        let reply = spec.reply.as_deref().map(regex).transpose().at("reply")?;
        if line.is_some() && spec.types().is_empty() {
            return Err("an entry with `line` needs the `type` that such a line counts as").at("line");
        }
        let captures: Vec<_> = message.iter().flat_map(Regex::capture_names).flatten().collect();
        if let Some(unknown) = spec.unfixable_if.keys().find(|name| !captures.contains(&name.as_str())) {
            return Err(format!("`message` has no group named `{unknown}`")).at(unknown).at("unfixable_if");
        }
        let variables = [&captures[..], &["error_type", "message"]].concat();
        let chinese = spec.strategy_zh.as_ref().map(|strategy| ("strategy_zh", strategy));
        for (key, strategy) in [("strategy", &spec.strategy)].into_iter().chain(chinese) {
            let name = format!("{key} {}", self.entries.len());
            let added = template::add(&mut self.strategies, &name, strategy, &variables);
            added.map_err(TemplateFault::in_value).at(key)?;
        }
        let number = written.index.parse().map_or(0, |index: usize| index + 1);
        let name = spec.id.clone().unwrap_or_else(|| format!("entry {number} of {}", file.name));
        self.entries.push(Entry {
            name,
            is_inherited: file.generation > 0,
            spec: spec.clone(),
            message,
            line,
            reply,
        });
        Ok(())
    }

    pub(super) fn names(&self, class: &str) -> bool {
        self.entries.iter().any(|entry| entry.spec.types().iter().any(|known| known == class))
    }

    /// Whether a model's reply only passes on the failure of the service behind it.
    pub fn is_failure_text(&self, reply: &str) -> bool {
        let reply = reply.trim();
        let is_marked = |entry: &Entry| entry.reply.as_ref().is_some_and(|pattern| pattern.is_match(reply));
        !reply.contains("```") && self.entries.iter().any(is_marked)
    }

    /// The exception that a line counts as, by an entry's `line`.
    pub(super) fn declared_line(&self, text: &str) -> Option<Exception> {
        self.entries.iter().find_map(|entry| {
            let found = entry.line.as_ref()?.captures(text)?;
            let message = found.name("message").map_or(text, |message| message.as_str());
            Some(Exception::new(entry.spec.types().first()?, message))
        })
    }

    /// `is_isolated` says that the run could reach nothing outside itself, and did not try to.
    pub fn diagnose(&self, exception: &Exception, language: Language, is_isolated: bool) -> Diagnosis {
        let classify = |exception| self.classify(exception, language, is_isolated);
        classify(exception).with_members(exception.members.iter().map(classify).collect())
    }

    fn classify(&self, exception: &Exception, language: Language, is_isolated: bool) -> Diagnosis {
        let (mut diagnosis, mut entries) = (Diagnosis::unadvised(exception), self.entries.iter().enumerate());
        let found = entries
            .find_map(|(index, entry)| Some((index, entry, entry.captures(exception, is_isolated).ok()?)));
        let Some((index, entry @ Entry { spec, .. }, captures)) = found else { return diagnosis };
        diagnosis.error_type = spec.report_as.clone().unwrap_or(diagnosis.error_type);
        let groups = entry.capture_names().map(|name| (name, captures.get(name).map_or("", String::as_str)));
        let own = [("error_type", &*diagnosis.error_type), ("message", &diagnosis.message)];
        let context = Value::from_pairs(own.into_iter().chain(groups));
        let is_chinese = language == Language::Chinese && spec.strategy_zh.is_some();
        let name = format!("{} {index}", if is_chinese { "strategy_zh" } else { "strategy" });
        let strategy = self.strategies.get_template(&name).and_then(|strategy| strategy.render(context));
        let failed = |error| format!("(the strategy's template failed: {})", template::describe(&error));
        let is_hopeless = captures
            .iter()
            .any(|(name, value)| spec.unfixable_if.get(name).is_some_and(|all| all.contains(value)));
        Diagnosis {
            strategy: strategy.unwrap_or_else(failed).trim().into(),
            fixable: !spec.unfixable && !is_hopeless,
            captures,
            example_fix: spec.example.as_ref().map(|example| example.trim_end().into()),
            guide: spec.guide.clone(),
            max_attempts: spec.max_attempts.map(Into::into),
            ..diagnosis
        }
    }
}
