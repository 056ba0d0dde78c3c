//! Colours and diffs. The streams in `io` drop the colours unless a terminal wants them.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::api::diff::unified;

/// A reply must not be able to steer the terminal.
pub(super) fn harmless(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", harmless(text))
}

pub(super) fn good(text: impl Display) -> String {
    painted(AnsiColor::Green.on_default(), text)
}

pub(super) fn bad(text: impl Display) -> String {
    painted(AnsiColor::Red.on_default(), text)
}

pub(super) fn doubtful(text: impl Display) -> String {
    painted(AnsiColor::Yellow.on_default(), text)
}

pub(super) fn bold(text: impl Display) -> String {
    painted(Style::new().bold(), text)
}

pub(super) fn faint(text: impl Display) -> String {
    painted(Style::new().dimmed(), text)
}

pub(super) fn warning(text: impl Display) -> String {
    format!("{} {}", doubtful("warning:"), harmless(text))
}

pub(super) fn place(pointer: &str) -> &str {
    if pointer.is_empty() { "the document" } else { pointer }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

pub(super) fn share(part: usize, whole: usize) -> String {
    format!("{part}/{whole} ({:.0}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

pub(super) fn diff(old: (&str, &str), new: (&str, &str)) -> String {
    coloured_diff(&unified(old, new))
}

pub(super) fn coloured_diff(diff: &str) -> String {
    let coloured = |(index, line): (usize, &str)| match line.bytes().next() {
        _ if index < 2 => bold(line),
        Some(b'+') => good(line),
        Some(b'-') => bad(line),
        Some(b'@') => faint(line),
        _ => harmless(line),
    };
    diff.lines().enumerate().map(|line| coloured(line) + "\n").collect()
}
