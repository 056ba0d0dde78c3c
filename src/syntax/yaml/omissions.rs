//! `...` in the place of data. Unlike in JSON, it parses.

use std::ops::Range;

use super::line::without_comment;
use crate::report::Code;
use crate::support::text::clip;
use crate::syntax::parsed::{Parsed, Unreadable};
use crate::syntax::{OMITTED, stands_for_omitted_data};
use crate::tree::{Node, Style};

/// Refuses an unquoted item of dots, and warns of the first comment such as `# ... 20 more`.
pub(super) fn check(
    reply: &str,
    range: Range<usize>,
    documents: &mut [Parsed<'_>],
) -> Result<(), Unreadable> {
    // YAML with no fence ends at its last entry, above any such comment.
    let is_indented_comment = |line: &&str| line.starts_with(' ') && line.trim_ascii_start().starts_with('#');
    let below = reply[range.end..reply.floor_char_boundary(range.end + 400)]
        .split_inclusive('\n')
        .take_while(is_indented_comment);
    let yaml = &reply[range.start..range.end + below.map(str::len).sum::<usize>()];
    if !yaml.contains("...") && !yaml.contains('…') {
        return Ok(());
    }
    if let Some(at) = documents.iter().find_map(|document| dots_in(&document.root)) {
        return Err(Unreadable::syntax(at, OMITTED));
    }
    let [Parsed { root, notes, .. }] = documents else { return Ok(()) };
    let (mut end, mut path) = (range.start, Vec::new());
    for line in yaml.split_inclusive('\n') {
        let comment = line[without_comment(line).len()..].trim_ascii_start();
        end += line.len();
        if stands_for_omitted_data(comment) {
            let at = end - comment.len();
            root.follow_offset(at as u32, &mut path);
            if root.descend(&path).is_none_or(|around| around.as_str().is_none()) {
                let comment = clip(comment.trim_end(), 40);
                notes.warn(
                    Code::OmittedData,
                    at,
                    format!("`{comment}` suggests that data is left out; write all of it"),
                );
                break;
            }
        }
    }
    Ok(())
}

fn dots_in(node: &Node<'_>) -> Option<usize> {
    node.children().find_map(|(key, child)| match child.as_str() {
        Some("..." | "…") if key.is_none() && child.origin.style == Style::Plain => {
            Some(child.origin.start as usize)
        }
        _ => dots_in(child),
    })
}
