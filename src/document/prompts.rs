//! The prompts that ask for a document, and for another try.

use std::sync::Arc;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::report::{Code, Error, Problem};
use crate::schema::Schema;
use crate::support::prompts::Prompts;
use crate::support::text::{clip, clip_middle};

const MOST_LISTED: usize = 40;
const LONGEST_RETRY: usize = 1999;
/// A reply longer than this is shown back to the model without its middle.
const LONGEST_ECHO: usize = 16_000;

pub(crate) const NAMES: [&str; 7] =
    ["generate", "regenerate", "retry", "recheck", "refill", "retry-calls", "call-result"];

/// The attributes of the items of a variable that is a list.
pub(crate) fn item_attributes(variable: &str) -> Option<&'static [&'static str]> {
    matches!(variable, "problems" | "mistakes").then_some(&["text", "code", "pointer", "message", "line"])
}

/// The variables of the template `name`, if it is one of these prompts.
pub(crate) fn variables(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "retry" | "recheck" | "retry-calls" | "call-result" => &["problems", "more", "cut_off"],
        "generate" => {
            &["task", "form", "outline", "field_names", "example", "schema", "grounded", "mistakes"]
        }
        "refill" => &["task", "form", "kept", "problems"],
        "regenerate" => &[
            "task",
            "form",
            "outline",
            "field_names",
            "example",
            "schema",
            "grounded",
            "first_prompt",
            "reply",
            "retry_prompt",
            "problems",
            "cut_off",
        ],
        _ => return None,
    })
}

pub(crate) struct DocumentPrompts {
    pub templates: Arc<Prompts>,
    /// A valid document that the first prompt shows.
    pub example: Option<String>,
}

/// What the first prompt is made of.
#[derive(Clone, Copy)]
pub(crate) struct Brief<'b> {
    pub schema: &'b Schema,
    pub task: &'b str,
    /// Whether null in an optional field is taken for its absence.
    pub offers_null: bool,
    /// Whether the document is checked against a source.
    pub is_grounded: bool,
}

/// A reply that is asked for again.
pub(crate) struct Rejection<'r> {
    pub reply: &'r str,
    pub problems: &'r [Problem],
    pub retry_prompt: Option<&'r str>,
    /// As the engine found. The problems cannot tell, since a caller's may have any code.
    pub cut_off: bool,
    /// Whether the reply before it had the same faults.
    pub is_repeated: bool,
}

pub(crate) struct Prompt {
    pub text: String,
    /// The same as a chat, in which the user and the model take turns.
    pub turns: Vec<String>,
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self { turns: vec![text.clone()], text }
    }
}

impl DocumentPrompts {
    fn context(
        &self,
        task: &str,
        schema: &Schema,
        [form, outline, field_names]: [String; 3],
        grounded: bool,
    ) -> Value {
        context! { task, form, outline, field_names, grounded, example => self.example.as_deref(), schema => Serde(schema.source()) }
    }

    /// The fenced blocks of the first prompt, less those that describe the schema.
    pub(super) fn blocks(&self, schema: &Schema) -> Result<Vec<String>, Error> {
        let prompt =
            self.templates.render("generate", self.context("", schema, Default::default(), false))?;
        let fenced = prompt.split("```").skip(1).step_by(2);
        Ok(fenced.filter_map(|block| Some(block.split_once('\n')?.1.into())).collect())
    }

    /// The first prompt, or the one that asks again.
    pub fn generation(&self, brief: Brief<'_>, rejected: Option<Rejection<'_>>) -> Result<Prompt, Error> {
        let Brief { schema, task, offers_null, is_grounded } = brief;
        let first = self.context(
            task,
            schema,
            [schema.form(offers_null), schema.outline(), schema.field_names()],
            is_grounded,
        );
        let first_prompt = self.templates.render("generate", first.clone())?;
        let Some(Rejection { reply, problems, retry_prompt, cut_off, is_repeated }) = rejected else {
            return Ok(first_prompt.into());
        };
        // A model that has copied its reply once would copy it again, so it starts afresh. A reply that may hold
        // a secret is not shown either: if that were masked, the model would copy the mask.
        if is_repeated && !cut_off || schema.has_secrets() {
            let mistakes = listed(problems, 8);
            return Ok(self.templates.render("generate", context! { mistakes, ..first })?.into());
        }
        let (first_prompt, reply) = (first_prompt.as_str(), &*clip_middle(reply.trim(), LONGEST_ECHO));
        let problems = listed(problems, MOST_LISTED);
        let context = context! { first_prompt, reply, retry_prompt, problems, cut_off, ..first };
        let text = self.templates.render("regenerate", context)?;
        // A template of the pack's own has its way, and providers refuse an empty turn.
        let is_chat = !cut_off && !reply.is_empty() && self.templates.is_as_bundled("regenerate");
        Ok(match retry_prompt.filter(|_| is_chat) {
            Some(retry) => Prompt { text, turns: [first_prompt, reply, retry].map(Into::into).into() },
            None => text.into(),
        })
    }

    /// If the template `name` fails, a plain list serves in its place, and `warnings` say so.
    pub(super) fn asking_again(
        &self,
        name: &str,
        problems: &[Problem],
        cut_off: bool,
        warnings: &mut Vec<Problem>,
    ) -> String {
        self.listing(name, problems, cut_off).unwrap_or_else(|error| {
            let warning = Problem::warning(Code::TemplateFailed, "", error.to_string());
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
            clip(&problems.iter().take(MOST_LISTED).map(one_line).join("\n"), LONGEST_RETRY).into_owned()
        })
    }

    /// Asks for just the fields at `paths`. `kept` is the rest of the document.
    pub fn refill(
        &self,
        brief: Brief<'_>,
        paths: &[Vec<String>],
        kept: &serde_json::Value,
        problems: &[Problem],
    ) -> Result<Prompt, Error> {
        let (form, problems) =
            (brief.schema.form_of(brief.offers_null, paths), listed(problems, MOST_LISTED));
        let kept = Some(kept.to_string()).filter(|kept| kept.len() <= LONGEST_ECHO);
        Ok(self.templates.render("refill", context! { task => brief.task, form, kept, problems })?.into())
    }

    fn listing(&self, name: &str, problems: &[Problem], cut_off: bool) -> Result<String, Error> {
        let mut shown = problems.len().min(MOST_LISTED);
        loop {
            let (listed, more) = (listed(problems, shown), problems.len() - shown);
            let prompt = self.templates.render(name, context! { problems => listed, more, cut_off })?;
            let mut excess = prompt.chars().count().saturating_sub(LONGEST_RETRY);
            if excess == 0 || shown <= 1 {
                return Ok(clip_middle(&prompt, LONGEST_RETRY).into_owned());
            }
            while excess > 0 && shown > 1 {
                shown -= 1;
                excess = excess.saturating_sub(one_line(&problems[shown]).chars().count());
            }
        }
    }
}

/// Keys and values come from the reply, so they may be long or hold line breaks.
fn one_line(problem: &Problem) -> String {
    let brief = Problem::new("", clip_middle(&problem.pointer, 120), clip(&problem.message, 500));
    let line = Problem { line: problem.line, ..brief }.to_string();
    if line.contains('\n') || line.contains('\r') { line.replace(['\n', '\r'], " ") } else { line }
}

/// The first `most` problems, as templates see them.
fn listed(problems: &[Problem], most: usize) -> Value {
    let value = |problem @ Problem { code, pointer, message, line, .. }: &Problem| {
        context! { text => one_line(problem), code, pointer, message, line => *line }
    };
    problems.iter().take(most).map(value).collect()
}
