//! Where a JSON string ends, when the quotes inside it may not be escaped.

use std::borrow::Cow;

use super::lookahead::{
    first_mark, next_quote, opening_quote, skip_spaces, starts_comment, starts_member, starts_value,
    starts_with_mark,
};
use super::{Reader, Slot};
use crate::report::Code;
use crate::support::text::line_end;
use crate::syntax::Context;
use crate::syntax::escapes::Quoted;
use crate::syntax::parsed::Unreadable;

/// The longest code span in which quotes need not pair up.
const LONGEST_CODE_SPAN: usize = 400;

pub(super) fn never_closes(text: &str) -> Unreadable {
    Unreadable::cut_off(text.len(), "a JSON string never closes")
}

fn unclear(at: usize) -> Unreadable {
    Unreadable::syntax(at, "invalid JSON: it is unclear where this string ends; escape the quotes inside it")
}

/// Whether the JSON can go on with `after` if the string ends just before it.
pub(super) fn can_end_before(after: &str, slot: Slot, outermost: bool) -> bool {
    let next = skip_spaces(after);
    let spaced = next.len() < after.len();
    let (closer, starts_entry): (u8, fn(&str) -> bool) = match slot {
        Slot::Root => return true,
        Slot::Key => return next.is_empty() || starts_with_mark(next, b':') || next.starts_with("/*"),
        Slot::Member => (b'}', starts_member),
        Slot::Item(closer) => (closer, starts_value),
    };
    match first_mark(next) {
        None => true,
        // A Chinese sentence has such commas after its quotations, but no entry after them.
        Some((b',', entry)) if next.starts_with('，') => {
            starts_value(skip_spaces(entry)) && starts_entry(skip_spaces(entry))
        }
        Some((b',', entry)) => {
            let entry = skip_spaces(entry);
            let elided = entry.starts_with("...");
            first_mark(entry).is_none_or(|(byte, _)| byte == closer)
                || starts_entry(entry)
                || starts_comment(entry)
                || elided
        }
        Some((byte, rest)) if byte == closer => outermost || !rest.starts_with(['"', '\'', ')']),
        // A comment with a lone quote in it is more likely the rest of this string.
        _ if starts_comment(next) => {
            let line = &next[..line_end(&next[..next.floor_char_boundary(400)], 0)];
            (spaced || !next.starts_with('#')) && line.matches('"').count().is_multiple_of(2)
        }
        _ => {
            let new_line = after[..after.len() - next.len()].contains('\n');
            spaced && (new_line || opening_quote(next).is_some()) && starts_entry(next)
                || new_line && next.starts_with("```")
        }
    }
}

/// Follows the quotes inside a string. They must pair up as they would in a sentence.
#[derive(Default)]
pub(in crate::syntax) struct InnerQuotes {
    pub open: bool,
    pub seen: bool,
    has_lone_mark: bool,
}

impl InnerQuotes {
    /// Takes the quote between `before` and `after`; false if no writer would put one there.
    pub fn accept(&mut self, before: &str, after: &str, single: bool) -> bool {
        self.seen = true;
        let previous = before.chars().next_back().unwrap_or(' ');
        let next = after.chars().next().unwrap_or(' ');
        if single && previous.is_alphanumeric() && next.is_alphanumeric() {
            return true;
        }
        if self.open {
            self.open = false;
            return !next.is_ascii_alphanumeric() && next != ':';
        }
        if previous.is_ascii_alphanumeric() {
            // An inch mark, or a plural's apostrophe.
            self.has_lone_mark |= !single;
            return (previous.is_ascii_digit() || single && previous == 's') && !matches!(next, ':' | '+');
        }
        self.open = true;
        let ends_item = previous.is_alphanumeric() && matches!(next, '、' | '，' | '；');
        !(next.is_whitespace() || matches!(next, ',' | ':') || ends_item)
    }
}

/// The inside of a string, where it ends, and the repair that it needs to end there.
struct Extent<'a> {
    body: &'a str,
    end: usize,
    repair: Option<Code>,
    /// It writes an apostrophe as two, as YAML and SQL do.
    doubles_quotes: bool,
}

