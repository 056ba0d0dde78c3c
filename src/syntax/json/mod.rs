//! JSON, with the slips that have only one reading. Nothing that is open is ever closed for the model.

pub(super) mod broken;
mod string;

pub(super) use string::InnerQuotes;

use std::borrow::Cow;

use super::Context;
use super::number::{self, Numeral};
use super::parsed::{Notes, Parsed, Unreadable};
use crate::report::Code;
use crate::support::text::{clip, line_end};
use crate::tree::{Data, Member, Node, Object, Origin, Style};

/// Reads the value that starts at `start`, and stops where it ends.
pub(crate) fn parse<'a>(
    text: &'a str,
    start: usize,
    context: &Context<'_>,
) -> Result<Parsed<'a>, Unreadable> {
    let mut reader = Reader { text, at: start, depth: 0, context, notes: Notes::default() };
    let root = reader.value(Slot::Root)?;
    Ok(Parsed { root, span: start..reader.at, notes: reader.notes })
}

/// Whether the bracket that starts `text` opens data, unlike `{placeholder}` or `[a link]`.
pub(super) fn looks_like_data(text: &str) -> bool {
    let inside = string::skip_spaces(text.get(1..).unwrap_or_default());
    let opens_string = string::opening_quote(inside).is_some();
    let opens_comment = inside.starts_with("//") || inside.starts_with("/*") || inside.starts_with("# ");
    if text.starts_with('{') {
        let key = bare_word(inside);
        let opens_key = !key.is_empty() && string::skip_spaces(&inside[key.len()..]).starts_with(':');
        return opens_string || opens_comment || opens_key || inside.is_empty() || inside.starts_with('}');
    }
    text.starts_with('[')
        && (inside.is_empty() || inside.starts_with(']') || opens_comment || starts_value(inside))
}

fn starts_value(text: &str) -> bool {
    let word = bare_word(text);
    text.starts_with(['{', '['])
        || string::opening_quote(text).is_some()
        || literal(word).is_some()
        || matches!(word.trim_start_matches(['-', '+', '.']).as_bytes(), [b'0'..=b'9', ..])
}

fn bare_word(text: &str) -> &str {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '+' | '.');
    &text[..text.find(|c| !in_word(c)).unwrap_or(text.len())]
}

/// The value of a literal, and how JSON spells it.
fn literal(word: &str) -> Option<(Data<'static>, &'static str)> {
    match word {
        "true" | "True" | "TRUE" => Some((Data::Bool(true), "true")),
        "false" | "False" | "FALSE" => Some((Data::Bool(false), "false")),
        "null" | "None" | "NULL" | "Null" => Some((Data::Null, "null")),
        _ => None,
    }
}

/// Where a value stands, which decides what may follow it.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Root,
    Key,
    Member,
    Item,
}

struct Reader<'a, 'l> {
    text: &'a str,
    at: usize,
    depth: usize,
    context: &'l Context<'l>,
    notes: Notes,
}

