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
use crate::support::{At, Invalid, Strings, regex, template};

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
    message: Option<String>,
    /// The entry is tried first, and only if one of these is known of the failure.
    #[serde(default)]
    only_if: Vec<Origin>,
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

    fn types(&self) -> &[String] {
        self.r#type.as_ref().map_or(&[], Strings::all)
    }
}

struct Entry {
    spec: ErrorSpec,
    message: Option<Regex>,
    line: Option<Regex>,
    reply: Option<Regex>,
}

pub(crate) struct ErrorTable {
    /// In the order in which they are tried.
    entries: Vec<Entry>,
    strategies: Environment<'static>,
}

impl ErrorTable {
    pub fn new(fuel: u64) -> Self {
        Self { entries: Vec::new(), strategies: template::environment(fuel) }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn add(&mut self, spec: &ErrorSpec) -> Result<(), Invalid> {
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
        self.entries.push(Entry { spec: spec.clone(), message, line, reply });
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
        let (mut diagnosis, is_explicit) = (Diagnosis::unadvised(exception), exception.is_explicit);
        let is_known = |origin: &Origin| if *origin == Origin::Raised { is_explicit } else { is_isolated };
        let found = self.entries.iter().enumerate().find_map(|(index, entry)| {
            let types = entry.spec.types();
            (types.is_empty() || types.contains(&exception.class)).then_some(())?;
            (entry.spec.only_if.is_empty() || entry.spec.only_if.iter().any(is_known)).then_some(())?;
            let Some(pattern) = &entry.message else { return Some((index, entry, BTreeMap::new())) };
            let groups = pattern.captures(&diagnosis.message)?;
            let names = pattern.capture_names().flatten();
            let named =
                names.filter_map(|name| Some((name.to_owned(), groups.name(name)?.as_str().to_owned())));
            Some((index, entry, named.collect()))
        });
        let Some((index, Entry { spec, message: pattern, .. }, captures)) = found else { return diagnosis };
        diagnosis.error_type = spec.report_as.clone().unwrap_or(diagnosis.error_type);
        let names = pattern.iter().flat_map(Regex::capture_names).flatten();
        let groups = names.map(|name| (name, captures.get(name).map_or("", String::as_str)));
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
