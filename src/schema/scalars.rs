//! Other readings of a value that does not fit its place.

use serde_json::Number;

use super::coerce::{AlreadyTried, Coercer, Coercion};
use super::shape::{Kinds, Shape};
use crate::report::{Action, Code};
use crate::syntax::number::{self, Numeral};
use crate::tree::{Data, Node, Style};

/// Words for "nothing". None of them is the one item of a list.
const NOTHING: &[&str] = &["", "none", "null", "nil", "n/a", "na", "-", "unknown", "empty"];
/// `- name: x` is an object where text was wanted, not a line of text with a colon in it.
const FIELD_NAMES: &[&str] =
    &["name", "text", "value", "title", "description", "item", "step", "label", "content", "id"];

impl Coercer<'_> {
    /// Gives `node` its one reading that fits `shape`, if it has exactly one.
    pub(super) fn convert(&mut self, node: &mut Node<'_>, shape: &Shape, tried: AlreadyTried) {
        let reading = self.reading(node, shape);
        let as_list =
            self.allowed.has(Coercion::Lists) && !tried.is_wrapped && self.is_lone_item(node, shape);
        match reading {
            Some((_, other)) if as_list => {
                let message = format!(
                    "{} could be {} or a list of one item; write the one you mean",
                    node.describe(),
                    other.describe()
                );
                self.findings.problems.add(Code::Ambiguous, self.place(node), message);
            }
            Some((code, converted)) => {
                self.record(code, Action::Replace, node.to_value(), converted.to_value());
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
                self.record(Code::OneItemList, Action::Replace, before, node.to_value());
            }
            None => {}
        }
    }

    fn reading(&self, node: &Node<'_>, shape: &Shape) -> Option<(Code, Node<'static>)> {
        let respelled =
            |text: &str| shape.option_spelled(text).filter(|_| self.allowed.has(Coercion::Options));
        let string = |text: &str| Node::from(Data::String(text.to_owned().into()));
        if let Some(option) = node.as_str().and_then(respelled).filter(|option| node.as_str() != Some(option))
        {
            return Some((Code::OptionSpelling, string(option)));
        }
        if !self.allowed.has(Coercion::Scalars) {
            return None;
        }
        let is_unrepresentable = node.origin.style == Style::Unrepresentable;
        let (code, converted) = match node.as_str() {
            Some(text) if is_unrepresentable && !shape.kinds.has(Kinds::NUMBER) => {
                (Code::ScalarAsString, string(text))
            }
            Some(text) => from_string(text.trim(), node.origin.style == Style::Plain, shape)?,
            None => {
                let spelling = self.spelling(node)?;
                (Code::ScalarAsString, string(respelled(&spelling).unwrap_or(&spelling)))
            }
        };
        shape.fits(&converted).then_some((code, converted))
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
                    || text.contains('\n')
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
            && (item.kinds.has(Kinds::of(node)) || self.reading(node, item).is_some())
    }
}

fn from_string(text: &str, is_plain: bool, shape: &Shape) -> Option<(Code, Node<'static>)> {
    let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let (code, data) = if is(&["true", "yes"]) || is_plain && is(&["on"]) {
        (Code::BooleanAsString, Data::Bool(true))
    } else if is(&["false", "no"]) || is_plain && is(&["off"]) {
        (Code::BooleanAsString, Data::Bool(false))
    } else if text == "null" || is_plain && text == "None" {
        (Code::NullAsString, Data::Null)
    } else {
        (Code::NumberAsString, Data::Number(read_number(text, !shape.kinds.has(Kinds::FRACTION))?))
    };
    Some((code, data.into()))
}

fn read_number(text: &str, whole: bool) -> Option<Number> {
    // `07` is 7 in any base; `010` is 8 to YAML 1.1, and `02134` is a postcode.
    let text =
        text.strip_prefix('0').filter(|digit| matches!(digit.as_bytes(), [b'0'..=b'9'])).unwrap_or(text);
    let plain = without_thousands(text, whole);
    let Numeral::Exact(number) = number::parse_underscored(plain.as_deref().unwrap_or(text))? else {
        return None;
    };
    const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
    match number.as_f64().filter(|_| number.is_f64() && whole) {
        Some(float) if float.fract() == 0.0 && float.abs() < EXACT_INTEGERS => {
            // `1.000` is a thousand in much of the world.
            let may_be_grouped = text.split_once('.').is_some_and(|(_, decimals)| decimals == "000");
            (!may_be_grouped).then(|| (float as i64).into())
        }
        Some(_) => None,
        None => Some(number),
    }
}

/// `1,234.50` has one reading. `1,234` has two, unless only a whole number will do.
fn without_thousands(text: &str, whole: bool) -> Option<String> {
    let (integer, decimals) = text.split_once('.').unwrap_or((text, ""));
    let (first, rest) = integer.trim_start_matches('-').split_once(',')?;
    let is_grouped = (1..=3).contains(&first.len())
        && rest.split(',').all(|group| group.len() == 3)
        && !decimals.contains(',');
    (is_grouped && (whole || rest.len() > 3 || !decimals.is_empty())).then(|| text.replace(',', ""))
}
