//! Reads an answer while it arrives, each character once.
//!
//! These readers know only what is regular. At anything else they stop, and leave it to the reader of whole replies.

mod json;
mod preamble;
mod yaml;

use super::Context;
use crate::tree::Node;
use crate::vocabulary::{Mark, MarkKind};
use preamble::{Preamble, Start};

pub(crate) enum Event<'e> {
    Open {
        is_list: bool,
    },
    Close,
    /// A member starts.
    Key(&'e str),
    /// An item starts.
    Item,
    /// More of a string.
    Text(&'e str),
    /// A whole scalar, which was read from `text`. If it `may_go_on`, it is given again once it cannot.
    Scalar {
        node: &'e Node<'e>,
        text: &'e str,
        may_go_on: bool,
    },
    /// All that came was reasoning.
    Withdraw,
}

pub(crate) trait Viewer {
    fn see(&mut self, event: Event<'_>);
}

/// What a reader makes of one more character.
#[derive(PartialEq)]
enum Flow {
    On,
    /// The answer is whole, or its reader stands outside any string.
    Ended,
    /// It is unknown whether marks that follow are inside the answer.
    Lost,
}

enum Mode {
    Seeking(Preamble),
    Reasoning(usize),
    Json(json::Reader),
    Yaml(yaml::Reader),
    /// Nothing more is shown, unless a mark says that all of this was reasoning.
    Waiting,
    /// The same, but such a mark may also be text of the answer.
    Unsure,
    Stopped,
}

pub(crate) struct Follower {
    /// The reply so far, with tidy line ends.
    text: String,
    at: usize,
    /// Carriage returns at the end, which may belong to the next line feed.
    returns: usize,
    mode: Mode,
}

impl Follower {
    pub fn new(in_reasoning: bool) -> Self {
        let mode = if in_reasoning { Mode::Waiting } else { Mode::Seeking(Preamble::new(0, false)) };
        Self { text: String::new(), at: 0, returns: 0, mode }
    }

    pub fn feed(&mut self, delta: &str, context: &Context<'_>, viewer: &mut dyn Viewer) {
        for letter in delta.chars() {
            match letter {
                _ if matches!(self.mode, Mode::Stopped) => return,
                '\u{feff}' if self.text.is_empty() => continue,
                '\r' => {
                    self.returns += 1;
                    continue;
                }
                _ => {}
            }
            let returns = std::mem::take(&mut self.returns);
            let breaks = if letter == '\n' { returns.saturating_sub(3) } else { returns };
            self.text.extend(std::iter::repeat_n('\n', breaks).chain([letter]));
            while self.step(context, viewer).is_some() {}
        }
    }

    /// Passes one character or mark. `None` if more text is needed.
    fn step(&mut self, context: &Context<'_>, viewer: &mut dyn Viewer) -> Option<()> {
        let (text, at, marks) = (&*self.text, self.at, &context.vocabulary.marks);
        let letter = text[at..].chars().next()?;
        let mut next = at + letter.len_utf8();
        let flow = match &mut self.mode {
            Mode::Stopped => return None,
            Mode::Json(reader) => reader.push(&text[..next], letter, context, viewer),
            Mode::Yaml(reader) => reader.push(&text[..next], letter, context, viewer),
            _ if marks.may_grow(&text[at..]) => return None,
            Mode::Reasoning(pair) => {
                if let Some(end) = marks.closer_at(*pair, text, at) {
                    (next, self.mode) = (end, Mode::Seeking(Preamble::new(end, true)));
                }
                Flow::On
            }
            mode => match (
                marks.at(text, at).filter(|_| !text[..at].ends_with('`') || text[..at].ends_with("```")),
                &mut *mode,
            ) {
                (Some(Mark { kind: MarkKind::Closer, .. }), Mode::Unsure) if !text[..at].ends_with('\n') => {
                    viewer.see(Event::Withdraw);
                    *mode = Mode::Stopped;
                    Flow::On
                }
                (Some(Mark { kind: MarkKind::Closer, span }), _) => {
                    viewer.see(Event::Withdraw);
                    (next, *mode) = (span.end, Mode::Seeking(Preamble::new(span.end, true)));
                    Flow::On
                }
                (Some(Mark { kind: MarkKind::Opener(pair), span }), Mode::Seeking(_)) => {
                    (next, *mode) = (span.end, Mode::Reasoning(pair));
                    Flow::On
                }
                // Reasoning after the answer takes nothing back.
                (Some(Mark { kind: MarkKind::Opener(_), .. }), _) if at > 0 => {
                    *mode = Mode::Stopped;
                    Flow::On
                }
                (Some(Mark { span, .. }), Mode::Seeking(preamble)) => {
                    next = span.end;
                    preamble.pass_mark(text, span);
                    Flow::On
                }
                (_, Mode::Seeking(preamble)) => match preamble.push(&text[..next], letter, context) {
                    Start::NotYet => Flow::On,
                    Start::Never => Flow::Ended,
                    Start::Json => {
                        (next, *mode) = (at, Mode::Json(json::Reader::default()));
                        Flow::On
                    }
                    Start::Yaml(reader) => {
                        (next, *mode) = (reader.line_start, Mode::Yaml(reader));
                        Flow::On
                    }
                },
                _ => Flow::On,
            },
        };
        match (flow, &self.mode) {
            (Flow::On, _) => {}
            (Flow::Lost, _) => (next, self.mode) = (at, Mode::Unsure),
            // The line that ended YAML may hold the mark that ends reasoning.
            (Flow::Ended, Mode::Yaml(reader)) => (next, self.mode) = (reader.line_start, Mode::Unsure),
            (Flow::Ended, _) => self.mode = Mode::Waiting,
        }
        self.at = next;
        Some(())
    }
}
