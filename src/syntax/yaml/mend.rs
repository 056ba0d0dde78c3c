//! Rewrites YAML that does not parse, in one pass over its lines.
//!
//! Lines are shifted to the block they belong to. A value that must be read whole is masked with
//! letters of the same length, and its text is taken from the reply once the parser has placed it.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use foldhash::HashSet;

use super::indent::Blocks;
use super::line::{Line, closing_quote_from};
use super::tags::{TAG_OR_TEXT, is_local_tag};
use super::value::ValueForm::*;
use super::value::{ValueForm, classify, flow_end};
use crate::report::Code;
use crate::support::search::partition_near;
use crate::support::text::{clip, indent_of};
use crate::syntax::escapes::Quoted;
use crate::syntax::{Context, Notes};
use crate::tree::Style;
use crate::vocabulary::Vocabulary;

#[derive(Default)]
pub(super) struct Mended {
    pub text: String,
    /// Where the content of each line starts: in `text`, and in the reply.
    lines: Vec<(usize, usize)>,
    /// Where each masked value starts in the reply, and its text if that is not what is written.
    masks: Vec<(usize, Option<String>)>,
    last_line: Cell<usize>,
    last_mask: Cell<usize>,
}

impl Mended {
    /// The offset in the reply for one in the mended text.
    pub fn in_reply(&self, offset: usize) -> usize {
        self.last_line.update(|hint| partition_near(&self.lines, hint, |(mended, _)| *mended <= offset));
        let line = self.last_line.get().saturating_sub(1);
        self.lines.get(line).map_or(0, |(mended, written)| written + offset.saturating_sub(*mended))
    }

    /// The real text of the scalar at `span` of the reply, if any of it was masked.
    pub fn unmask<'a>(&self, reply: &'a str, span: &Range<usize>) -> Option<(Cow<'a, str>, Style)> {
        self.last_mask.update(|hint| partition_near(&self.masks, hint, |(at, _)| *at < span.start));
        let mask = self.masks.get(self.last_mask.get());
        let written = &reply[span.clone()];
        Some(match mask.filter(|(at, _)| *at < span.end)? {
            (_, Some(text)) if !written.contains('\n') => (Cow::Owned(text.clone()), Style::Settled),
            _ if !written.contains('\n') => (Cow::Borrowed(written), Style::Recovered),
            _ => {
                let lines: Vec<_> = written.lines().map(str::trim).collect();
                let paragraphs: Vec<_> =
                    lines.split(|line| line.is_empty()).map(|lines| lines.join(" ")).collect();
                (Cow::Owned(paragraphs.join("\n")), Style::Recovered)
            }
        })
    }
}

struct Mender<'a, 's> {
    mended: Mended,
    notes: Notes,
    changed: bool,
    blocks: Blocks<'a, 's>,
    anchors: HashSet<&'a str>,
    vocabulary: &'s Vocabulary,
    /// The form of the latest value, which may go on in the next line.
    open: ValueForm,
    /// How far the latest key or item moved; the lines of its value move with it.
    shift: isize,
    /// The column of the latest key or item.
    floor: usize,
    tab_width: usize,
    /// Some lines are indented with spaces.
    has_spaces: bool,
}

/// `None` if there is nothing to mend.
pub(super) fn mend(reply: &str, range: Range<usize>, context: &Context<'_>) -> Option<(Mended, Notes)> {
    let yaml = &reply[range.clone()];
    let spaces =
        yaml.lines().filter(|line| line.starts_with(' ') && !line.trim().is_empty()).map(indent_of).min();
    let mut mender = Mender {
        mended: Mended::default(),
        notes: Notes::default(),
        changed: false,
        blocks: Blocks::new(context.schema),
        anchors: HashSet::default(),
        vocabulary: context.vocabulary,
        open: AsWritten,
        shift: 0,
        floor: 0,
        tab_width: spaces.unwrap_or(2).clamp(2, 8),
        has_spaces: spaces.is_some(),
    };
    let mut at = range.start;
    for line in yaml.split_inclusive('\n') {
        // Shifted lines could otherwise make the text grow with the square of its size.
        let is_too_long = mender.mended.text.len() > yaml.len() * 10 + 4096;
        if is_too_long || mender.blocks.depth() > context.limits.depth + 1 {
            return None;
        }
        mender.line(line, at, &reply[at + line.len()..range.end]);
        at += line.len();
    }
    mender.changed.then_some((mender.mended, mender.notes))
}

