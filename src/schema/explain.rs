//! Turns the validator's errors into problems that a model can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::Schema;
use super::bundle::target_of;
use super::outline::{ANY_VALUE, list_options};
use super::shape::ShapeId;
use crate::report::Code;
use crate::report::findings::{Place, ProblemList};
use crate::support::spelling::{hint, nearest};
use crate::support::text::clip;
use crate::tree::{Node, Style, push_token};

type Errors = [ValidationError<'static>];

impl Schema {
    /// Adds a problem for everything that the schema refuses, except where one is listed already.
    pub fn explain(&self, document: &Node<'_>, problems: &mut ProblemList) {
        let known = problems.iter().map(|(problem, _)| problem.pointer.clone()).collect();
        let known_offsets = problems.iter().filter_map(|(_, at)| at).collect();
        let mut explainer = Explainer { schema: self, document, problems, known, known_offsets };
        for error in self.validator.iter_errors(document) {
            explainer.explain(&error);
        }
    }

    /// The shape that the keyword of `error` belongs to.
    fn shape_of(&self, error: &ValidationError<'_>) -> Option<ShapeId> {
        let (location, _keyword) = error.schema_path().as_str().rsplit_once('/')?;
        self.shapes_by_location.get_or_init(|| self.locate_shapes()).get(location).copied()
    }

    /// For each subschema, the first shape that is written there, or else that refers to it.
    fn locate_shapes(&self) -> foldhash::HashMap<String, ShapeId> {
        let written = || {
            let shapes = self.shapes.iter().enumerate().rev();
            shapes.flat_map(|(id, shape)| shape.locations.iter().map(move |at| (at.clone(), id)))
        };
        let referring =
            written().filter_map(|(at, id)| Some((target_of(self.whole.pointer(&at)?)?.to_owned(), id)));
        referring.chain(written()).collect()
    }
}

struct Explainer<'e> {
    schema: &'e Schema,
    document: &'e Node<'e>,
    problems: &'e mut ProblemList,
    known: foldhash::HashSet<String>,
    /// A value keeps its offset when rules move it after a problem was listed.
    known_offsets: foldhash::HashSet<u32>,
}

