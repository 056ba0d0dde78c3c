//! Finds a traceback's line in the file. An executor may have put lines of its own before the code.

use super::traceback::{HEADER, frame, is_users};
use crate::support::text::indent_of;

const MOST_FRAMES: usize = 20;
const LONGEST_PRELUDE: usize = 2000;

struct Frame<'s> {
    line: usize,
    function: Option<&'s str>,
    /// Python quotes the line if the code came from a file.
    quote: Option<&'s str>,
}

/// The number and the text of the line that the traceback calls `printed`. `None` if that would be a guess.
pub(crate) fn failing_line<'t>(stderr: &'t str, printed: usize, code: &'t str) -> Option<(usize, &'t str)> {
    let (frames, lines) = (frames_to(printed, stderr), Vec::from_iter(code.lines()));
    let numbered = |line: usize| Some((line, *lines.get(line.checked_sub(1)?)?));
    match frames.first() {
        None => numbered(printed),
        Some(Frame { quote: Some(quote), .. }) => {
            by_quotes(&frames, &lines).and_then(numbered).or(Some((printed, quote)))
        }
        Some(_) => numbered(printed.checked_sub(prelude(&frames, &lines)?)?),
    }
}

/// The user's frames, from the one on the line `printed` outwards.
fn frames_to(printed: usize, stderr: &str) -> Vec<Frame<'_>> {
    let lines = Vec::from_iter(stderr.lines());
    let frame_at = |index: usize| {
        let column = lines[index].find("File \"")?;
        let (_, line) = frame(&lines[index][column..]).filter(|(file, _)| is_users(file))?;
        let below = lines.get(index + 1).and_then(|below| below.get(column..)?.strip_prefix("  "));
        let function = lines[index].rsplit_once(", in ").map(|(_, name)| name.trim());
        Some(Frame { line, function, quote: below.map(str::trim).filter(|quote| !quote.is_empty()) })
    };
    let innermost =
        (0..lines.len()).rfind(|index| frame_at(*index).is_some_and(|frame| frame.line == printed));
    let outwards = innermost.into_iter().flat_map(|last| (0..=last).rev());
    let in_traceback = outwards.take_while(|index| !lines[*index].contains(HEADER));
    in_traceback.filter_map(frame_at).take(MOST_FRAMES).collect()
}

/// The innermost frame whose quote is in the file. Of equal lines, the one with which most frames fit.
fn by_quotes(frames: &[Frame<'_>], lines: &[&str]) -> Option<usize> {
    let fits = |frame: &Frame<'_>, line: Option<usize>| {
        frame.quote.is_some()
            && line.and_then(|line| lines.get(line.checked_sub(1)?)).map(|text| text.trim()) == frame.quote
    };
    frames.iter().find_map(|quoted| {
        let fitting = |line: usize| {
            let moved = |other: &Frame<'_>| other.line.saturating_add(line).checked_sub(quoted.line);
            frames.iter().filter(|other| fits(other, moved(other))).count()
        };
        let equal = (1..=lines.len()).filter(|line| fits(quoted, Some(*line)));
        equal.min_by_key(|line| (std::cmp::Reverse(fitting(*line)), line.abs_diff(quoted.line)))
    })
}

/// How many lines came before the code, if only one number puts each frame in its function, on a line that
/// calls the next.
fn prelude(frames: &[Frame<'_>], lines: &[&str]) -> Option<usize> {
    let functions = enclosing_functions(lines);
    let index = |frame: &Frame<'_>, prelude: usize| {
        frame.line.checked_sub(prelude + 1).filter(|index| *index < lines.len())
    };
    let is_inside = |frame: &Frame<'_>, prelude| {
        index(frame, prelude).is_some_and(|index| match frame.function {
            Some("<module>") => functions[index].is_none(),
            Some(name) if !name.starts_with('<') => functions[index] == Some(name),
            _ => true,
        })
    };
    let fits = |prelude: &usize| {
        let calls = |[callee, caller]: &[Frame<'_>; 2]| {
            let name = callee.function.filter(|name| !name.starts_with(['<', '_'])).unwrap_or_default();
            index(caller, *prelude).is_some_and(|index| lines[index].contains(name))
        };
        frames.iter().all(|frame| is_inside(frame, *prelude)) && frames.array_windows().all(calls)
    };
    match (0..LONGEST_PRELUDE).filter(fits).take(2).collect::<Vec<_>>()[..] {
        [0, ..] => Some(0),
        [only] => Some(only),
        [] => is_inside(frames.first()?, 0).then_some(0),
        _ => None,
    }
}

/// For each line, the function whose body it is in. It goes by indentation, since the code may not parse.
fn enclosing_functions<'c>(lines: &[&'c str]) -> Vec<Option<&'c str>> {
    let mut open = Vec::<(usize, &str)>::new();
    let enclosing = |line: &&'c str| {
        let (indent, text) = (indent_of(line), line.trim());
        // A line with no code is in no frame.
        if text.is_empty() || text.starts_with('#') {
            return Some("");
        }
        open.retain(|(header, _)| *header < indent || text.starts_with(')'));
        let around = open.last().map(|(_, name)| *name);
        let header = text.strip_prefix("async ").unwrap_or(text).strip_prefix("def ");
        open.extend(header.and_then(|header| Some((indent, header.split(['(', '[']).next()?.trim()))));
        around
    };
    lines.iter().map(enclosing).collect()
}
