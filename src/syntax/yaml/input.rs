//! Feeds the text to the YAML parser. Its own `StrInput` decodes each character several times, and makes it
//! reserve 128 bytes for every word, which costs over a tenth of its time.

use saphyr_parser::Input;
use saphyr_parser::input::{is_blank_or_breakz, is_flow};

/// How far the parser is told that it can look ahead. It reserves as much for each word.
const LOOKAHEAD: usize = 16;

pub(super) struct Text<'y> {
    text: &'y str,
    at: usize,
}

impl<'y> Text<'y> {
    pub fn new(text: &'y str) -> Self {
        Self { text, at: 0 }
    }

    /// To the parser, `\0` is the end.
    #[inline(always)]
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline(never)]
    fn decode(&self, ahead: usize) -> char {
        self.text.get(self.at..).and_then(|rest| rest.chars().nth(ahead)).unwrap_or('\0')
    }
}

impl Input for Text<'_> {
    fn lookahead(&mut self, _: usize) {}

    fn buflen(&self) -> usize {
        LOOKAHEAD
    }

    fn bufmaxlen(&self) -> usize {
        LOOKAHEAD
    }

    fn raw_read_ch(&mut self) -> char {
        let next = self.peek();
        self.skip();
        next
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        (!self.next_is_breakz()).then(|| self.raw_read_ch())
    }

    #[inline(always)]
    fn skip(&mut self) {
        let byte = self.byte(0);
        self.at += if byte.is_ascii() { 1 } else { byte.leading_ones() as usize };
    }

    fn skip_n(&mut self, count: usize) {
        (0..count).for_each(|_| self.skip());
    }

    #[inline(always)]
    fn peek(&self) -> char {
        self.peek_nth(0)
    }

    #[inline(always)]
    fn peek_nth(&self, ahead: usize) -> char {
        let is_ascii = (0..=ahead).all(|ahead| self.byte(ahead).is_ascii());
        if is_ascii { self.byte(ahead).into() } else { self.decode(ahead) }
    }

    fn peek_opt(&self) -> Option<char> {
        (self.at < self.text.len()).then(|| self.peek())
    }

    #[inline(always)]
    fn next_is_blank_or_breakz(&self) -> bool {
        is_blank_or_breakz(self.byte(0).into())
    }

    #[inline(always)]
    fn next_can_be_plain_scalar(&self, in_flow: bool) -> bool {
        let ends_flow = |byte: u8| in_flow && is_flow(byte.into());
        match self.byte(0) {
            b':' => !is_blank_or_breakz(self.byte(1).into()) && !ends_flow(self.byte(1)),
            0xEF => self.peek() != '\u{feff}',
            byte => !ends_flow(byte),
        }
    }
}
