//! Arithmetic on numbers as they are written, so that 0.1 and 0.2 make 0.3.

use minijinja::value::Rest;
use minijinja::{Environment, Error, Value};
use rust_decimal::{Decimal, RoundingStrategy};

use super::{invalid, not_a};

pub(super) fn add(environment: &mut Environment<'static>) {
    environment.add_filter("shift", shift);
    environment.add_filter("decimal", |value: &Value| number(Some(decimal(value)?)));
    environment.add_filter("exact_sum", exact_sum);
    environment.add_filter("plus", |a: &Value, b: &Value| number(decimal(a)?.checked_add(decimal(b)?)));
    environment.add_filter("minus", |a: &Value, b: &Value| number(decimal(a)?.checked_sub(decimal(b)?)));
    environment.add_filter("times", |a: &Value, b: &Value| number(decimal(a)?.checked_mul(decimal(b)?)));
    environment.add_filter("round_half_up", |value: &Value, places: Option<u32>| {
        let rounding = RoundingStrategy::MidpointAwayFromZero;
        number(Some(decimal(value)?.round_dp_with_strategy(places.unwrap_or(0), rounding)))
    });
}

fn decimal(value: &Value) -> Result<Decimal, Error> {
    let written = value.to_string();
    let read = if written.contains(['e', 'E']) { Decimal::from_scientific } else { Decimal::from_str_exact };
    read(written.trim()).map_err(|_| not_a("decimal number", value))
}

/// The number that a document would hold for these digits, or the digits as text if none has them all.
fn number(result: Option<Decimal>) -> Result<Value, Error> {
    let digits =
        result.ok_or_else(|| invalid("the result has over 28 digits".into()))?.normalize().to_string();
    let fraction = || digits.parse::<f64>().ok().filter(|float| float.to_string() == digits).map(Value::from);
    let integer = digits.parse::<i64>().ok().map(Value::from);
    Ok(integer.or_else(fraction).unwrap_or_else(|| digits.as_str().into()))
}

/// With `keys`, the items are objects, and each adds the product of those members.
fn exact_sum(items: &Value, keys: Rest<Value>) -> Result<Value, Error> {
    let mut sum = Some(Decimal::ZERO);
    for item in items.try_iter()? {
        let mut term = Some(if keys.is_empty() { decimal(&item)? } else { Decimal::ONE });
        for key in keys.iter() {
            let member = Some(item.get_item(key)?).filter(|member| !member.is_undefined());
            let factor =
                decimal(&member.ok_or_else(|| invalid(format!("an item has no `{key}` to add up")))?)?;
            term = term.and_then(|term| term.checked_mul(factor));
        }
        sum = sum.zip(term).and_then(|(sum, term)| sum.checked_add(term));
    }
    number(sum)
}

/// Moves the decimal point. Dividing would turn `0.7` into `0.006999999999999999`.
fn shift(number: &Value, places: i32) -> Result<f64, Error> {
    let written = number.to_string();
    let (digits, exponent) = written.trim().split_once(['e', 'E']).unwrap_or((written.trim(), "0"));
    let exponent = exponent.parse::<i32>().ok().and_then(|exponent| exponent.checked_add(places));
    let shifted = exponent.and_then(|exponent| format!("{digits}e{exponent}").parse().ok());
    shifted.ok_or_else(|| not_a("number", number))
}
