//! The replies that `generate` and `serve` recorded, each rejected one with the reply that was accepted next.

use std::path::Path;

use super::LoggedReply;
use crate::host::history::{self, AttemptRow};
use crate::report::{Code, Error, Status};

pub(crate) fn replies_in_history(path: &Path) -> Result<Vec<LoggedReply>, Error> {
    let mut replies = Vec::new();
    for run in history::runs(path, None).map_err(Error::Input)?.iter().filter(|run| run.command != "refine") {
        let is_rejected = |attempt: &AttemptRow| attempt.outcome == Status::Rejected.to_string();
        for (index, attempt) in run.attempts.iter().enumerate() {
            let accepted = run.attempts[index..]
                .iter()
                .find(|later| !is_rejected(later))
                .filter(|_| is_rejected(attempt));
            // The history has no finish reasons, and without its own a reply that was cut may look whole.
            let is_cut = attempt.error_type.as_deref() == Some(Code::CutOff.as_str());
            replies.push(LoggedReply {
                id: format!("attempt {} of run {}", attempt.number, run.id),
                text: attempt.reply.clone(),
                finish_reason: is_cut.then(|| "length".into()),
                corrected: accepted.map(|accepted| accepted.reply.clone().into()),
            });
        }
    }
    Ok(replies)
}