impl Explainer<'_> {
    fn add(&mut self, code: Code, place: Place, message: String) {
        let is_moved_value = matches!(code, Code::Type | Code::Option | Code::Pattern)
            && place.at.is_some_and(|at| self.known_offsets.contains(&at));
        if !self.known.contains(&place.pointer) && !is_moved_value {
            self.problems.add(code, place, message);
        }
    }

    fn explain(&mut self, error: &ValidationError<'_>) {
        if self.problems.is_full() {
            return self.problems.count_one_more();
        }
        let path = self.document.path_to(error.instance_path().as_str());
        let (Some(node), place) = (self.document.descend(&path), self.document.place(&path)) else { return };
        let shape = self.schema.shape_of(error);
        let expected = || {
            let summary =
                shape.map(|shape| self.schema.summary(shape)).filter(|summary| summary != ANY_VALUE);
            summary.unwrap_or_else(|| format!("a value that meets {}", self.keyword_value(error)))
        };
        let (code, allowed) = match error.kind() {
            Kind::Required { property } => {
                return self.missing(node, place, property.as_str().unwrap_or_default(), shape);
            }
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                return unexpected.iter().for_each(|key| self.unknown_key(node, &place, key, shape));
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                return self.union(error, context, node, place);
            }
            Kind::Enum { options } => {
                return self.unknown_option(
                    node,
                    place,
                    &options.as_array().into_iter().flatten().collect::<Vec<_>>(),
                );
            }
            Kind::Constant { expected_value } => return self.unknown_option(node, place, &[expected_value]),
            Kind::Type { .. } if node.origin.style == Style::Unrepresentable => return,
            // The list of options says more than the type would.
            Kind::Type { .. } if shape.is_some_and(|shape| self.schema.shapes[shape].options.is_some()) => {
                return;
            }
            Kind::Type { .. } => (Code::Type, expected()),
            Kind::Minimum { .. }
            | Kind::Maximum { .. }
            | Kind::ExclusiveMinimum { .. }
            | Kind::ExclusiveMaximum { .. } => (Code::Range, expected()),
            Kind::Pattern { .. } | Kind::Format { .. } => {
                let in_words = shape
                    .and_then(|shape| self.schema.description(shape))
                    .map(|words| format!(" ({})", words.trim_end_matches('.')));
                (Code::Pattern, expected() + &in_words.unwrap_or_default())
            }
            Kind::MinLength { limit } => (Code::Length, format!("at least {limit} characters")),
            Kind::MaxLength { limit } => (Code::Length, format!("at most {limit} characters")),
            Kind::MinItems { limit } => (Code::Count, format!("at least {limit}")),
            Kind::MaxItems { limit } => (Code::Count, format!("at most {limit}")),
            Kind::AdditionalItems { limit } => (Code::Count, format!("at most {limit}")),
            Kind::MinProperties { limit } => (Code::Count, format!("at least {limit} keys")),
            Kind::MaxProperties { limit } => (Code::Count, format!("at most {limit} keys")),
            Kind::MultipleOf { multiple_of } => (Code::Range, format!("a multiple of {multiple_of}")),
            Kind::UniqueItems => (Code::Unique, "no item twice".into()),
            Kind::FalseSchema => (Code::Forbidden, "nothing here; leave it out".into()),
            Kind::Not { schema } => {
                (Code::Forbidden, format!("anything that does not match {}", clip(&schema.to_string(), 120)))
            }
            Kind::OneOfMultipleValid { .. } => (
                Code::Ambiguous,
                "a value that fits exactly one of the alternatives, but it fits several".into(),
            ),
            Kind::PropertyNames { error } => {
                (Code::UnknownKey, format!("other keys: {}", clip(&error.to_string(), 160)))
            }
            _ => (Code::Schema, format!("a value that meets {}", self.keyword_value(error))),
        };
        self.add(code, place, format!("found {}; expected {allowed}", node.describe()));
    }

    fn keyword_value(&self, error: &ValidationError<'_>) -> String {
        let value =
            self.schema.whole.pointer(error.schema_path().as_str()).map(Value::to_string).unwrap_or_default();
        format!("`{}` {}", error.kind().keyword(), clip(&value, 160))
    }

    fn missing(&mut self, object: &Node<'_>, mut place: Place, key: &str, shape: Option<ShapeId>) {
        let shape = shape.map(|shape| &self.schema.shapes[shape]);
        let expected = shape
            .map(|shape| format!("; expected {}", self.schema.summary(shape.member(key))))
            .unwrap_or_default();
        let unknown = object
            .children()
            .filter_map(|(key, _)| key)
            .filter(|key| shape.is_none_or(|shape| !shape.properties.contains_key(*key)));
        let near =
            nearest(key, unknown).map(|near| format!(" (is it `{}`?)", clip(near, 60))).unwrap_or_default();
        push_token(&mut place.pointer, key);
        self.add(Code::Required, place, format!("`{key}` is missing{near}{expected}"));
    }

    fn unknown_key(&mut self, object: &Node<'_>, place: &Place, key: &str, shape: Option<ShapeId>) {
        if self.problems.is_full() {
            return self.problems.count_one_more();
        }
        let named: Vec<_> = shape
            .into_iter()
            .flat_map(|shape| self.schema.shapes[shape].properties.keys())
            .map(String::as_str)
            .collect();
        let allowed = if named.is_empty() {
            String::new()
        } else {
            format!("; the keys are {}", clip(&named.join(", "), 300))
        };
        let mut place = place.clone();
        push_token(&mut place.pointer, key);
        place.at = object.as_object().and_then(|object| object.at(object.position(key)?)?.at).or(place.at);
        self.add(
            Code::UnknownKey,
            place,
            format!("`{}` is not allowed here{allowed}{}", clip(key, 60), hint(key, named)),
        );
    }

    fn unknown_option(&mut self, node: &Node<'_>, place: Place, options: &[&Value]) {
        let near = node
            .as_str()
            .map(|text| hint(text, options.iter().filter_map(|option| option.as_str())))
            .unwrap_or_default();
        let lead = if options.len() == 1 { "" } else { "one of " };
        self.add(
            Code::Option,
            place,
            format!(
                "found {}; expected {lead}{}{near}",
                node.describe(),
                list_options(options.iter().copied())
            ),
        );
    }

    /// Explains the branch that the value was most likely meant for.
    fn union(
        &mut self,
        error: &ValidationError<'_>,
        branches: &[Vec<ValidationError<'static>>],
        node: &Node<'_>,
        place: Place,
    ) {
        let here = error.instance_path().as_str();
        let is_here = |error: &ValidationError<'_>| error.instance_path().as_str() == here;
        let of_this_type = |errors: &&Errors| {
            !errors.iter().any(|error| is_here(error) && matches!(error.kind(), Kind::Type { .. }))
        };
        let possible: Vec<&Errors> = branches.iter().map(Vec::as_slice).filter(of_this_type).collect();
        if possible.is_empty() {
            let expected = self
                .schema
                .shape_of(error)
                .map_or_else(|| self.keyword_value(error), |shape| self.schema.summary(shape));
            return self.add(Code::Type, place, format!("found {}; expected {expected}", node.describe()));
        }
        let tags: Vec<_> = possible.iter().map(|errors| wrong_tag(errors, here)).collect();
        if let Some(Some((pointer, _))) = tags.first().filter(|_| tags.len() > 1)
            && tags.iter().all(|tag| tag.as_ref().is_some_and(|(other, _)| other == pointer))
        {
            let path = self.document.path_to(pointer);
            let options: Vec<_> = tags.iter().flatten().flat_map(|(_, options)| *options).collect();
            return self.unknown_option(
                self.document.descend(&path).unwrap_or(node),
                self.document.place(&path),
                &options,
            );
        }
        let lacking: Option<Vec<_>> = possible.iter().map(|errors| lacking_key(errors, here)).collect();
        if let Some(mut keys) = lacking.filter(|keys| keys.len() > 1) {
            keys.dedup();
            if keys.len() > 1 {
                return self.add(
                    Code::Required,
                    place,
                    format!(
                        "found {}; expected at least one of {}, not empty",
                        node.describe(),
                        keys.join(", ")
                    ),
                );
            }
        }
        let closest = possible.iter().zip(&tags).min_by_key(|(errors, tag)| (tag.is_some(), errors.len()));
        closest.into_iter().flat_map(|(errors, _)| *errors).for_each(|error| self.explain(error));
    }
}

/// The place and the options of a branch's tag, if the value or one of its members has another.
fn wrong_tag<'e>(errors: &'e Errors, here: &str) -> Option<(&'e str, &'e [Value])> {
    errors.iter().find_map(|error| {
        let pointer = error.instance_path().as_str();
        let levels_down = pointer.strip_prefix(here)?.matches('/').count();
        match error.kind() {
            Kind::Constant { expected_value } if levels_down <= 1 => {
                Some((pointer, std::slice::from_ref(&**expected_value)))
            }
            Kind::Enum { options } => options
                .as_array()
                .filter(|all| levels_down == 0 || levels_down == 1 && all.len() == 1)
                .map(|all| (pointer, &all[..])),
            _ => None,
        }
    })
}

/// The key whose absence, or emptiness, is all that is wrong in a branch.
fn lacking_key<'e>(errors: &'e Errors, here: &str) -> Option<&'e str> {
    let [error] = errors else { return None };
    let below = error.instance_path().as_str().strip_prefix(here)?;
    match error.kind() {
        Kind::Required { property } if below.is_empty() => property.as_str(),
        Kind::MinItems { limit: 1 } => below.strip_prefix('/'),
        _ => None,
    }
}
