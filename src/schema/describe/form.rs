//! The schema as a JSON document with types for values, and comments for all else.

use itertools::Itertools;
use serde_json::Value;

use super::{DEEPEST, LONGEST, OWN_KEY, Shown};
use crate::schema::Schema;
use crate::schema::shape::{ANYTHING, Kinds, Shape, ShapeId};
use crate::schema::validate::formats::Temporal;
use crate::support::text::clip;

/// The text for one value, and the comments above it.
#[derive(Default)]
struct Rendered {
    text: String,
    comments: Vec<String>,
}

impl Rendered {
    /// Takes over the comments of `inner`, under the heading `lead`, and returns its text.
    fn absorb(&mut self, lead: &str, inner: Self) -> String {
        if !inner.comments.is_empty() {
            self.comments.push(format!("{lead}: {}", inner.comments.join("; ")));
        }
        inner.text
    }
}

struct Writer<'s> {
    schema: &'s Schema,
    offers_null: bool,
    /// If any are given, only the fields on these paths and below them are shown.
    only: &'s [Vec<String>],
    shown: Shown,
    path: Vec<&'s str>,
    open: Vec<ShapeId>,
    indent: usize,
}

impl Schema {
    /// With `offers_null`, an optional field may be null, which is then read as its absence.
    pub fn form(&self, offers_null: bool) -> String {
        self.form_of(offers_null, &[])
    }

    /// The same for just the fields at these paths of keys.
    pub fn form_of(&self, offers_null: bool, only: &[Vec<String>]) -> String {
        let (shown, path, open) = Default::default();
        let part = Writer { schema: self, offers_null, only, shown, path, open, indent: 0 }.render(self.root);
        let comments: String = part.comments.iter().map(|line| format!("// {line}\n")).collect();
        clip(&(comments + &part.text), LONGEST).into_owned()
    }
}

impl<'s> Writer<'s> {
    fn render(&mut self, id: ShapeId) -> Rendered {
        if self.open.len() > DEEPEST || self.shown.bytes > LONGEST {
            return Rendered { text: "any".into(), ..Rendered::default() };
        }
        let (schema, shape) = (self.schema, &self.schema.shapes[id]);
        if schema.forbids(id) {
            return Rendered { text: "<not allowed>".into(), ..Rendered::default() };
        }
        // A recursive object is shown as `<an object like …>`, which says more than this.
        if self.open.contains(&id) && shape.properties.is_empty() && !self.leads_to_object(id) {
            return Rendered { text: "<nested in the same way>".into(), ..Rendered::default() };
        }
        self.open.push(id);
        let mut comments = self.limits(shape);
        comments.extend(schema.meaning(shape, self.path.last().unwrap_or(&"")));
        comments.extend(schema.remarks(shape));
        let mut part = Rendered { text: String::new(), comments };
        let mut demands = Vec::new();
        if shape.is_concrete() || shape.has_children() {
            demands.push(self.own(shape, &mut part));
        }
        demands.extend(shape.unions.iter().map(|union| self.either(&union.branches, shape, &mut part)));
        part.text = demands.join(" and also ");
        self.shown.bytes += 8 + part.comments.iter().map(String::len).sum::<usize>();
        self.open.pop();
        part
    }

    fn leads_to_object(&self, id: ShapeId) -> bool {
        let has_fields = |id| self.schema.variants(id).any(|shape| !shape.properties.is_empty());
        let is_second_visit = self.open.iter().filter(|open| **open == id).count() == 1;
        is_second_visit && (has_fields(id) || self.schema.variants(id).any(|shape| has_fields(shape.items)))
    }

    fn either(&mut self, branches: &[ShapeId], outer: &'s Shape, part: &mut Rendered) -> String {
        let shapes = &self.schema.shapes;
        let is_lone = branches.iter().filter(|id| shapes[**id].kinds != Kinds::NULL).count() == 1;
        let mut texts = Vec::new();
        for id in branches {
            let mut branch = self.render(*id);
            if branch.text == "any" && outer.kinds != Kinds::ALL {
                branch.text = self.own(outer, &mut Rendered::default());
            }
            texts.push(match branch.text.split_once("{\n") {
                _ if is_lone => {
                    part.comments.append(&mut branch.comments);
                    branch.text
                }
                Some((before, after)) if !branch.comments.is_empty() => {
                    let (comment, indent) = (branch.comments.join("; "), self.indent + 2);
                    format!("{before}{{\n{:indent$}// {comment}\n{after}", "")
                }
                _ => part.absorb(&branch.text.clone(), branch),
            });
        }
        texts.iter().unique().join(" or ")
    }

