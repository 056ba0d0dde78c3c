//! Passes a stream on, and holds back what has yet to be judged.
//!
//! Events keep their order and are held as bytes, so a reply that needs nothing reaches the client as it was sent.

use serde_json::Value;

use super::attempt::{Attempt, decoder, next_data};
use super::exchange::{Exchange, Step};
use super::{Api, Failure};
use crate::api::check::continuation;
use crate::provider::events::is_error;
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
        let event = match serde_json::from_str::<Value>(data) {
            Ok(event) if is_error(&event) => {
                // Anthropic's SDK raises only at an event of that name.
                let name = if self.exchange.api == Api::Messages { "event: error\n" } else { "" };
                let event = Some(format!("{name}data: {}\n\n", data.replace('\n', " ")).into());
                return Err(Failure { event, ..Failure::bad_upstream("the upstream's stream has an error") });
            }
            Ok(event @ Value::Object(_)) => event,
            _ if data.trim() == DONE => {
                self.attempt.add(Cargo::Last);
                return Ok(());
            }
            _ => {
                return Err(Failure::bad_upstream(
                    "the upstream's stream has an event that is no JSON object",
                ));
            }
        };
        self.attempt.assembler.add(&event);
        let is_alone = self.attempt.add(self.writer.cargo(&event));
        let events = self.attempt.release();
        match (events.is_empty(), self.exchange.attempts) {
            (true, _) => {}
            // The usual case, in which the event need not be parsed again.
            (false, 0) if is_alone => {
                self.writer.rewrite(event, &mut []);
                self.output.extend(events);
            }
            (false, 0) => self.write(&events, &mut [], &Value::Null),
            (false, _) => {
                let mut usage = self.exchange.usage.clone();
                add_usage(&mut usage, &self.attempt.assembler.usage);
                self.write(&events, &mut [], &usage);
            }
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
        let response = Response::assembled(self.exchange.api, assembler).ok_or_else(|| {
            Failure::bad_upstream("the upstream's stream is no reply in the form of this API")
        })?;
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
        edits.iter_mut().flatten().for_each(|edit| choices[0].keep_last_blocks(edit));
        let usage = if self.exchange.attempts > 1 { self.exchange.usage.clone() } else { Value::Null };
        self.write(&held, &mut edits, &usage);
        self.close(&mut edits);
        Ok(Step::Deliver(()))
    }
}
