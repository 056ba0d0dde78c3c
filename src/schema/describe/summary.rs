//! What a schema allows at one place, in few words.

use serde_json::Value;

use crate::schema::Schema;
use crate::schema::shape::{Kinds, Shape, ShapeId};
use crate::support::text::clip;

pub(in crate::schema) const ANY_VALUE: &str = "any value";

/// Options as a model should write them, cut short if there are very many.
pub(in crate::schema) fn list_options<'v>(options: impl IntoIterator<Item = &'v Value>) -> String {
    let is_word = |text: &&str| text.starts_with(char::is_alphabetic) && !text.contains(',');
    let written = options
        .into_iter()
        .take(200)
        .map(|option| option.as_str().filter(is_word).map_or_else(|| option.to_string(), Into::into));
    clip(&written.collect::<Vec<_>>().join(", "), 400).into_owned()
}

impl Schema {
    pub(super) fn bounds(&self, shape: &Shape, least: &str, most: &str, unit: &str) -> String {
        match (self.keyword(shape, least), self.keyword(shape, most)) {
            (Some(least), Some(most)) if unit.is_empty() => format!(" from {least} to {most}"),
            (Some(least), Some(most)) => format!(" of {least} to {most}{unit}"),
            (Some(least), None) => format!(" of at least {least}{unit}"),
            (None, Some(most)) => format!(" of at most {most}{unit}"),
            (None, None) => String::new(),
        }
    }

    /// What may stand at a place, such as `an integer from 1 to 250`.
    pub(in crate::schema) fn summary(&self, id: ShapeId) -> String {
        self.shapes[id].summary.get_or_init(|| self.summarize(id)).clone()
    }

    fn summarize(&self, id: ShapeId) -> String {
        let branches = self.variants(id).filter(|shape| !shape.is_bare_union() || shape.options.is_some());
        let mut summaries: Vec<String> = Vec::new();
        for summary in branches.flat_map(|shape| self.summaries(shape)) {
            if summaries.len() < 100 && !summaries.contains(&summary) {
                summaries.push(summary);
            }
        }
        if summaries.is_empty() { ANY_VALUE.into() } else { clip(&summaries.join(" or "), 500).into_owned() }
    }

    fn summaries(&self, shape: &Shape) -> Vec<String> {
        match shape.options.as_ref().map(|options| &options.values[..]) {
            Some([only]) => return vec![list_options([only])],
            Some(options) => return vec![format!("one of {}", list_options(options))],
            None if shape.kinds == Kinds::ALL => return Vec::new(),
            None => {}
        }
        let words = |lead: &str, keyword: &str| match self.keyword(shape, keyword) {
            Some(Value::String(text)) => format!(" {lead} {text}"),
            Some(other) => format!(" {lead} {other}"),
            None => String::new(),
        };
        let number = |noun: &str| {
            let open_ends = words("above", "exclusiveMinimum") + &words("below", "exclusiveMaximum");
            format!("{noun}{}{open_ends}", self.bounds(shape, "minimum", "maximum", ""))
        };
        let string = || {
            let form = words("in the format", "format") + &words("matching", "pattern");
            format!("a string{}{form}", self.bounds(shape, "minLength", "maxLength", " characters"))
        };
        let each: [(bool, &dyn Fn() -> String); 7] = [
            (shape.kinds.has(Kinds::STRING), &string),
            (shape.kinds.has(Kinds::FRACTION), &|| number("a number")),
            (shape.kinds.has(Kinds::INTEGER) && !shape.kinds.has(Kinds::FRACTION), &|| number("an integer")),
            (shape.kinds.has(Kinds::BOOLEAN), &|| "true or false".into()),
            (shape.kinds.has(Kinds::LIST), &|| {
                format!("a list{}", self.bounds(shape, "minItems", "maxItems", " items"))
            }),
            (shape.kinds.has(Kinds::OBJECT), &|| {
                let required: Vec<_> = shape.fields().filter(|key| shape.properties[*key].required).collect();
                let some: Vec<_> = shape.fields().take(4).collect();
                match (required.is_empty(), some.is_empty()) {
                    (false, _) => format!("an object with {}", required.join(", ")),
                    (_, false) => format!("an object with keys such as {}", some.join(", ")),
                    _ => "an object".into(),
                }
            }),
            (shape.kinds.has(Kinds::NULL), &|| "null".into()),
        ];
        each.into_iter().filter(|(allowed, _)| *allowed).map(|(_, summary)| summary()).collect()
    }

    pub(in crate::schema) fn description(&self, id: ShapeId) -> Option<&str> {
        self.keyword(&self.shapes[id], "description")?.as_str()?.lines().next()
    }
}
