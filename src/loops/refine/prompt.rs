//! Renders a prompt about the failing version, with as much of its code as fits.

use super::repair::Repair;
use super::report::AttemptOutcome;
use crate::code::edits::has_readable_tests;
use crate::code::project::{Excerpts, Suspect};
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::report::error::Error;

const LARGEST_PROMPT: usize = 24_000;
/// The code's share at first. It shrinks if the rest needs more.
const CODE_BYTES: usize = 18_000;
const FEWEST_CODE_BYTES: usize = 2_000;

impl Repair<'_> {
    pub fn suspects(&mut self) -> Result<Vec<Suspect>, Error> {
        let traced = match self.failing.patch.0.is_empty() {
            true => self.before.traced.clone(),
            false => self.suite.trace(&self.failing.patch, &self.failing.run)?,
        };
        let executed = traced.and_then(|findings| findings.watched).map(|watched| watched.executed);
        Ok(self.failing.suspects(&self.suite, &executed.unwrap_or_default()))
    }

    /// `name` is `analysis` or `patch`.
    pub fn prompt(&mut self, name: &str, suspects: &[Suspect]) -> Result<String, Error> {
        // A fix that led on to another failure is in the code, and is nothing to avoid.
        let tried = self
            .report
            .attempts
            .iter()
            .filter(|tried| tried.fix.is_none() || tried.outcome != AttemptOutcome::Failed);
        let history: Vec<_> = tried
            .map(|tried| {
                EarlierAttempt::new(&tried.approach, tried.failure_reason.as_deref().unwrap_or_default())
            })
            .collect();
        let (failing, in_project) = (&self.failing, self.suite.roles.lone.is_none());
        let (mut budget, mut history) = (CODE_BYTES, &history[..]);
        loop {
            let whole = failing.shown.as_ref().filter(|code| code.len() <= budget);
            self.excerpts = Excerpts::of(self.suite.version(&failing.patch), suspects, budget, in_project);
            self.excerpts.cut.retain(|_| whole.is_none());
            let code = whole.unwrap_or(&self.excerpts.text);
            let input = PromptInput {
                language: self.suite.language,
                history,
                analysis: self.analysis.as_ref(),
                test: failing.test.as_deref(),
                held_back: self.before.held_back.0.len(),
                takes_parts: self.suite.script(&failing.patch).is_none_or(has_readable_tests),
                diagnosis: Some(&failing.diagnosis),
                failing_line: failing.line.as_deref(),
                in_project,
                is_excerpt: whole.is_none() && !self.excerpts.is_whole,
                ..PromptInput::new(self.task, code, &failing.stderr)
            };
            let prompt = self.suite.pack.prompt(name, &input)?;
            match prompt.len().saturating_sub(LARGEST_PROMPT) {
                0 => return Ok(prompt),
                _ if history.len() > 2 => history = &history[1..],
                excess if budget > FEWEST_CODE_BYTES => {
                    budget = budget.min(code.len()).saturating_sub(excess + 100).max(FEWEST_CODE_BYTES)
                }
                _ if !history.is_empty() => history = &history[1..],
                // The task is the user's, and is never cut.
                _ => return Ok(prompt),
            }
        }
    }
}
