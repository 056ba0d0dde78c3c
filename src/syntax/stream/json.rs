//! JSON, one character at a time. A scalar counts once the comma or bracket after it has come.

use std::ops::Range;

use super::{Event, Flow, Viewer};
use crate::syntax::escapes::growing::{Escape, escape_at};
use crate::syntax::{Context, json};

/// If a string's closing quote is lost, these at its end belong to the JSON around it.
const MAY_FOLLOW: &str = " \t\n,，}”“＂`";
const LONGEST_HELD: usize = 256;

#[derive(Default, Clone, Copy, PartialEq)]
enum Wanted {
    #[default]
    Value,
    Item,
    Key,
    Colon,
    Comma,
}

#[derive(Default)]
pub(super) struct Reader {
    /// For each open container, whether it is a list.
    open: Vec<bool>,
    wanted: Wanted,
    /// Where the word that is being read starts.
    word: Option<usize>,
    string: Option<Growing>,
    /// The latest key or scalar, until its colon, comma or bracket.
    token: Option<Range<usize>>,
}

struct Growing {
    start: usize,
    quote: char,
    is_escaped: bool,
    /// How much of the inside is decoded; `None` once the rest must wait for the end.
    read: Option<usize>,
    held: String,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_+-.".contains(letter)
}

impl Reader {
    /// `text` ends with `letter`.
    pub fn push(&mut self, text: &str, letter: char, context: &Context<'_>, viewer: &mut dyn Viewer) -> Flow {
        let at = text.len() - letter.len_utf8();
        if let Some(string) = &mut self.string {
            if letter == string.quote && !string.is_escaped {
                self.token = self.string.take().map(|string| string.start..text.len());
            } else {
                string.is_escaped = letter == '\\' && !string.is_escaped;
                string.grow(&text[string.start + 1..], context, viewer);
            }
            return Flow::On;
        }
        if self.word.is_some() && is_in_word(letter) {
            return Flow::On;
        }
        self.token = self.word.take().map(|start| start..at).or(self.token.take());
        match letter {
            ' ' | '\n' | '\t' => Flow::On,
            _ => self.mark(text, letter, context, viewer).unwrap_or(Flow::Lost),
        }
    }

    fn mark(
        &mut self,
        text: &str,
        letter: char,
        context: &Context<'_>,
        viewer: &mut dyn Viewer,
    ) -> Option<Flow> {
        let closer = if self.open.last() == Some(&true) { ']' } else { '}' };
        let after_comma = if closer == ']' { Wanted::Item } else { Wanted::Key };
        match (self.wanted, letter) {
            (Wanted::Comma | Wanted::Item | Wanted::Key, _) if letter == closer => {
                self.give_scalar(text, context, viewer)?;
                viewer.see(Event::Close);
                self.open.pop();
                self.wanted = Wanted::Comma;
                return Some(if self.open.is_empty() { Flow::Ended } else { Flow::On });
            }
            (Wanted::Comma, ',') => {
                self.give_scalar(text, context, viewer)?;
                self.wanted = after_comma;
            }
            (Wanted::Colon, ':') => {
                let written = &text[self.token.take()?];
                let key =
                    if written.starts_with(['"', '\'']) { &written[1..written.len() - 1] } else { written };
                let decoded: Option<String> =
                    key.contains('\\').then(|| serde_json::from_str(written).ok()).flatten();
                viewer.see(Event::Key(decoded.as_deref().or((!key.contains(['\\', '\n'])).then_some(key))?));
                self.wanted = Wanted::Value;
            }
            (Wanted::Value | Wanted::Item | Wanted::Key, _) => {
                self.start(text.len() - letter.len_utf8(), letter, context, viewer)?
            }
            _ => return None,
        }
        Some(Flow::On)
    }

    fn start(
        &mut self,
        at: usize,
        letter: char,
        context: &Context<'_>,
        viewer: &mut dyn Viewer,
    ) -> Option<()> {
        let is_key = self.wanted == Wanted::Key;
        if self.wanted == Wanted::Item {
            viewer.see(Event::Item);
        }
        self.wanted = if is_key { Wanted::Colon } else { Wanted::Comma };
        match letter {
            '{' | '[' if !is_key && self.open.len() < context.limits.depth => {
                let is_list = letter == '[';
                self.open.push(is_list);
                self.wanted = if is_list { Wanted::Item } else { Wanted::Key };
                viewer.see(Event::Open { is_list });
            }
            '"' | '\'' => {
                let (read, held) = ((!is_key).then_some(0), String::new());
                self.string = Some(Growing { start: at, quote: letter, is_escaped: false, read, held });
            }
            _ => self.word = Some(is_in_word(letter).then_some(at)?),
        }
        Some(())
    }

    fn give_scalar(&mut self, text: &str, context: &Context<'_>, viewer: &mut dyn Viewer) -> Option<()> {
        let Some(token) = self.token.take() else { return Some(()) };
        let text = &text[token];
        let parsed = json::parse(text, 0, context).ok().filter(|parsed| parsed.span.end == text.len())?;
        viewer.see(Event::Scalar { node: &parsed.root, text, may_go_on: false });
        Some(())
    }
}

impl Growing {
    fn grow(&mut self, body: &str, context: &Context<'_>, viewer: &mut dyn Viewer) {
        while let Some((read, first)) = self.read.and_then(|read| Some((read, body[read..].chars().next()?)))
        {
            let escape = match first {
                '\\' => escape_at(body, read, context.vocabulary),
                _ => Escape::Settled(first, first.len_utf8()),
            };
            let Escape::Settled(letter, length) = escape else {
                self.read = self.read.filter(|_| matches!(escape, Escape::Pending));
                return;
            };
            self.held.push(letter);
            self.read = Some(read + length);
            if !MAY_FOLLOW.contains(first) {
                viewer.see(Event::Text(&self.held));
                self.held.clear();
            } else if self.held.len() > LONGEST_HELD
                || self.held.contains('}') && self.held.contains(['\n', '`'])
            {
                self.read = None;
            }
        }
    }
}
