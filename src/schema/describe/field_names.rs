//! The schema as one line of its fields' names and options. It has no bounds or samples, which small models copy.

use itertools::Itertools;
use serde_json::Value;

use super::{DEEPEST, LONGEST};
use crate::schema::{Cursor, Schema};
use crate::support::text::clip;

impl Schema {
    /// As in `seat (aisle or window); legs (from, to)`.
    pub fn field_names(&self) -> String {
        let mut text = String::new();
        write_fields(&self.top(), &mut Vec::new(), &mut text);
        clip(&text, LONGEST).into_owned()
    }
}

/// `open` has the fields of the objects above, which a recursive schema comes back to.
fn write_fields<'s>(object: &Cursor<'s>, open: &mut Vec<Vec<&'s str>>, text: &mut String) {
    let (keys, separator) =
        (object.fields().unique().collect_vec(), if open.is_empty() { "; " } else { ", " });
    open.push(keys.clone());
    for (index, key) in keys.into_iter().enumerate() {
        text.extend([if index == 0 { "" } else { separator }, key]);
        let field = object.child(Some(key), 0);
        let inner = if field.takes_list() && !field.takes_object() { field.child(None, 0) } else { field };
        let below = inner.fields().unique().collect_vec();
        if let Some(options) = inner.options() {
            let written = |option: &Value| option.as_str().map_or_else(|| option.to_string(), Into::into);
            text.extend([" (", &options.into_iter().map(written).join(" or "), ")"]);
        } else if !below.is_empty() && !open.contains(&below) && open.len() < DEEPEST && text.len() < LONGEST
        {
            text.push_str(" (");
            write_fields(&inner, open, text);
            text.push(')');
        }
    }
    open.pop();
}
