//! The events of one streamed attempt that are held back, and when each may go to the client.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::Exchange;
use crate::document::calls::ToolStream;
use crate::provider::events::Assembler;
use crate::provider::wire::Cargo;

/// How the text of an attempt reaches the client.
enum Flow {
    Free,
    UpToCall(Box<ToolStream>),
    Held,
}

pub(super) struct Attempt {
    pub decoder: SseDecoder,
    pub assembler: Assembler,
    flow: Flow,
    pub received: usize,
    pub held: Vec<u8>,
    /// Whether `held` has a whole event.
    has_event: bool,
    /// For each event that may yet be released: where it ends in `held`, and where its text ends in the reply's.
    waiting: VecDeque<(usize, usize)>,
    /// An event has come that only the verdict releases.
    is_blocked: bool,
    text_bytes: usize,
    pub released_text_bytes: usize,
    pub has_last_event: bool,
}

pub(super) fn decoder() -> SseDecoder {
    SseDecoder::with_limit(NonZeroUsize::MAX)
}

/// The data of the next event that ends in `bytes`, which are then left behind it.
pub(super) fn next_data(decoder: &mut SseDecoder, bytes: &mut &[u8]) -> Option<String> {
    let all = *bytes;
    let data = std::iter::from_fn(|| decoder.next(bytes)).find_map(|event| match event {
        Ok(SseEvent::Message(message)) if !message.data.trim().is_empty() => Some(message.data),
        _ => None,
    })?;
    // The decoder stops inside a CRLF, and a client would wait for the rest of it.
    if all[..all.len() - bytes.len()].ends_with(b"\r") {
        *bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
    }
    Some(data)
}

impl Attempt {
    pub fn new(exchange: &Exchange, has_shown_text: bool) -> Self {
        let flow = match &exchange.check.tools {
            _ if exchange.check.parser.is_some() || exchange.has_several_choices || has_shown_text => {
                Flow::Held
            }
            Some(tools) if exchange.check.may_call() => Flow::UpToCall(Box::new(tools.stream())),
            _ => Flow::Free,
        };
        let (assembler, held, waiting, received, text_bytes, released_text_bytes) = Default::default();
        let (is_blocked, has_event, has_last_event) = Default::default();
        Self {
            decoder: decoder(),
            assembler,
            flow,
            received,
            held,
            waiting,
            is_blocked,
            has_event,
            text_bytes,
            released_text_bytes,
            has_last_event,
        }
    }

    /// Takes the event that ends `held`. Returns whether it is the only one there.
    pub fn add(&mut self, cargo: Cargo) -> bool {
        self.has_last_event |= matches!(cargo, Cargo::Last);
        match cargo {
            Cargo::Held | Cargo::Last => self.is_blocked = true,
            _ if self.is_blocked => {}
            Cargo::Leading => {}
            Cargo::Text(_) if matches!(self.flow, Flow::Held) => self.is_blocked = true,
            Cargo::Text(text) => {
                if let Flow::UpToCall(stream) = &mut self.flow {
                    stream.feed(&text);
                }
                self.text_bytes += text.len();
                // Blanks go with the next event. Alone before a call, they would leave a block that Anthropic refuses.
                if !text.trim().is_empty() {
                    self.waiting.push_back((self.held.len(), self.text_bytes));
                }
            }
            Cargo::Free => self.waiting.push_back((self.held.len(), self.text_bytes)),
        }
        !std::mem::replace(&mut self.has_event, true)
    }

    /// Takes out the events that the client may see now.
    pub fn release(&mut self) -> Vec<u8> {
        let clear = match &self.flow {
            Flow::UpToCall(stream) => stream.clear(),
            Flow::Free | Flow::Held => self.text_bytes,
        };
        let count = self.waiting.partition_point(|(_, text_end)| *text_end <= clear);
        let Some((end, text_end)) = self.waiting.drain(..count).next_back() else { return Vec::new() };
        self.waiting.iter_mut().for_each(|(later, _)| *later -= end);
        self.released_text_bytes = text_end;
        let rest = self.held.split_off(end);
        self.has_event = !rest.is_empty();
        std::mem::replace(&mut self.held, rest)
    }
}
