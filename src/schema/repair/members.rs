//! The repairs of an object's members: the spelling of keys, and nulls that stand for absence.

use serde_json::Value;

use super::{AlreadyTried, Coercer, Coercion};
use crate::report::{Action, Code, Grade, Place};
use crate::schema::shape::{Kinds, Shape, symbols};
use crate::tree::{Data, Object, Sections, push_token};

impl Coercer<'_> {
    pub(super) fn visit_members(&mut self, object: &mut Object<'_>, shape: &Shape) {
        let named = shape.named_members(object);
        if named.is_none() && !shape.properties.is_empty() {
            self.respell_keys(object, shape);
        }
        let has_all_fields =
            named.is_some() && object.len() == shape.properties.len() && shape.notes.aliases.is_empty();
        let (parent, focus, mut removed) = (self.pointer.len(), self.focus, false);
        for position in 0..object.len() {
            let Some(member) = object.at(position) else { break };
            if parent == 0 && member.value.is_container() && !self.sections.has(member) {
                continue;
            }
            let id = named.as_ref().map_or_else(|| shape.member(member.key()), |ids| ids[position]);
            if member.value.is_null()
                && let Some(next) = object.at(position + 1)
            {
                self.refuse_lost_indentation(member, next, shape);
            }
            if !has_all_fields || removed {
                self.refuse_swallowed_key(object, position, shape);
            }
            if !self.needs_visit(&member.value, id, focus) {
                continue;
            }
            push_token(&mut self.pointer, member.key());
            self.focus = focus.on_member(member.key());
            let may_go = member.value.is_null()
                && self.may(Coercion::Nulls)
                && shape.properties.get(member.key()).is_some_and(|property| !property.required);
            let Some(value) = object.value_mut(position) else { break };
            self.visit(value, id, AlreadyTried::default());
            let field = &self.schema.shapes[id];
            if may_go && value.is_null() && !field.kinds.has(Kinds::NULL) {
                let message = "null is not allowed here, and without the key its default applies; give a value, \
                               or leave the key out if you mean the default";
                let grade = match field.notes.has_default {
                    true => self.doubt(Code::NullForDefault, value, message.into()),
                    false => Grade::Safe,
                };
                self.record(Code::NullForOptional, Action::Remove, value, [Value::Null, Value::Null], grade);
                (value.data, removed) = (Data::Gone, true);
            }
            self.pointer.truncate(parent);
        }
        self.focus = focus;
        if removed {
            object.retain(|value| !value.is_gone());
        }
    }

    fn respell_keys(&mut self, object: &mut Object<'_>, shape: &Shape) {
        let mut renamed = false;
        for position in 0..object.len() {
            let Some(member) = object.at(position) else { break };
            let key = member.key();
            if shape.reads(key) {
                continue;
            }
            let proper = shape.key_spellings.of(key).filter(|proper| self.may_respell(key, proper, shape));
            let grade = proper.and_then(|proper| symbols::grade(key, proper, false));
            let Some((proper, grade)) = proper.zip(grade) else {
                self.has_unnamed_key = true;
                self.warn_of_near_miss(member, object, shape);
                continue;
            };
            let (place, before) = (self.place_of(proper, member.at), Value::from(key));
            renamed = true;
            if let Err(clash) = object.rename(position, proper) {
                clash.report(None, Place { pointer: self.pointer.clone(), ..place }, self.findings);
                continue;
            }
            if grade == Grade::Assumed {
                self.findings.warn(Code::SymbolSpelling, place.clone(), symbols::question(&before, proper));
            }
            let keys = [before, proper.into()];
            self.findings.repaired(Code::KeySpelling, Action::Rename, place, keys, grade);
        }
        if renamed {
            self.sections = Sections::ALL;
            object.retain(|value| !value.is_gone());
        }
    }

    /// A key is respelled if the document was rejected at either spelling, or if nothing would read it as it is.
    fn may_respell(&self, key: &str, proper: &str, Shape { notes, .. }: &Shape) -> bool {
        let is_unread =
            || !notes.takes_any_key && (notes.drops_other_keys || !self.schema.all_keys.has_exactly(key));
        self.allowed.has(Coercion::Keys)
            && ([key, proper].iter().any(|key| self.focus.on_member(key).is_here) || is_unread())
    }
}
