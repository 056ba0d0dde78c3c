//! The RFC 6902 patch between two trees.

use std::fmt::Write;

use super::{Data, Node, push_token};
use crate::report::PatchOperation;

pub(crate) fn diff<'a>(before: &Node<'a>, after: &Node<'a>) -> Vec<PatchOperation> {
    let mut patch = Vec::new();
    compare(before, after, &mut String::with_capacity(64), &mut patch);
    patch
}

fn compare<'a>(before: &Node<'a>, after: &Node<'a>, path: &mut String, patch: &mut Vec<PatchOperation>) {
    let parent = path.len();
    match (&before.data, &after.data) {
        (Data::Object(old), Data::Object(new)) => {
            for member in old.iter() {
                let now = new.get(member.key());
                if now.is_some_and(|now| !now.is_container() && *now == member.value) {
                    continue;
                }
                push_token(path, member.key());
                match now {
                    Some(now) => compare(&member.value, now, path, patch),
                    None => patch.push(PatchOperation::Remove { path: path.clone() }),
                }
                path.truncate(parent);
            }
            for member in new.iter().filter(|member| old.get(member.key()).is_none()) {
                push_token(path, member.key());
                patch.push(PatchOperation::Add { path: path.clone(), value: member.value.to_value() });
                path.truncate(parent);
            }
        }
        (Data::List(old), Data::List(new)) => {
            for index in 0..old.len().max(new.len()) {
                write!(path, "/{}", index.min(new.len())).unwrap_or_default();
                match (old.get(index), new.get(index)) {
                    (Some(was), Some(now)) => compare(was, now, path, patch),
                    (_, Some(now)) => {
                        patch.push(PatchOperation::Add { path: path.clone(), value: now.to_value() })
                    }
                    (_, None) => patch.push(PatchOperation::Remove { path: path.clone() }),
                }
                path.truncate(parent);
            }
        }
        _ if before == after => {}
        _ => patch.push(PatchOperation::Replace { path: path.clone(), value: after.to_value() }),
    }
}
