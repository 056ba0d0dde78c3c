//! Python copies of a growing document, made without converting all of it each time.
//!
//! Each copy is the caller's own: it shares no list or dict with any other that the caller holds. It is quick to make
//! because strings and numbers are converted once, and because an earlier copy that the caller has dropped unchanged
//! is extended and handed out again, as `zip` does with its tuples.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use serde_json::Value;

use crate::python::convert::to_python;

#[derive(Default)]
pub(super) struct Copies {
    original: Option<Original>,
    /// The last two copies. In `shown = stream.partial()`, the caller still holds the later one.
    recent: Vec<Py<PyAny>>,
}

/// The document with its scalars converted. The caller never gets a part of it that can be changed.
enum Original {
    /// With a string's length in bytes.
    Scalar(Py<PyAny>, usize),
    List(Vec<Original>),
    Dict(Vec<Py<PyString>>, Vec<Original>),
}

impl Copies {
    /// Since the last call, `document` may have grown only at its end.
    pub fn make<'py>(&mut self, py: Python<'py>, document: &Value) -> PyResult<Bound<'py, PyAny>> {
        let earlier = self.original.take();
        let original = self.original.insert(Original::grown(earlier, py, document)?);
        let dropped = self.recent.iter().rposition(|copy| is_unshared(copy.bind(py).as_borrowed()));
        let copy = original.copy(py, dropped.map(|index| self.recent.remove(index).into_bound(py)))?;
        self.recent.drain(..self.recent.len().saturating_sub(1));
        self.recent.push(copy.clone().unbind());
        Ok(copy)
    }
}

fn is_unshared(object: Borrowed<'_, '_, PyAny>) -> bool {
    // SAFETY: the object is alive while it is borrowed.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

impl Original {
    /// `value`, of which `earlier` is the start.
    fn grown(earlier: Option<Self>, py: Python<'_>, value: &Value) -> PyResult<Self> {
        let grow_all = |mut children: Vec<Self>, values: &mut dyn Iterator<Item = &Value>| {
            let mut last = children.pop();
            for value in values.skip(children.len()) {
                children.push(Self::grown(last.take(), py, value)?);
            }
            PyResult::Ok(children)
        };
        Ok(match (earlier, value) {
            (None, Value::Array(_)) => Self::grown(Some(Self::List(Vec::new())), py, value)?,
            (None, Value::Object(_)) => Self::grown(Some(Self::Dict(Vec::new(), Vec::new())), py, value)?,
            (Some(Self::List(children)), Value::Array(items)) => {
                Self::List(grow_all(children, &mut items.iter())?)
            }
            (Some(Self::Dict(mut keys, children)), Value::Object(members)) => {
                keys.extend(members.keys().skip(keys.len()).map(|key| PyString::new(py, key).unbind()));
                Self::Dict(keys, grow_all(children, &mut members.values())?)
            }
            // Joining is a plain copy, while decoding all of a string that is not ASCII takes 30 times as long.
            (Some(Self::Scalar(start, length)), Value::String(text)) => {
                Self::Scalar(start.bind(py).add(&text[length..])?.unbind(), text.len())
            }
            _ => Self::Scalar(to_python(py, value)?.unbind(), value.as_str().map_or(0, str::len)),
        })
    }

    /// Makes the copy out of `earlier`, if no one else holds that and no one has changed it.
    fn copy<'py>(&self, py: Python<'py>, earlier: Option<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        let (keys, children) = match self {
            Self::Scalar(scalar, _) => return Ok(scalar.bind(py).clone()),
            Self::List(children) => (None, children),
            Self::Dict(keys, children) => (Some(keys), children),
        };
        // Its last child may have grown since, so that is taken out and copied in turn.
        let split = |earlier: Bound<'py, PyAny>| {
            let last = self.length_of(earlier.as_borrowed())?.checked_sub(1)?;
            self.shares_start_with(earlier.as_borrowed(), last).then_some(())?;
            let child = match keys {
                Some(keys) => earlier.call_method1(pyo3::intern!(py, "pop"), (&keys[last],)),
                None => earlier.call_method0(pyo3::intern!(py, "pop")),
            };
            Some((earlier, last, Some(child.ok()?)))
        };
        let empty = || if keys.is_some() { PyDict::new(py).into_any() } else { PyList::empty(py).into_any() };
        let (copy, start, mut last) = earlier.and_then(split).unwrap_or_else(|| (empty(), 0, None));
        for (index, child) in children.iter().enumerate().skip(start) {
            let child = child.copy(py, last.take())?;
            match keys {
                Some(keys) => copy.set_item(&keys[index], child)?,
                None => copy.cast::<PyList>()?.append(child)?,
            }
        }
        Ok(copy)
    }

    /// The length of `object`, if it is an unshared container of this kind, and no longer than this one.
    fn length_of(&self, object: Borrowed<'_, '_, PyAny>) -> Option<usize> {
        let (length, children) = match self {
            Self::Scalar(..) => return None,
            Self::List(children) => (object.cast_exact::<PyList>().ok()?.len(), children),
            Self::Dict(_, children) => (object.cast_exact::<PyDict>().ok()?.len(), children),
        };
        (is_unshared(object) && length <= children.len()).then_some(length)
    }

    fn is_copied_in(&self, object: Borrowed<'_, '_, PyAny>) -> bool {
        match self {
            Self::Scalar(scalar, _) => scalar.as_ptr() == object.as_ptr(),
            Self::List(children) | Self::Dict(_, children) => {
                self.length_of(object) == Some(children.len())
                    && self.shares_start_with(object, children.len())
            }
        }
    }

    /// Whether the first `count` children of `object` are unshared copies of this container's.
    ///
    /// It borrows them through the C API, since counting references would take most of a partial's time.
    fn shares_start_with(&self, object: Borrowed<'_, '_, PyAny>, count: usize) -> bool {
        let (py, mut position, [mut key, mut value]) = (object.py(), 0, [std::ptr::null_mut(); 2]);
        // SAFETY: `length_of` has shown the type of `object`, and that it has `count` children. It keeps them alive,
        // and no Python code runs meanwhile.
        match self {
            Self::Scalar(..) => false,
            Self::List(children) => children[..count].iter().zip(0..).all(|(child, index)| unsafe {
                child.is_copied_in(Borrowed::from_ptr(py, ffi::PyList_GetItem(object.as_ptr(), index)))
            }),
            Self::Dict(keys, children) => children[..count].iter().zip(keys).all(|(child, own_key)| unsafe {
                ffi::PyDict_Next(object.as_ptr(), &mut position, &mut key, &mut value) != 0
                    && key == own_key.as_ptr()
                    && child.is_copied_in(Borrowed::from_ptr(py, value))
            }),
        }
    }
}
