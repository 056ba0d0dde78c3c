//! One file: its bytes, its text, and the way back from a new text to bytes that differ only where the text does.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;
use similar::DiffTag;

use crate::code::source::Source;
use crate::support::diff::changes;
use crate::support::text::{decode_with, encode_as, tidy};

/// The comment by which a Python file names its encoding (PEP 263).
static CODING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)").ok()
});

fn coding(saved: &[u8]) -> Option<regex::bytes::Match<'_>> {
    CODING.as_ref()?.captures(saved)?.get(1)
}

#[derive(Clone, Default)]
pub(crate) struct SourceFile {
    pub saved: Vec<u8>,
    /// With the byte-order mark and the line ends of `saved`.
    exact: String,
    /// With no mark, and `\n` at the end of each line.
    pub source: Source,
    /// The encoding that its `coding:` comment names, unless that is UTF-8.
    legacy: Option<&'static Encoding>,
}

impl SourceFile {
    pub fn decode(saved: Vec<u8>) -> Result<Self, String> {
        let label = coding(&saved).map(|label| String::from_utf8_lossy(label.as_bytes()).replace('_', "-"));
        // Python also spells `latin1` as `latin-1`, and `shift-jis` as `shift_jis`.
        let mut spellings = label.iter().flat_map(|label| [label.clone(), label.replace('-', "")]);
        let known = spellings.find_map(|label| Encoding::for_label(label.as_bytes()));
        let legacy = known.filter(|encoding| *encoding != UTF_8);
        let exact = match legacy {
            Some(encoding) => encoding
                .decode_without_bom_handling_and_without_replacement(&saved)
                .ok_or(format!("it is not the {} text that its comment says", encoding.name()))?
                .into_owned(),
            None => decode_with(saved.clone(), |text| Cow::Borrowed(text))?,
        };
        Ok(Self { source: Source::new(tidy(&exact)), exact, saved, legacy })
    }

    /// A file that a caller has decoded. Its comment may still name an encoding, in which it is then run.
    pub fn of_text(exact: &str) -> Self {
        let top = exact.lines().take(2).flat_map(|line| line.bytes().filter(u8::is_ascii).chain([b'\n']));
        let legacy = Self::decode(top.collect()).ok().and_then(|top| top.legacy);
        let file =
            Self { source: Source::new(tidy(exact)), exact: exact.into(), saved: exact.into(), legacy };
        Self { saved: file.encode(exact).unwrap_or(exact.into()), ..file }
    }

    /// `text` with this file's mark and line ends. A new line ends as the line that it replaces or follows.
    pub fn exact_form_of(&self, text: &str) -> String {
        let body = self.exact.trim_start_matches('\u{feff}');
        let mut exact = self.exact[..self.exact.len() - body.len()].to_owned();
        if !body.contains('\r') {
            return exact + text;
        }
        let [old, new] = [&*self.source, text].map(|text| Vec::from_iter(text.split_terminator('\n')));
        let (mut ends, mut rest) = (Vec::new(), body);
        for line in &old {
            rest = &rest[line.len()..];
            ends.extend(["\r\r\n", "\r\n", "\r", "\n"].into_iter().find(|end| rest.starts_with(end)));
            rest = rest.strip_prefix(ends.last().copied().unwrap_or_default()).unwrap_or(rest);
        }
        for change in changes(&old, &new) {
            for (offset, index) in change.new_range().enumerate() {
                let was = change.old_range().start;
                let like = match change.tag() {
                    DiffTag::Equal => was + offset,
                    DiffTag::Insert => was.saturating_sub(1),
                    _ => was,
                };
                let is_ended = index + 1 < new.len() || text.ends_with('\n');
                exact += new[index];
                exact.extend(ends.get(like).or(ends.last()).copied().filter(|_| is_ended));
            }
        }
        exact
    }

    /// The error is the reason for the next prompt.
    pub fn encode(&self, exact: &str) -> Result<Vec<u8>, String> {
        match self.legacy.map(|encoding| encoding.encode(exact)) {
            Some((_, encoding, true)) => Err(format!(
                "it is saved as {}, which lacks a character of the patch; write that as an escape",
                encoding.name()
            )),
            Some((bytes, ..)) => Ok(bytes.into_owned()),
            None => Ok(encode_as(exact, &self.saved)),
        }
    }
}

/// A runner saves a program as UTF-8, so its comment must say so.
pub(crate) fn declared_as_utf8(text: &str) -> Cow<'_, str> {
    let other = coding(text.as_bytes())
        .filter(|label| !text.is_ascii() && !label.as_bytes().to_ascii_lowercase().starts_with(b"utf"));
    other.map_or(text.into(), |label| [&text[..label.start()], "utf-8", &text[label.end()..]].concat().into())
}
