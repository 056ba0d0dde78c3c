//! Addressing nodes: by child positions inside the engine, by JSON Pointer in reports.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Data, Node, Style};

/// A node's address in the document, and its offset in the reply where known.
#[derive(Debug, Clone, Default)]
pub(crate) struct Place {
    pub pointer: String,
    pub at: Option<u32>,
}

impl Place {
    pub fn in_reply(at: usize) -> Self {
        Self { pointer: String::new(), at: Some(at as u32) }
    }
}

pub(crate) fn push_token(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

pub(crate) fn parse_pointer(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|token| match token.contains('~') {
        true => Cow::Owned(token.replace("~1", "/").replace("~0", "~")),
        false => Cow::Borrowed(token),
    })
}

impl<'a> Node<'a> {
    pub fn descend(&self, path: &[u32]) -> Option<&Node<'a>> {
        path.iter().try_fold(self, |node, step| Some(node.child(*step as usize)?.1))
    }

    pub fn descend_mut(&mut self, path: &[u32]) -> Option<&mut Node<'a>> {
        path.iter().try_fold(self, |node, step| node.child_mut(*step as usize))
    }

    /// A scalar is placed at its value, a container at its key, a made node at its nearest ancestor.
    pub fn place(&self, path: &[u32]) -> Place {
        let mut place = Place { pointer: String::with_capacity(path.len() * 16), at: self.origin.at() };
        let mut node = self;
        for step in path.iter().map(|step| *step as usize) {
            let Some((key, child)) = node.child(step) else { break };
            match key {
                Some(key) => push_token(&mut place.pointer, key),
                None => write!(place.pointer, "/{step}").unwrap_or_default(),
            }
            let key_at = node.as_object().and_then(|object| object.at(step)?.at);
            let own = child.origin.at();
            place.at = if child.is_container() { key_at.or(own) } else { own.or(key_at) }.or(place.at);
            node = child;
        }
        place
    }

    /// The path to as much of `pointer` as exists.
    pub fn path_to(&self, pointer: &str) -> Vec<u32> {
        let mut node = self;
        let steps = parse_pointer(pointer).map_while(|token| {
            let step = match &node.data {
                Data::Object(object) => object.position(&token)?,
                _ => token.parse().ok()?,
            };
            node = node.child(step)?.1;
            Some(step as u32)
        });
        steps.collect()
    }

    /// The path to the innermost node of a freshly parsed tree that was written around `offset`.
    pub fn path_around(&self, offset: u32) -> Vec<u32> {
        let (mut node, mut path) = (self, Vec::new());
        loop {
            let step = match &node.data {
                Data::List(items) => items.partition_point(|item| item.origin.end <= offset),
                Data::Object(object) => {
                    object.iter().as_slice().partition_point(|m| m.value.origin.end <= offset)
                }
                _ => return path,
            };
            let key_at = node.as_object().and_then(|object| object.at(step)?.at);
            match node.child(step) {
                Some((_, child)) if key_at.unwrap_or(child.origin.start) <= offset => node = child,
                _ => return path,
            }
            path.push(step as u32);
        }
    }

    /// The paths of the first hundred or so nodes written in `style`.
    pub fn find_style(&self, style: Style) -> Vec<Vec<u32>> {
        let mut found = if self.origin.style == style { vec![Vec::new()] } else { Vec::new() };
        for (index, (_, child)) in self.children().enumerate() {
            found.extend(
                child.find_style(style).into_iter().map(|below| [&[index as u32], &below[..]].concat()),
            );
            if found.len() > 100 {
                break;
            }
        }
        found
    }
}
