//! Strings whose closing quote is missing or curly, as in `{"a": "x, "b": 2}`. The next key or the last brace must
//! show where they end.

use std::ops::Range;

use super::Reader;
use super::lookahead::{next_quote, skip_spaces, starts_with_mark};
use crate::support::text::line_end;

const LONGEST_KEY: usize = 100;

/// `text` without its last character, if that is a curly quote with no partner.
fn without_curly_closer(text: &str) -> Option<&str> {
    text.strip_suffix(['”', '“', '＂']).filter(|text| text.matches(['”', '“']).count().is_multiple_of(2))
}

/// Whether `text` has balanced brackets and ends in no comment, and so took in none of the JSON around it.
fn is_self_contained(text: &str) -> bool {
    let depth = text.bytes().try_fold(0_usize, |depth, byte| match byte {
        b'{' | b'[' => Some(depth + 1),
        b'}' | b']' => depth.checked_sub(1),
        _ => Some(depth),
    });
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    !text.is_empty() && depth == Some(0) && ![" //", " /*", " #"].iter().any(|mark| last_line.contains(mark))
}

impl Reader<'_, '_> {
    /// If the quote after `body` opens the next key: the length of the value without, and with, a curly closer.
    pub(super) fn end_before_key(&self, body: Range<usize>) -> Option<(usize, usize)> {
        let near = &self.text[..self.text.floor_char_boundary(body.end + LONGEST_KEY)];
        let (close, after) = next_quote(near, body.end + 1, '"')?;
        let key = starts_with_mark(skip_spaces(&self.text[after..]), b':')
            .then(|| &self.text[body.end + 1..close])?;
        let body = &self.text[body];
        let spaced = body.trim_end();
        let written = spaced.strip_suffix([',', '，']).unwrap_or(spaced);
        let is_apart = written.len() < spaced.len() || body[spaced.len()..].contains('\n');
        let curly = without_curly_closer(written);
        let text = curly.unwrap_or(written);
        (is_apart && (curly.is_some() || self.context.schema.names_anywhere(key)) && is_self_contained(text))
            .then_some((text.len(), written.len()))
    }

    /// The same for the last value of the document, which starts at `start` and has no quote after it.
    pub(super) fn end_before_brace(&self, start: usize) -> Option<(usize, usize)> {
        let line = self.text[start..line_end(self.text, start)].trim_end();
        let before_brace = line.strip_suffix('}').map(str::trim_end);
        let written = before_brace.filter(|text| without_curly_closer(text).is_some()).unwrap_or(line);
        let after = self.text[start + written.len()..].trim_start().strip_prefix('}')?.trim_start();
        let text = without_curly_closer(written).unwrap_or(written);
        let is_last = after.is_empty() || after.starts_with("```");
        (is_last && !text.contains('"') && !text.ends_with(',') && is_self_contained(text))
            .then_some((text.len(), written.len()))
    }
}