impl<'a> Mender<'a, '_> {
    fn width(&self, indent: &str) -> usize {
        indent.len() + indent.matches('\t').count() * (self.tab_width - 1)
    }

    /// Writes `text` from byte `skip` on, starting at `column`.
    fn write(&mut self, text: &str, at: usize, skip: usize, column: usize) {
        if text[..skip].contains('\t') && !text.trim().is_empty() {
            self.changed = true;
            self.notes.repair_once(Code::TabIndent, at + skip, "\t", || " ".repeat(self.tab_width));
        }
        self.mended.text.extend(std::iter::repeat_n(' ', column));
        self.mended.lines.push((self.mended.text.len(), at + skip));
        self.mended.text.push_str(&text[skip..]);
    }

    fn write_shifted(&mut self, text: &str, at: usize, skip: usize) {
        self.write(text, at, skip, self.width(&text[..skip]).saturating_add_signed(self.shift));
    }

    /// Masks `length` bytes from `start` of the line just written.
    fn mask(&mut self, text: &str, at: usize, start: usize, length: usize, read: Option<String>) {
        let (from, written) = (self.mended.text.len() - (text.len() - start), &text[start..start + length]);
        self.mended.text.replace_range(from..from + length, &"x".repeat(length));
        let code = if read.is_some() { Code::MisquotedValue } else { Code::UnquotedValue };
        self.notes.repair(code, at + start, written, read.as_deref().unwrap_or(written));
        self.mended.masks.push((at + start, read));
        self.changed = true;
    }

    fn line(&mut self, text: &'a str, at: usize, below: &str) {
        let line = Line::new(text);
        let column = self.width(&text[..line.indent]);
        match self.open {
            BlockScalar(margin) if column > self.floor || text.trim().is_empty() => {
                // Tabs past the block's own margin are part of the text.
                let spaces = text.len() - text.trim_start_matches(' ').len();
                let own = if spaces > 0 { spaces } else { line.indent };
                let margin = margin.or((line.indent > 0).then_some(own));
                self.open = BlockScalar(margin);
                return self.write_shifted(text, at, margin.unwrap_or(0).min(indent_of(text)));
            }
            BlockScalar(_) => self.open = AsWritten,
            OpenQuote(quote) => {
                self.open = closing_quote_from(text, 0, quote).map_or(OpenQuote(quote), |_| AsWritten);
                return self.write_shifted(text, at, line.indent);
            }
            OpenFlow(open) => {
                self.open = flow_end(text, open).map_or_else(OpenFlow, |_| AsWritten);
                // A bracket that closes under its key is against the standard, but most readers take it.
                if column <= self.floor && text[line.indent..].starts_with([']', '}']) {
                    self.changed = true;
                    let deeper = (self.floor + 1).saturating_add_signed(self.shift);
                    return self.write(text, at, line.indent, deeper);
                }
                return self.write_shifted(text, at, line.indent);
            }
            _ => {}
        }
        if line.is_blank_or_comment() {
            self.write(text, at, line.indent, 0);
        } else if line.is_marker() && (column == 0 || self.blocks.depth() == 0) {
            self.blocks.clear();
            self.write(text, at, line.indent, 0);
        } else if line.is_entry() {
            self.entry(&line, text, at, below);
        } else {
            self.write_shifted(text, at, line.indent);
            if line.is_explicit() {
                self.open = AsWritten;
            } else if self.open == Parent {
                self.value(&line, text, at, below);
            }
        }
    }

    fn entry(&mut self, line: &Line<'a>, text: &'a str, at: usize, below: &str) {
        let column = self.width(&text[..line.indent]);
        let under_parent = self.open == Parent;
        let Some(placement) = self.blocks.place(line, column, under_parent, self.mended.text.len()) else {
            self.write_shifted(text, at, line.indent);
            // A wrapped sentence that holds a colon looks like a key of three or more words.
            let is_under_value = column > self.floor + 1 && !line.is_item();
            if is_under_value && line.key.is_some_and(|key| key.matches(' ').count() > 1) {
                self.mask(text, at, line.indent, text.trim_ascii_end().len() - line.indent, None);
            }
            return;
        };
        // Beside lines indented with spaces, a tab's width is a guess. Unless the schema confirms it, the tab stays.
        if self.has_spaces && text.starts_with('\t') && !self.blocks.last_is_declared() {
            self.blocks.forget_dashes();
            return self.write(text, at, 0, 0);
        }
        for dash in placement.earlier_dashes {
            self.mended.text.replace_range(dash..=dash, " ");
        }
        let skip = if placement.drop_dash { line.content } else { line.indent };
        if let Some(repair) = placement.repair {
            let moved = format!("{}{}", " ".repeat(placement.column.min(80)), text[skip..].trim_end());
            self.notes.repair(repair, at + line.content, text.trim_end(), &moved);
            self.changed = true;
        }
        self.shift = placement.column as isize - (column + skip - line.indent) as isize;
        self.floor = column + line.text_floor() - line.indent;
        self.write(text, at, skip, placement.column);
        self.value(line, text, at, below);
    }

    fn value(&mut self, line: &Line<'a>, text: &str, at: usize, below: &str) {
        let next = below.lines().find(|next| !next.trim().is_empty());
        let has_lines_below = next.is_some_and(|next| {
            let column = self.width(&next[..indent_of(next)]);
            column > self.floor || column == self.floor && line.key.is_some() && Line::new(next).is_item()
        });
        let start = line.value_start;
        self.open = classify(line.value, has_lines_below, &mut self.anchors);
        match self.open {
            Unquoted(length) => {
                self.mask(text, at, start, length, None);
                if let Some((tag, _)) =
                    line.value[..length].split_once(' ').filter(|(word, _)| is_local_tag(word))
                {
                    let message = format!("`{}` {TAG_OR_TEXT}", clip(tag, 40));
                    self.notes.warn(Code::SwallowedTag, at + start, message);
                }
            }
            SingleQuoted(length, ref read) => self.mask(text, at, start, length, Some(read.clone())),
            DoubleQuoted(length) => {
                let (body, mut notes) = (&line.value[1..length - 1], Notes::default());
                if let Ok(read) = Quoted::new(body, self.vocabulary).read('"', at + start, &mut notes) {
                    self.mask(text, at, start, length, Some(read));
                    self.notes.append(notes.without_repairs());
                }
            }
            _ => {}
        }
    }
}
