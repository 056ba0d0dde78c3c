//! Converts a value of the wrong type or spelling: `"7"` to 7, `High` to `high`, `x` to `[x]`.

use super::{AlreadyTried, Coercer, Coercion, numerals};
use crate::report::{Action, Code, Grade};
use crate::schema::shape::{Kinds, Shape, ShapeId, symbols};
use crate::schema::validate::formats::Temporal;
use crate::syntax::{doubt_of_comment, number};
use crate::tree::{Data, Node, Style};
use crate::vocabulary::Phrase;
use crate::vocabulary::facts::dates::Moment;

/// In bytes. A longer text is not searched for a phrase such as `N/A`.
const LONGEST_ABSENT: usize = 24;

/// The code of a repair, the value that it gives, and how sure it is.
type Reading = (Code, Node<'static>, Grade);

impl Coercer<'_> {
    /// Gives `node` its one reading that fits `shape`, if it has exactly one.
    pub(super) fn convert(&mut self, node: &mut Node<'_>, shape: &Shape, tried: AlreadyTried) {
        if self.focus.accepts(node) {
            return;
        }
        let reading = self.reading(node, shape, tried.may_be_list);
        let as_list = self.allowed.has(Coercion::Lists) && !tried.is_item && self.is_lone_item(node, shape);
        match reading {
            Some((_, other, _)) if as_list => {
                let (found, other) = (node.describe(), other.describe());
                let message =
                    format!("{found} could be {other} or a list of one item; write the one you mean");
                self.findings.problems.add(Code::Ambiguous, self.place(node), message);
            }
            Some((code, converted, grade)) => {
                self.doubt_conversion(node, &converted, grade);
                self.replace(node, code, converted.data, grade);
            }
            None if as_list => {
                let (before, origin) = (node.to_value(), node.origin.settled());
                let grade = self.grade_lone_item(node, &self.schema.shapes[shape.items]);
                *node = Node { data: Data::List(vec![std::mem::take(node)]), origin };
                self.record(Code::OneItemList, Action::Replace, node, [before, node.to_value()], grade);
            }
            None => {}
        }
    }

    /// Raises the doubts about reading `node` as `converted`, and takes back those that the reading settles.
    fn doubt_conversion(&mut self, node: &Node<'_>, converted: &Node<'_>, grade: Grade) {
        match (&node.data, &converted.data) {
            // The comment or the digits are kept after all.
            (Data::Null | Data::Number(_), Data::String(_)) => {
                self.findings.warnings.retain(|warning, at| {
                    at != node.origin.at() || !warning.is_rounding() && !warning.is(Code::SwallowedComment)
                })
            }
            (Data::String(text), Data::Number(number)) => {
                if grade == Grade::Assumed {
                    let advice = "write one number, with no separator for thousands";
                    let message = format!("{} has more than one reading; {advice}", node.describe());
                    self.doubt(Code::GroupedNumber, node, message);
                }
                let digits = numerals::Reading::of(text.trim(), false, false, self.vocabulary);
                if let Some(message) = digits.and_then(|reading| number::rounding(&reading.digits, number)) {
                    self.doubt(Code::LostDigits, node, message + "; write that, if it will do");
                }
            }
            _ => {}
        }
        // In `unit: 12 #4`, the comment mattered little while the value was a number.
        if let (Data::Number(_) | Data::Bool(_), Data::String(_)) = (&node.data, &converted.data)
            && let Some(doubt) = doubt_of_comment(self.reply, node.origin.end as usize, self.vocabulary)
        {
            self.doubt(Code::SwallowedComment, node, doubt);
        }
        if let Some(option) = converted.as_str().filter(|_| grade == Grade::Assumed) {
            self.doubt(Code::SymbolSpelling, node, symbols::question(&node.to_value(), option));
        }
    }

    /// How sure it is that `node` is one item.
    fn grade_lone_item(&mut self, node: &Node<'_>, item: &Shape) -> Grade {
        let is_free_text = item.notes.temporal.is_none() && item.kinds.has(Kinds::STRING);
        let text = node.as_str().filter(|text| is_free_text && !item.has_option_like(text));
        if !text.is_some_and(|text| self.vocabulary.phrases.has(Phrase::Several, text)) {
            return Grade::Safe;
        }
        let message = format!("{} may be one item or several; write a list in `[]`", node.describe());
        self.doubt(Code::SeveralItems, node, message)
    }

    /// Writes `3 March 2025` as `2025-03-03`. No part is added or left out: a date is never made a date-time.
    pub(super) fn respell_date(&mut self, node: &mut Node<'_>, wanted: Temporal) -> Option<()> {
        let text = node.as_str().filter(|text| self.may(Coercion::Dates) && !wanted.holds(text))?;
        let Moment { date, time } = Moment::read(text, &self.vocabulary.facts)?;
        let proper = match (wanted, date, time) {
            (Temporal::Date, Some(date), None) => date.to_string(),
            (Temporal::Time, None, Some(time)) => time,
            (Temporal::DateTime, Some(date), Some(time)) => format!("{date}T{time}"),
            _ => return None,
        };
        let proper = wanted.holds(&proper).then(|| Data::String(proper.into()))?;
        self.replace(node, Code::DateSpelling, proper, Grade::Safe);
        Some(())
    }

    fn replace<'a>(&mut self, node: &mut Node<'a>, code: Code, data: Data<'a>, grade: Grade) {
        let new = Node { data, origin: node.origin.settled() };
        self.record(code, Action::Replace, node, [node.to_value(), new.to_value()], grade);
        *node = new;
    }

    fn reading(&self, node: &Node<'_>, shape: &Shape, may_be_list: bool) -> Option<Reading> {
        let string = |text: &str| Node::from(Data::String(text.to_owned().into()));
        let respelled = |text: &str| {
            let options = shape.options.as_ref().filter(|_| self.allowed.has(Coercion::Options))?;
            let option = options.spellings.of(text).filter(|option| *option != text)?;
            Some((string(option), symbols::grade(text, option, options.is_among_symbols(option))?))
        };
        if let Some((option, grade)) = node.as_str().and_then(respelled) {
            return Some((Code::OptionSpelling, option, grade));
        }
        if !self.allowed.has(Coercion::Scalars) {
            return None;
        }
        let style = node.origin.style;
        let reading = match node.as_str() {
            Some(text) if style == Style::Unrepresentable && !shape.kinds.has(Kinds::NUMBER) => {
                (Code::ScalarAsString, string(text), Grade::Safe)
            }
            Some(text) => self.scalar_in(text.trim(), style == Style::Plain, shape, may_be_list)?,
            None => {
                let spelling = self.spelling(node)?;
                let (text, grade) = respelled(&spelling).unwrap_or_else(|| (string(&spelling), Grade::Safe));
                (Code::ScalarAsString, text, grade)
            }
        };
        shape.fits(&reading.1).then_some(reading)
    }

    /// The boolean, null or number that a string spells.
    fn scalar_in(&self, text: &str, is_plain: bool, shape: &Shape, may_be_list: bool) -> Option<Reading> {
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let (code, data, grade) = if is(&["true", "yes"]) || is_plain && is(&["on"]) {
            (Code::BooleanAsString, Data::Bool(true), Grade::Safe)
        } else if is(&["false", "no"]) || is_plain && is(&["off"]) {
            (Code::BooleanAsString, Data::Bool(false), Grade::Safe)
        } else if text == "null" || is_plain && text == "None" {
            (Code::NullAsString, Data::Null, Grade::Safe)
        } else {
            let is_whole = !shape.kinds.has(Kinds::FRACTION);
            let reading = numerals::Reading::of(text, is_whole, may_be_list, self.vocabulary)?;
            (Code::NumberAsString, Data::Number(reading.number(is_whole)?), reading.grade)
        };
        Some((code, data.into(), grade))
    }

    /// `N/A` is null where null is allowed and that text is not.
    pub(super) fn null_for_absent(&mut self, node: &mut Node<'_>, id: ShapeId) {
        let (schema, shape) = (self.schema, &self.schema.shapes[id]);
        let Some(text) = node.as_str().map(str::trim) else { return };
        let takes_text = |shape: &Shape| match &shape.options {
            Some(options) => options.spellings.contains(text),
            None => shape.unions.is_empty() && shape.takes_any_text(),
        };
        if shape.kinds.has(Kinds::NULL)
            && text.len() <= LONGEST_ABSENT
            && self.may(Coercion::Scalars)
            && !schema.variants(id).any(takes_text)
            && (text.is_empty() || self.vocabulary.phrases.has(Phrase::Absent, text))
        {
            self.replace(node, Code::NullAsString, Data::Null, Grade::Safe);
        }
    }

    /// How a value was written. Without the text, only an integer's spelling is certain.
    fn spelling(&self, node: &Node<'_>) -> Option<String> {
        // The item `- Step 1: mix well` is a text that YAML took for an object. `- name: Ada` is an object.
        if let Some((key, value)) = node.child(0) {
            let key = key?;
            let is_identifier = key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            let is_common = self.vocabulary.fields.common_keys.iter().any(|common| common == key);
            let holds_words = value.as_str().is_some_and(|text| text.contains(' '));
            if is_identifier && (is_common || !holds_words) {
                return None;
            }
        }
        let written = node.origin.written(self.reply).filter(|_| node.origin.style == Style::Plain);
        let is_numbered = |text: &str| text.trim_start_matches('#').starts_with(char::is_numeric);
        match &node.data {
            // `#FF0000` and `#532 is back` are values that YAML took for comments. `#TODO ask` is a comment.
            Data::Null => written.filter(|text| !text.contains(' ') || is_numbered(text)).map(Into::into),
            _ if written.is_some() => written.map(Into::into),
            Data::Number(number) if !number.is_f64() => Some(number.to_string()),
            _ => None,
        }
    }

    /// Whether `node` may be the one item of a list that lost its brackets.
    fn is_lone_item(&self, node: &Node<'_>, list: &Shape) -> bool {
        let is_plain_list = list.kinds.has(Kinds::LIST) && list.first_items.is_empty();
        // A whole reply of one string is prose, not a list of one string.
        let is_whole_reply = self.pointer.is_empty() && !node.is_container();
        if !is_plain_list || is_whole_reply || self.depth + node.depth() >= self.limits.depth {
            return false;
        }
        let item = &self.schema.shapes[list.items];
        let is_plausible = match &node.data {
            Data::Null | Data::Gone | Data::List(_) => false,
            Data::Object(object) => match self.schema.count_named(list.items, object) {
                Some(named) => named > 0,
                None => object.iter().any(|member| !member.value.is_container()),
            },
            Data::String(text) => {
                let text = text.trim();
                let is_sentence = text.ends_with(['.', '!', '?', '。']);
                // YAML joins unquoted lines with spaces, and each may be an item that lost its dash.
                let is_joined = matches!(node.origin.style, Style::Plain | Style::Recovered)
                    && node.origin.written(self.reply).is_some_and(|lines| lines.contains('\n'));
                let has_lines = is_joined || text.contains(['\n', '\t']);
                let has_separators = text.contains([',', ';', '|', '，', '、']) && !is_sentence;
                let is_empty =
                    text.is_empty() || self.vocabulary.fields.empty_values.contains(&text.to_lowercase());
                !(has_lines || has_separators || text.starts_with('[') || is_empty)
            }
            Data::Bool(_) => !item.kinds.has(Kinds::STRING),
            Data::Number(_) => true,
        };
        is_plausible && (item.kinds.has(Kinds::of(node)) || self.reading(node, item, true).is_some())
    }
}
