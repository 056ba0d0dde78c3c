//! Finds habits in a rejected reply that has no correction. The only evidence is then how a name is spelled.

use itertools::Itertools;
use serde_json::Value;

use super::difference::child;
use super::habit::{Action, Step, Trail};
use super::same_name::is_same_name;
use super::sightings::{Sighting, Sign};
use crate::document::DocumentPack;
use crate::report::{Code, Problem};

pub(super) fn in_problem(pack: &DocumentPack, draft: &Value, problem: &Problem) -> Option<Sighting> {
    let (schema, node) = (&pack.schema, draft.pointer(&problem.pointer));
    let is_same_name =
        |written: &str, proper: &str, context: &[&str]| is_same_name(written, proper, context, &schema.words);
    let trail = Trail::new(schema, draft, &problem.pointer);
    let depth = trail.steps.len().saturating_sub(1);
    let key_of = |step: &'_ Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
    // An item of a list is described by the list's key, and the root by the schema's title.
    let owner = trail.steps[..depth].iter().rev().find_map(key_of);
    let (owner, last) =
        (owner.as_deref().or(schema.source()["title"].as_str()), trail.steps.last().and_then(key_of));
    let options = trail.cursor().options().unwrap_or_default();
    if problem.is(Code::Option) {
        let (from, context) = (node?.as_str()?, Vec::from_iter(last.as_deref().or(owner)));
        let to = only(
            options
                .iter()
                .filter_map(|option| option.as_str())
                .filter(|option| is_same_name(from, option, &context)),
        )?;
        return Some(Sighting::new(pack, &trail, node?, depth, Action::Map(to.into()), Sign::Name));
    }
    let (key, above, context) = (&*last?, problem.pointer.rsplit_once('/')?.0, owner.as_slice());
    let (object, named): (_, Vec<_>) =
        (draft.pointer(above)?.as_object()?, trail.parent()?.fields().collect());
    let (from, to) = if problem.is(Code::Required) && node.is_none() {
        let unknown = || object.keys().map(String::as_str).filter(|key| !named.contains(key));
        // Whatever its name, a key that holds one of the missing field's own options stands for that field.
        let holds_option = |from: &&str| object[*from].is_string() && options.contains(&&object[*from]);
        let respelled = only(unknown().filter(|from| is_same_name(from, key, context)));
        (respelled.or_else(|| only(unknown().filter(holds_option)))?, key)
    } else {
        let absent = named.iter().copied().filter(|name| !object.contains_key(*name));
        (
            Some(key).filter(|key| !named.contains(key))?,
            only(absent.filter(|name| is_same_name(key, name, context)))?,
        )
    };
    // `desc` is no alias where the schema has `descending` as well as `description`.
    let is_clear = named.iter().all(|other| *other == to || !is_same_name(from, other, context));
    let (trail, rename) = (
        Trail::new(schema, draft, &child(above, from)),
        Action::Move { levels_up: 1, keys: vec![to.into()] },
    );
    let is_undeclared = !trail.parent()?.declares(from);
    (is_clear && is_undeclared).then_some(Sighting::new(
        pack,
        &trail,
        object.get(from)?,
        depth,
        rename,
        Sign::Name,
    ))
}

fn only<'n>(mut names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    names.all_equal_value().ok()
}