    fn own(&mut self, shape: &'s Shape, part: &mut Rendered) -> String {
        if let Some(options) = &shape.options {
            let text = options.values.iter().join(" or ");
            self.shown.bytes += text.len();
            return text;
        }
        let kinds = match shape.kinds {
            Kinds::ALL if !shape.properties.is_empty() || shape.is_map() => Kinds::OBJECT,
            Kinds::ALL if shape.has_children() => Kinds::LIST,
            Kinds::ALL => return "any".into(),
            kinds => kinds,
        };
        let number = if kinds.has(Kinds::FRACTION) { "number" } else { "integer" };
        let mut texts = Vec::new();
        texts.extend(kinds.has(Kinds::OBJECT).then(|| self.object(shape, part)));
        texts.extend(kinds.has(Kinds::LIST).then(|| self.list(shape, part)));
        let scalars = [Kinds::INTEGER, Kinds::STRING, Kinds::BOOLEAN, Kinds::NULL].into_iter();
        let scalars = scalars.zip([number, "string", "boolean", "null"]);
        texts.extend(scalars.filter(|(kind, _)| kinds.has(*kind)).map(|(_, name)| name.into()));
        texts.join(" or ")
    }

    fn list(&mut self, shape: &Shape, part: &mut Rendered) -> String {
        let first = shape.first_items.iter().enumerate();
        let mut items: Vec<_> =
            first.map(|(at, id)| part.absorb(&format!("item {}", at + 1), self.render(*id))).collect();
        if items.is_empty() || shape.items != ANYTHING && !self.schema.forbids(shape.items) {
            items.extend([part.absorb("each item", self.render(shape.items)), "...".into()]);
        }
        format!("[{}]", items.join(", "))
    }

    fn object(&mut self, shape: &'s Shape, part: &mut Rendered) -> String {
        let patterns =
            shape.patterns.iter().map(|(pattern, id)| (format!("<key matching {}>", pattern.source), *id));
        let takes_others =
            |id: &ShapeId| *id != ANYTHING || shape.properties.is_empty() && shape.patterns.is_empty();
        let entries = patterns.chain(shape.others.filter(takes_others).map(|id| (OWN_KEY.into(), id)));
        let mut lines: Vec<_> = Vec::new();
        if !shape.properties.is_empty() {
            if let Err(first) = self.shown.open(shape, &self.path) {
                return format!("<an object like {first}>");
            }
            self.indent += 2;
            for (key, property) in &shape.properties {
                self.field(key, property.shape, property.required, &mut lines);
            }
        }
        for (key, id) in entries {
            lines.push(format!("\"{key}\": {}, ...", part.absorb("each value", self.render(id))));
        }
        if shape.properties.is_empty() {
            return format!("{{{}}}", lines.join(", "));
        }
        let indent = self.indent;
        let lines: String = lines.iter().map(|line| format!("{:indent$}{line}\n", "")).collect();
        self.indent -= 2;
        self.shown.close(shape);
        format!("{{\n{lines}{:1$}}}", "", self.indent)
    }

    fn field(&mut self, key: &'s str, id: ShapeId, is_required: bool, lines: &mut Vec<String>) {
        let is_on = |path: &Vec<String>| path.iter().zip(self.path.iter().chain([&key])).all(|(a, b)| a == b);
        if !self.only.is_empty() && !self.only.iter().any(is_on) {
            return;
        }
        self.path.push(key);
        let Rendered { text, mut comments } = self.render(id);
        self.path.pop();
        let shape = &self.schema.shapes[id];
        let adds_null =
            self.offers_null && !is_required && !shape.notes.has_default && !text.ends_with("null");
        comments.splice(..0, (!is_required).then(|| "optional".into()));
        lines.extend((!comments.is_empty()).then(|| format!("// {}", comments.join("; "))));
        let null = if adds_null && !text.ends_with("any") { " or null" } else { "" };
        lines.push(format!("{}: {text}{null},", Value::from(key)));
        self.shown.bytes += key.len() + 2 * self.indent;
    }

    fn limits(&self, shape: &Shape) -> Vec<String> {
        let format = match shape.notes.temporal {
            Some(Temporal::Date) => "YYYY-MM-DD".into(),
            Some(Temporal::Time) => "hh:mm:ss".into(),
            Some(Temporal::DateTime) => "YYYY-MM-DDThh:mm:ss, with the offset if it is known".into(),
            None => self.schema.words(shape, "format", "format"),
        };
        let all = [
            self.schema.bounds(shape, "minimum", "maximum", ""),
            self.schema.bounds(shape, "minLength", "maxLength", " characters"),
            self.schema.bounds(shape, "minItems", "maxItems", " items"),
            self.schema.words(shape, "above", "exclusiveMinimum"),
            self.schema.words(shape, "below", "exclusiveMaximum"),
            format,
            self.schema.words(shape, "matching", "pattern"),
        ];
        let given = all.iter().filter(|words| !words.is_empty());
        given.map(|words| words.trim_start().trim_start_matches("of ").into()).collect()
    }
}
