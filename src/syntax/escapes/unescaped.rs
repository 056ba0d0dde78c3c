//! What each backslash means in a string whose writer did not escape them all.

use super::paths;
use super::signs::{Run, Sign, is_in_name, runs};
use crate::vocabulary::Vocabulary;

/// A reading, and whether it is the only one.
pub(super) enum Verdict<T> {
    Sure(T),
    Guess(T),
}

impl<T: Copy> Verdict<T> {
    pub fn reading(&self) -> T {
        let (Self::Sure(reading) | Self::Guess(reading)) = self;
        *reading
    }

    pub fn is_sure(&self) -> bool {
        matches!(self, Self::Sure(_))
    }
}

/// What sort of text the string is.
#[derive(Default)]
pub(super) struct Unescaped {
    is_path: bool,
    is_latex: bool,
    /// It has an escape of one letter, as regexes have.
    has_class: bool,
    /// A command was written with two backslashes.
    has_escaped_command: bool,
    /// In an environment that was written with one, `\\` ends a row.
    has_bare_environment: bool,
}

impl Unescaped {
    pub fn of(body: &str, vocabulary: &Vocabulary) -> Self {
        let is_folder = |run: Run<'_>| run.is_stray() && run.word().len() > 1 && !run.is_code_point();
        let is_path = paths::is_absolute(body) || paths::is_relative(body) && runs(body).any(is_folder);
        let mut found = Self { is_path, ..Self::default() };
        let mut has_brackets = false;
        for run in runs(body) {
            if run.is_odd() {
                found.is_latex |= run.sign(false, vocabulary) == Sign::Sure && run.is_command(vocabulary);
                found.has_bare_environment |= run.after.starts_with("begin{");
                found.has_class |= run.is_stray() && run.word().len() == 1;
                has_brackets |= run.after.starts_with(['(', '[']);
            } else {
                found.has_escaped_command |= run.is_command(vocabulary) || run.after.starts_with(['(', ')']);
            }
        }
        // A regex has such brackets too, beside classes such as `\d`.
        found.is_latex |= !found.has_class && (has_brackets || found.has_escaped_command);
        found
    }

    /// How many backslashes the pairs in `run` stand for.
    pub fn pairs(&self, run: &Run<'_>, vocabulary: &Vocabulary) -> Verdict<usize> {
        let starts_command =
            || run.is_command(vocabulary) || run.after.starts_with(['(', ')', '{', '}', '%', '$']);
        let ends_row = || self.has_bare_environment || !self.has_escaped_command && run.word().len() < 2;
        match run.length {
            1 => Verdict::Sure(0),
            length if !self.is_latex => Verdict::Guess(length / 2),
            2 if starts_command() => Verdict::Sure(1),
            2 | 3 if ends_row() => Verdict::Sure(2),
            length => Verdict::Sure(length / 2),
        }
    }

    /// Whether the last backslash of `run` is text. `is_after_drive` says that a path among other text leads to it.
    pub fn is_text(&self, run: &Run<'_>, is_after_drive: bool, vocabulary: &Vocabulary) -> Verdict<bool> {
        // In `log\new`, the word before it may be a folder too.
        let follows_stray = || {
            let name = run.before.len()
                - run
                    .before
                    .bytes()
                    .rev()
                    .take(40)
                    .take_while(|byte| byte.is_ascii() && is_in_name(char::from(*byte)))
                    .count();
            name < run.before.len()
                && run.before[..name].ends_with('\\')
                && !run.before[name..].starts_with('n')
        };
        match run.after.chars().next().unwrap_or('"') {
            '"' => Verdict::Sure(false),
            'n' | 'r' | 't' if self.is_path || is_after_drive => {
                let is_name = run.starts_word() && (self.is_path || !run.after.starts_with('n'));
                if is_name { Verdict::Sure(true) } else { Verdict::Guess(run.starts_word()) }
            }
            _ if self.is_path || is_after_drive => Verdict::Sure(true),
            'n' | 'r' | 't' if self.is_latex && run.is_command(vocabulary) => {
                // `\ni.e.` starts a line.
                if run.after[2..].starts_with('.') { Verdict::Guess(false) } else { Verdict::Sure(true) }
            }
            'n' if self.is_latex && !(run.starts_word() && follows_stray()) => Verdict::Sure(false),
            'n' if !run.starts_word() && !self.has_class && !run.is_in_literal() => Verdict::Sure(false),
            'r' | 't' if self.is_latex && !run.starts_word() => Verdict::Sure(false),
            'n' | 'r' | 't' => Verdict::Guess(false),
            // Markdown escapes an underscore, and SQL and regexes mean the backslash.
            '_' if !self.is_latex => Verdict::Guess(true),
            letter if run.is_code_point() || !letter.is_ascii() && letter.is_alphabetic() => {
                Verdict::Guess(true)
            }
            _ => Verdict::Sure(true),
        }
    }
}
