//! The filters that rules have besides minijinja's own.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{Rest, Serde};
use minijinja::{Environment, Error, ErrorKind, Value};

use super::identifiers::names_in;
use super::scope::Table;

pub(super) fn add(environment: &mut Environment<'static>, tables: Arc<IndexMap<String, Arc<Table>>>) {
    environment.add_filter("lookup", move |name: &Value, table: &str| {
        let table = tables.get(table).ok_or_else(|| invalid(format!("no table is named `{table}`")))?;
        Ok::<_, Error>(
            name.as_str()
                .and_then(|name| table.get(name))
                .map_or(Value::UNDEFINED, |found| Serde(found).into()),
        )
    });
    environment.add_filter("without", without);
    environment.add_filter("shift", shift);
    environment.add_filter("names", |text: &Value| {
        let texts: Vec<Value> =
            if text.as_str().is_some() { vec![text.clone()] } else { text.try_iter()?.collect() };
        let names = texts.iter().filter_map(Value::as_str).flat_map(names_in);
        Ok::<_, Error>(names.map(Value::from).collect::<Vec<_>>())
    });
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

fn without(object: &Value, keys: Rest<Value>) -> Result<Value, Error> {
    let kept = object.try_iter()?.filter(|key| !keys.contains(key));
    Ok(Value::from_pairs(kept.map(|key| (key.clone(), object.get_item(&key).unwrap_or_default()))))
}

/// Moves the decimal point. Dividing would turn `0.7` into `0.006999999999999999`.
fn shift(number: &Value, places: i32) -> Result<f64, Error> {
    let written = number.to_string();
    let (digits, exponent) = written.trim().split_once(['e', 'E']).unwrap_or((written.trim(), "0"));
    let exponent = exponent.parse::<i32>().ok().and_then(|exponent| exponent.checked_add(places));
    let shifted = exponent.and_then(|exponent| format!("{digits}e{exponent}").parse().ok());
    shifted.ok_or_else(|| invalid(format!("`{}` is not a number", crate::support::text::clip(&written, 40))))
}
