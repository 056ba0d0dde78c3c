//! Backslashes in quoted strings: escapes, or text that only looks like them.

mod evidence;
pub(super) mod growing;

use evidence::{Evidence, Run, runs};

use super::Vocabulary;
use super::parsed::Notes;
use crate::report::Code;

const MIXED: &str = "this string mixes escapes with bare backslashes; write each backslash as `\\\\`";

fn hex4(after: &str) -> Option<u16> {
    let digits =
        after.strip_prefix('u')?.get(..4).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
    u16::from_str_radix(digits, 16).ok()
}

fn simple_escape(after: &str) -> Option<char> {
    Some(match after.bytes().next()? {
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        byte @ (b'"' | b'\'' | b'\\' | b'/') => char::from(byte),
        _ => return None,
    })
}

/// The inside of a quoted string, and what it shows of its backslashes.
pub(super) struct Quoted<'q> {
    body: &'q str,
    evidence: Evidence,
    vocabulary: &'q Vocabulary,
}

impl<'q> Quoted<'q> {
    pub fn new(body: &'q str, vocabulary: &'q Vocabulary) -> Self {
        Self { body, evidence: Evidence::of(body, vocabulary), vocabulary }
    }

    /// A key is never LaTeX, a regex or a path unless it has a backslash that is no escape.
    pub fn into_key(self) -> Self {
        if self.evidence.has_stray { self } else { Self { evidence: Evidence::default(), ..self } }
    }

    /// Whether escapes that are valid were evidently meant as text.
    pub fn is_literal(&self) -> bool {
        self.evidence.has_bare_command || self.evidence.is_regex || self.evidence.is_path
    }

    fn is_unescaped(&self) -> bool {
        self.is_literal() || self.evidence.has_stray && !self.evidence.is_markdown
    }

    /// Decodes it as JSON does, except where the evidence shows a backslash to be text.
    pub fn read(&self, at: usize, notes: &mut Notes) -> Result<String, &'static str> {
        let (body, is_unescaped) = (self.body, self.is_unescaped());
        let (mut text, mut read_to, mut has_apostrophe) = (String::with_capacity(body.len()), 0, false);
        for run in runs(body) {
            // The second half of a surrogate pair is read with the first.
            let Some(plain) = run.before.get(read_to..) else { continue };
            text.push_str(plain);
            let kept = if is_unescaped { self.kept_of_pairs(&run)? } else { run.length / 2 };
            text.extend(std::iter::repeat_n('\\', kept));
            read_to = body.len() - run.after.len();
            if !run.is_odd() || self.evidence.is_markdown && run.after.starts_with('_') {
                continue;
            }
            if let Some(unit) = hex4(run.after) {
                let low = run.after[5..].strip_prefix('\\').and_then(hex4);
                let decoded = char::decode_utf16([unit].into_iter().chain(low)).next().and_then(Result::ok);
                let decoded = decoded.ok_or("this string holds half of a surrogate pair")?;
                text.push(decoded);
                read_to += decoded.len_utf16() * 6 - 1;
            } else if !(is_unescaped && self.is_text(&run)?)
                && let Some(decoded) = simple_escape(run.after)
            {
                has_apostrophe |= decoded == '\'';
                text.push(decoded);
                read_to += 1;
            } else {
                text.push('\\');
            }
        }
        text.push_str(&body[read_to..]);
        if is_unescaped && (!self.evidence.has_stray || body.contains("\\\\")) {
            notes.assume(Code::LiteralBackslash, at, body, &text);
        } else if self.evidence.has_stray || has_apostrophe {
            notes.repair(Code::InvalidEscape, at, body, &text);
        }
        Ok(text)
    }

    /// How many backslashes the pairs in `run` stand for, in a string whose others are not escaped.
    fn kept_of_pairs(&self, run: &Run<'_>) -> Result<usize, &'static str> {
        let Evidence { is_latex, has_bare_environment, has_escaped_command, .. } = self.evidence;
        let starts_command =
            run.is_command(self.vocabulary) || run.after.starts_with(['(', ')', '{', '}', '%', '$']);
        let ends_row = has_bare_environment || !has_escaped_command && run.word().len() < 2;
        match run.length {
            1 => Ok(0),
            _ if !is_latex => Err(MIXED),
            2 if starts_command => Ok(1),
            2 | 3 if ends_row => Ok(2),
            length => Ok(length / 2),
        }
    }

    /// Whether the last backslash of `run` is text, in such a string.
    fn is_text(&self, run: &Run<'_>) -> Result<bool, &'static str> {
        let Evidence { is_latex, drive, is_path, .. } = self.evidence;
        let is_path = is_path || drive.is_some_and(|drive| drive <= run.before.len());
        match run.after.as_bytes() {
            [b'b' | b'f', ..] => Ok(true),
            [b'n' | b't' | b'r', ..] if is_path || run.is_command(self.vocabulary) => Ok(true),
            [b'n', ..] if is_latex => Ok(false),
            [b'n' | b't' | b'r', b'a'..=b'z', ..] => Err(MIXED),
            [b'x', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() && !is_path => Err(MIXED),
            _ => Ok(false),
        }
    }

    /// For a string that was read as its escapes say: names the first that may have been meant as text.
    pub fn doubt(&self, at: usize, notes: &mut Notes) {
        let is_one_word = !self.body.contains(' ');
        let is_file = is_one_word
            && self.body.rsplit('\\').next().is_some_and(|name| name.contains('.'))
            && self.body.matches('.').count() == 1;
        // No text has a backspace or a form feed before a word.
        let is_broken =
            |run: &Run<'_>| matches!(run.after.as_bytes(), [b'b' | b'f', b'a'..=b'z', b'a'..=b'z', ..]);
        let is_doubtful = |run: &Run<'_>| match run.word().as_bytes() {
            [b'a' | b'b' | b'e' | b'f' | b'v' | b'L' | b'N' | b'P', _, ..] => true,
            [b'b'] => run.before.ends_with(char::is_alphabetic),
            [b'n' | b'r' | b't', ..] if self.evidence.drive.is_some() => true,
            [b'r' | b't', b'a'..=b'z', b'a'..=b'z', ..] if is_one_word => true,
            [b'n', b'a'..=b'z', ..] if is_file => true,
            // `i.` and `e)` start lines far more often.
            [b'n', _] => {
                (run.in_math || run.before.ends_with(' ') && run.after[2..].starts_with(' '))
                    && run.is_command(self.vocabulary)
            }
            _ => run.is_command(self.vocabulary),
        };
        let escapes = || runs(self.body).filter(Run::is_odd);
        let message = |run: Run<'_>, verb: &str| {
            let word = run.word();
            format!(
                "`\\{}` in `\\{word}` {verb} read as a control character; write `\\\\{word}` for a backslash",
                &word[..1]
            )
        };
        if let Some(run) = escapes().find(is_broken) {
            notes.refuse(Code::Ambiguous, at, message(run, "would be"));
        } else if let Some(run) = escapes().find(is_doubtful) {
            notes.warn(Code::SwallowedBackslash, at, message(run, "was"));
        }
    }

    /// Reads a JSON value, and names what stays in doubt.
    pub fn read_value(&self, at: usize, notes: &mut Notes) -> Result<String, &'static str> {
        if !self.is_unescaped() {
            self.doubt(at, notes);
        }
        self.read(at, notes)
    }
}
