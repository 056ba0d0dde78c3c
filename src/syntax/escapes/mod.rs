//! Backslashes in quoted strings. Each starts an escape, unless the string shows that its writer did not escape
//! them: `"a\tb"` has a tab, and `"3 \times \sqrt{2}"` has none.

mod paths;
mod signs;
pub(super) mod streaming;
mod unescaped;

use signs::{BackslashRun, Sign, runs};
use unescaped::UnescapedText;

use super::parsed::Notes;
use crate::report::{Code, Grade};
use crate::support::text::{clip, line_end};
use crate::tree::Node;
use crate::vocabulary::Vocabulary;

/// The number in `u00e9`.
fn hex4(after: &str) -> Option<u16> {
    let [b'u', digits @ ..] = after.as_bytes().first_chunk::<5>()? else { return None };
    digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
}

/// The character of `u00e9`, or of the surrogate pair `ud83e\udd7e`. `None` for half of a pair.
fn unicode_escape(after: &str) -> Option<char> {
    let unit = hex4(after)?;
    let pair = || char::decode_utf16([unit, hex4(after[5..].strip_prefix('\\')?)?]).next()?.ok();
    char::from_u32(unit.into()).or_else(pair)
}

#[inline]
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

/// The message for a backslash that has two readings.
fn question(run: &BackslashRun<'_>) -> String {
    let start = run.before.ceil_char_boundary(run.before.len().saturating_sub(10));
    let excerpt = [&run.before[start..], &"\\".repeat(run.length.min(4)), &clip(run.after, 12)].concat();
    format!(
        "in `{excerpt}`, the backslash may be an escape or text; if it is text, write each one as `\\\\`; \
         if not, leave it out, or write the character's code (`\\u0009` for a tab, `\\u000a` for a line break)"
    )
}

/// The text between a string's quotes, and what a scan of its backslashes found.
pub(super) struct Quoted<'q> {
    body: &'q str,
    vocabulary: &'q Vocabulary,
    /// Whether the writer surely left a backslash unescaped.
    pub is_unescaped: bool,
    /// The offset of the first suspect backslash. A stream has already shown the text before it, read as JSON.
    first_sign: usize,
    /// The first backslash that may be an escape or text.
    doubtful: Option<BackslashRun<'q>>,
}

impl<'q> Quoted<'q> {
    pub fn new(body: &'q str, vocabulary: &'q Vocabulary) -> Self {
        Self::with_escapes(body, false, vocabulary)
    }

    /// For a valid YAML or Python string. Those languages have escapes that JSON lacks, such as `\e`.
    pub fn parsed(body: &'q str, vocabulary: &'q Vocabulary) -> Self {
        Self::with_escapes(body, true, vocabulary)
    }

    fn with_escapes(body: &'q str, has_extra_escapes: bool, vocabulary: &'q Vocabulary) -> Self {
        let mut quoted =
            Self { body, vocabulary, is_unescaped: false, first_sign: body.len(), doubtful: None };
        let (mut word_edges, mut has_pair, mut has_tab) = (0, false, false);
        for run in runs(body) {
            has_pair |= run.length > 1;
            has_tab |= matches!(run.after.as_bytes(), [b't' | b'r' | b'b' | b'f', ..]);
            let sign = run.sign(has_extra_escapes, vocabulary);
            if sign > Sign::None {
                quoted.first_sign = quoted.first_sign.min(run.before.len());
                quoted.is_unescaped |= sign == Sign::Sure;
                quoted.doubtful = quoted.doubtful.or((sign == Sign::Doubtful).then_some(run));
                word_edges += usize::from(run.is_word_edge());
            }
        }
        if has_pair {
            // A `\\` shows that the writer escapes, so only `\b`, a backspace, is still suspect.
            quoted.doubtful = quoted.doubtful.filter(|run| run.after.starts_with('b'));
        } else if !has_tab {
            quoted.doubtful = quoted.doubtful.or_else(|| paths::ends_in_path(body));
        } else {
            let is_path = quoted.first_sign == 2 && !body.contains(' ') && paths::is_absolute(body);
            quoted.is_unescaped |= word_edges > 1 || is_path;
            quoted.doubtful = quoted.doubtful.or_else(|| paths::tab_in_path(body));
        }
        // Among raw line breaks, the `\n` in `print('a\nb')` may be two characters of the code.
        if !has_extra_escapes && !has_pair && !quoted.is_unescaped && line_end(body, 0) < body.len() {
            quoted.doubtful = quoted.doubtful.or_else(|| runs(body).find(BackslashRun::is_in_literal));
        }
        quoted
    }

    /// Whether a standard parser's reading is the only one.
    pub fn is_plain(&self) -> bool {
        !self.is_unescaped && self.doubtful.is_none()
    }