impl<'a> Reader<'a, '_> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn unexpected(&self, wanted: &str) -> Unreadable {
        let rest = self.rest();
        if rest[bare_word(rest).len()..].chars().all(|c| c == '`' || c.is_whitespace()) {
            return Unreadable::cut_off(self.at, "its JSON never closes");
        }
        let found = clip(rest, 24);
        let found = found.lines().next().unwrap_or_default();
        Unreadable::syntax(self.at, format!("invalid JSON: expected {wanted}, found `{found}`"))
    }

    fn skip_blank(&mut self) -> Result<(), Unreadable> {
        loop {
            match self.peek() {
                Some(b' ' | b'\n' | b'\t' | b'\r') => self.at += 1,
                Some(b'#') => self.comment(line_end(self.text, self.at))?,
                Some(b'/') if self.rest().starts_with("//") => self.comment(line_end(self.text, self.at))?,
                Some(b'/') if self.rest().starts_with("/*") => match self.rest()[2..].find("*/") {
                    Some(length) => self.comment(self.at + length + 4)?,
                    None => return Err(Unreadable::cut_off(self.text.len(), "a comment never closes")),
                },
                Some(0xC2) if self.rest().starts_with('\u{a0}') => {
                    self.notes.repair_once(Code::NoBreakSpace, self.at, "\u{a0}", || " ".into());
                    self.at += 2;
                }
                _ => return Ok(()),
            }
        }
    }

    fn comment(&mut self, end: usize) -> Result<(), Unreadable> {
        let comment = &self.text[self.at..end];
        self.notes.refuse_omission(comment, self.at, self.context.vocabulary);
        self.notes.repair(Code::Comment, self.at, comment, "");
        self.at = end;
        Ok(())
    }

    fn value(&mut self, slot: Slot) -> Result<Node<'a>, Unreadable> {
        let start = self.at;
        let data = match self.peek() {
            Some(b'{') => Data::Object(self.object()?),
            Some(b'[') => Data::List(self.list()?),
            _ => match string::opening_quote(self.rest()) {
                Some(quote) => Data::String(self.string(quote, slot)?),
                None => return self.word(),
            },
        };
        Ok(Node::read_at(data, start, self.at))
    }

    fn word(&mut self) -> Result<Node<'a>, Unreadable> {
        let (start, word) = (self.at, bare_word(self.rest()));
        let end = start + word.len();
        let node = if let Some(numeral) = number::parse(word) {
            if word.starts_with(['+', '.']) || word.starts_with("-.") || word.ends_with('.') {
                self.note_number(word, &numeral);
            }
            numeral.into_node(word.into(), start, end)
        } else if let Some((data, spelling)) = literal(word) {
            if word != spelling {
                self.notes.repair(Code::PythonLiteral, start, word, spelling);
            }
            let style = if matches!(data, Data::Null) { Style::Settled } else { Style::Plain };
            Node { data, origin: Origin::new(start, end, style) }
        } else if let Some(numeral) = number::parse_underscored(word) {
            self.note_number(word, &numeral);
            numeral.into_node(word.into(), start, end)
        } else if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()) {
            self.notes.repair(Code::NumberSpelling, start, word, &format!("\"{word}\""));
            Numeral::Unrepresentable.into_node(word.into(), start, end)
        } else if word.starts_with("...") || self.rest().starts_with('…') {
            return Err(Unreadable::syntax(start, super::OMITTED));
        } else {
            return Err(self.unexpected("a value"));
        };
        self.notes.has_unrepresentable |= node.origin.style == Style::Unrepresentable;
        self.at = end;
        Ok(node)
    }

    fn note_number(&mut self, word: &str, numeral: &Numeral) {
        if let Numeral::Exact(number) = numeral {
            self.notes.repair(Code::NumberSpelling, self.at, word, &number.to_string());
        }
    }

    /// Reads a bracketed, comma-separated run, calling `entry` at the start of each entry.
    fn entries(
        &mut self,
        closer: u8,
        mut entry: impl FnMut(&mut Self) -> Result<(), Unreadable>,
    ) -> Result<(), Unreadable> {
        self.depth += 1;
        if self.depth > self.context.limits.depth {
            return Err(Unreadable::too_deep(self.at, self.context.limits));
        }
        self.at += 1;
        self.skip_blank()?;
        while self.peek() != Some(closer) {
            entry(self)?;
            let entry_end = self.at;
            self.skip_blank()?;
            if self.peek() == Some(b',') {
                let comma = self.at;
                self.at += 1;
                self.skip_blank()?;
                if self.peek() == Some(closer) {
                    self.notes.repair(Code::TrailingComma, comma, ",", "");
                }
            } else if self.peek() != Some(closer) {
                self.missing_comma(entry_end, closer)?;
            }
        }
        self.at += 1;
        self.depth -= 1;
        Ok(())
    }

    fn missing_comma(&mut self, entry_end: usize, closer: u8) -> Result<(), Unreadable> {
        let (gap, rest) = (&self.text[entry_end..self.at], self.rest());
        let after_bracket = self.text[..entry_end].ends_with(['}', ']']);
        // On one line, `1 000` may be one number and `3 -1` a subtraction.
        let word = bare_word(rest);
        let may_continue =
            word.starts_with(['-', '+']) || word.bytes().take_while(u8::is_ascii_digit).count() == 3;
        let apart = after_bracket || gap.contains('\n') || !gap.is_empty() && !may_continue;
        if !apart || !if closer == b'}' { string::starts_member(rest) } else { starts_value(rest) } {
            return Err(self.unexpected(&format!("`,` or `{}`", char::from(closer))));
        }
        self.notes.repair(Code::MissingComma, entry_end, "", ",");
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<Node<'a>>, Unreadable> {
        let mut items = Vec::new();
        self.entries(b']', |reader| reader.value(Slot::Item).map(|item| items.push(item)))?;
        Ok(items)
    }

    fn object(&mut self) -> Result<Object<'a>, Unreadable> {
        let mut object = Object::default();
        self.entries(b'}', |reader| {
            let at = reader.at as u32;
            let key = reader.key()?;
            reader.skip_blank()?;
            if reader.peek() != Some(b':') {
                return Err(reader.unexpected("`:`"));
            }
            reader.at += 1;
            reader.skip_blank()?;
            let member = Member::new(key, reader.value(Slot::Member)?).written_at(Some(at));
            reader.notes.insert(&mut object, member);
            Ok(())
        })?;
        Ok(object)
    }

    fn key(&mut self) -> Result<Cow<'a, str>, Unreadable> {
        if let Some(quote) = string::opening_quote(self.rest()) {
            return self.string(quote, Slot::Key);
        }
        match bare_word(self.rest()) {
            "" => Err(self.unexpected("a key")),
            word if word.starts_with("...") => Err(Unreadable::syntax(self.at, super::OMITTED)),
            word => {
                self.notes.repair_once(Code::BareKey, self.at, word, || format!("\"{word}\""));
                self.at += word.len();
                Ok(word.into())
            }
        }
    }
}
