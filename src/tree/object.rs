//! An ordered map that is a plain list while it is small.

use std::borrow::Cow;

use super::index::Index;
use super::{Data, Node, push_token};
use crate::report::{Code, Findings, Place};
use crate::support::spelling::fingerprint;

/// Up to this size, comparing keys one by one beats hashing.
const SCAN_LIMIT: usize = 24;

#[derive(Debug, Clone, Default)]
pub(crate) struct Object<'a> {
    members: Vec<Member<'a>>,
    // Boxed, so that the small objects that make up most documents do not pay for its size.
    index: Option<Box<Index>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Member<'a> {
    key: Cow<'a, str>,
    fingerprint: u32,
    /// Where the key was written.
    pub at: Option<u32>,
    pub value: Node<'a>,
}

/// Two different values for one key.
#[derive(Debug)]
pub(crate) struct Clash {
    /// From the object to the key.
    pub pointer: String,
    pub at: Option<u32>,
    pub kept: String,
    pub refused: String,
}

impl Clash {
    pub fn new(kept: &Node<'_>, refused: &Node<'_>, at: Option<u32>) -> Self {
        Self { pointer: String::new(), at, kept: kept.describe(), refused: refused.describe() }
    }

    fn under(self, key: &str) -> Self {
        let mut pointer = String::new();
        push_token(&mut pointer, key);
        Self { pointer: pointer + &self.pointer, ..self }
    }

    /// Lists it as a problem of the object at `place`.
    pub fn report(self, rule: Option<&str>, place: Place, findings: &mut Findings) {
        let place = Place { pointer: place.pointer + &self.pointer, at: self.at.or(place.at) };
        let message =
            format!("given twice with different values, {} and {}; keep one", self.kept, self.refused);
        findings.problems.add_for_rule(Code::Conflict, rule, place, message);
    }
}

impl<'a> Member<'a> {
    pub fn new(key: impl Into<Cow<'a, str>>, value: Node<'a>) -> Self {
        let key = key.into();
        Self { fingerprint: fingerprint(&key), key, at: None, value }
    }

    pub fn written_at(self, at: Option<u32>) -> Self {
        Self { at, ..self }
    }

    pub fn fingerprint(&self) -> u32 {
        self.fingerprint
    }

    pub fn key(&self) -> &str {
        &self.key
    }
}

impl<'a> Object<'a> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { members: Vec::with_capacity(capacity), index: None }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Member<'a>> {
        self.members.iter()
    }

    pub fn at(&self, position: usize) -> Option<&Member<'a>> {
        self.members.get(position)
    }

    pub fn value_mut(&mut self, position: usize) -> Option<&mut Node<'a>> {
        self.members.get_mut(position).map(|member| &mut member.value)
    }

    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        // The length and the first byte rule most keys out without a call to compare them.
        let is_it = |member: &Member<'_>| {
            member.key.len() == key.len()
                && member.key.as_bytes().first() == key.as_bytes().first()
                && member.key == key
                && !member.value.is_gone()
        };
        match &self.index {
            Some(index) => self.position_in(index, key),
            None => self.members.iter().position(is_it),
        }
    }

    #[inline(never)]
    fn position_in(&self, index: &Index, key: &str) -> Option<usize> {
        index.find(key, |position| {
            self.members[position].key == key && !self.members[position].value.is_gone()
        })
    }

    /// The member that has the same key as `other`. It reads no key that has another fingerprint.
    pub fn namesake(&self, other: &Member<'_>) -> Option<&Member<'a>> {
        if self.index.is_some() {
            return self.at(self.position(&other.key)?);
        }
        self.iter()
            .find(|own| own.fingerprint == other.fingerprint && own.key == other.key && !own.value.is_gone())
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.position(key).map(|position| &self.members[position].value)
    }

    /// Appends a member whose key is known to be new.
    pub fn push(&mut self, member: Member<'a>) {
        if let Some(index) = &mut self.index {
            index.insert(member.key(), self.members.len());
        }
        self.members.push(member);
        if self.index.is_none() && self.members.len() > SCAN_LIMIT {
            self.reindex();
        }
    }

    /// Adds a member without overwriting anything: objects merge, and two values must agree.
    pub fn merge(&mut self, member: Member<'a>) -> Result<(), Clash> {
        let Some(position) = self.position(&member.key) else {
            self.push(member);
            return Ok(());
        };
        let kept = &mut self.members[position].value;
        let outcome = match (&mut kept.data, member.value.data) {
            (Data::Object(kept), Data::Object(added)) => {
                added.into_iter().try_for_each(|inner| kept.merge(inner))
            }
            (_, data) => {
                let (added, at) = (Node::from(data), member.at.or(member.value.origin.at()));
                if agree(kept, &added) { Ok(()) } else { Err(Clash::new(kept, &added, at)) }
            }
        };
        outcome.map_err(|clash| clash.under(&member.key))
    }

    /// Takes a member out and leaves [`Data::Gone`] in its place.
    pub fn take(&mut self, position: usize) -> Option<Member<'a>> {
        let member = self.members.get_mut(position)?;
        Some(Member { key: member.key.clone(), value: std::mem::take(&mut member.value), ..*member })
    }

    /// Renames a member in its place, or merges it into the member that has the key already.
    pub fn rename(&mut self, position: usize, key: &str) -> Result<(), Clash> {
        if self.position(key).is_some() {
            let Some(Member { value, at, .. }) = self.take(position) else { return Ok(()) };
            return self.merge(Member::new(key.to_owned(), value).written_at(at));
        }
        let old = std::mem::replace(&mut self.members[position].key, Cow::Owned(key.to_owned()));
        self.members[position].fingerprint = fingerprint(key);
        if let Some(index) = &mut self.index {
            index.remove(&old, position);
            index.insert(key, position);
        }
        Ok(())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut Node<'a>) -> bool) {
        let before = self.members.len();
        self.members.retain_mut(|member| keep(&mut member.value));
        if self.members.len() != before {
            self.reindex();
        }
    }

    fn reindex(&mut self) {
        let keys = self.members.iter().map(Member::key);
        self.index = (self.members.len() > SCAN_LIMIT).then(|| Box::new(Index::of(keys)));
    }

    pub(super) fn fit(&mut self) {
        super::fit(&mut self.members);
    }
}

impl<'a> Node<'a> {
    /// The clash, if `other` cannot stand for this value of `key`.
    pub fn clash_with(&self, other: &Node<'a>, key: &str) -> Option<Clash> {
        (!agree(self, other)).then(|| Clash::new(self, other, self.origin.at()).under(key))
    }
}

/// Equal, or one number written once with quotes and once without.
fn agree<'a>(a: &Node<'a>, b: &Node<'a>) -> bool {
    match (&a.data, &b.data) {
        (Data::Number(number), Data::String(text)) | (Data::String(text), Data::Number(number)) => {
            number.to_string() == *text
        }
        _ => a == b,
    }
}

impl<'a> FromIterator<Member<'a>> for Object<'a> {
    /// The keys must be distinct.
    fn from_iter<I: IntoIterator<Item = Member<'a>>>(members: I) -> Self {
        let mut object = Self { members: members.into_iter().collect(), index: None };
        object.reindex();
        object
    }
}

impl<'a> IntoIterator for Object<'a> {
    type Item = Member<'a>;
    type IntoIter = std::vec::IntoIter<Member<'a>>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.members.retain(|member| !member.value.is_gone());
        self.members.into_iter()
    }
}
