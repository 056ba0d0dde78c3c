//! The RFC 6902 patch between two trees.

use super::{Data, Node, push_index, push_token};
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
            let mut kept = 0;
            for (position, member) in old.iter().enumerate() {
                let in_place = new.at(position).filter(|now| now.key() == member.key());
                let now = in_place.or_else(|| new.namesake(member)).map(|now| &now.value);
                kept += usize::from(now.is_some());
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
            for member in new.iter().filter(|member| old.namesake(member).is_none()).take(new.len() - kept) {
                push_token(path, member.key());
                patch.push(PatchOperation::Add { path: path.clone(), value: member.value.to_value() });
                path.truncate(parent);
            }
        }
        (Data::List(old), Data::List(new)) => {
            for index in 0..old.len().max(new.len()) {
                if old.get(index).is_some_and(|was| !was.is_container() && new.get(index) == Some(was)) {
                    continue;
                }
                push_index(path, index.min(new.len()));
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
