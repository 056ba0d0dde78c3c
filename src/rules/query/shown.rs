//! Names a value in a message to a rule's author.

use crate::schema::Schema;
use crate::tree::{Data, Node};

/// A value in a few words. Any value may be a secret that is in the wrong place, so none is shown if there are any.
pub(in crate::rules) fn shown(node: Option<&Node<'_>>, schema: &Schema) -> String {
    match node.map(|node| (node, &node.data)) {
        None => "absent".into(),
        Some((_, Data::String(_))) if schema.has_secrets() => "a string".into(),
        Some((_, Data::Number(_))) if schema.has_secrets() => "a number".into(),
        Some((node, _)) => node.describe(),
    }
}
