//! How a reply ended.

/// What a `finish_reason` means, whichever provider's word it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Finished,
    CutOff,
    Refused,
    Unknown,
}

impl Ending {
    pub fn of(finish_reason: Option<&str>) -> Self {
        match finish_reason.map(str::to_ascii_lowercase).as_deref() {
            Some("stop" | "end_turn" | "stop_sequence") => Self::Finished,
            Some("length" | "max_tokens" | "max_output_tokens" | "model_length") => Self::CutOff,
            Some("content_filter" | "refusal" | "safety") => Self::Refused,
            _ => Self::Unknown,
        }
    }
}
