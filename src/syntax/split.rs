//! Splits a reply about code into its reasoning, its code and its prose.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fence::{Fence, Language};
use super::markup::{self, Region};
use crate::support::text::{indent_of, line_end, tidy};
use crate::vocabulary::{Marks, Vocabulary};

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
    /// Its offset in the prose, from which it was cut.
    pub at: usize,
    /// All that follows the opening backticks: a label, a file's name, or both.
    pub info: String,
    /// It has Python's label, or none.
    pub may_be_python: bool,
    pub is_labelled_diff: bool,
    pub is_closed: bool,
    /// Without the indentation of the fence itself.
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
    let (mut at, mut kept) = (0, 0);
    // What precedes this is reasoning or a token, and is already taken out.
    let mut answer_start = 0;
    while at < text.len() {
        if let Some(mark) = markup::mark_at(text, at, marks) {
            let Region { span, inside, .. } = Region::of(mark, text, marks);
            match span.range.start {
                0 => (prose, blocks) = Default::default(),
                start => prose.push_str(&text[kept..start]),
            }
            let start = inside.start.max(answer_start);
            let start = marks.at(text, start).map_or(start, |header| header.span.end);
            thoughts.extend(text.get(start..inside.end).map(str::trim).filter(|thought| !thought.is_empty()));
            (at, kept, answer_start) = (span.range.end, span.range.end, span.range.end);
        } else if let Some(fence) = Fence::at(text, at)
            && let Some(body) = body_start(text, &fence)
        {
            prose.push_str(&text[kept..at]);
            let (block, close) = read_block(text, &fence, body, &prose);
            let draft_end = markup::draft_end(text, body..close.start, marks);
            blocks.extend(draft_end.is_none().then_some(block));
            at = draft_end.unwrap_or(close.end);
            kept = at;
        } else {
            at = Fence::at(text, at).map_or(text.ceil_char_boundary(at + 1), |fence| fence.label_end);
        }
    }
    prose.push_str(&text[kept..]);
    let is_file = |block: &&Block| block.may_be_python && block.is_closed && !block.text.is_empty();
    let files = || blocks.iter().filter(is_file).map(|block| &block.text);
    let whole_file = files().rfind(|code| code.contains("__main__") && code.contains("def "));
    let code_payload =
        whole_file.or(files().max_by_key(|code| code.len())).map(|code| without_margin(code, usize::MAX));
    let (thought_trace, text_response) = (thoughts.join("\n\n"), prose.trim().into());
    (SplitReply { thought_trace, code_payload, text_response, raw_response: reply.into() }, prose, blocks)
}

/// The block whose text starts at `body`, and its closing backticks.
fn read_block(text: &str, fence: &Fence<'_>, body: usize, prose: &str) -> (Block, Range<usize>) {
    let above = prose.trim_end_matches(' ');
    let margin = if above.ends_with('\n') { prose.len() - above.len() } else { 0 };
    let close = closing_fence(text, fence, body, margin).unwrap_or(text.len()..text.len());
    let info = text[fence.label_end - fence.label.len()..body].trim();
    let names_python_file = info.trim_end_matches('"').ends_with(".py");
    let block = Block {
        at: prose.len(),
        info: info.into(),
        may_be_python: fence.label.is_empty() || fence.language() == Language::Python || names_python_file,
        is_labelled_diff: fence.language() == Language::Diff,
        is_closed: !close.is_empty(),
        text: without_margin(&text[body..close.start], margin),
    };
    (block, close)
}

/// The start of the line below `fence`, if nothing follows its label but a file's name.
fn body_start(text: &str, fence: &Fence<'_>) -> Option<usize> {
    let mut rest = text[fence.label_end..].bytes().take(200).take_while(|byte| *byte != b'`');
    let end = fence.label_end + rest.position(|byte| byte == b'\n')?;
    let name = text[fence.label_end..end].trim().trim_end_matches('"');
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_name = !extension.is_empty() && extension.bytes().all(|letter| letter.is_ascii_lowercase());
    (name.is_empty() || is_name).then_some(end + 1)
}

/// Skips backticks inside a docstring: those indented by four more spaces than the opening fence, and those
/// after an odd number of triple quotes, if later ones follow an even number.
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
