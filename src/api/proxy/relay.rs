//! Passes a stream on, and holds back what has yet to be judged.
//!
//! Events keep their order and are held as bytes, so a reply that needs nothing reaches the client as it was sent.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::exchange::{Exchange, Step};
use super::{Api, Failure};
use crate::document::calls::ToolStream;
use crate::provider::events::{Assembler, is_error};
use crate::provider::wire::{Cargo, DONE, Edit, EventWriter, Response, add_usage};
use crate::support::MIB;

/// The most that is read of one response, streamed or not.
pub(crate) const LARGEST_REPLY: usize = 128 * MIB;

/// One stream to a client, through all its attempts.
pub(crate) struct Relay {
    pub exchange: Exchange,
    writer: Box<dyn EventWriter>,
    attempt: Attempt,
    /// The text of rejected attempts that the client has.
    shown: String,
    /// The bytes for the client.
    pub output: Vec<u8>,
}

/// How the text of an attempt reaches the client.
enum Flow {
    Free,
    UpToCall(Box<ToolStream>),
    Held,
}

struct Attempt {
    decoder: SseDecoder,
    assembler: Assembler,
    flow: Flow,
    received: usize,
    held: Vec<u8>,
    /// For each event that may yet be released: where it ends in `held`, and where its text ends in the reply's.
    waiting: VecDeque<(usize, usize)>,
    /// An event has come that only the verdict releases.
    is_blocked: bool,
    text_bytes: usize,
    released_text_bytes: usize,
    has_words: bool,
    has_last_event: bool,
}

fn decoder() -> SseDecoder {
    SseDecoder::with_limit(NonZeroUsize::MAX)
}

/// The data of the next event that ends in `bytes`, which are then left behind it.
fn next_data(decoder: &mut SseDecoder, bytes: &mut &[u8]) -> Option<String> {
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
    fn new(exchange: &Exchange, has_shown_text: bool) -> Self {
        let flow = match &exchange.check.tools {
            _ if exchange.check.parser.is_some() || exchange.has_several_choices || has_shown_text => {
                Flow::Held
            }
            Some(tools) if exchange.check.may_call() => Flow::UpToCall(Box::new(tools.stream())),
            _ => Flow::Free,
        };
        let (assembler, held, waiting, received, text_bytes, released_text_bytes) = Default::default();
        let (is_blocked, has_words, has_last_event) = Default::default();
        Self {
            decoder: decoder(),
            assembler,
            flow,
            received,
            held,
            waiting,
            is_blocked,
            text_bytes,
            released_text_bytes,
            has_words,
            has_last_event,
        }
    }

    /// Takes the event that ends `held`.
    fn add(&mut self, cargo: Cargo) {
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
                self.has_words |= !text.trim().is_empty();
                self.text_bytes += text.len();
                self.waiting.push_back((self.held.len(), self.text_bytes));
            }
            Cargo::Free => self.waiting.push_back((self.held.len(), self.text_bytes)),
        }
    }

    /// Takes out the events that the client may see now.
    fn release(&mut self) -> Vec<u8> {
        let clear = match &self.flow {
            // Blanks alone before a call would leave a text block that Anthropic does not take back.
            Flow::UpToCall(_) if !self.has_words => 0,
            Flow::UpToCall(stream) => stream.clear(),
            Flow::Free | Flow::Held => self.text_bytes,
        };
        let count = self.waiting.partition_point(|(_, text_end)| *text_end <= clear);
        let Some((end, text_end)) = self.waiting.drain(..count).next_back() else { return Vec::new() };
        self.waiting.iter_mut().for_each(|(later, _)| *later -= end);
        self.released_text_bytes = text_end;
        let rest = self.held.split_off(end);
        std::mem::replace(&mut self.held, rest)
    }
}

impl Relay {
    pub fn new(exchange: Exchange) -> Self {
        let (writer, attempt) = (exchange.api.event_writer(), Attempt::new(&exchange, false));
        Self { exchange, writer, attempt, shown: String::new(), output: Vec::new() }
    }

    /// Whether the client waits for us, and not only for the upstream.
    pub fn is_holding(&self) -> bool {
        !self.attempt.held.is_empty() || self.exchange.attempts > 0
    }

    /// Whether the upstream has said that its stream is over.
    pub fn has_last_event(&self) -> bool {
        self.attempt.has_last_event
    }

