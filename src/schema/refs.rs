//! Resolves `$ref` inside one schema document, to JSON Pointers into it.

use foldhash::HashMap;
use serde_json::Value;

use crate::tree::push_token;

#[derive(Debug, Default)]
pub(super) struct Refs {
    /// The pointer of each subschema that has an `$id`, by that id.
    resources: Vec<(String, String)>,
    anchors: HashMap<String, String>,
}

impl Refs {
    pub fn index(schema: &Value) -> Self {
        let mut refs = Self::default();
        refs.visit(schema, &mut String::new());
        refs
    }

    fn visit(&mut self, value: &Value, pointer: &mut String) {
        let parent = pointer.len();
        for (key, member) in value.as_object().into_iter().flatten() {
            match (key.as_str(), member.as_str()) {
                ("$id", Some(id)) if !id.starts_with('#') => {
                    self.resources.push((id.trim_end_matches('#').into(), pointer.clone()))
                }
                ("$id" | "$anchor" | "$dynamicAnchor", Some(name)) => {
                    self.anchors
                        .entry(name.trim_start_matches('#').into())
                        .or_insert_with(|| pointer.clone());
                }
                (_, None) => {
                    push_token(pointer, key);
                    self.visit(member, pointer);
                    pointer.truncate(parent);
                }
                _ => {}
            }
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            push_token(pointer, &index.to_string());
            self.visit(item, pointer);
            pointer.truncate(parent);
        }
    }

    /// Where the subschema at `from` refers to, if it has a reference that stays in the document.
    pub fn target(&self, subschema: &Value, from: &str) -> Option<String> {
        let reference =
            ["$ref", "$dynamicRef", "$recursiveRef"].iter().find_map(|key| subschema.get(key)?.as_str())?;
        let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.anchors.get(fragment).cloned();
        }
        let base = if resource.is_empty() {
            let enclosing = self.resources.iter().filter(|(_, at)| {
                from.strip_prefix(at).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            });
            enclosing.map(|(_, at)| at.as_str()).max_by_key(|at| at.len()).unwrap_or_default()
        } else {
            let is_tail = |long: &str, short: &str| {
                long.strip_suffix(short.trim_start_matches('/')).is_some_and(|head| head.ends_with('/'))
            };
            &self
                .resources
                .iter()
                .find(|(id, _)| id == resource || is_tail(id, resource) || is_tail(resource, id))?
                .1
        };
        Some(format!("{base}{}", percent_decode(fragment)))
    }
}

fn percent_decode(fragment: &str) -> String {
    let mut pieces = fragment.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
