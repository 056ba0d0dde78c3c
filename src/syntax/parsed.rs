//! What the JSON and YAML readers give back.

use std::ops::Range;

use super::comments::rescales_number;
use super::{Omission, number, omission_in};
use crate::report::{Action, Code, Findings, Grade, Place};
use crate::support::Limits;
use crate::support::text::clip;
use crate::tree::{Data, Member, Node, Object, Style, push_token};
use crate::vocabulary::Vocabulary;

pub(crate) type Read<T> = Result<T, Unreadable>;

/// One document from the reply.
#[derive(Debug, Default)]
pub(crate) struct Parsed<'a> {
    pub root: Node<'a>,
    pub span: Range<usize>,
    pub notes: Notes,
}

/// Why a stretch of the reply is not a document.
#[derive(Debug, Clone)]
pub(crate) struct Unreadable {
    pub code: Code,
    pub at: usize,
    pub message: String,
}

impl Unreadable {
    pub fn syntax(at: usize, message: impl Into<String>) -> Self {
        Self { code: Code::Syntax, at, message: message.into() }
    }

    pub fn ambiguous(at: usize, message: &str) -> Self {
        Self { code: Code::Ambiguous, at, message: message.into() }
    }

    pub fn cut_off(at: usize, what: &str) -> Self {
        Self { code: Code::CutOff, at, message: format!("the reply is cut off: {what}") }
    }

    pub fn is_cut_off(&self) -> bool {
        self.code == Code::CutOff
    }

    pub fn limit(at: usize, message: String) -> Self {
        Self { code: Code::Limit, at, message }
    }

    pub fn too_deep(at: usize, limits: &Limits) -> Self {
        Self::limit(at, limits.depth_message())
    }
}

impl From<Unreadable> for Findings {
    fn from(fault: Unreadable) -> Self {
        Self::rejection(fault.code, Place::in_reply(fault.at), fault.message)
    }
}

/// A reader's repairs, warnings and problems. They are kept by offset, since pointers need the whole tree.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    notes: Vec<(usize, Note)>,
    /// Repairs that run through a whole reply, such as that of single quotes, are listed once.
    listed_once: Vec<Code>,
    pub has_unrepresentable: bool,
    /// A string shows that its writer does not escape backslashes.
    pub has_bare_backslash: bool,
    /// The JSON reader read it all, so with no notes the text is standard JSON.
    pub is_json: bool,
}

#[derive(Debug)]
enum Note {
    Repair { code: Code, texts: [String; 2], grade: Grade },
    Warning { code: Code, message: String },
    Problem { code: Code, message: String },
    Duplicate { key: String, second: usize, message: String },
}

impl Notes {
    pub fn repair(&mut self, code: Code, at: usize, before: &str, after: &str) {
        self.change(code, at, [before, after], Grade::Safe);
    }

    pub fn change(&mut self, code: Code, at: usize, texts: [&str; 2], grade: Grade) {
        let texts = texts.map(|text| clip(text, 80).into_owned());
        self.notes.push((at, Note::Repair { code, texts, grade }));
    }

    pub fn repair_once(&mut self, code: Code, at: usize, before: &str, after: impl FnOnce() -> String) {
        if !self.listed_once.contains(&code) {
            self.listed_once.push(code);
            self.repair(code, at, before, &after());
        }
    }

    pub fn warn(&mut self, code: Code, at: usize, message: String) {
        self.notes.push((at, Note::Warning { code, message }));
    }

    /// Takes note of a number that JSON cannot hold as it was written.
    pub fn check_number(&mut self, node: &Node<'_>, written: &str) {
        self.has_unrepresentable |= node.origin.style == Style::Unrepresentable;
        if let Data::Number(number) = &node.data
            && let Some(message) = number::rounding(written, number)
        {
            let at = node.origin.start as usize;
            match number::is_coarse(number) {
                true => self.warn(Code::LostDigits, at, message + "; write that, if it will do"),
                false => self.warn(Code::Rounded, at, message),
            }
        }
    }