    /// Takes the next bytes of the upstream's stream.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<(), Failure> {
        self.attempt.received += bytes.len();
        if self.attempt.received > LARGEST_REPLY {
            return Err(Failure::bad_upstream(format!(
                "the upstream's stream is larger than {LARGEST_REPLY} bytes"
            )));
        }
        while !bytes.is_empty() {
            let before = bytes;
            let data = next_data(&mut self.attempt.decoder, &mut bytes);
            self.attempt.held.extend_from_slice(&before[..before.len() - bytes.len()]);
            data.map_or(Ok(()), |data| self.take_event(&data))?;
        }
        Ok(())
    }

    fn take_event(&mut self, data: &str) -> Result<(), Failure> {
        let cargo = match serde_json::from_str::<Value>(data) {
            _ if data.trim() == DONE => Cargo::Last,
            Ok(event) if is_error(&event) => {
                // Anthropic's SDK raises only at an event of that name.
                let name = if self.exchange.api == Api::Messages { "event: error\n" } else { "" };
                let event = Some(format!("{name}data: {}\n\n", data.replace('\n', " ")).into());
                return Err(Failure { event, ..Failure::bad_upstream("the upstream's stream has an error") });
            }
            Ok(event @ Value::Object(_)) => {
                self.attempt.assembler.add(&event);
                self.writer.cargo(&event)
            }
            _ => {
                return Err(Failure::bad_upstream(
                    "the upstream's stream has an event that is no JSON object",
                ));
            }
        };
        self.attempt.add(cargo);
        let events = self.attempt.release();
        if !events.is_empty() {
            let mut usage = Value::Null;
            if self.exchange.attempts > 0 {
                usage = self.exchange.usage.clone();
                add_usage(&mut usage, &self.attempt.assembler.usage);
            }
            self.write(&events, &mut [], &usage);
        }
        Ok(())
    }

    /// Writes each event as its own bytes, unless it must change. `usage` is null if the upstream's counts stand.
    fn write(&mut self, mut events: &[u8], edits: &mut [Option<Edit>], usage: &Value) {
        let (mut decoder, api) = (decoder(), self.exchange.api);
        while !events.is_empty() {
            let before = events;
            let data = next_data(&mut decoder, &mut events);
            let written = &before[..before.len() - events.len()];
            let Some(event) = data.and_then(|data| serde_json::from_str::<Value>(&data).ok()) else {
                self.close(edits);
                self.output.extend_from_slice(written);
                continue;
            };
            let mut own = event.clone();
            if usage.is_object() && own["usage"].is_object() {
                own["usage"] = usage.clone();
            }
            match &self.writer.rewrite(own, edits)[..] {
                [same] if *same == event => self.output.extend_from_slice(written),
                others => others.iter().for_each(|other| api.write_event(other, &mut self.output)),
            }
        }
    }

    fn close(&mut self, edits: &mut [Option<Edit>]) {
        for event in self.writer.close(edits) {
            self.exchange.api.write_event(&event, &mut self.output);
        }
    }

    /// Takes the end of the upstream's stream, and judges the reply to `request`.
    pub fn end(&mut self, request: &[u8]) -> Result<Step<()>, Failure> {
        let broken_off = || Failure::bad_upstream("the upstream's stream ended before the reply did");
        // A server may leave out the blank line after its last event.
        if let Some(data) = next_data(&mut self.attempt.decoder, &mut &b"\n\n"[..]) {
            self.attempt.held.extend_from_slice(b"\n\n");
            self.take_event(&data).map_err(|own| if own.event.is_some() { own } else { broken_off() })?;
        }
        let Attempt { held, released_text_bytes, has_last_event, .. } = &mut self.attempt;
        let (held, released, has_last_event) = (std::mem::take(held), *released_text_bytes, *has_last_event);
        let mut assembler = std::mem::take(&mut self.attempt.assembler);
        let usage = assembler.usage.take();
        let response = Response::assembled(self.exchange.api, assembler).ok_or_else(broken_off)?;
        let choices = response.choices();
        if !has_last_event && choices.iter().any(|choice| choice.finish_reason().is_none()) {
            return Err(broken_off());
        }
        let mut edits = match self.exchange.judge(request, &response, &usage, released)? {
            Step::Deliver(edits) => edits,
            Step::Retry(next) => {
                self.shown += choices[0].text().get(..released).unwrap_or_default();
                self.attempt = Attempt::new(&self.exchange, !self.shown.is_empty());
                self.close(&mut []);
                return Ok(Step::Retry(next));
            }
        };
        if self.exchange.attempts == 1 && edits.iter().all(Option::is_none) {
            self.output.extend(held);
            return Ok(Step::Deliver(()));
        }
        if !self.shown.is_empty() {
            let own = || Edit { calls: choices[0].calls().into_iter().cloned().collect(), ..Edit::default() };
            let edit = edits[0].get_or_insert_with(own);
            let text = edit.text.take().unwrap_or_else(|| choices[0].text());
            edit.text = Some(continuation(&self.shown, &text, !edit.calls.is_empty()));
        }
        let usage = if self.exchange.attempts > 1 { self.exchange.usage.clone() } else { Value::Null };
        self.write(&held, &mut edits, &usage);
        self.close(&mut edits);
        Ok(Step::Deliver(()))
    }
}

/// What to send of a later attempt's `text`. What was `shown` cannot be taken back, and it has led in to the calls.
fn continuation(shown: &str, text: &str, has_calls: bool) -> String {
    match text.strip_prefix(shown) {
        Some(rest) => rest.into(),
        None if has_calls || text.is_empty() => String::new(),
        None => format!("\n\n{text}"),
    }
}
