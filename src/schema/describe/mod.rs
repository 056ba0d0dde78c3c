//! Describes a schema for a prompt, in fewer tokens than its JSON takes.

mod field_names;
mod form;
mod outline;
mod remarks;
pub(super) mod summary;

use foldhash::HashMap;

use super::shape::{Shape, ShapeId};

/// Stands in the form for any key of a map.
pub(crate) const OWN_KEY: &str = "<key>";
/// In bytes. A longer description is cut; a retry prompt still explains any field that the reply gets wrong.
const LONGEST: usize = 200_000;
/// Past this many bytes, an object that was shown once is only referred to.
const MOST_WITH_REPEATS: usize = 4000;
const DEEPEST: usize = 48;

/// The objects that have been shown, so that a recursive or repetitive schema stays short.
#[derive(Default)]
struct Shown {
    /// By its fields: where an object was first shown, and whether it is still open.
    objects: HashMap<Vec<(String, ShapeId)>, (String, bool)>,
    bytes: usize,
}

impl Shown {
    fn fields(shape: &Shape) -> Vec<(String, ShapeId)> {
        shape.properties.iter().map(|(key, property)| (key.clone(), property.shape)).collect()
    }

    /// The error names where the object was shown before, if it should not be shown again.
    fn open(&mut self, shape: &Shape, path: &[&str]) -> Result<(), String> {
        let name = || if path.is_empty() { "the top level".into() } else { format!("`{}`", path.join(".")) };
        let is_new = !self.objects.contains_key(&Self::fields(shape));
        let (first, is_open) = self.objects.entry(Self::fields(shape)).or_insert_with(|| (name(), false));
        if *is_open || !is_new && self.bytes > MOST_WITH_REPEATS {
            return Err(first.clone());
        }
        *is_open = true;
        Ok(())
    }

    fn close(&mut self, shape: &Shape) {
        self.objects.entry(Self::fields(shape)).and_modify(|(_, is_open)| *is_open = false);
    }
}
