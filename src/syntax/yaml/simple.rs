//! Reads the YAML that models mostly write, one entry to a line, several times faster than a full parser.
//!
//! At anything else it gives up, and the full parser starts again. Debug builds compare the two.

use std::ops::Range;

use super::scalar;
use crate::support::limits::Limits;
use crate::syntax::parsed::{Notes, Parsed};
use crate::tree::{Data, Member, Node, Object, Origin, Style};

/// YAML allows a key of up to 1,024 characters.
const LONGEST_KEY: usize = 1000;

pub(super) fn document<'a>(reply: &'a str, range: Range<usize>, limits: &Limits) -> Option<Parsed<'a>> {
    if !is_printable(&reply[range.clone()]) {
        return None;
    }
    let mut reader =
        Reader { text: &reply[..range.end], at: range.start, column: None, notes: Notes::default() };
    reader.next_line();
    let root = reader.block(limits.depth)?;
    reader.column.is_none().then_some(Parsed { root, span: range, notes: reader.notes })
}

/// No tabs, and nothing that some version of YAML counts as a line break.
fn is_printable(yaml: &str) -> bool {
    let is_plain = |byte: u8| matches!(byte, b'\n' | b' '..=b'~');
    let is_letter =
        |c: char| !c.is_control() && !c.is_whitespace() && !matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    // Without an early exit, the first test runs on many bytes at once.
    yaml.bytes().fold(true, |all, byte| all & is_plain(byte))
        || yaml.chars().all(|c| matches!(c, '\n' | ' ') || is_letter(c))
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    /// The column of the entry that is being read; `None` past the last line.
    column: Option<usize>,
    notes: Notes,
}

