//! Numbers in a rule's templates: they keep their spelling, and are not compared with text.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, Rest, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use crate::support::text::clip;
use crate::tree::{Origin, Style};

pub(super) const COMPARE: &str = "_compare";
pub(super) const UNSPELL: &str = "_unspell";

/// A template can build a value that holds itself.
const DEEPEST: usize = 128;
/// Each operator, and the other names of its test.
const COMPARISONS: [&[&str]; 6] = [
    &["==", "eq", "equalto"],
    &["!=", "ne"],
    &["<", "lt", "lessthan"],
    &["<=", "le"],
    &[">", "gt", "greaterthan"],
    &[">=", "ge"],
];

/// A number that would be printed otherwise than the reply has it, as `3.10` would.
#[derive(Debug)]
pub(super) struct Spelled {
    pub number: Value,
    pub origin: Origin,
    text: String,
}

impl Object for Spelled {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.number.is_true()
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub(super) fn as_written(number: Value, origin: Origin, reply: &str) -> Value {
    match origin.written(reply).filter(|text| origin.style == Style::Plain && *text != number.to_string()) {
        Some(text) => Value::from_object(Spelled { number, origin, text: text.into() }),
        None => number,
    }
}

pub(super) fn add(environment: &mut Environment<'static>) {
    environment.add_filter(UNSPELL, |state: &State<'_, '_>, value: &Value| {
        Ok::<_, Error>(unspelled(state, value, DEEPEST)?.unwrap_or_else(|| value.clone()))
    });
    environment.add_function(COMPARE, compare_in_turn);
    for names in COMPARISONS {
        for name in names {
            environment.add_test(*name, move |a: &Value, b: &Value| compare(a, names[0], b));
        }
    }
}

/// The value with ordinary numbers throughout; `None` if it has no others.
fn unspelled(state: &State<'_, '_>, value: &Value, levels: usize) -> Result<Option<Value>, Error> {
    if let Some(spelled) = value.downcast_object_ref::<Spelled>() {
        return Ok(Some(spelled.number.clone()));
    }
    let Some(steps) = value.as_object().and_then(|object| object.try_iter()).filter(|_| levels > 0) else {
        return Ok(None);
    };
    state.consume_fuel(1)?;
    let (steps, is_map): (Vec<_>, _) = (steps.collect(), value.kind() == ValueKind::Map);
    let child = |step: &Value| if is_map { value.get_item(step).unwrap_or_default() } else { step.clone() };
    let changed = steps.iter().map(|step| unspelled(state, &child(step), levels - 1));
    let changed: Vec<_> = changed.collect::<Result<_, _>>()?;
    Ok(changed.iter().any(Option::is_some).then(|| {
        let children = steps.iter().zip(changed).map(|(step, new)| new.unwrap_or_else(|| child(step)));
        if is_map { Value::from_pairs(steps.iter().cloned().zip(children)) } else { children.collect() }
    }))
}

/// Takes operands and operators in turn, as in `1, "<", value, "<=", 5`.
fn compare_in_turn(state: &State<'_, '_>, terms: Rest<Value>) -> Result<bool, Error> {
    for [a, operator, b] in terms.array_windows().step_by(2) {
        if a.is_undefined() || b.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        state.consume_fuel(a.as_object().and(a.len()).unwrap_or(0) as u64)?;
        if !compare(a, operator.as_str().unwrap_or_default(), b)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// minijinja takes any text for greater than any number, and `"5"` for another value than 5.
fn compare(a: &Value, operator: &str, b: &Value) -> Result<bool, Error> {
    // A word such as `auto` equals no number, however it is read.
    let has_answer =
        |text: &str| matches!(operator, "==" | "!=") && !text.trim().parse().is_ok_and(f64::is_finite);
    for (text, number) in [(a, b), (b, a)] {
        if let Some(text) = text.as_str().filter(|text| number.is_number() && !has_answer(text)) {
            let text = clip(text, 40);
            let message = format!(
                "it compares the text {text:?} with the number {number}; convert one with `| decimal` or `| string`"
            );
            return Err(Error::new(ErrorKind::InvalidOperation, message));
        }
    }
    Ok(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a.cmp(b) == Ordering::Less,
        "<=" => a.cmp(b) != Ordering::Greater,
        ">" => a.cmp(b) == Ordering::Greater,
        _ => a.cmp(b) != Ordering::Less,
    })
}
