//! What the schema shows to be probably not as the model meant it. None of this is repaired.

use super::coerce::Coercer;
use super::numerals::point_may_group;
use super::shape::{ANYTHING, Kinds, Shape};
use crate::report::Code;
use crate::report::findings::Place;
use crate::tree::{Data, Member, Node, Object, Style, push_token};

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

    /// `12.000` is twelve to JSON. Where only whole numbers are wanted, it is as likely twelve thousand.
    pub(super) fn grouped<'n>(&self, node: &'n Node<'_>, shape: &Shape) -> Option<&'n str>
    where
        'c: 'n,
    {
        let written = match &node.data {
            _ if !shape.kinds.has(Kinds::INTEGER) || shape.kinds.has(Kinds::FRACTION) => None,
            Data::Number(number) if number.is_f64() && node.origin.style == Style::Plain => {
                node.origin.written(self.reply)
            }
            // A class may take the string for a number by itself.
            Data::String(text) if !shape.kinds.has(Kinds::STRING) && !self.focus.is_here() => Some(&**text),
            _ => None,
        };
        written.filter(|text| text.ends_with(".000") && point_may_group(text))
    }

    pub(super) fn warn_if_grouped(&mut self, node: &Node<'_>, shape: &Shape) {
        if let Some(written) = self.grouped(node, shape) {
            let (units, thousands) = (written.trim_end_matches(".000"), written.replace('.', ""));
            let message = format!("`{written}` may mean {units} or {thousands}; write it with no point");
            self.findings.warn(Code::GroupedNumber, self.place(node), message);
        }
    }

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
            object.iter().take(64).any(|other| shape.key_spellings.of(other.key()) == Some(name))
        };
        // Enough for a hint, `comment` and `component` are too far apart for a slip.
        let is_slip = |near: &&str| {
            strsim::damerau_levenshtein(&key.to_lowercase(), &near.to_lowercase())
                <= (near.len() * 3 / 10).max(2)
        };
        let nearest = || {
            shape.key_spellings.nearest(key, is_absent).filter(|near| is_slip(near) && !is_respelled(near))
        };
        if let Some(near) = shape.key_spellings.of(key).or_else(nearest) {
            let mut pointer = self.pointer.clone();
            push_token(&mut pointer, key);
            let message = format!(
                "nothing reads this key; write `{near}` if you mean that field, or else leave it out"
            );
            self.findings.warn(Code::NearMiss, Place { pointer, at }, message);
        }
    }
}
