//! pytest prints failures in a form of its own: `E` before the exception, and `file:line:` for frames.

use super::exception::Exception;
use super::traceback::{exception_line, frame, is_users};
use crate::support::text::indent_of;

fn is_heading(line: &str, mark: &str) -> bool {
    line.starts_with(mark) && line.trim_end().ends_with(&mark[..1]) && line.contains(char::is_alphabetic)
}

fn error_text(line: &str) -> Option<&str> {
    line.strip_prefix("E   ").or((line.trim_end() == "E").then_some(""))
}

/// Reads `tool.py:8: KeyError`, `tool.py:8: in total` or `tool.py:8:`.
fn location(line: &str) -> Option<(&str, usize, &str)> {
    let (file, rest) =
        line.split_once(".py:").or(line.split_once(">:")).filter(|_| !line.starts_with(' '))?;
    let (number, rest) = rest.split_once(':')?;
    Some((&line[..file.len() + usize::from(file.starts_with('<'))], number.parse().ok()?, rest.trim()))
}

/// Reads the report of one failed test that starts at `lines[start]`, if one does, and says where it ends.
pub(super) fn failure(lines: &[&str], start: usize) -> Option<(Option<Exception>, usize)> {
    let first = lines[start];
    let is_frame = || location(first).is_some_and(|(.., rest)| rest.starts_with("in "));
    if !is_heading(first, "__") && error_text(first).is_none() && !is_frame() {
        return None;
    }
    let ends = |line: &&str| is_heading(line, "__") || is_heading(line, "==");
    // What the test printed may hold tracebacks that it survived.
    let is_captured = |line: &&str| is_heading(line, "--") && line.contains("Captured");
    // `--tb=native` prints a usual traceback under the heading. Listed source is indented further.
    let is_native =
        |line: &&str| line.starts_with("Traceback") || indent_of(line) < 4 && frame(line).is_some();
    let next = |is_wanted: &dyn Fn(&&str) -> bool| {
        lines[start + 1..].iter().position(is_wanted).map_or(lines.len(), |length| start + 1 + length)
    };
    let telling =
        next(&|line| ends(line) || is_captured(line) || is_native(line) || error_text(line).is_some());
    if error_text(first).is_none() && lines.get(telling).is_some_and(is_native) {
        return Some((None, telling));
    }
    let end = next(&ends);
    let report = lines[start..end].iter().take_while(|line| !is_captured(line));
    let (mut exception, mut line, mut in_error) = (None::<Exception>, None, false);
    // `>` marks the line that failed in each frame.
    let (mut is_raise, mut is_in_users) = (false, false);
    for text in report {
        is_raise = text.strip_prefix('>').map_or(is_raise, |quote| quote.trim_start().starts_with("raise "));
        let error = error_text(text).map(str::trim_start);
        if text.starts_with("During handling of") || text.starts_with("The above exception") {
            line = None;
        } else if let Some((file, number)) = error.and_then(frame) {
            line = is_users(file).then_some(number).or(line);
        } else if let (Some(error), Some(exception), true) = (error, &mut exception, in_error) {
            exception.message.extend(["\n", error]);
        } else if let Some(error) = error {
            let assertion = || error.starts_with("assert ").then(|| Exception::new("AssertionError", error));
            let is_lowercase_code = !error.contains(':') && error.starts_with(char::is_lowercase);
            let is_source = text.starts_with("E    ") && line.is_some() && is_lowercase_code;
            let is_bare_word =
                |head: &Exception| head.message.is_empty() && head.class.starts_with(char::is_lowercase);
            let head =
                exception_line(error).filter(|head| !is_source && !is_bare_word(head)).or_else(assertion);
            (in_error, exception) = (head.is_some(), head.or(exception));
        } else if let Some((file, number, _)) = location(text) {
            is_in_users = is_users(file);
            line = is_users(file).then_some(number).or(line);
        }
        in_error &= error.is_some();
    }
    let is_explicit = is_raise && is_in_users;
    Some((exception.map(|exception| Exception { line, is_explicit, ..exception }), end))
}
