//! One call in JSON: the object around a tool's name and its arguments.

use std::ops::Range;

use super::{Arguments, Call};
use crate::support::text::clip;
use crate::syntax::Vocabulary;
use crate::syntax::parsed::{Notes, Parsed, Unreadable};
use crate::tree::{Data, Member, Node, Object, Origin};

/// Of two that one call has, the first is the one that its result must name.
const ID_KEYS: &[&str] = &["call_id", "tool_call_id", "toolCallId", "toolUseId", "id"];
/// Under these, providers put the call itself.
const INNER_KEYS: &[&str] = &["function", "functionCall", "function_call", "toolUse", "tool_call"];
const IDLE_KEYS: &[&str] = &["type", "index", "thoughtSignature", "thought_signature"];

fn id_of(object: &Object<'_>) -> Option<String> {
    let id =
        ID_KEYS.iter().find_map(|key| object.get(key).filter(|id| !id.is_null() && !id.is_container()))?;
    Some(id.as_str().map_or_else(|| id.to_value().to_string(), Into::into))
}

fn is_inner(member: &Member<'_>) -> bool {
    INNER_KEYS.contains(&member.key()) && member.value.as_object().is_some()
}

fn is_among(keys: &[String], member: &Member<'_>) -> bool {
    keys.iter().any(|key| key == member.key())
}

/// Whether `node` has both parts of a call, and so is one whatever it names.
pub(crate) fn has_form_of_call(node: &Node<'_>, vocabulary: &Vocabulary) -> bool {
    let (forms, members) = (&vocabulary.calls, || node.as_object().into_iter().flat_map(Object::iter));
    members().any(|member| is_inner(member) && member.value.get("name").is_some())
        || members().any(|member| is_among(&forms.name_keys, member))
            && members().any(|member| is_among(&forms.argument_keys, member))
}

/// Takes the notes on the arguments out of `notes`.
pub(super) fn call_of<'a>(node: Node<'a>, notes: &mut Notes, vocabulary: &Vocabulary) -> Call<'a> {
    let mut call =
        Call { id: None, name: String::new(), at: node.origin.at(), arguments: Ok(Arguments::none()) };
    let (at, found) = (node.origin.start as usize, node.describe());
    let mut parts = Parts::default();
    if let Data::Object(object) = node.data {
        parts.gather(object, vocabulary);
    }
    call.id = parts.id;
    // The list of tools decides what a name means, backslashes and all.
    parts.escaped_names.into_iter().for_each(|span| _ = notes.take_within(span));
    call.name = parts.names.first().cloned().unwrap_or_default();
    let fault = |message: String| Err(Unreadable::syntax(at, message));
    call.arguments = match (parts.stray, parts.arguments.pop()) {
        _ if call.name.is_empty() => fault(format!("found {found}, which names no tool")),
        _ if parts.names.iter().any(|other| *other != call.name) => fault("the call names two tools".into()),
        _ if !parts.arguments.is_empty() => fault("the call has two sets of arguments; give one".into()),
        (Some(key), _) => {
            fault(format!("`{}` stands beside the name; put each argument under `arguments`", clip(&key, 40)))
        }
        (_, None) => Ok(Arguments::none()),
        (_, Some(root)) => Ok(match root.as_str() {
            Some(text) if text.trim().is_empty() || text.trim() == "null" => Arguments::none(),
            Some(text) => Arguments::Encoded(text.into()),
            None => {
                let span = root.origin.start as usize..root.origin.end as usize;
                Arguments::Parsed(Parsed { notes: notes.take_within(span.clone()), root, span })
            }
        }),
    };
    call
}

#[derive(Default)]
struct Parts<'a> {
    id: Option<String>,
    names: Vec<String>,
    escaped_names: Vec<Range<usize>>,
    arguments: Vec<Node<'a>>,
    /// A key that may be an argument.
    stray: Option<String>,
}

impl<'a> Parts<'a> {
    fn gather(&mut self, object: Object<'a>, vocabulary: &Vocabulary) {
        let forms = &vocabulary.calls;
        self.id = self.id.take().or_else(|| id_of(&object));
        // Providers add keys of their own, but never leave the arguments out for them.
        let is_providers = self.id.is_some()
            && object.iter().any(|member| is_inner(member) || is_among(&forms.argument_keys, member));
        for member in object.into_iter().filter(|member| !member.value.is_null()) {
            let is_known = ID_KEYS.contains(&member.key()) || IDLE_KEYS.contains(&member.key());
            if is_inner(&member) {
                if let Data::Object(inner) = member.value.data {
                    self.gather(inner, vocabulary);
                }
            } else if let Some(name) = member.value.as_str().filter(|_| is_among(&forms.name_keys, &member)) {
                let Origin { start, end, .. } = member.value.origin;
                self.escaped_names.extend(name.contains('\\').then_some(start as usize..end as usize));
                self.names.push(name.into());
            } else if is_among(&forms.argument_keys, &member) {
                self.arguments.push(member.value);
            } else if !is_known && !is_providers {
                self.stray.get_or_insert_with(|| member.key().into());
            }
        }
    }
}
