//! The prompts that ask for a document, and for another try.

use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::report::error::Error;
use crate::report::{Problem, Report};
use crate::schema::Schema;
use crate::support::prompts::Prompts;
use crate::support::text::{clip, clip_middle};

const LONGEST_RETRY: usize = 1999;
/// A reply longer than this is shown back to the model without its middle.
const LONGEST_ECHO: usize = 16_000;

const RETRY_VARIABLES: &[&str] = &["problems", "more", "cut_off"];
const GENERATE_VARIABLES: &[&str] = &["task", "outline", "example", "schema", "mistakes"];
const REGENERATE_VARIABLES: &[&str] =
    &["task", "outline", "example", "schema", "first_prompt", "reply", "retry_prompt", "problems", "cut_off"];

/// The variables of the template `name`, if it is one of these prompts.
pub(crate) fn variables(name: &str) -> Option<&'static [&'static str]> {
    match name {
        "retry" => Some(RETRY_VARIABLES),
        "generate" => Some(GENERATE_VARIABLES),
        "regenerate" => Some(REGENERATE_VARIABLES),
        _ => None,
    }
}

pub(crate) struct DocumentPrompts {
    pub templates: Arc<Prompts>,
    /// A valid document that the first prompt shows.
    pub example: Option<String>,
}

/// A reply that is asked for again.
pub(crate) struct Rejection<'r> {
    pub reply: &'r str,
    pub report: &'r Report,
    /// As the engine found. The report cannot tell, since a caller's problem may have any code.
    pub cut_off: bool,
}

impl DocumentPrompts {
    /// The first prompt, or after rejected replies, the prompt that asks again. It is about the last alone.
    pub fn generation(
        &self,
        schema: &Schema,
        task: &str,
        rejected: &[Rejection<'_>],
    ) -> Result<String, Error> {
        let first = context! {
            task,
            outline => schema.outline(),
            example => self.example.as_deref(),
            schema => Serde(schema.source()),
        };
        let first_prompt = self.templates.render("generate", first.clone())?;
        let Some((&Rejection { reply, report, cut_off }, earlier)) = rejected.split_last() else {
            return Ok(first_prompt);
        };
        let problems = |most: usize| -> Value {
            report
                .problems
                .iter()
                .take(most)
                .map(|problem| problem_value(problem, &one_line(problem)))
                .collect()
        };
        // A model that has copied its reply once would copy it again, so it starts afresh. A reply that may hold
        // a secret is not shown either: if that were masked, the model would copy the mask.
        let is_repeated =
            !cut_off && earlier.last().is_some_and(|before| before.reply.trim() == reply.trim());
        if is_repeated || schema.has_secrets() {
            return Ok(self.templates.render("generate", context! { mistakes => problems(8), ..first })?);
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
        Ok(self.templates.render("regenerate", context)?)
    }

    /// If the template fails, the error comes with a plain list that serves in its place.
    pub(super) fn retry(&self, problems: &[Problem], cut_off: bool) -> Result<String, (String, Error)> {
        let lines: Vec<_> = problems.iter().take(40).map(one_line).collect();
        let mut shown = lines.len();
        loop {
            let listed =
                problems.iter().zip(&lines).take(shown).map(|(problem, text)| problem_value(problem, text));
            let context = context! {
                problems => listed.collect::<Value>(),
                more => problems.len() - shown,
                cut_off,
            };
            let prompt = self
                .templates
                .render("retry", context)
                .map_err(|error| (clip(&lines.join("\n"), LONGEST_RETRY).into_owned(), error.into()))?;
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
