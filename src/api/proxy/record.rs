//! What the history keeps of a request that had a rejected reply: the replies, and nothing of the chat.

use crate::api::check::{Check, Verdict};
use crate::host::history::AttemptRow;
use crate::provider::wire::Choice;
use crate::report::{Problem, Status};

/// Once a call is at fault, it keeps just that call's arguments from each reply, since rules apply to those.
#[derive(Default)]
pub(crate) struct Record {
    /// The position and the tool of the first call that was at fault.
    call: Option<(usize, String)>,
    pub attempts: Vec<AttemptRow>,
    pub status: &'static str,
}

impl Record {
    pub fn subject(&self) -> String {
        self.call.as_ref().map_or("a reply".into(), |(_, tool)| format!("the arguments of {tool}"))
    }

    pub(super) fn add(&mut self, check: &Check, choice: Choice<'_>, verdict: &Verdict) {
        let (status, problems) = match verdict {
            Verdict::Rejected(rejection) => (Status::Rejected, &rejection.report.problems[..]),
            Verdict::Accepted(_) if self.attempts.is_empty() => return,
            Verdict::Accepted(edit) => {
                (if edit.is_some() { Status::Repaired } else { Status::Valid }, &[][..])
            }
            Verdict::Unfinished(_) => return,
        };
        self.status = if problems.is_empty() { "valid" } else { "unfinished" };
        let calls = check.tools.iter().flat_map(|tools| tools.tools.written_calls(choice.whole));
        let reply = self.arguments_in(&Vec::from_iter(calls), problems).unwrap_or_else(|| choice.text());
        let number = self.attempts.len() as u32 + 1;
        self.attempts.push(AttemptRow::of_text(number, &reply, status, problems, check.has_secrets()));
    }

    fn arguments_in(&mut self, calls: &[(Option<&str>, String)], problems: &[Problem]) -> Option<String> {
        let at_fault =
            problems.first().and_then(|first| first.pointer.split('/').nth(1)?.parse::<usize>().ok());
        if let Some(position) = at_fault.filter(|_| self.call.is_none()) {
            self.call = calls.get(position).and_then(|(tool, _)| Some((position, (*tool)?.into())));
        }
        let is_same_tool =
            |call: &&(Option<&str>, String)| call.0 == self.call.as_ref().map(|(_, tool)| &**tool);
        let position = self.call.as_ref().map(|(position, _)| *position).or(at_fault)?;
        let (_, arguments) = calls.get(position).filter(is_same_tool).or(calls.iter().find(is_same_tool))?;
        Some(arguments.clone()).filter(|arguments| !arguments.is_empty())
    }
}
