//! Other readings of a value that does not fit its place.

use super::coerce::{AlreadyTried, Coercer, Coercion};
use super::shape::{Kinds, Shape};
use super::{dates, numerals, symbols};
use crate::report::{Action, Code, Grade};
use crate::syntax::number;
use crate::tree::{Data, Node, Style};

/// Words for "nothing". None of them is the one item of a list.
const NOTHING: &[&str] = &["", "none", "null", "nil", "n/a", "na", "-", "unknown", "empty"];
/// `- name: x` is an object where text was wanted, not a line of text with a colon in it.
const FIELD_NAMES: &[&str] =
    &["name", "text", "value", "title", "description", "item", "step", "label", "content", "id"];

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
                let message = format!(
                    "{} could be {} or a list of one item; write the one you mean",
                    node.describe(),
                    other.describe()
                );
                self.findings.problems.add(Code::Ambiguous, self.place(node), message);
            }
            Some((code, converted, grade)) => {
                self.record(code, Action::Replace, [node.to_value(), converted.to_value()], grade);
                match (&node.data, &converted.data) {
                    // The comment or the digits that were warned of are kept after all.
                    (Data::Null | Data::Number(_), _) => self.findings.warnings.retain(|warning, at| {
                        at != node.origin.at() || warning.code == Code::SwallowedTag.as_str()
                    }),
                    (Data::String(text), Data::Number(number)) => {
                        if let Some(message) = number::rounding(text, number) {
                            self.findings.warnings.add(Code::Rounded, self.place(node), message);
                        }
                    }
                    _ => {}
                }
                *node = Node { data: converted.data, origin: node.origin.settled() };
            }
            None if as_list => {
                let (before, origin) = (node.to_value(), node.origin.settled());
                *node = Node { data: Data::List(vec![std::mem::take(node)]), origin };
                self.record(Code::OneItemList, Action::Replace, [before, node.to_value()], Grade::Safe);
            }
            None => {}
        }
    }

    pub(super) fn respell_date(&mut self, node: &mut Node<'_>, shape: &Shape) {
        let Some((wanted, text)) =
            shape.notes.temporal.filter(|_| self.may(Coercion::Dates)).zip(node.as_str())
        else {
            return;
        };
        if let Some(proper) = (!wanted.holds(text)).then(|| dates::respelled(text, wanted)).flatten() {
            self.record(
                Code::DateSpelling,
                Action::Replace,
                [text.into(), proper.as_str().into()],
                Grade::Safe,
            );
            *node = Node { data: Data::String(proper.into()), origin: node.origin.settled() };
        }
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
        let is_unrepresentable = node.origin.style == Style::Unrepresentable;
        let reading = match node.as_str() {
            Some(text) if is_unrepresentable && !shape.kinds.has(Kinds::NUMBER) => {
                (Code::ScalarAsString, string(text), Grade::Safe)
            }
            Some(text) => from_string(text.trim(), node.origin.style == Style::Plain, shape, may_be_list)?,
            None => {
                let spelling = self.spelling(node)?;
                let (text, grade) = respelled(&spelling).unwrap_or_else(|| (string(&spelling), Grade::Safe));
                (Code::ScalarAsString, text, grade)
            }
        };
        shape.fits(&reading.1).then_some(reading)
    }

    /// How a value was written. Without the text, only an integer's spelling is certain.
    fn spelling(&self, node: &Node<'_>) -> Option<String> {
        if let Some((key, value)) = node.child(0) {
            let key = key?;
            let is_identifier = key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            if is_identifier
                && (FIELD_NAMES.contains(&key) || !value.as_str().is_some_and(|text| text.contains(' ')))
            {
                return None;
            }
        }
        let written = node.origin.written(self.reply).filter(|_| node.origin.style == Style::Plain);
        match &node.data {
            // `#FF0000` and `#532 is back` are values that YAML took for comments. `#TODO ask` is a comment.
            Data::Null => written
                .filter(|comment| {
                    !comment.contains(' ') || comment.trim_start_matches('#').starts_with(char::is_numeric)
                })
                .map(Into::into),
            _ if written.is_some() => written.map(Into::into),
            Data::Number(number) if !number.is_f64() => Some(number.to_string()),
            _ => None,
        }
    }

    fn is_lone_item(&self, node: &Node<'_>, list: &Shape) -> bool {
        if !list.kinds.has(Kinds::LIST)
            || !list.first_items.is_empty()
            || self.depth + node.depth() >= self.limits.depth
        {
            return false;
        }
        let item = &self.schema.shapes[list.items];
        let is_plausible = match &node.data {
            Data::Null | Data::Gone | Data::List(_) => false,
            Data::Object(object) => match self.schema.names(list.items, object) {
                Some(named) => named > 0,
                None => object.iter().any(|member| !member.value.is_container()),
            },
            Data::String(text) => {
                let text = text.trim();
                let is_sentence = text.ends_with(['.', '!', '?', '。']);
                // YAML joins unquoted lines with spaces, and each may be an item that lost its dash.
                let is_joined = matches!(node.origin.style, Style::Plain | Style::Recovered)
                    && node.origin.written(self.reply).is_some_and(|lines| lines.contains('\n'));
                let may_be_several = is_joined
                    || text.contains(['\n', '\t'])
                    || text.starts_with('[')
                    || text.contains([',', ';', '|', '，', '、']) && !is_sentence;
                !may_be_several && !NOTHING.iter().any(|word| text.eq_ignore_ascii_case(word))
            }
            Data::Bool(_) => !item.kinds.has(Kinds::STRING),
            Data::Number(_) => true,
        };
        // A whole reply of one string is prose, not a list of one string.
        let is_whole_reply = self.pointer.is_empty() && !node.is_container();
        is_plausible
            && !is_whole_reply
            && (item.kinds.has(Kinds::of(node)) || self.reading(node, item, true).is_some())
    }
}

fn from_string(text: &str, is_plain: bool, shape: &Shape, may_be_list: bool) -> Option<Reading> {
    let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let (code, data, grade) = if is(&["true", "yes"]) || is_plain && is(&["on"]) {
        (Code::BooleanAsString, Data::Bool(true), Grade::Safe)
    } else if is(&["false", "no"]) || is_plain && is(&["off"]) {
        (Code::BooleanAsString, Data::Bool(false), Grade::Safe)
    } else if text == "null" || is_plain && text == "None" {
        (Code::NullAsString, Data::Null, Grade::Safe)
    } else {
        let number = numerals::read(text, !shape.kinds.has(Kinds::FRACTION))?;
        (Code::NumberAsString, Data::Number(number), numerals::grade(text, may_be_list)?)
    };
    Some((code, data.into(), grade))
}
