//! Where YAML with no fence starts and ends among prose.

use super::fence::Fence;
use super::parsed::Unreadable;
use super::yaml::line::Line;
use crate::report::Code;
use crate::support::text::line_end;
use crate::syntax::{Context, SchemaHints};

/// The non-blank, non-comment lines from `at` on.
fn significant_lines(text: &str, at: usize) -> impl Iterator<Item = Line<'_>> {
    text.get(at..)
        .unwrap_or_default()
        .lines()
        .take(200)
        .map(Line::new)
        .filter(|line| !line.is_blank_or_comment())
}

fn reads_as_heading(key: &str) -> bool {
    key.starts_with(|first: char| first.is_uppercase() || !first.is_ascii()) && !key.contains('_')
}

/// `Note: this is not advice.` has the form of an entry, but not the voice of one.
fn is_prose(line: &Line<'_>, next: Option<&Line<'_>>, schema: &dyn SchemaHints) -> bool {
    let Some(key) = line.key.filter(|key| !line.is_item() && !schema.names_at_root(key)) else {
        return false;
    };
    let words = key.split_whitespace().count();
    let has_block = next.is_some_and(|next| next.is_entry() && (next.indent > line.indent || next.is_item()));
    let is_introduction = words > 3 || key.contains(['!', ',', '\'', '’']) || key.starts_with("Here ");
    let is_capitalised = reads_as_heading(key);
    if line.has_no_value() {
        let introduces_list = next.is_some_and(Line::is_item) && schema.root_is_list();
        return is_introduction || is_capitalised && (!has_block || introduces_list);
    }
    let is_sentence =
        line.value.split_whitespace().nth(2).is_some() || line.value.ends_with(['.', '!', '。']);
    let opens_json = line.value.starts_with(['{', '[', '`', '<']);
    (is_introduction || is_capitalised && (is_sentence || opens_json))
        && (schema.names_any_at_root() || opens_json || is_introduction)
}

/// Whether YAML starts on the line at `at`.
pub(super) fn starts_here(text: &str, at: usize, schema: &dyn SchemaHints) -> bool {
    let end = line_end(text, at);
    let line = Line::new(&text[at..end]);
    // In `<answer>{"a": 1}`, the colon belongs to the JSON.
    let is_markup =
        |key: &str| key.contains('{') && !key.contains('}') || key.starts_with('<') && key != "<<";
    if !line.is_entry() || line.key.is_some_and(is_markup) {
        return false;
    }
    let next = significant_lines(text, end).next();
    if line.is_item() {
        // Bullets in prose are far more common than a list of data, unless a list is wanted.
        return schema.root_is_list() || line.key.is_some_and(|key| schema.names_at_root(key));
    }
    let known = line.key.is_some_and(|key| schema.names_at_root(key));
    let value = if line.has_no_value() {
        next.filter(|next| !next.is_entry()).map_or("", |next| next.value)
    } else {
        line.value
    };
    let entry_follows =
        !line.has_no_value() && next.is_some_and(|next| next.key.is_some() && next.indent <= line.indent);
    // After a label such as `json:`, brackets are the answer itself.
    let labels_answer = value.starts_with("```") || !known && value.starts_with(['{', '[']) && !entry_follows;
    let quoted_like_json = text[at + line.indent..].starts_with('"') && line.value.ends_with([',', '{', '[']);
    let below = Line::new(text.get(end + 1..line_end(text, end + 1)).unwrap_or_default());
    let is_house_style = !line.has_no_value()
        && below.key.is_some_and(|key| reads_as_heading(key) && schema.names_anywhere(key));
    !labels_answer && !quoted_like_json && (is_house_style || !is_prose(&line, next.as_ref(), schema))
}

/// The end of the YAML that starts at `start`.
pub(super) fn end(text: &str, start: usize, context: &Context<'_>) -> Result<usize, Unreadable> {
    let schema = context.schema;
    let first = Line::new(&text[start..line_end(text, start)]);
    let (mut at, mut end, mut text_floor) = (start, start, None);
    let (mut last, mut after_gap) = (first, false);
    while at < text.len() {
        let next_at = (line_end(text, at) + 1).min(text.len());
        let line = Line::new(&text[at..next_at]);
        let in_text = text_floor.is_some_and(|floor| line.indent > floor);
        if (line.is_blank_or_comment() || line.is_marker()) && !in_text {
            after_gap = true;
            at = next_at;
            continue;
        }
        if !in_text {
            let content = &text[at + line.indent..];
            if Fence::at(text, at + line.indent).is_some()
                || context.vocabulary.marks.at(content, 0).is_some()
                || content.starts_with("</")
            {
                break;
            }
            let closes_flow = content.starts_with([']', '}']);
            if line.indent <= first.indent && !closes_flow && at > start {
                let next = significant_lines(text, next_at).next();
                let is_field = line
                    .key
                    .is_some_and(|key| schema.names_anywhere(key) && first.key.is_some_and(reads_as_heading));
                if after_gap && !is_field && is_prose(&line, next.as_ref(), schema) {
                    break;
                }
                if after_gap && !is_field && may_be_sign_off(&line, &first, next.as_ref(), schema) {
                    let message = "this line may be a field or a remark; put the document in a fence";
                    return Err(Unreadable { code: Code::Ambiguous, at, message: message.into() });
                }
                if !line.is_entry() {
                    return if may_be_data(&line, &last, after_gap) { Err(stray_line(at)) } else { Ok(end) };
                }
            }
            text_floor = line.opens_text().then(|| line.text_floor());
        }
        (last, after_gap, end, at) = (line, false, next_at, next_at);
    }
    Ok(end)
}

/// A last `Note: a sentence.` in another style than the keys above is talk, or else the schema's `note`.
fn may_be_sign_off(
    line: &Line<'_>,
    first: &Line<'_>,
    next: Option<&Line<'_>>,
    schema: &dyn SchemaHints,
) -> bool {
    !line.is_item()
        && line.key.is_some_and(|key| reads_as_heading(key) && !schema.names_exactly_at_root(key))
        && first.key.is_some_and(|key| !reads_as_heading(key))
        && line.value.split_whitespace().nth(2).is_some()
        && line.value.ends_with(['.', '!', '?', '。'])
        && !next.is_some_and(|next| next.key.is_some_and(|key| schema.names_at_root(key)))
}

/// Whether a line that is not YAML could be the rest of the value above it, or a piece of a key.
fn may_be_data(line: &Line<'_>, last: &Line<'_>, after_gap: bool) -> bool {
    let is_word =
        line.value.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':' | '=' | '.'));
    let is_lower_case = line.value.starts_with(|first: char| first.is_lowercase() || first.is_ascii_digit());
    let is_pair = line.value.split_once([':', '=']).is_some_and(|(key, _)| !key.trim().contains(' '));
    let value_may_go_on =
        last.has_no_value() || last.value.contains(' ') && !last.value.ends_with(['"', '\'', ']', '}']);
    is_lower_case && (is_word || is_pair) || !after_gap && (is_lower_case || is_word || value_may_go_on)
}

fn stray_line(at: usize) -> Unreadable {
    Unreadable::syntax(
        at,
        "invalid YAML: this line is neither `key: value` nor clearly apart from the document",
    )
}
