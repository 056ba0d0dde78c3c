//! The schema as one line for each field, indented as YAML is.

use std::fmt::Write;

use itertools::Itertools;

use super::{DEEPEST, LONGEST, Shown};
use crate::schema::Schema;
use crate::schema::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::support::text::clip;
use crate::syntax::SchemaHints;

struct Writer<'s> {
    schema: &'s Schema,
    shown: Shown,
    path: Vec<&'s str>,
    open: Vec<ShapeId>,
    text: String,
}

impl Schema {
    pub fn outline(&self) -> String {
        let (shown, path, open, text) = Default::default();
        let mut writer = Writer { schema: self, shown, path, open, text };
        let notes = writer.notes(self.root);
        let root = &self.shapes[self.root];
        if root.properties.is_empty() || self.root_is_list() {
            writer.line(0, &format!("The whole document is {}{notes}.", self.summary(self.root)));
        } else if self.keyword(root, "description").is_some() || !self.remarks(root).is_empty() {
            writer.line(0, notes.trim());
        }
        writer.inside(self.root, 0);
        clip(writer.text.trim_end(), LONGEST).into_owned()
    }
}

impl<'s> Writer<'s> {
    fn line(&mut self, indent: usize, line: &str) {
        _ = writeln!(self.text, "{:indent$}{line}", "");
        self.shown.bytes = self.text.len();
    }

    fn notes(&self, id: ShapeId) -> String {
        let of_shape = |(index, shape): (usize, &Shape)| {
            let mut words = self.schema.meaning(shape, self.path.last().unwrap_or(&""));
            words.extend(self.schema.remarks(shape));
            let lead = match shape.options.as_ref().map(|options| &options.values[..]) {
                Some([only]) if index > 0 => format!("{only}: "),
                _ => String::new(),
            };
            (!words.is_empty()).then(|| lead + &words.join("; "))
        };
        let notes = self.schema.variants(id).enumerate().filter_map(of_shape).join("; ");
        if notes.is_empty() { notes } else { format!(" ({notes})") }
    }

    fn entry(&mut self, lead: &str, id: ShapeId, indent: usize) {
        let shape = &self.schema.shapes[id];
        let summary = self.schema.summary(id);
        let mut lists = self.schema.variants(id).flat_map(|shape| &shape.options).peekable();
        let summary = match shape.kinds == Kinds::OBJECT && !shape.properties.is_empty() {
            true => String::new(),
            false if self.schema.forbids(id) => " not allowed".into(),
            // A summary cuts a long list of options short, and a prompt needs them all.
            false if summary.contains('…') && lists.peek().is_some() => {
                format!(" one of {}", lists.flat_map(|options| &options.values).join(", "))
            }
            false => format!(" {summary}"),
        };
        self.line(indent, &format!("{lead}:{summary}{}", self.notes(id)));
        self.inside(id, indent + 2);
    }

    fn inside(&mut self, id: ShapeId, indent: usize) {
        let visits = self.open.iter().filter(|open| **open == id).count();
        if visits > 1 || self.open.len() > DEEPEST || self.text.len() > LONGEST {
            return;
        }
        self.open.push(id);
        let variants: Vec<_> = self.schema.variants(id).filter(|shape| shape.has_children()).collect();
        for shape in &variants {
            if variants.len() > 1 {
                self.line(indent, "either:");
            }
            let indent = if variants.len() > 1 { indent + 2 } else { indent };
            self.fields(shape, indent);
            for (pattern, id) in &shape.patterns {
                self.entry(&format!("each key matching {}", pattern.source), *id, indent);
            }
            if let Some(id) = shape.others.filter(|id| *id != ANYTHING) {
                self.entry("each key of your own", id, indent);
            }
            for (at, id) in shape.first_items.iter().enumerate() {
                self.entry(&format!("item {}", at + 1), *id, indent);
            }
            if !self.schema.shapes[shape.items].properties.is_empty() && self.notes(shape.items).is_empty() {
                self.inside(shape.items, indent);
            } else if shape.items != ANYTHING {
                self.entry("each item", shape.items, indent);
            }
        }
        self.open.pop();
    }

    fn fields(&mut self, shape: &'s Shape, indent: usize) {
        if shape.properties.is_empty() {
            return;
        }
        if let Err(first) = self.shown.open(shape, &self.path) {
            return self.line(indent, &format!("(the same fields as {first})"));
        }
        for (key, property) in &shape.properties {
            self.path.push(key);
            let required = if property.required { " (required)" } else { "" };
            self.entry(&format!("{key}{required}"), property.shape, indent);
            self.path.pop();
        }
        self.shown.close(shape);
    }
}
