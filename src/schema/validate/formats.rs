//! The values of `format` that are checked, and what each looks like.

use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::json;

use super::bridge::{Tree, View};
use crate::tree::Data;

pub(super) fn example(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2031-12-25",
        "time" => "14:30:00",
        "date-time" => "2031-12-25T14:30:00",
        "duration" => "P1DT2H30M",
        "email" | "idn-email" => "name@example.org",
        "hostname" | "idn-hostname" => "www.example.org",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "uri" | "iri" => "https://example.org/page",
        "uri-reference" | "iri-reference" => "/docs/page",
        "uri-template" => "https://example.org/{id}",
        "uuid" => "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b",
        "json-pointer" => "/items/0",
        "relative-json-pointer" => "1/name",
        "regex" => "^[a-z]+$",
        _ => return None,
    })
}

/// A format of dates or times.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::schema) enum Temporal {
    Date,
    Time,
    DateTime,
}

impl Temporal {
    pub const ALL: [(&str, Self); 3] =
        [("date", Self::Date), ("time", Self::Time), ("date-time", Self::DateTime)];

    /// Whether `text` has this format. Models, like Pydantic, write local times without an offset.
    pub fn holds(self, text: &str) -> bool {
        static STRICT: LazyLock<[Option<Validator<Tree>>; 3]> = LazyLock::new(|| {
            let options = jsonschema::options_for::<Tree>().should_validate_formats(true);
            Temporal::ALL.map(|(format, _)| options.build(&json!({"format": format})).ok())
        });
        let is_valid = |text: &str| {
            let node = Data::String(text.into()).into();
            STRICT[self as usize].as_ref().is_none_or(|strict| strict.is_valid(View::of(&node)))
        };
        is_valid(text) || self != Self::Date && is_valid(&[text, "Z"].concat())
    }
}
