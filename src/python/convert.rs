//! Between Python objects and JSON values.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::api::{Code, push_token};
use crate::{Limits, Problem};

/// Runs `work` on a new stack if this thread's has no room to convert or compare 500 levels, the highest limit.
pub(super) fn with_room_to_convert<T>(work: impl FnOnce() -> T) -> T {
    const NEEDED: usize = if cfg!(debug_assertions) { 3 << 20 } else { 640 << 10 };
    stacker::maybe_grow(NEEDED, 2 * NEEDED, work)
}

pub(super) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(integer), _) => integer.into_bound_py_any(py),
            (_, Some(integer)) => integer.into_bound_py_any(py),
            _ => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(members) => {
            let dict = PyDict::new(py);
            members.iter().try_for_each(|(key, member)| dict.set_item(key, to_python(py, member)?))?;
            Ok(dict.into_any())
        }
    }
}

pub(super) fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(super) fn serialized<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    with_room_to_convert(|| to_python(py, &serde_json::to_value(value).map_err(value_error)?))
}

/// For arguments other than a reply: a value that JSON cannot hold raises `ValueError`.
pub(super) fn deserialized<T: DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    let limits = Limits { reply_bytes: usize::MAX, depth: 500, ..Limits::default() };
    let value = to_json(object, &limits, None).map_err(value_error)?;
    with_room_to_convert(|| serde_json::from_value(value).map_err(value_error))
}

/// An SDK's messages or response. The limits on a reply's text are applied when that is read.
pub(super) fn body_of(object: &Bound<'_, PyAny>, as_json: &Bound<'_, PyAny>) -> PyResult<Value> {
    to_json(object, &Limits { reply_bytes: usize::MAX, ..Limits::default() }, Some(as_json))
        .map_err(value_error)
}

/// Takes what `yaml.safe_load` or `json.loads` gives. Dates become their ISO text.
///
/// `as_json` may give a stand-in for any other value that JSON cannot hold.
pub(super) fn to_json(
    object: &Bound<'_, PyAny>,
    limits: &Limits,
    as_json: Option<&Bound<'_, PyAny>>,
) -> Result<Value, Box<Problem>> {
    with_room_to_convert(|| Converter { limits, as_json, bytes_left: limits.reply_bytes }.value(object, 0))
}

struct Converter<'l, 'py> {
    limits: &'l Limits,
    as_json: Option<&'l Bound<'py, PyAny>>,
    /// Bounds the result, since an object that is shared, as through a YAML alias, is copied at each use.
    bytes_left: usize,
}

fn problem(code: Code, message: impl Into<String>) -> Box<Problem> {
    Box::new(Problem::new(code, "", message))
}

fn under(key: &str, mut problem: Box<Problem>) -> Box<Problem> {
    if !problem.is(Code::Limit) {
        let mut pointer = String::new();
        push_token(&mut pointer, key);
        problem.pointer.insert_str(0, &pointer);
    }
    problem
}

pub(super) const NOT_TEXT: &str = "the text holds half of a surrogate pair";

impl Converter<'_, '_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Box<Problem>> {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.ok_or_else(|| problem(Code::Limit, self.limits.reply_message()))?;
        Ok(())
    }

    fn value(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Box<Problem>> {
        let is_leaf = |problem: &Problem| {
            problem.pointer.is_empty() && (problem.is(Code::Type) || problem.is(Code::Number))
        };
        self.plain_value(object, depth).or_else(|problem| {
            let stand_in =
                self.as_json.filter(|_| is_leaf(&problem)).and_then(|as_json| as_json.call1((object,)).ok());
            self.plain_value(&stand_in.ok_or(problem)?, depth)
        })
    }

    fn plain_value(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Box<Problem>> {
        let foreign = || {
            let kind = object.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            problem(Code::Type, format!("found a Python `{kind}`, which JSON cannot hold"))
        };
        if let Ok(text) = object.cast::<PyString>() {
            let text = text.to_str().map_err(|_| problem(Code::Binary, NOT_TEXT))?;
            return self.spend(text.len() + 2).map(|()| text.into());
        }
        // An item costs more memory as a value than as text, so it is charged more.
        self.spend(4)?;
        let is_list = || object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
        if object.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Ok(flag.is_true().into())
        } else if object.is_instance_of::<PyInt>() {
            let too_large = || problem(Code::Number, "integers are limited to 64 bits, and none is rounded");
            object.extract().ok().and_then(Number::from_i128).map(Value::Number).ok_or_else(too_large)
        } else if let Ok(float) = object.cast::<PyFloat>() {
            let number = Number::from_f64(float.value()).map(Value::Number);
            number.ok_or_else(|| problem(Code::Number, format!("found {float}, but JSON has no such number")))
        } else if depth >= self.limits.depth && (is_list() || object.cast::<PyMapping>().is_ok()) {
            Err(problem(Code::Limit, self.limits.depth_message()))
        } else if is_list() {
            let convert = |(index, item): (usize, PyResult<_>)| {
                let item = self.value(&item.map_err(|_| foreign())?, depth + 1);
                item.map_err(|problem| under(&index.to_string(), problem))
            };
            object.try_iter().map_err(|_| foreign())?.enumerate().map(convert).collect()
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            let pairs = match object.cast_exact::<PyDict>() {
                Ok(dict) => dict.iter().collect(),
                Err(_) => mapping.items().and_then(|items| items.extract()).map_err(|_| foreign())?,
            };
            self.members(pairs, depth + 1).map(Value::Object)
        } else {
            let text = object.call_method0("isoformat").and_then(|text| text.extract::<String>());
            text.map(Value::String).map_err(|_| foreign())
        }
    }

    fn members(
        &mut self,
        pairs: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>,
        depth: usize,
    ) -> Result<Map<String, Value>, Box<Problem>> {
        let mut members = Map::with_capacity(pairs.len());
        for (key, member) in pairs {
            let key = match self.value(&key, depth)? {
                Value::String(key) => key,
                Value::Array(_) | Value::Object(_) => {
                    return Err(problem(Code::Type, "found a key that is a list; a key must be text"));
                }
                scalar => scalar.to_string(),
            };
            if members.contains_key(&key) {
                let twice = problem(Code::DuplicateKey, "two keys have this same text; keep one");
                return Err(under(&key, twice));
            }
            let member = self.value(&member, depth).map_err(|problem| under(&key, problem))?;
            members.insert(key, member);
        }
        Ok(members)
    }
}
