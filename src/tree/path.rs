//! Addressing nodes: by child positions inside the engine, by JSON Pointer in reports.

use std::borrow::Cow;

use super::{Data, Node, Style};
use crate::report::{Action, Change, Place};
use crate::support::search::partition_near;

pub(crate) fn push_token(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

pub(crate) fn push_index(pointer: &mut String, index: usize) {
    if index < 10 {
        pointer.push('/');
    } else {
        push_index(pointer, index / 10);
    }
    pointer.push(char::from(b'0' + (index % 10) as u8));
}

pub(crate) fn parse_pointer(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|token| match token.contains('~') {
        true => Cow::Owned(token.replace("~1", "/").replace("~0", "~")),
        false => Cow::Borrowed(token),
    })
}

/// Whether `pointer` is `outer`, or leads below it.
pub(crate) fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where the value was before it was moved or renamed.
pub(crate) fn source_of(change: &Change) -> Option<String> {
    match change.action {
        Action::Move => change.before.as_str().map(Into::into),
        Action::Rename => {
            let mut source = change.pointer.rsplit_once('/')?.0.to_owned();
            push_token(&mut source, change.before.as_str()?);
            Some(source)
        }
        _ => None,
    }
}

impl<'a> Node<'a> {
    pub fn descend(&self, path: &[u32]) -> Option<&Node<'a>> {
        path.iter().try_fold(self, |node, step| Some(node.child(*step as usize)?.1))
    }

    pub fn descend_mut(&mut self, path: &[u32]) -> Option<&mut Node<'a>> {
        path.iter().try_fold(self, |node, step| node.child_mut(*step as usize))
    }

    /// The offset is that of a scalar itself, of a container's key, or of the nearest ancestor that is in the reply.
    pub fn place(&self, path: &[u32]) -> Place {
        let mut place = Place { pointer: String::with_capacity(path.len() * 16), at: self.origin.at() };
        let mut node = self;
        for step in path.iter().map(|step| *step as usize) {
            let Some((key, child)) = node.child(step) else { break };
            match key {
                Some(key) => push_token(&mut place.pointer, key),
                None => push_index(&mut place.pointer, step),
            }
            let key_at = node.as_object().and_then(|object| object.at(step)?.at);
            let own = child.origin.at();
            place.at = if child.is_container() { key_at.or(own) } else { own.or(key_at) }.or(place.at);
            node = child;
        }
        place
    }

    /// About the total length of the pointers to this node and to all below it. Its own pointer has `own` bytes.
    pub fn pointer_bytes(&self, own: usize) -> usize {
        let below =
            self.children().map(|(key, child)| child.pointer_bytes(own + 1 + key.map_or(1, str::len)));
        below.fold(own, usize::saturating_add)
    }

    /// `pointer`, with the offset of its node, or of the nearest one above it.
    pub fn place_of(&self, pointer: &str) -> Place {
        Place { pointer: pointer.into(), at: self.place(&self.path_to(pointer)).at }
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

    /// Moves `path` to the innermost node of a freshly parsed tree that was written around `offset`.
    pub fn follow_offset(&self, offset: u32, path: &mut Vec<u32>) {
        let (mut node, mut depth) = (self, 0);
        loop {
            let hint = path.get(depth).map_or(0, |step| *step as usize);
            let step = match &node.data {
                Data::List(items) => partition_near(items, hint, |item| item.origin.end <= offset),
                Data::Object(object) => {
                    partition_near(object.iter().as_slice(), hint, |member| member.value.origin.end <= offset)
                }
                _ => return path.truncate(depth),
            };
            let key_at = node.as_object().and_then(|object| object.at(step)?.at);
            match node.child(step) {
                Some((_, child)) if key_at.unwrap_or(child.origin.start) <= offset => node = child,
                _ => return path.truncate(depth),
            }
            path.resize(path.len().max(depth + 1), 0);
            path[depth] = step as u32;
            depth += 1;
        }
    }

    /// The paths of the first hundred or so nodes written in `style`.
    pub fn find_style(&self, style: Style) -> Vec<Vec<u32>> {
        let mut found = if self.origin.style == style { vec![Vec::new()] } else { Vec::new() };
        for (index, (_, child)) in self.children().enumerate() {
            let paths = child.find_style(style).into_iter();
            found.extend(paths.map(|below| [&[index as u32], &below[..]].concat()));
            if found.len() > 100 {
                break;
            }
        }
        found
    }
}
