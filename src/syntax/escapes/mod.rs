//! Backslashes in quoted strings. They are escapes unless there is a sign that the writer did not escape.

pub(super) mod growing;
mod paths;
mod signs;
mod unescaped;

use signs::{Run, Sign, runs};
use unescaped::Unescaped;

use super::parsed::Notes;
use crate::report::{Code, Grade};
use crate::support::text::clip;
use crate::tree::Node;
use crate::vocabulary::Vocabulary;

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

/// What to ask the model about `run`.
fn question(run: &Run<'_>) -> String {
    let start = run.before.ceil_char_boundary(run.before.len().saturating_sub(10));
    let excerpt = [&run.before[start..], &"\\".repeat(run.length.min(4)), &clip(run.after, 12)].concat();
    format!(
        "in `{excerpt}`, the backslash may be an escape or text; if it is text, write each one as `\\\\`; \
         if not, leave it out, or write the character's code (`\\u0009` for a tab, `\\u000a` for a line break)"
    )
}

/// The inside of a quoted string, with what it shows of its backslashes.
pub(super) struct Quoted<'q> {
    body: &'q str,
    vocabulary: &'q Vocabulary,
    /// Whether the writer surely left a backslash unescaped.
    pub is_unescaped: bool,
    /// Where the first sign stands. A stream has shown all before it as JSON reads it.
    first_sign: usize,
    doubtful: Option<Run<'q>>,
}

impl<'q> Quoted<'q> {
    pub fn new(body: &'q str, vocabulary: &'q Vocabulary) -> Self {
        Self::with_escapes(body, false, vocabulary)
    }

    /// For a string that the parser of YAML or of Python has taken. Those have more escapes than JSON.
    pub fn parsed(body: &'q str, vocabulary: &'q Vocabulary) -> Self {
        Self::with_escapes(body, true, vocabulary)
    }

    fn with_escapes(body: &'q str, has_more_escapes: bool, vocabulary: &'q Vocabulary) -> Self {
        let mut quoted =
            Self { body, vocabulary, is_unescaped: false, first_sign: body.len(), doubtful: None };
        let (mut word_edges, mut has_pair, mut has_tab) = (0, false, false);
        for run in runs(body) {
            has_pair |= run.length > 1;
            has_tab |= run.after.starts_with(['t', 'r', 'b', 'f']);
            let sign = run.sign(has_more_escapes, vocabulary);
            if sign > Sign::None {
                quoted.first_sign = quoted.first_sign.min(run.before.len());
                quoted.is_unescaped |= sign == Sign::Sure;
                quoted.doubtful = quoted.doubtful.or((sign == Sign::Doubtful).then_some(run));
                word_edges += usize::from(run.is_word_edge());
            }
        }
        if has_pair {
            // This writer does escape, so only a backspace is still strange.
            quoted.doubtful = quoted.doubtful.filter(|run| run.after.starts_with('b'));
        } else if !has_tab {
            quoted.doubtful = quoted.doubtful.or_else(|| paths::ends_in_path(body));
        } else {
            let is_path = quoted.first_sign == 2 && !body.contains(' ') && paths::is_absolute(body);
            quoted.is_unescaped |= word_edges > 1 || is_path;
            quoted.doubtful = quoted.doubtful.or_else(|| paths::tab_in_path(body));
        }
        // A writer who leaves line breaks raw may have copied the `\n` of a literal as it stood.
        if !has_more_escapes && !has_pair && !quoted.is_unescaped && body.contains('\n') {
            quoted.doubtful = quoted.doubtful.or_else(|| runs(body).find(Run::is_in_literal));
        }
        quoted
    }

    /// Whether a standard parser's reading is the only one.
    pub fn is_plain(&self) -> bool {
        !self.is_unescaped && self.doubtful.is_none()
    }

    /// For a string that a standard parser has read.
    pub fn note_doubt(&self, at: usize, notes: &mut Notes) {
        self.doubtful.iter().for_each(|run| notes.warn(Code::SwallowedBackslash, at, question(run)));
    }

    /// Decodes the string that starts at `at` with `quote`.
    pub fn read(&self, quote: char, at: usize, notes: &mut Notes) -> Result<String, &'static str> {
        let Self { body, vocabulary, .. } = *self;
        let unescaped = self.is_unescaped.then(|| Unescaped::of(body, vocabulary));
        let mut doubtful = self.doubtful.filter(|_| unescaped.is_none());
        let (mut text, mut read_to, mut repair) = (String::with_capacity(body.len()), 0, None);
        let (mut is_after_drive, mut has_apostrophe) = (false, false);
        for run in runs(body) {
            // The second half of a surrogate pair is read with the first.
            let Some(plain) = run.before.get(read_to..) else { continue };
            text.push_str(plain);
            read_to = body.len() - run.after.len();
            let (mut kept, mut is_text) = (run.length / 2, false);
            let is_escape = run.is_odd() && hex4(run.after).is_none() && !run.after.starts_with('\'');
            if let Some(unescaped) = &unescaped {
                is_after_drive = run.drive().is_some() && (run.is_stray() || run.starts_word())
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
                kept = pairs.reading();
                take(pairs.is_sure(), kept == run.length / 2);
                if is_escape {
                    let last = unescaped.is_text(&run, is_after_drive, vocabulary);
                    is_text = last.reading();
                    take(last.is_sure(), !is_text || run.is_stray());
                    is_after_drive &= is_text;
                }
            }
            text.extend(std::iter::repeat_n('\\', kept));
            if !run.is_odd() {
                continue;
            }
            if let Some(unit) = hex4(run.after) {
                let low = run.after[5..].strip_prefix('\\').and_then(hex4);
                let decoded = char::decode_utf16([unit].into_iter().chain(low)).next().and_then(Result::ok);
                let decoded = decoded.ok_or("this string holds half of a surrogate pair")?;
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

/// A `\'` among apostrophes that have no backslash, as in `'it\'s'`, is the text's own escape.
fn apostrophe_in_code(body: &str) -> Option<Run<'_>> {
    let has_bare = body.match_indices('\'').any(|(at, _)| !body[..at].ends_with('\\'));
    runs(body).find(|run| has_bare && run.is_odd() && run.after.starts_with('\''))
}

/// A writer who left one string unescaped may have left another, in which each backslash happens to start an escape.
pub(crate) fn doubt_other_strings(node: &Node<'_>, reply: &str, vocabulary: &Vocabulary, notes: &mut Notes) {
    node.children().for_each(|(_, child)| doubt_other_strings(child, reply, vocabulary, notes));
    let written =
        node.origin.written(reply).filter(|_| node.as_str().is_some_and(|text| text.contains(['\n', '\t'])));
    let Some(body) = written.and_then(|written| written.strip_prefix('"')?.strip_suffix('"')) else { return };
    if Quoted::new(body, vocabulary).is_plain() {
        let is_path = paths::is_relative(body);
        let may_be_text =
            |run: &Run<'_>| run.is_odd() && (is_path && run.starts_word() || run.is_command(vocabulary));
        if let Some(run) = runs(body).find(may_be_text) {
            notes.warn(Code::SwallowedBackslash, node.origin.start as usize, question(&run));
        }
    }
}
