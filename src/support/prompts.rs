//! A pack's prompt templates. What users and models wrote is only ever a value in them.

use std::path::Path;

use itertools::Itertools;
use minijinja::{Environment, Value};

use super::bundled::bundled;
use super::spelling::hint;
use super::template::{self, TemplateFault};
use super::text::indent_of;

/// One set for all parts, since any template may include any other.
pub(crate) struct Prompts {
    environment: Environment<'static>,
    declared: Vec<String>,
}

/// Why the template `name` could not be rendered.
pub(crate) struct RenderFault {
    pub name: String,
    pub message: String,
}

fn bundled_prompt(name: &str) -> Option<&'static str> {
    bundled(&Path::new("prompts").join(format!("{name}.j2")))
}

impl Prompts {
    pub fn new(fuel: u64) -> Self {
        let mut environment = template::environment(fuel);
        environment.add_filter("fenced", fenced);
        environment.add_filter("inert", inert);
        environment.add_filter("omit", omit);
        // A pack need only name the templates that it changes.
        environment.set_loader(|name| Ok(bundled_prompt(name).map(String::from)));
        Self { environment, declared: Vec::new() }
    }

    pub fn add(&mut self, name: &str, source: &str, variables: &[&str]) -> Result<(), TemplateFault> {
        self.declared.push(name.into());
        template::add(&mut self.environment, name, source, variables)
    }

    /// The pack's own template wins, even in another language, over a bundled one.
    pub fn in_language(&self, name: &str, language: &str) -> Option<String> {
        let names = [format!("{name}-{language}"), name.into(), format!("{name}-en")];
        let own = names.iter().find(|name| self.declared.contains(name));
        own.or_else(|| names.iter().find(|name| bundled_prompt(name).is_some())).cloned()
    }

    /// The full name and the text of the template that serves for `name`, in English unless the name says otherwise.
    /// `known` are the names that need not be declared.
    pub fn source(&self, name: &str, known: &[&str]) -> Result<(String, String), String> {
        let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_used = |full: &String| self.declared.contains(full) || known.contains(&&**full);
        let full = self.in_language(name, "en").filter(is_plain).filter(is_used);
        let template = full.as_ref().and_then(|full| self.environment.get_template(full).ok());
        let found = full.clone().zip(template.map(|template| template.source().into()));
        found.ok_or_else(|| {
            let names = self.declared.iter().map(String::as_str).chain(known.iter().copied()).unique();
            format!(
                "there is no prompt `{name}`; the prompts are {}{}",
                names.clone().join(", "),
                hint(name, names)
            )
        })
    }

    pub fn is_as_bundled(&self, name: &str) -> bool {
        let Ok(template) = self.environment.get_template(name) else { return false };
        Some(template.source().trim_end()) == bundled_prompt(name).map(str::trim_end)
    }

    pub fn render(&self, name: &str, context: Value) -> Result<String, RenderFault> {
        let rendered = self.environment.get_template(name).and_then(|template| template.render(context));
        let mut rendered = rendered
            .map_err(|error| RenderFault { name: name.into(), message: template::describe(&error) })?;
        rendered.truncate(rendered.trim_end().len());
        Ok(rendered)
    }
}

/// Puts text in a fence that is longer than any run of backticks in it.
fn fenced(text: &str, label: Option<&str>) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", label.unwrap_or_default(), text.trim_end_matches('\n'))
}

/// Leaves text as it is, unless it could open a fence that would swallow what follows.
fn inert(text: &str) -> String {
    let has_fence = text.contains("```") || text.contains("~~~");
    if has_fence { format!("\n{}\n", fenced(text, Some("text"))) } else { text.into() }
}

/// Takes optional fields out of a schema's outline, with all that is below them.
fn omit(outline: &str, fields: Vec<String>) -> String {
    let mut omitted_at = None;
    let kept = outline.lines().filter(|line| {
        let indent = indent_of(line);
        let is_listed =
            || line[indent..].split_once(':').is_some_and(|(key, _)| fields.iter().any(|field| field == key));
        omitted_at = omitted_at.filter(|above| indent > *above).or_else(|| is_listed().then_some(indent));
        omitted_at.is_none()
    });
    kept.collect::<Vec<_>>().join("\n")
}
