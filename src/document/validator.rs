//! A check of the caller's own that has the final say in place of the schema, as a Pydantic class or Zod has.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::{Value, to_writer};

use crate::report::{Place, Problem, ProblemList};
use crate::schema::{Focus, Schema};
use crate::syntax::number;
use crate::tree::{Data, Node, push_token};

pub(crate) trait Validator {
    /// Its objections to a document in JSON, or `None` if it broke down on that document.
    fn validate(&self, document: &str) -> Option<Vec<Objection>>;

    /// Whether the caller gets the value that it makes. A report has only text for a number beyond 64 bits.
    fn gives_value(&self) -> bool {
        true
    }
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Objection {
    /// Keys and indices, among which may be the names of a union's branches.
    location: Vec<Value>,
    code: String,
    message: String,
    cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Cause {
    /// The location ends in a key that is absent.
    Missing,
    /// The location ends in a key that is not allowed.
    Extra,
    /// A value's type or bounds, of which the schema can speak too.
    Value,
    /// The value, its key, or anything in it. A Standard Schema does not say which.
    Anywhere,
    /// The user's own code.
    Own,
}

/// Where an error is in the document.
struct Located {
    path: Vec<u32>,
    place: Place,
    /// The pointer of the outermost union on the way, or else of the place.
    scope: String,
}

impl Objection {
    fn locate(&self, document: &Node<'_>) -> Located {
        let (absent, steps) = match self.location.split_last() {
            Some((last, steps)) if self.cause == Cause::Missing => (Some(last), steps),
            _ => (None, &self.location[..]),
        };
        let (mut node, mut path, mut union) = (document, Vec::new(), None);
        for step in steps {
            let position = match (&node.data, step) {
                (Data::Object(object), Value::String(key)) => object.position(key),
                (Data::List(_), _) => step.as_u64().map(|index| index as usize),
                _ => None,
            };
            match position.and_then(|position| Some((position, node.child(position)?.1))) {
                Some((position, child)) => {
                    path.push(position as u32);
                    node = child;
                }
                None => _ = union.get_or_insert(path.len()),
            }
        }
        let mut place = document.place(&path);
        if let Some(key) = absent.and_then(Value::as_str) {
            push_token(&mut place.pointer, key);
        }
        let scope =
            union.map_or_else(|| place.pointer.clone(), |depth| document.place(&path[..depth]).pointer);
        Located { path, place, scope }
    }
}

/// Where to make repairs: at each error, and at the union around it.
pub(super) fn focus_of(objections: &[Objection], document: &Node<'_>) -> Focus {
    let mut focus = Focus::default();
    for objection in objections {
        let Located { path, place, scope } = objection.locate(document);
        let is_on_key = matches!(objection.cause, Cause::Extra | Cause::Anywhere);
        focus.add(&document.place(&path[..path.len().saturating_sub(is_on_key.into())]).pointer);
        focus.add(&scope);
        focus.add(&place.pointer).is_uniform |= objection.cause == Cause::Anywhere;
    }
    focus
}

/// Lists the errors as problems. Where the schema fails at the same place, its message is used: it says what is wanted.
pub(super) fn explain(
    objections: &[Objection],
    document: &Node<'_>,
    schema: &Schema,
    problems: &mut ProblemList,
) {
    let preprocessed: HashSet<_> =
        schema.preprocessed_in(document).into_iter().map(std::ptr::from_ref).collect();
    let is_plain = |objection: &Objection, path: &[u32]| {
        let mut around = (0..=path.len()).filter_map(|depth| document.descend(&path[..depth]));
        objection.cause != Cause::Own && !around.any(|node| preprocessed.contains(&std::ptr::from_ref(node)))
    };
    let located: Vec<_> =
        objections.iter().map(|objection| (objection, objection.locate(document))).collect();
    let scopes: HashSet<_> = located
        .iter()
        .filter(|(objection, at)| is_plain(objection, &at.path))
        .map(|(_, at)| &*at.scope)
        .collect();
    let mut of_schema = problems.clone();
    schema.explain(document, &mut of_schema);
    let mut explained = HashSet::default();
    for (problem, at) in of_schema.iter() {
        let pointer = &*problem.pointer;
        let around = pointer.match_indices('/').map(|(end, _)| &pointer[..end]).chain([pointer]);
        let objected: Vec<_> = around.filter(|scope| scopes.contains(scope)).collect();
        if !objected.is_empty() {
            explained.extend(objected);
            problems.push((problem.clone(), at));
        }
    }
    for (objection, Located { path, place, scope }) in &located {
        if !is_plain(objection, path) || !explained.contains(&**scope) {
            problems.push((Problem::new(&objection.code, &place.pointer, &objection.message), place.at));
        }
    }
}

/// The document as JSON, with each of the schema's decimals as a string of the digits that were written.
/// `json` is a text that the document is known to have, which is used if there are no decimals.
pub(super) fn text_for<'t>(
    document: &Node<'_>,
    schema: &Schema,
    reply: &str,
    json: Option<&'t str>,
) -> Cow<'t, str> {
    let decimals = schema.decimals_in(document, reply);
    if let Some(json) = json.filter(|_| decimals.is_empty()) {
        return json.into();
    }
    let decimals = decimals.into_iter().map(|(node, digits)| (std::ptr::from_ref(node).addr(), digits));
    let mut text = Vec::with_capacity(document.origin.written(reply).map_or(0, str::len));
    // Writing to memory cannot fail, and serde_json writes UTF-8.
    _ = write(document, &decimals.collect(), &mut text);
    String::from_utf8(text).unwrap_or_default().into()
}

fn write(node: &Node<'_>, decimals: &HashMap<usize, String>, text: &mut Vec<u8>) -> serde_json::Result<()> {
    if let Some(digits) = decimals.get(&std::ptr::from_ref(node).addr()) {
        return to_writer(text, digits);
    }
    let [open, close] = match &node.data {
        Data::List(_) => *b"[]",
        Data::Object(_) => *b"{}",
        Data::String(digits) if number::is_oversized(node) => {
            text.extend(digits.as_bytes());
            return Ok(());
        }
        Data::String(string) => return to_writer(text, string),
        _ => return to_writer(text, &node.to_value()),
    };
    text.push(open);
    for (index, (key, child)) in node.children().enumerate() {
        text.extend((index > 0).then_some(b','));
        if let Some(key) = key {
            to_writer(&mut *text, key)?;
            text.push(b':');
        }
        write(child, decimals, text)?;
    }
    text.push(close);
    Ok(())
}

/// Drops the warnings about rounded decimals, whose digits [`text_for`] passes on in full.
pub(super) fn forget_rounding(document: &Node<'_>, schema: &Schema, reply: &str, warnings: &mut ProblemList) {
    if warnings.iter().any(|(warning, _)| warning.is_rounding()) {
        let kept: HashSet<_> =
            schema.decimals_in(document, reply).iter().map(|(node, _)| node.origin.at()).collect();
        warnings.retain(|warning, at| !warning.is_rounding() || !kept.contains(&at));
    }
}
