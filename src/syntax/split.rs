//! Splits a reply about code into its reasoning, its code and its prose.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fence::Fence;
use crate::support::text::{indent_of, line_end, tidy};
use crate::vocabulary::{Mark, MarkKind, Marks, Vocabulary};

const PYTHON_LABELS: &[&str] = &["python", "py", "python3"];
const DIFF_LABELS: &[&str] = &["diff", "patch", "udiff"];

/// The parts of a model's reply.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitReply {
    /// What stood between reasoning tags; empty if there was none.
    pub thought_trace: String,
    /// The file in the reply's Python fence. A fence that never closes is cut off, and gives none.
    pub code_payload: Option<String>,
    /// The prose outside reasoning and fences.
    pub text_response: String,
    /// The reply as it came.
    pub raw_response: String,
}

/// Splits a model's reply into its reasoning, its code and its prose.
///
/// Of several Python fences, the code is the last one with a `__main__` block, or else the longest.
///
/// ```
/// let parts = rulemend::split_reply("Off by one.\n```python\nx = 1\n```");
/// assert_eq!(parts.text_response, "Off by one.");
/// assert_eq!(parts.code_payload.as_deref(), Some("x = 1\n"));
/// ```
pub fn split_reply(reply: &str) -> SplitReply {
    split_by(&Vocabulary::base().marks, reply)
}

/// A fence outside the reasoning.
#[cfg_attr(not(feature = "refine"), expect(dead_code))]
pub(crate) struct Block {
    /// Where it stood in the prose.
    pub at: usize,
    /// All that follows the opening marks: a label, a file's name, or both.
    pub info: String,
    /// It has Python's label, or none.
    pub may_be_python: bool,
    pub is_labelled_diff: bool,
    pub is_closed: bool,
    /// Without the margin of the fence itself.
    pub text: String,
}

fn without_margin(text: &str, most: usize) -> String {
    let margins = text.lines().filter(|line| !line.trim().is_empty()).map(indent_of);
    let margin = margins.min().unwrap_or(0).min(most);
    text.trim_end().lines().flat_map(|line| [&line[indent_of(line).min(margin)..], "\n"]).collect()
}

pub(crate) fn split_by(marks: &Marks, reply: &str) -> SplitReply {
    split_with_blocks(marks, reply).0
}

/// Also gives the prose as it stood, and the fences in it.
pub(crate) fn split_with_blocks(marks: &Marks, reply: &str) -> (SplitReply, String, Vec<Block>) {
    let text = &*tidy(reply);
    let (mut thoughts, mut prose, mut blocks) = (Vec::new(), String::new(), Vec::<Block>::new());
    let (mut at, mut answer_start) = (0, 0);
    let is_markup = |at: &usize| matches!(text.as_bytes()[*at], b'`' | b'~') || marks.at(text, *at).is_some();
    while let Some(mark) = (at..text.len()).find(is_markup) {
        prose.push_str(&text[at..mark]);
        if let Some(Mark { kind, span }) = marks.at(text, mark).filter(|_| !prose.ends_with('`')) {
            let (thought, end) = match kind {
                MarkKind::Closer => {
                    (prose, blocks) = Default::default();
                    (answer_start..mark, span.end)
                }
                MarkKind::Opener(pair) => {
                    let closer = marks.closer_of(pair, text, span.end).unwrap_or(text.len()..text.len());
                    (span.end..closer.start, closer.end)
                }
                MarkKind::Marker | MarkKind::EndToken => (span.end..span.end, span.end),
            };
            let thought =
                marks.at(text, thought.start).map_or(thought.start, |header| header.span.end)..thought.end;
            thoughts.extend(text.get(thought).map(str::trim).filter(|thought| !thought.is_empty()));
            (at, answer_start) = (end, end);
        } else if let Some((fence, body)) = opening_fence(text, mark) {
            let margin = if prose.trim_end_matches(' ').ends_with('\n') {
                prose.len() - prose.trim_end_matches(' ').len()
            } else {
                0
            };
            let close = closing_fence(text, &fence, body, margin);
            let end = close.as_ref().map_or(text.len(), |close| close.start);
            let draft_ends =
                marks.lone_closer(text, body..end).filter(|closer| text[..closer.start].ends_with('\n'));
            if draft_ends.is_none() {
                let info = text[fence.label_end - fence.label.len()..body].trim();
                let is_named = info.trim_end_matches('"').ends_with(".py");
                blocks.push(Block {
                    at: prose.len(),
                    info: info.into(),
                    may_be_python: fence.label.is_empty() || fence.is_labelled(PYTHON_LABELS) || is_named,
                    is_labelled_diff: fence.is_labelled(DIFF_LABELS),
                    is_closed: close.is_some(),
                    text: without_margin(&text[body..end], margin),
                });
            }
            at = draft_ends.map(|closer| closer.start).or(close.map(|close| close.end)).unwrap_or(text.len());
        } else {
            let run = text[mark..].bytes().take_while(|byte| matches!(byte, b'`' | b'~')).count();
            at = text.ceil_char_boundary(mark + run.max(1));
            prose.push_str(&text[mark..at]);
        }
    }
    prose.push_str(&text[at..]);
    let is_file = |block: &&Block| block.may_be_python && block.is_closed && !block.text.is_empty();
    let files = || blocks.iter().filter(is_file).map(|block| &block.text);
    let whole_file = files().rfind(|code| code.contains("__main__") && code.contains("def "));
    let parts = SplitReply {
        thought_trace: thoughts.join("\n\n"),
        code_payload: whole_file
            .or(files().max_by_key(|code| code.len()))
            .map(|code| without_margin(code, usize::MAX)),
        text_response: prose.trim().into(),
        raw_response: reply.into(),
    };
    (parts, prose, blocks)
}

/// A fence with nothing after its label but a file's name, and where its body starts.
fn opening_fence(text: &str, at: usize) -> Option<(Fence<'_>, usize)> {
    let fence = Fence::at(text, at)?;
    let mut rest = text[fence.label_end..].bytes().take(200).take_while(|byte| *byte != b'`');
    let end = fence.label_end + rest.position(|byte| byte == b'\n')?;
    let name = text[fence.label_end..end].trim().trim_end_matches('"');
    let is_name = name
        .rsplit_once('.')
        .is_some_and(|(_, kind)| !kind.is_empty() && kind.bytes().all(|letter| letter.is_ascii_lowercase()));
    (name.is_empty() || is_name).then_some((fence, end + 1))
}

/// Marks indented well past the opening fence are inside a docstring. So are those after an odd number
/// of triple quotes, if later marks make the number even.
fn closing_fence(text: &str, fence: &Fence<'_>, mut at: usize, margin: usize) -> Option<Range<usize>> {
    let (mut first, mut quotes) = (None, 0);
    // Code that really leaves a string open must not make the search run on through the reply.
    let mut chances = 8;
    while let Some(close) = fence.find_close(text, at, false).filter(|_| chances > 0) {
        let before = &text[at..close.start];
        quotes += before.matches("'''").count() + before.matches("\"\"\"").count();
        at = line_end(text, close.end);
        if before.len() - before.trim_end_matches([' ', '\t']).len() < margin + 4 {
            if quotes % 2 == 0 {
                return Some(close);
            }
            first.get_or_insert(close);
            chances -= 1;
        }
    }
    first
}
