//! Prompts, rendered from a pack's templates. What users and models wrote is only ever a value in them.

use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use crate::Error;
use crate::code::prompts::{self as code, Language};
use crate::pack::{Compiled, source};
use crate::report::Problem;
use crate::support::template::{self, TemplateFault};
use crate::support::text::{clip, clip_middle, indent_of};

const LONGEST_RETRY: usize = 1999;
/// A reply longer than this is shown back to the model without its middle.
const LONGEST_ECHO: usize = 16_000;

const RETRY_VARIABLES: &[&str] = &["problems", "more", "cut_off"];
const GENERATE_VARIABLES: &[&str] = &["task", "outline", "example", "schema", "mistakes"];
const REGENERATE_VARIABLES: &[&str] =
    &["task", "outline", "example", "schema", "first_prompt", "reply", "retry_prompt", "problems", "cut_off"];

pub(crate) struct Prompts {
    environment: Environment<'static>,
    declared: Vec<String>,
}

fn bundled(name: &str) -> Option<&'static str> {
    source::bundled(&Path::new("prompts").join(format!("{name}.j2")))
}

impl Prompts {
    pub fn new(fuel: u64) -> Self {
        let mut environment = template::environment(fuel);
        environment.add_filter("fenced", fenced);
        environment.add_filter("inert", inert);
        environment.add_filter("omit", omit);
        // A pack need only name the templates that it changes.
        environment.set_loader(|name| Ok(bundled(name).map(String::from)));
        Self { environment, declared: Vec::new() }
    }

    pub fn add(&mut self, name: &str, source: &str) -> Result<(), TemplateFault> {
        let variables = match name {
            "retry" => RETRY_VARIABLES,
            "generate" => GENERATE_VARIABLES,
            "regenerate" => REGENERATE_VARIABLES,
            _ => code::VARIABLES,
        };
        self.declared.push(name.into());
        template::add(&mut self.environment, name, source, variables).map(drop)
    }

    pub fn has(&self, name: &str) -> bool {
        self.in_language(name, Language::English).is_some()
    }

    /// The pack's own template wins, even in another language, over a bundled one.
    pub fn in_language(&self, name: &str, language: Language) -> Option<String> {
        let names = [format!("{name}-{}", language.code()), name.into(), format!("{name}-en")];
        names
            .iter()
            .find(|name| self.declared.contains(name))
            .or_else(|| names.iter().find(|name| bundled(name).is_some()))
            .cloned()
    }

    pub fn render(&self, name: &str, context: Value) -> Result<String, Error> {
        let rendered = self.environment.get_template(name).and_then(|template| template.render(context));
        let mut rendered = rendered
            .map_err(|error| Error::Template { name: name.into(), message: template::describe(&error) })?;
        rendered.truncate(rendered.trim_end().len());
        Ok(rendered)
    }

    /// If the template fails, the error comes with a plain list that serves in its place.
    pub fn retry(&self, problems: &[Problem]) -> Result<String, (String, Error)> {
        let lines: Vec<_> = problems.iter().take(40).map(one_line).collect();
        let mut shown = lines.len();
        loop {
            let listed =
                problems.iter().zip(&lines).take(shown).map(|(problem, text)| problem_value(problem, text));
            let context = context! {
                problems => listed.collect::<Value>(),
                more => problems.len() - shown,
                cut_off => is_cut_off(problems),
            };
            let prompt = self
                .render("retry", context)
                .map_err(|error| (clip(&lines.join("\n"), LONGEST_RETRY).into_owned(), error))?;
            let mut excess = prompt.chars().count().saturating_sub(LONGEST_RETRY);
            if excess == 0 || shown <= 1 {
                return Ok(if excess == 0 {
                    prompt
                } else {
                    clip_middle(&prompt, LONGEST_RETRY).into_owned()
                });
            }
            while excess > 0 && shown > 1 {
                shown -= 1;
                excess = excess.saturating_sub(lines[shown].chars().count());
            }
        }
    }
}

fn is_cut_off(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.code == "cut-off")
}

/// Keys and values come from the reply, so they may be long or hold line breaks.
fn one_line(problem: &Problem) -> String {
    let brief = Problem::new("", clip_middle(&problem.pointer, 120), clip(&problem.message, 500));
    let line = Problem { line: problem.line, ..brief }.to_string();
    match memchr::memchr2(b'\n', b'\r', line.as_bytes()) {
        Some(_) => line.replace(['\n', '\r'], " "),
        None => line,
    }
}

fn problem_value(problem: &Problem, text: &str) -> Value {
    context! {
        text,
        code => problem.code.as_str(),
        pointer => problem.pointer.as_str(),
        message => problem.message.as_str(),
        line => problem.line,
    }
}

impl Compiled {
    /// The first prompt, or after rejected replies, the prompt that asks again. It is about the last alone.
    pub fn generation_prompt(
        &self,
        task: &str,
        rejected: &[(&str, &crate::Report)],
    ) -> Result<String, Error> {
        let first = context! {
            task,
            outline => self.schema.outline(),
            example => self.example.as_deref(),
            schema => Serde(self.schema.source()),
        };
        let first_prompt = self.prompts.render("generate", first.clone())?;
        let Some(((reply, report), earlier)) = rejected.split_last() else { return Ok(first_prompt) };
        let problems = |most: usize| -> Value {
            report
                .problems
                .iter()
                .take(most)
                .map(|problem| problem_value(problem, &one_line(problem)))
                .collect()
        };
        let cut_off = is_cut_off(&report.problems);
        // A model that has copied its reply once would copy it again, so it starts afresh.
        if !cut_off && earlier.last().is_some_and(|(before, _)| before.trim() == reply.trim()) {
            return self.prompts.render("generate", context! { mistakes => problems(8), ..first });
        }
        let (reply, retry_prompt) = (clip_middle(reply.trim(), LONGEST_ECHO), report.retry_prompt.as_deref());
        let context = context! {
            first_prompt,
            reply => &*reply,
            retry_prompt,
            problems => problems(40),
            cut_off,
            ..first
        };
        self.prompts.render("regenerate", context)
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
    if text.contains("```") || text.contains("~~~") {
        format!("\n{}\n", fenced(text, Some("text")))
    } else {
        text.into()
    }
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
