//! What a string shows of how its backslashes were meant: as escapes, or as LaTeX, a regex or a path.

use super::{hex4, simple_escape};
use crate::syntax::Vocabulary;

/// A run of backslashes.
#[derive(Clone, Copy)]
pub(super) struct Run<'b> {
    pub before: &'b str,
    pub length: usize,
    pub after: &'b str,
    /// It stands between two `$`.
    pub in_math: bool,
}

pub(super) fn runs(body: &str) -> impl Iterator<Item = Run<'_>> {
    let (mut at, mut dollars, last_dollar) = (0, 0, body.rfind('$'));
    std::iter::from_fn(move || {
        let start = at + body[at..].find('\\')?;
        dollars += body[at..start].matches('$').count();
        at = start + body[start..].bytes().take_while(|byte| *byte == b'\\').count();
        let in_math = dollars % 2 == 1 && last_dollar >= Some(at);
        Some(Run { before: &body[..start], length: at - start, after: &body[at..], in_math })
    })
}

impl<'b> Run<'b> {
    /// Its last backslash has no partner, and so would escape what follows.
    pub fn is_odd(&self) -> bool {
        self.length % 2 == 1
    }

    pub fn word(&self) -> &'b str {
        &self.after[..self.after.bytes().take(24).take_while(u8::is_ascii_alphabetic).count()]
    }

    fn is_stray(&self) -> bool {
        self.is_odd() && simple_escape(self.after).is_none() && hex4(self.after).is_none()
    }

    pub fn is_command(&self, vocabulary: &Vocabulary) -> bool {
        self.word().len() > 1 && vocabulary.latex_commands.contains(self.word())
    }

    /// `\times` is never a tab and `imes`, but `\top` may be a tab and `op`.
    fn is_sure_command(&self, vocabulary: &Vocabulary) -> bool {
        let word = self.word();
        // Shell scripts have dollars too, and lines that start with `i`.
        let in_math = self.in_math && (word.len() > 2 || self.before.ends_with([' ', '$']));
        self.is_command(vocabulary)
            && (!word.starts_with(['n', 't'])
                || word.len() > 4
                || in_math
                || word.len() > 2 && self.after[word.len()..].starts_with('{'))
    }

    pub fn follows_drive(&self) -> bool {
        let (before, drive) = match self.before.as_bytes() {
            [before @ .., drive, b':'] => (before, drive),
            _ => return false,
        };
        let is_alone = matches!(before.last(), None | Some(b' ' | b'"' | b'\'' | b'=' | b'('));
        // Past the start of the string, `Plan A:\nFirst` is far likelier than a drive.
        let is_line_break = self
            .after
            .strip_prefix('n')
            .is_some_and(|line| !before.is_empty() || !line.starts_with(char::is_lowercase));
        self.length == 1
            && (drive.is_ascii_uppercase() || matches!(drive, b'c' | b'd'))
            && is_alone
            && !is_line_break
            && self.after.starts_with(|next: char| next.is_alphanumeric() || next == '_')
    }

    /// A `\b` that touches a word or a group on one side only.
    fn is_word_edge(&self) -> bool {
        let ends_word = self.before.ends_with(|last: char| last.is_alphanumeric() || ")]}+*?".contains(last));
        let starts_word =
            |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || "([".contains(next));
        self.is_odd() && self.after.strip_prefix('b').is_some_and(|rest| ends_word != starts_word(rest))
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// A backslash starts no JSON escape, so the writer did not escape them all.
    pub has_stray: bool,
    /// The only such backslashes stand before underscores, as in Markdown.
    pub is_markdown: bool,
    pub is_latex: bool,
    /// A command was written with one backslash.
    pub has_bare_command: bool,
    /// In an environment so written, `\\` ends a row.
    pub has_bare_environment: bool,
    pub has_escaped_command: bool,
    pub is_regex: bool,
    /// Where the backslash after the first drive letter stands.
    pub drive: Option<usize>,
    /// The string is nothing but a path.
    pub is_path: bool,
}

impl Evidence {
    pub fn of(body: &str, vocabulary: &Vocabulary) -> Self {
        let mut found = Self::default();
        let (mut other_strays, mut edges, mut has_class, mut has_brackets, mut all_single) =
            (false, 0, false, false, true);
        for run in runs(body) {
            let is_stray = run.is_stray();
            found.has_stray |= is_stray;
            other_strays |= is_stray && !run.after.starts_with('_');
            has_class |= is_stray && run.word().len() == 1;
            has_brackets |= is_stray && run.after.starts_with(['(', '[']);
            all_single &= run.length == 1;
            edges += usize::from(run.is_word_edge() && !run.is_command(vocabulary));
            found.drive = found.drive.or(run.follows_drive().then_some(run.before.len()));
            if run.is_odd() {
                found.has_bare_command |= run.is_sure_command(vocabulary);
                found.has_bare_environment |= run.after.starts_with("begin{");
            } else {
                found.has_escaped_command |= run.is_command(vocabulary) || run.after.starts_with(['(', ')']);
            }
        }
        found.is_latex = found.has_bare_command || !has_class && (has_brackets || found.has_escaped_command);
        found.is_markdown = found.has_stray && !other_strays && !found.is_latex && found.drive.is_none();
        found.is_regex = edges > 1;
        found.is_path = all_single && (is_whole_path(body) || !found.is_latex && is_relative_path(body));
        found
    }
}

/// `C:\temp\new`, unlike `Q:\nWhy not?`.
fn is_whole_path(body: &str) -> bool {
    let starts_name = |name: &str| matches!(name.as_bytes(), [_, b'a'..=b'z', _, ..]);
    matches!(body.as_bytes(), [b'C'..=b'H' | b'c' | b'd', b':', b'\\', ..])
        && body.split('\\').skip(1).all(starts_name)
        && !body[2..].contains([':', '?', '"'])
        && (!body.contains(' ') || !body[2..].starts_with("\\n"))
}

/// Names with backslashes between them, and a sign that they are no lines or columns.
fn is_relative_path(body: &str) -> bool {
    let Some((head, tail)) = body.split_once('\\') else { return false };
    let is_name = |name: &str| {
        name.len() > 2
            && name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
    };
    let is_variable =
        head.starts_with("$env:") || head.len() > 2 && head.starts_with('%') && head.ends_with('%');
    let is_folder = matches!(head, "." | ".." | "~");
    let is_file = tail.rsplit_once('.').is_some_and(|(_, kind)| kind.starts_with(char::is_alphabetic));
    let is_sign = |name: &str| match name.as_bytes() {
        [b'r' | b'b' | b'f', b'a'..=b'z', ..] => is_file,
        [b'n' | b't', ..] => is_file && is_folder,
        _ => !name.starts_with(['r', 'b', 'f', 'u', 'x']),
    };
    tail.split('\\').all(is_name)
        && (is_variable || (is_folder || is_name(head)) && tail.split('\\').any(is_sign))
}
