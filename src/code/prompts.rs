//! The analysis prompt and the patch prompt.

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::{Deserialize, Serialize};

use super::diagnose::{Diagnosis, failing_line, plain_tail};
use super::{CodePack, Language};
use crate::report::Error;
use crate::support::text::{clip_middle, tidy};
use crate::syntax::SplitReply;

const LONGEST_ROOT_CAUSE: usize = 2000;
const LONGEST_STDERR: usize = 3000;

pub(crate) const VARIABLES: &[&str] = &[
    "task",
    "code",
    "stderr",
    "error_type",
    "message",
    "line",
    "failing_line",
    "captures",
    "root_cause",
    "strategy",
    "example_fix",
    "guide",
    "entries",
    "history",
    "test",
    "held_back",
    "takes_parts",
    "file",
    "in_project",
    "is_excerpt",
    "allowed_imports",
    "forbidden_imports",
];

/// The attributes of the items of a variable that is a list.
pub(crate) fn item_attributes(variable: &str) -> Option<&'static [&'static str]> {
    match variable {
        "history" => Some(&["approach", "failure_reason"]),
        "entries" => Some(&["id", "text", "code"]),
        _ => None,
    }
}

/// A patch that was tried and did not work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EarlierAttempt {
    /// What the patch changed.
    pub approach: String,
    /// Why it failed.
    pub failure_reason: String,
}

impl EarlierAttempt {
    /// What was tried, and why it failed.
    pub fn new(approach: impl Into<String>, failure_reason: impl Into<String>) -> Self {
        Self { approach: approach.into(), failure_reason: failure_reason.into() }
    }
}

/// What a prompt about failed code is made from.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PromptInput<'a> {
    /// What the code is meant to do.
    pub task: &'a str,
    /// The whole file.
    pub code: &'a str,
    /// What the failed run wrote to stderr.
    pub stderr: &'a str,
    /// The language of the prompt.
    pub language: Language,
    /// The model's reply to the analysis prompt, which gives the root cause.
    pub analysis: Option<&'a SplitReply>,
    /// The attempts so far, the oldest first.
    pub history: &'a [EarlierAttempt],
    /// The source of the test that fails.
    pub(crate) test: Option<&'a str>,
    /// How many tests `code` lacks.
    pub(crate) held_back: usize,
    /// The reply may have only part of the file, which `refine` merges. A caller's own loop expects the whole.
    pub(crate) takes_parts: bool,
    /// `refine`'s diagnosis. With it, `stderr` is only shown and not read.
    pub(crate) diagnosis: Option<&'a Diagnosis>,
    /// The text of the line in `diagnosis`.
    pub(crate) failing_line: Option<&'a str>,
    /// `code` has several files, each under a comment with its path.
    pub(crate) in_project: bool,
    /// `code` has gaps.
    pub(crate) is_excerpt: bool,
}

impl<'a> PromptInput<'a> {
    /// A first attempt, in English, with no analysis.
    pub fn new(task: &'a str, code: &'a str, stderr: &'a str) -> Self {
        Self { task, code, stderr, ..Self::default() }
    }
}

pub(crate) fn root_cause(analysis: Option<&SplitReply>, diagnosis: &Diagnosis) -> String {
    let said = analysis.into_iter().flat_map(|reply| [&reply.text_response, &reply.thought_trace]);
    let cause = said.map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or(&diagnosis.strategy);
    clip_middle(cause, LONGEST_ROOT_CAUSE).into_owned()
}

impl CodePack {
    /// `name` is `analysis` or `patch`.
    pub fn prompt(&self, name: &str, input: &PromptInput<'_>) -> Result<String, Error> {
        if input.code.len() > self.limits.source_bytes {
            return Err(Error::Limit(self.limits.source_message()));
        }
        let code = &*tidy(input.code);
        let diagnosis =
            input.diagnosis.cloned().unwrap_or_else(|| self.diagnose(input.stderr, input.language));
        let clipped = |text: &str| clip_middle(text.trim(), 800).into_owned();
        let history = input.history.iter().map(|earlier| {
            context! { approach => clipped(&earlier.approach), failure_reason => clipped(&earlier.failure_reason) }
        });
        let stderr = plain_tail(input.stderr, self.limits.stderr_bytes);
        let failing = diagnosis.line.and_then(|line| match input.diagnosis {
            Some(_) => Some((line, input.failing_line?)),
            None => failing_line(&stderr, line, code),
        });
        let shared = context! {
            task => input.task.trim(),
            code,
            stderr => &*clip_middle(stderr.trim_matches('\n'), LONGEST_STDERR),
            failing_line => failing.map(|(_, text)| clipped(text)),
            root_cause => root_cause(input.analysis, &diagnosis),
            test => input.test.map(|test| clip_middle(test.trim_end(), LONGEST_STDERR).into_owned()),
            held_back => input.held_back,
            takes_parts => input.takes_parts,
            file => diagnosis.file.as_deref(),
            in_project => input.in_project,
            is_excerpt => input.is_excerpt,
            history => history.collect::<Value>(),
            allowed_imports => Serde(&self.policy.allowed_imports),
            forbidden_imports => Serde(&self.policy.forbidden_imports),
            error_type => diagnosis.error_type.as_str(),
            message => clipped(&diagnosis.message),
            line => failing.map(|(line, _)| line).or(diagnosis.line),
            captures => Serde(&diagnosis.captures),
            strategy => diagnosis.strategy.as_str(),
            example_fix => diagnosis.example_fix.as_deref(),
        };
        let render = |name: &str, context| {
            self.prompts
                .render(&self.prompts.in_language(name, input.language.code()).unwrap_or_default(), context)
        };
        let guide = diagnosis.guide.as_deref().map(|guide| {
            let all = || self.guides.iter().filter(|entry| entry.spec.guide == guide);
            let is_any_used = all().any(|entry| entry.uses.is_match(code));
            let entries = all().filter(|entry| !is_any_used || entry.uses.is_match(code));
            let entries = entries.map(|entry| entry.to_value(input.language));
            render(guide, context! { entries => entries.collect::<Value>(), ..shared.clone() })
        });
        Ok(render(name, context! { guide => guide.transpose()?, ..shared })?)
    }
}