impl<'a> Reader<'a> {
    /// The end of the text reads as the end of a line.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    fn skip_spaces(&mut self) {
        while self.byte(self.at) == b' ' {
            self.at += 1;
        }
    }

    fn is_marked(&self, mark: u8) -> bool {
        self.byte(self.at) == mark && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    /// From the start of a line to the next content.
    fn next_line(&mut self) {
        self.column = None;
        while self.at < self.text.len() {
            let start = self.at;
            self.skip_spaces();
            if !matches!(self.byte(self.at), b'\n' | b'#') {
                self.column = Some(self.at - start);
                return;
            }
            self.at = crate::support::text::line_end(self.text, self.at) + 1;
        }
    }

    /// Moves on to the next line, if this one has nothing more but a clear comment.
    fn end_line(&mut self) -> Option<()> {
        self.skip_spaces();
        if self.byte(self.at) != b'\n' {
            let is_comment = self.is_marked(b'#') && self.byte(self.at - 1) == b' ';
            self.at = is_comment.then(|| crate::support::text::line_end(self.text, self.at))?;
        }
        self.at += 1;
        self.next_line();
        Some(())
    }

    fn block(&mut self, levels: usize) -> Option<Node<'a>> {
        let (column, levels) = (self.column?, levels.checked_sub(1)?);
        let node =
            if self.is_marked(b'-') { self.list(column, levels) } else { self.mapping(column, levels) };
        node.filter(|_| self.column <= Some(column))
    }

    fn list(&mut self, column: usize, levels: usize) -> Option<Node<'a>> {
        let (start, mut items) = (self.at, Vec::new());
        while self.column == Some(column) && self.is_marked(b'-') {
            let dash = self.at;
            self.at += 1;
            self.skip_spaces();
            self.column = Some(column + self.at - dash);
            let item =
                if self.key_end().is_some() { self.block(levels)? } else { self.rest_of_line(levels)? };
            items.push(scalar::as_item(item, self.text));
        }
        Some(list_node(start, items))
    }

    fn mapping(&mut self, column: usize, levels: usize) -> Option<Node<'a>> {
        let (start, mut end, mut object) = (self.at, self.at, Object::with_capacity(4));
        while self.column == Some(column) {
            let key = self.key()?;
            self.skip_spaces();
            let value = if matches!(self.byte(self.at), b'\n' | b'#') {
                self.end_line()?;
                if self.column > Some(column) || self.column == Some(column) && self.is_marked(b'-') {
                    self.block(levels)?
                } else {
                    Node { data: Data::Null, origin: Origin::new(key.start, key.end + 1, Style::Settled) }
                }
            } else {
                self.rest_of_line(levels)?
            };
            end = value.origin.end as usize;
            self.add(&mut object, key, value);
        }
        Some(Node::read_at(Data::Object(object), start, end))
    }

    fn add(&mut self, object: &mut Object<'a>, key: Range<usize>, value: Node<'a>) {
        let at = Some(key.start as u32);
        self.notes.insert(object, Member::new(&self.text[key], value).written_at(at));
    }

    /// The colon after a key of plain words that starts here.
    fn key_end(&self) -> Option<usize> {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let rest = self.text.as_bytes().get(self.at..)?;
        let length = rest.iter().position(|byte| !is_word(*byte) && !matches!(byte, b' ' | b'-'))?;
        let is_key = (1..LONGEST_KEY).contains(&length) && is_word(rest[0]) && rest[length - 1] != b' ';
        let colon = self.at + length;
        (is_key && rest[length] == b':' && matches!(self.byte(colon + 1), b' ' | b'\n')).then_some(colon)
    }

    fn key(&mut self) -> Option<Range<usize>> {
        let key = self.at..self.key_end()?;
        self.at = key.end + 1;
        Some(key)
    }

    fn rest_of_line(&mut self, levels: usize) -> Option<Node<'a>> {
        let value = self.inline(levels, false)?;
        self.end_line().map(|()| value)
    }

    fn inline(&mut self, levels: usize, in_flow: bool) -> Option<Node<'a>> {
        let start = self.at;
        match self.byte(start) {
            b'[' => {
                let mut items = Vec::new();
                self.flow(b']', |reader| {
                    items.push(scalar::as_item(reader.inline(levels.checked_sub(1)?, true)?, reader.text));
                    Some(())
                })?;
                (levels > 0).then(|| list_node(start, items))
            }
            b'{' => {
                let (mut object, mut end) = (Object::with_capacity(4), start + 1);
                self.flow(b'}', |reader| {
                    let key = reader.key()?;
                    reader.skip_spaces();
                    let value = reader.inline(levels.checked_sub(1)?, true)?;
                    end = value.origin.end as usize;
                    reader.add(&mut object, key, value);
                    Some(())
                })?;
                (levels > 0).then(|| Node::read_at(Data::Object(object), start, end))
            }
            quote @ (b'"' | b'\'') => {
                let length = memchr::memchr3(quote, b'\\', b'\n', &self.text.as_bytes()[start + 1..])?;
                self.at = start + length + 2;
                let data = Data::String(self.text[start + 1..self.at - 1].into());
                (self.byte(self.at - 1) == quote).then(|| Node::read_at(data, start, self.at))
            }
            b'-' if self.byte(start + 1).is_ascii_digit() => self.plain(in_flow),
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'(' | b'.' | b'+' | b'$' | b'/' | 0x80.. => {
                self.plain(in_flow)
            }
            _ => None,
        }
    }

    fn flow(&mut self, closer: u8, mut entry: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        self.skip_spaces();
        while self.byte(self.at) != closer {
            entry(self)?;
            self.skip_spaces();
            if self.byte(self.at) != closer {
                self.at += (self.byte(self.at) == b',').then_some(1)?;
                self.skip_spaces();
            }
        }
        self.at += 1;
        Some(())
    }

    fn plain(&mut self, in_flow: bool) -> Option<Node<'a>> {
        let start = self.at;
        loop {
            match self.byte(self.at) {
                b'\n' => break,
                b'#' if self.byte(self.at - 1) == b' ' => break,
                b',' | b']' | b'}' if in_flow => break,
                b':' | b'[' | b'{' if in_flow => return None,
                b'-' if in_flow && !self.byte(self.at + 1).is_ascii_alphanumeric() => return None,
                b':' if self.is_marked(b':') => return None,
                _ => self.at += 1,
            }
        }
        let text = self.text[start..self.at].trim_ascii_end();
        let node = scalar::resolve(text.into(), start, start + text.len());
        self.notes.has_unrepresentable |= node.origin.style == Style::Unrepresentable;
        Some(node)
    }
}

fn list_node(start: usize, items: Vec<Node<'_>>) -> Node<'_> {
    let end = items.last().map_or(start + 1, |last| last.origin.end as usize);
    Node::read_at(Data::List(items), start, end)
}
