//! Follows a rule's path through the schema, to the step at which the schema has no place for it.

use itertools::Itertools;

use crate::rules::query::steps::PathStep;
use crate::schema::{Cursor, Schema};
use crate::support::spelling::{alike, as_hint};

/// Wildcards in a row multiply the places of a recursive schema.
const MOST_PLACES: usize = 10_000;

/// The step at which a path leaves the schema.
pub(super) struct Stray<'p, 's> {
    /// The steps before it.
    pub way: &'p [PathStep],
    /// `None` for an index or a wildcard.
    pub key: Option<&'p str>,
    pub is_last: bool,
    /// The field there that the key nearly spells.
    pub near: Option<&'s str>,
    /// That field holds an object or a list.
    pub is_near_a_container: bool,
    /// The place is a list, whose items have the key.
    pub is_key_of_items: bool,
    /// No valid document has such a step.
    pub is_forbidden: bool,
    /// The fields that the schema names there.
    pub fields: Vec<&'s str>,
}

/// The places that a path leads to.
pub(super) fn follow<'p, 's>(
    schema: &'s Schema,
    path: &'p [PathStep],
) -> Result<Vec<Cursor<'s>>, Stray<'p, 's>> {
    let mut places = vec![schema.top()];
    for (index, step) in path.iter().enumerate() {
        let key = if let PathStep::Key(key) = step { Some(key.as_str()) } else { None };
        let fields: Vec<_> = places.iter().flat_map(Cursor::fields).unique().collect();
        let near = key.filter(|key| !fields.contains(key)).and_then(|key| {
            let respelled = fields.iter().copied().find(|field| alike(field, key));
            respelled.or_else(|| schema.words.nearest(key, fields.iter().copied()))
        });
        let next: Vec<_> = match step {
            // A map takes any key, but that a wildcard also finds some map does not excuse a slip.
            PathStep::Key(_) if near.is_some() && places.len() > 1 => Vec::new(),
            PathStep::Key(name) => {
                places.iter().filter(|place| place.declares(name)).map(|place| place.child(key, 0)).collect()
            }
            PathStep::Item => places.iter().flat_map(Cursor::items).collect(),
            PathStep::Any => places.iter().flat_map(Cursor::children).take(MOST_PLACES).collect(),
            PathStep::Below => Cursor::with_descendants(places.clone()),
        };
        if next.is_empty() {
            let in_items =
                |key| places.iter().flat_map(Cursor::items).any(|item| item.fields().contains(&key));
            return Err(Stray {
                way: &path[..index],
                is_last: index + 1 == path.len(),
                near,
                is_near_a_container: places
                    .iter()
                    .filter(|place| near.is_some_and(|near| place.declares(near)))
                    .map(|place| place.child(near, 0))
                    .any(|field| field.takes_object() || field.takes_list()),
                is_key_of_items: fields.is_empty() && key.is_some_and(in_items),
                is_forbidden: key.is_none_or(|key| !places.iter().any(|place| place.allows_key(key))),
                key,
                fields,
            });
        }
        places = next;
    }
    Ok(places)
}

pub(super) fn written(path: &[PathStep]) -> String {
    format!("${}", path.iter().format(""))
}

impl Stray<'_, '_> {
    /// The key of the value in which the path strays.
    pub fn holder(&self) -> Option<&str> {
        self.way.iter().rev().find_map(|step| if let PathStep::Key(key) = step { Some(&**key) } else { None })
    }

    /// What the schema has there instead.
    pub fn describe(&self) -> String {
        let place = written(self.way.strip_suffix(&[PathStep::Below]).unwrap_or(self.way));
        match (self.key, self.near) {
            (Some(key), _) if self.is_key_of_items => {
                format!("`{place}` is a list; did you mean `{place}[*].{key}`?")
            }
            (Some(key), _) if self.fields.is_empty() => {
                format!("`{place}` is not an object with a key `{key}`")
            }
            (Some(key), Some(_)) => format!("the schema has no `{key}` in `{place}`{}", as_hint(self.near)),
            (Some(key), None) => {
                let fields =
                    self.fields.iter().take(12).chain((self.fields.len() > 12).then_some(&"…")).join(", ");
                format!("the schema has no `{key}` in `{place}`, only {fields}")
            }
            (None, _) => format!("`{place}` is not a list"),
        }
    }
}