impl<'a> Reader<'a, '_> {
    pub(super) fn string(&mut self, opener: char, slot: Slot) -> Result<Cow<'a, str>, Unreadable> {
        let start = self.at;
        let Extent { body, end, repair, doubles_quotes } =
            self.extent(opener, slot, false).or_else(|fault| {
                let may_be_last = opener == '"' && slot == Slot::Member && self.depth == 1;
                let with_code = self.extent(opener, slot, true).ok().filter(|found| found.repair.is_some());
                with_code
                    .or_else(|| Some(self.unclosed(may_be_last.then(|| self.end_before_brace(start + 1))??)))
                    .ok_or(fault)
            })?;
        let written = &self.text[start..end];
        if opener != '"' {
            self.notes.repair_once(Code::QuoteStyle, start, written, || format!("\"{body}\""));
        } else if let Some(code) = repair {
            self.notes.repair(code, start, written, body);
        }
        self.at = end;
        if !doubles_quotes
            && !body.bytes().fold(false, |special, byte| special | (byte < b' ') | (byte == b'\\'))
        {
            return Ok(Cow::Borrowed(body));
        }
        if slot == Slot::Key && body.contains('\n') {
            return Err(unclear(start));
        }
        if body.bytes().any(|byte| byte < b' ') {
            self.notes.repair(Code::RawNewline, start, written, body);
        }
        let text = self.unescaped(body, start, slot)?;
        Ok(if doubles_quotes { text.replace("''", "'").into() } else { text })
    }

    pub(super) fn unescaped(
        &mut self,
        body: &str,
        at: usize,
        slot: Slot,
    ) -> Result<Cow<'a, str>, Unreadable> {
        let Context { schema, vocabulary, .. } = *self.context;
        // A key of the schema shows the reading, even if its underscores are escaped as in Markdown.
        let as_named = || serde_json::from_str::<String>(&format!("\"{}\"", body.replace("\\_", "_"))).ok();
        if let Some(key) = (slot == Slot::Key && !body.contains("\\\\_"))
            .then(as_named)
            .flatten()
            .filter(|key| schema.names_anywhere(key))
        {
            if body.contains("\\_") {
                self.notes.repair(Code::InvalidEscape, at, body, &key);
            }
            return Ok(key.into());
        }
        let quote = if self.text[at..].starts_with(['\'', '‘']) { '\'' } else { '"' };
        let read = Quoted::new(body, vocabulary).read(quote, at, &mut self.notes);
        read.map(Cow::Owned).map_err(|why| Unreadable::syntax(at, why))
    }

    fn unclosed(&self, (text, written): (usize, usize)) -> Extent<'a> {
        let start = self.at + 1;
        let (body, end) = (&self.text[start..start + text], start + written);
        Extent { body, end, repair: Some(Code::LostQuote), doubles_quotes: false }
    }

    /// With `knows_code`, quotes between two backticks are text.
    fn extent(&self, opener: char, slot: Slot, knows_code: bool) -> Result<Extent<'a>, Unreadable> {
        let (text, body_start) = (self.text, self.at + opener.len_utf8());
        let (mut from, mut inner, mut doubles_quotes) = (body_start, InnerQuotes::default(), false);
        loop {
            let (quote, after) = next_quote(text, from, opener).ok_or_else(|| never_closes(text))?;
            if let Some(code_end) = knows_code.then(|| code_span_end(text, from, quote)).flatten() {
                (from, inner.seen) = (code_end, true);
                continue;
            }
            let (body, rest) = (&text[body_start..quote], &text[after..]);
            let found =
                Extent { body, end: after, repair: inner.seen.then_some(Code::InnerQuotes), doubles_quotes };
            if can_end_before(rest, slot, self.depth == 1) {
                // Between items, a quote with no partner may as well be one that lost its partner.
                let is_unpaired = inner.open || inner.has_lone_mark && matches!(slot, Slot::Item(_));
                return if is_unpaired { Err(unclear(quote)) } else { Ok(found) };
            }
            if !inner.open
                && opener == '"'
                && slot == Slot::Member
                && let Some(lengths) = self.end_before_key(body_start..quote)
            {
                return Ok(self.unclosed(lengths));
            }
            let is_first = !inner.seen;
            if !inner.open && opener == '\'' && !body.is_empty() && rest.starts_with('\'') {
                (from, doubles_quotes) = (after + 1, true);
            } else if inner.accept(body, rest, matches!(opener, '\'' | '‘')) {
                from = after;
            } else {
                // If the string is whole, the fault is in what follows it.
                return if is_first && !inner.open { Ok(found) } else { Err(unclear(quote)) };
            }
        }
    }
}

/// The end of a code span that opens between `from` and `quote`, and closes after it on the same line.
fn code_span_end(text: &str, from: usize, quote: usize) -> Option<usize> {
    let near = &text[quote..text.floor_char_boundary(quote + LONGEST_CODE_SPAN)];
    let is_open = !text[from..quote].matches('`').count().is_multiple_of(2);
    let close = is_open.then(|| near.find(['`', '\n']))?.filter(|at| near.as_bytes()[*at] == b'`')?;
    Some(quote + close + 1)
}