    /// Warns of the backslash that has two readings, if there is one.
    pub fn note_doubt(&self, at: usize, notes: &mut Notes) {
        self.doubtful.iter().for_each(|run| notes.warn(Code::SwallowedBackslash, at, question(run)));
    }

    /// Decodes the string, and notes any repair or doubt at `at`, where its opening `quote` stands.
    pub fn read(&self, quote: char, at: usize, notes: &mut Notes) -> Result<String, &'static str> {
        let Self { body, vocabulary, .. } = *self;
        let unescaped = self.is_unescaped.then(|| UnescapedText::of(body, vocabulary));
        let mut doubtful = self.doubtful.filter(|_| unescaped.is_none());
        let (mut text, mut read_to, mut repair) = (String::with_capacity(body.len()), 0, None);
        let (mut is_after_drive, mut has_apostrophe) = (false, false);
        for run in runs(body) {
            // The second half of a surrogate pair is read with the first.
            let Some(plain) = run.before.get(read_to..) else { continue };
            text.push_str(plain);
            read_to = body.len() - run.after.len();
            let (mut kept, mut is_text) = (run.length / 2, false);
            if let Some(unescaped) = &unescaped {
                is_after_drive = run.drive().is_some() && (run.is_invalid_escape() || run.starts_word())
                    || is_after_drive && !plain.contains(['"', '\'', '`', '\n']);
                let mut take = |is_sure: bool, is_standard: bool| {
                    if !is_sure || !is_standard && run.before.len() < self.first_sign {
                        doubtful.get_or_insert(run);
                    }
                    if !is_standard {
                        repair = Some(Code::LiteralBackslash);
                    }
                };
                let pairs = unescaped.pairs(&run, vocabulary);
                kept = pairs.value();
                take(pairs.is_sure(), kept == run.length / 2);
                if run.is_odd() && hex4(run.after).is_none() && !run.after.starts_with('\'') {
                    let last = unescaped.is_text(&run, is_after_drive, vocabulary);
                    is_text = last.value();
                    take(last.is_sure(), !is_text || run.is_invalid_escape());
                    is_after_drive &= is_text;
                }
            }
            (0..kept).for_each(|_| text.push('\\'));
            if !run.is_odd() {
                continue;
            }
            if hex4(run.after).is_some() {
                let decoded =
                    unicode_escape(run.after).ok_or("this string holds half of a surrogate pair")?;
                text.push(decoded);
                read_to += decoded.len_utf16() * 6 - 1;
            } else if let Some(decoded) = simple_escape(run.after).filter(|_| !is_text) {
                has_apostrophe |= decoded == '\'' && quote != '\'';
                text.push(decoded);
                read_to += 1;
            } else if run.before.ends_with("\\n") && run.after.starts_with('\n') {
                // The line break is written twice, as in a continued line of JavaScript.
                read_to += 1;
            } else {
                text.push('\\');
            }
        }
        text.push_str(&body[read_to..]);
        let doubtful = doubtful.or_else(|| has_apostrophe.then(|| apostrophe_in_code(body))?);
        if unescaped.is_some() || has_apostrophe {
            let grade = if doubtful.is_some() { Grade::Assumed } else { Grade::Safe };
            notes.change(repair.unwrap_or(Code::InvalidEscape), at, [body, &text], grade);
            notes.has_bare_backslash |= unescaped.is_some();
        }
        Self { doubtful, ..*self }.note_doubt(at, notes);
        Ok(text)
    }
}

/// A `\'` among apostrophes that have no backslash, as in `'it\'s'`, may belong to the text, as in a shell command.
fn apostrophe_in_code(body: &str) -> Option<BackslashRun<'_>> {
    let has_bare = body.match_indices('\'').any(|(at, _)| !body[..at].ends_with('\\'));
    runs(body).find(|run| has_bare && run.is_odd() && run.after.starts_with('\''))
}

/// Once one string is known to be unescaped, as `"C:\Users"` is, warns of others such as `"backup\new.txt"`, in
/// which each backslash happens to start a valid escape.
pub(crate) fn doubt_other_strings(node: &Node<'_>, reply: &str, vocabulary: &Vocabulary, notes: &mut Notes) {
    node.children().for_each(|(_, child)| doubt_other_strings(child, reply, vocabulary, notes));
    let written =
        node.origin.written(reply).filter(|_| node.as_str().is_some_and(|text| text.contains(['\n', '\t'])));
    let Some(body) = written.and_then(|written| written.strip_prefix('"')?.strip_suffix('"')) else { return };
    if Quoted::new(body, vocabulary).is_plain() {
        let is_path = paths::is_relative(body);
        let may_be_text = |run: &BackslashRun<'_>| {
            run.is_odd() && (is_path && run.starts_word() || run.is_latex_command(vocabulary))
        };
        if let Some(run) = runs(body).find(may_be_text) {
            notes.warn(Code::SwallowedBackslash, node.origin.start as usize, question(&run));
        }
    }
}
