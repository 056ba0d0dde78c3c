//! Which of the engine's findings reject a reply by default, and which only warn.

use super::Code;

/// In `allow`, the name that stands for every doubt.
pub(crate) const EVERY_DOUBT: &str = "all";

/// The document may not be what the model meant. docs/reference/repairs.md has the cause of each, and the guess that `allow` takes.
pub(crate) const DOUBTS: &[Code] = &[
    Code::SwallowedBackslash,
    Code::SwallowedComment,
    Code::SwallowedAnchor,
    Code::SwallowedTag,
    Code::SwallowedEntry,
    Code::OmittedData,
    Code::MadeUp,
    Code::Contradicted,
    Code::UnknownEnding,
    Code::GroupedNumber,
    Code::LostDigits,
    Code::OtherCurrency,
    Code::SeveralItems,
    Code::SymbolSpelling,
    Code::NullForDefault,
    Code::UnknownWrapper,
    Code::NearMiss,
    Code::MisplacedKey,
    Code::DroppedKey,
    Code::UnknownArgument,
    Code::Unrelated,
    Code::Ungrounded,
    Code::UnusedFact,
    Code::CopiedExample,
    Code::PromptCut,
    Code::WeakEvidence,
    Code::Blocked,
];

/// These leave the result right. A finding that is not listed here is a doubt.
const WARNINGS: &[Code] =
    &[Code::Rounded, Code::Tag, Code::OtherKeys, Code::QuotedCall, Code::RuleFailed, Code::TemplateFailed];

impl Code {
    pub fn is_doubt(self) -> bool {
        !WARNINGS.contains(&self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_just_these_doubts_and_warnings() {
        for (header, codes) in [("| Doubt | Cause |", DOUBTS), ("| Warning | Cause |", WARNINGS)] {
            let table = include_str!("../../docs/reference/repairs.md")
                .lines()
                .skip_while(|line| !line.starts_with(header));
            let listed = table.skip(2).map_while(|row| row.split('`').nth(1));
            assert_eq!(Vec::from_iter(listed), Vec::from_iter(codes.iter().map(|code| code.as_str())));
        }
    }
}