    /// Takes note of a comma between `items` that may be part of one number or text.
    pub fn check_commas(&mut self, items: &[Node<'_>], reply: &str) {
        if let Some(at) = number::split_at_comma(items, reply) {
            let message = "this comma may be in a number or between two items; write numbers with no commas \
                           in them, and a space after the comma between two items";
            self.warn(Code::GroupedNumber, at, message.into());
        }
        let is_open = |item: &&Node<'_>| {
            let text = item.as_str().filter(|_| item.origin.style == Style::Plain).unwrap_or_default();
            text.matches('(').count() > text.matches(')').count()
        };
        if let Some(item) = items.split_last().and_then(|(_, others)| others.iter().find(is_open)) {
            let message = "this comma stands inside parentheses, and may not end an item; quote each item";
            self.refuse(Code::Ambiguous, item.origin.end as usize, message.into());
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.notes.append(&mut other.notes);
        self.has_unrepresentable |= other.has_unrepresentable;
        self.has_bare_backslash |= other.has_bare_backslash;
    }

    /// For text that is already listed as one larger change.
    pub fn without_repairs(mut self) -> Self {
        self.notes.retain(|(_, note)| !matches!(note, Note::Repair { .. }));
        self
    }

    /// Moves out the notes on one part of the text.
    pub fn take_within(&mut self, part: Range<usize>) -> Self {
        let notes = self.notes.extract_if(.., |(at, _)| part.contains(at)).collect();
        Self { notes, listed_once: Vec::new(), is_json: false, ..*self }
    }

    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && !self.has_unrepresentable
    }

    /// Whether there is a warning or a problem.
    pub fn has_findings(&self) -> bool {
        self.notes.iter().any(|(_, note)| !matches!(note, Note::Repair { .. }))
    }

    /// Drops the doubts about backslashes, for JSON that a server wrote and not a model.
    pub fn trust_backslashes(&mut self) {
        self.notes.retain(|(_, note)| !matches!(note, Note::Warning { code: Code::SwallowedBackslash, .. }));
    }

    pub fn has_repair(&self, codes: &[Code]) -> bool {
        self.notes.iter().any(|(_, note)| matches!(note, Note::Repair { code, .. } if codes.contains(code)))
    }

    /// Notes a problem that rejects the document, and lets the reading go on.
    pub fn refuse(&mut self, code: Code, at: usize, message: String) {
        self.notes.push((at, Note::Problem { code, message }));
    }

    pub fn check_comment(&mut self, reply: &str, comment: Range<usize>, vocabulary: &Vocabulary) {
        match omission_in(reply, comment.clone(), vocabulary) {
            Some(Omission::Sure(message)) => self.refuse(Code::Syntax, comment.start, message),
            Some(Omission::Likely(message)) => self.warn(Code::OmittedData, comment.start, message),
            None => {}
        }
        if rescales_number(reply, comment.clone(), vocabulary) {
            let message = format!(
                "`{}` gives the number before it a unit that its field does not have; convert the number, or \
                 say it in another field",
                clip(reply[comment.clone()].trim(), 40)
            );
            self.warn(Code::SwallowedComment, comment.start, message);
        }
    }

    /// Adds a member to an object being read. A key may repeat only with the same value.
    #[inline]
    pub fn insert<'a>(&mut self, object: &mut Object<'a>, member: Member<'a>) {
        match object.namesake(&member) {
            Some(first) => self.note_repeated_key(first, &member),
            None => object.push(member),
        }
    }

    #[cold]
    fn note_repeated_key<'a>(&mut self, first: &Member<'a>, member: &Member<'a>) {
        let (at, second) = (first.at.unwrap_or(0) as usize, member.at.unwrap_or(0) as usize);
        if first.value == member.value {
            return self.repair(Code::RepeatedKey, at, member.key(), "");
        }
        let (a, b) = (first.value.describe(), member.value.describe());
        let message = format!("this key is given twice with different values, {a} and {b}; keep one");
        self.notes.push((at, Note::Duplicate { key: member.key().into(), second, message }));
    }

    pub fn into_findings(self, root: &Node<'_>) -> Findings {
        let (mut findings, mut path) = (Findings::default(), Vec::new());
        findings.changes.reserve_exact(self.notes.len());
        for (at, note) in self.notes {
            root.follow_offset(at as u32, &mut path);
            let mut place = Place { at: Some(at as u32), ..root.place(&path) };
            match note {
                Note::Repair { code, texts, grade } => {
                    findings.repaired(code, Action::Read, place, texts.map(Into::into), grade);
                }
                Note::Warning { code, message } => findings.warn(code, place, message),
                Note::Problem { code, message } => findings.problems.add(code, place, message),
                Note::Duplicate { key, second, message } => {
                    if place.pointer.is_empty() {
                        push_token(&mut place.pointer, &key);
                    }
                    place.at = Some(second as u32);
                    findings.problems.add(Code::DuplicateKey, place, message);
                }
            }
        }
        findings
    }
}
