//! Finds values that may be valid, but are probably not what the model meant. They are reported, not repaired.

mod currencies;
mod misplaced;
mod open_branches;
mod settled;
mod swallowed;
mod undeclared;

use super::repair::Coercer;
use super::repair::numerals::point_may_group;
use super::repair::wrappers::as_words;
use super::shape::{ANYTHING, Kinds, Shape};
use crate::report::Code;
use crate::report::findings::Place;
use crate::tree::{Data, Member, Node, Object, Style, push_token};

/// A field that is absent is looked for, in another spelling, among this many of the object's keys.
const MOST_SEARCHED: usize = 64;

/// Whether a typo may explain the difference. `comment` and `component` are too far apart.
fn is_typo(key: &str, field: &str) -> bool {
    let most_edits = (field.len() * 3 / 10).max(2);
    strsim::damerau_levenshtein(&key.to_lowercase(), &field.to_lowercase()) <= most_edits
}

impl<'c> Coercer<'c> {
    /// After a bare `address:`, a `city` that only `address` has a place for has lost its indentation.
    pub(super) fn refuse_lost_indentation(
        &mut self,
        empty: &Member<'_>,
        next: Option<&Member<'_>>,
        shape: &Shape,
    ) {
        let is_bare = empty.at.is_some() && empty.at == empty.value.origin.at();
        let Some(next) = next.filter(|next| is_bare && !shape.key_spellings.contains(next.key())) else {
            return;
        };
        let mut inner = self.schema.variants(shape.member(empty.key()));
        let is_open_map = |inner: &Shape| {
            inner.kinds == Kinds::OBJECT && inner.properties.is_empty() && inner.unions.is_empty()
        };
        let takes = |inner: &Shape| {
            inner.key_spellings.contains(next.key())
                || is_open_map(inner) && shape.member(next.key()) == ANYTHING
        };
        if inner.any(takes) {
            let (mut pointer, parent) = (self.pointer.clone(), empty.key());
            push_token(&mut pointer, next.key());
            let message =
                format!("this key belongs under `{parent}`, which is empty; indent it and its siblings");
            self.findings.problems.add(Code::Ambiguous, Place { pointer, at: next.at }, message);
        }
    }

    /// `12.000` is twelve to JSON. In quotes, or where only whole numbers are wanted, it is as likely twelve thousand.
    pub(super) fn ambiguous_number<'n>(&self, node: &'n Node<'_>, shape: &Shape) -> Option<&'n str>
    where
        'c: 'n,
    {
        let written = match &node.data {
            _ if !shape.kinds.has(Kinds::INTEGER) => None,
            Data::Number(number) if number.is_f64() && !shape.kinds.has(Kinds::FRACTION) => {
                let written = node.origin.written(self.reply).filter(|_| node.origin.style == Style::Plain);
                written.filter(|text| text.ends_with(".000"))
            }
            // A class may take the string for a number by itself.
            Data::String(text) if !shape.kinds.has(Kinds::STRING) && !self.focus.is_here() => {
                Some(&**text).filter(|_| !shape.notes.is_preprocessed())
            }
            _ => None,
        };
        written.filter(|text| point_may_group(text))
    }

    pub(super) fn doubt_grouping(&mut self, node: &Node<'_>, shape: &Shape) {
        if let Some(written) = self.ambiguous_number(node, shape) {
            let (units, thousands) =
                (written.trim_end_matches('0').trim_end_matches('.'), written.replace('.', ""));
            let message =
                format!("`{written}` may mean {units} or {thousands}; write one of these, with no quotes");
            self.findings.warn(Code::GroupedNumber, self.place(node), message);
        }
    }

    /// Warns of an unknown `key` that is close to an optional field which the object lacks.
    pub(super) fn warn_of_near_miss(
        &mut self,
        key: &str,
        at: Option<u32>,
        object: &Object<'_>,
        shape: &Shape,
    ) {
        let is_absent = |name: &str| {
            shape.properties.get(name).is_some_and(|property| !property.required)
                && object.get(name).is_none()
        };
        let is_respelled = |name: &&str| {
            object.iter().take(MOST_SEARCHED).any(|other| shape.key_spellings.of(other.key()) == Some(name))
        };
        let nearest = || {
            shape
                .key_spellings
                .nearest(key, is_absent)
                .filter(|near| is_typo(key, near) && !is_respelled(near))
        };
        // `is_urgent` for `urgent`, or `category` for `categories`.
        let reworded = || {
            let words = as_words(key).to_lowercase();
            let last_words = words.split_once(' ').map(|(_, rest)| rest.to_owned());
            let plural = words.strip_suffix('y').map(|stem| format!("{stem}ies"));
            let mut fields =
                last_words.into_iter().chain(plural).filter_map(|words| shape.key_spellings.of(&words));
            fields.find(|field| is_absent(field) && !is_respelled(field))
        };
        if let Some(near) = shape.key_spellings.of(key).or_else(nearest).or_else(reworded) {
            let mut pointer = self.pointer.clone();
            push_token(&mut pointer, key);
            let message = format!(
                "nothing reads this key; write `{near}` if you mean that field, or else leave it out"
            );
            self.findings.warn(Code::NearMiss, Place { pointer, at }, message);
        }
    }
}
