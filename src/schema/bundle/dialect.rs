//! Translates a subschema of an older draft, or of OpenAPI's dialect, to draft 2020-12.

use jsonschema::Draft;
use serde_json::{Map, Value, json};

use super::add_to_all_of;
use super::keywords::{TYPES, is_check};

/// Whether `keyword` has any effect in a subschema of this draft.
pub(super) fn has_effect(keyword: &str, draft: Draft, is_beside_ref: bool) -> bool {
    let is_overridden = is_beside_ref && draft <= Draft::Draft7 && keyword != "$ref";
    draft.is_known_keyword(keyword) && !is_overridden || !is_check(keyword)
}

/// The old forms cannot be mistaken for new ones, so they are taken in any draft.
pub(super) fn modernize(mut subschema: Map<String, Value>, draft: Draft) -> Value {
    if matches!(draft, Draft::Draft6 | Draft::Draft7) {
        keep_content_checked(&mut subschema);
    }
    if let Some(Value::String(pattern)) = subschema.get_mut("pattern") {
        *pattern = with_plain_hyphens(pattern);
    }
    if let Some(Value::Object(patterns)) = subschema.get_mut("patternProperties") {
        *patterns =
            std::mem::take(patterns).into_iter().map(|(key, of)| (with_plain_hyphens(&key), of)).collect();
    }
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(is_exclusive) = subschema.get(exclusive).and_then(Value::as_bool) {
            subschema.shift_remove(exclusive);
            let limit = is_exclusive.then(|| subschema.shift_remove(bound)).flatten();
            subschema.extend(limit.map(|limit| (exclusive.into(), limit)));
        }
    }
    let more_items = subschema.shift_remove("additionalItems");
    if subschema.get("items").is_some_and(Value::is_array) {
        let first_items = subschema.shift_remove("items").filter(|items| *items != json!([]));
        subschema.extend(first_items.map(|items| ("prefixItems".into(), items)));
        subschema.extend(more_items.map(|items| ("items".into(), items)));
    }
    // A malformed annotation is no reason to refuse a schema.
    subschema.retain(|keyword, value| match keyword.as_str() {
        "title" | "description" | "$comment" => value.is_string(),
        "examples" => value.is_array(),
        "deprecated" | "readOnly" => value.is_boolean(),
        _ => true,
    });
    // In YAML, `type: null` gives a null and not the name of the type.
    if let Some(names) = subschema.get_mut("type") {
        let names = if let Value::Array(all) = names { all } else { std::slice::from_mut(names) };
        names.iter_mut().filter(|name| name.is_null()).for_each(|name| *name = "null".into());
    }
    // Gemini's API writes `OBJECT`.
    if let Some(Value::String(name)) = subschema.get_mut("type")
        && TYPES.iter().any(|known| known.eq_ignore_ascii_case(name))
    {
        name.make_ascii_lowercase();
    }
    let is_nullable = ["nullable", "x-nullable"].iter().any(|key| subschema.get(*key) == Some(&json!(true)));
    if is_nullable { or_null(subschema) } else { subschema.into() }
}

/// Drafts 6 and 7 check `contentEncoding` and `contentMediaType`, and later drafts do not.
fn keep_content_checked(subschema: &mut Map<String, Value>) {
    let entry = |keyword: &&str| Some((keyword.to_string(), subschema.get(*keyword)?.clone()));
    let mut checks: Map<_, _> = ["contentEncoding", "contentMediaType"].iter().filter_map(entry).collect();
    if !checks.is_empty() {
        checks.insert("$schema".into(), "http://json-schema.org/draft-07/schema#".into());
        add_to_all_of(subschema, checks.into());
    }
}

/// JavaScript reads `[\w-.]` with a plain hyphen, where a strict reader sees a faulty range.
fn with_plain_hyphens(pattern: &str) -> String {
    const SETS: [char; 6] = ['d', 'D', 's', 'S', 'w', 'W'];
    let (mut plain, mut rest) = (String::new(), pattern.chars());
    let (mut is_in_class, mut follows_set) = (false, false);
    while let Some(letter) = rest.next() {
        let precedes_set = rest.as_str().strip_prefix('\\').is_some_and(|after| after.starts_with(SETS));
        if letter == '-' && is_in_class && !rest.as_str().starts_with(']') && (follows_set || precedes_set) {
            plain.push('\\');
        }
        let escaped = if letter == '\\' { rest.next() } else { None };
        plain.extend([letter].into_iter().chain(escaped));
        follows_set = escaped.is_some_and(|escaped| SETS.contains(&escaped));
        is_in_class = letter == '[' || is_in_class && letter != ']';
    }
    plain
}

/// Makes a subschema allow null too, as OpenAPI's `nullable` does.
fn or_null(mut subschema: Map<String, Value>) -> Value {
    let may_refuse_null = ["$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"];
    if may_refuse_null.iter().any(|keyword| subschema.contains_key(*keyword)) {
        let (checks, mut notes): (Map<_, _>, Map<_, _>) =
            subschema.into_iter().partition(|(keyword, _)| is_check(keyword));
        notes.insert("anyOf".into(), json!([checks, {"type": "null"}]));
        return notes.into();
    }
    for (keyword, nothing) in [("type", json!("null")), ("enum", Value::Null)] {
        match subschema.get_mut(keyword) {
            Some(Value::Array(allowed)) if !allowed.contains(&nothing) => allowed.push(nothing),
            Some(only @ Value::String(_)) if *only != nothing => *only = json!([only.take(), nothing]),
            _ => {}
        }
    }
    subschema.into()
}
