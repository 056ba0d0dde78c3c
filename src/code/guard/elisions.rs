//! Lines that a patch replaces by a comment or `...`, as in `# rest unchanged`. The tests may pass without them.

use foldhash::HashSet;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::{Ranged, TextRange};
use similar::DiffTag;

use super::{Refusals, Versions};
use crate::code::source::excerpt;
use crate::report::Code;
use crate::support::diff::changes;
use crate::support::text::{Lines, clip};

/// A new line this close to an old one is an edit of it.
const ALIKE: f64 = 0.6;
/// Each new line is compared with each old one, up to this many.
const MOST_LINES: usize = 40;

pub(super) fn check(Versions { policy, original_text, patched, .. }: &Versions<'_>, refusals: &mut Refusals) {
    let patched = patched.source;
    let [old, new] = [original_text, patched.text()].map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let [old_lines, new_lines] = [&old, &new].map(|lines| HashSet::from_iter(lines.iter().copied()));
    let numbers = Lines::of(patched);
    let tokens = patched.tokens().iter();
    let marks = tokens.filter(|token| matches!(token.kind(), TokenKind::Comment | TokenKind::Ellipsis));
    let marks: Vec<(usize, TextRange)> =
        marks.map(|mark| (numbers.at(mark.start().to_usize()) - 1, mark.range())).collect();
    // Lines that both versions have, such as a blank or a bracket, do not end a change.
    let mut runs = Vec::<(std::ops::Range<usize>, std::ops::Range<usize>)>::new();
    for change in changes(&old, &new).iter().filter(|change| change.tag() != DiffTag::Equal) {
        match runs.last_mut() {
            Some((was, now)) if old[was.end..change.old_range().start].iter().all(|line| line.len() < 3) => {
                (was.end, now.end) = (change.old_range().end, change.new_range().end);
            }
            _ => runs.push((change.old_range(), change.new_range())),
        }
    }
    let is_code = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with(['#', '.']);
    for (was, now) in runs {
        let gone: Vec<_> = old[was].iter().copied().filter(is_code).collect();
        let came: Vec<_> = new[now.clone()].iter().copied().filter(is_code).collect();
        let is_edit_of =
            |a: &str, b: &str| strsim::normalized_levenshtein(&clip(a, 120), &clip(b, 120)) >= ALIKE;
        let is_new = |line: &&str| !gone.iter().take(MOST_LINES).any(|old| is_edit_of(old, line));
        let is_lost = |old: &&&str| !came.iter().take(MOST_LINES).any(|line| is_edit_of(old, line));
        let within = &marks[marks.partition_point(|(line, _)| *line < now.start)
            ..marks.partition_point(|(line, _)| *line < now.end)];
        let stands_for_code = |(line, at): &&(usize, TextRange)| {
            let (text, is_alone) = (patched[*at].trim(), new[*line].starts_with(patched[*at].trim()));
            let is_commented_out = gone.contains(&text.trim_start_matches('#').trim());
            let moved = || gone.iter().filter(|line| new_lines.contains(*line)).count();
            if old_lines.contains(new[*line]) || is_commented_out || text == "..." && !is_alone {
                false
            } else if policy.elisions.is_match(text) {
                let loses_a_line = || gone.iter().take(MOST_LINES).any(|old| is_lost(&old));
                gone.len() > came.len() || text == "..." && loses_a_line()
            } else {
                // Whatever the comment says: several lines have gone, and no new code does their work.
                is_alone && gone.len() > came.len() + moved() + 1 && !came.iter().take(MOST_LINES).any(is_new)
            }
        };
        if let Some((_, at)) = within.iter().find(stands_for_code).filter(|_| !refusals.is_full()) {
            let lost =
                gone.iter().take(MOST_LINES).find(is_lost).or(gone.last()).copied().unwrap_or_default();
            let (mark, lost) = (excerpt(patched, at), clip(lost, 80));
            let message =
                format!("`{mark}` stands where `{lost}` was, and would erase it; write out all that stays");
            refusals.add(Code::Placeholder, at, message);
        }
    }
}
