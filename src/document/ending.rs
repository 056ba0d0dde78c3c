//! The problems and warnings that follow from a finish reason.

use super::ReplyOptions;
use crate::report::{Code, Problem};
use crate::support::text::clip;
use crate::vocabulary::Ending;

fn reason(options: ReplyOptions<'_>) -> String {
    clip(options.finish_reason.unwrap_or_default().trim(), 60).into_owned()
}

/// The problem for a finish reason that rejects any reply, such as `length`.
pub(super) fn fault(ending: Ending, options: ReplyOptions<'_>) -> Option<Problem> {
    let (code, message) = match ending {
        Ending::CutOff => (Code::CutOff, "the reply is cut off: it reached the length limit".into()),
        Ending::Refused => (Code::Refusal, "the model or its content filter refused".into()),
        Ending::Failed => {
            (Code::ModelFailed, format!("the server broke off the reply (`{}`)", reason(options)))
        }
        Ending::NotGiven | Ending::Unknown | Ending::Finished => return None,
    };
    Some(Problem::new(code, "", message))
}

/// The message for an unknown finish reason, where a cut would not show in the document, as in bare YAML.
pub(super) fn doubt(options: ReplyOptions<'_>) -> String {
    format!(
        "the reply may be cut off: the finish reason `{}` is not known to mean that it finished; send it again",
        reason(options)
    )
}
