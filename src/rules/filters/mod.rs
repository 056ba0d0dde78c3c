//! The filters that rules have besides minijinja's own.

mod dates;
mod decimals;

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{Rest, Serde};
use minijinja::{Environment, Error, ErrorKind, Value};

use super::identifiers::names_in;
use super::table::Table;
use crate::support::text::clip;

pub(super) fn add(environment: &mut Environment<'static>, tables: Arc<IndexMap<String, Arc<Table>>>) {
    environment.add_filter("lookup", move |name: &Value, table: &str| {
        let table = tables.get(table).ok_or_else(|| invalid(format!("no table is named `{table}`")))?;
        let found = name.as_str().and_then(|name| table.get(name));
        Ok::<_, Error>(found.map_or(Value::UNDEFINED, |found| Serde(found).into()))
    });
    environment.add_filter("without", without);
    decimals::add(environment);
    dates::add(environment);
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

fn not_a(kind: &str, value: &Value) -> Error {
    let written = if value.is_undefined() { "a missing value".into() } else { format!("`{value}`") };
    invalid(format!("{} is not a {kind}", clip(&written, 42)))
}
