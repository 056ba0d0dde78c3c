//! Arguments with a pair of tags each, whose text shows no type of its own.

use std::ops::Range;

use super::{after_blanks, unexpected};
use crate::report::{Code, Grade};
use crate::support::text::clip;
use crate::syntax::parsed::{Notes, Parsed, Unreadable};
use crate::syntax::vocabulary::{ArgumentTags, Filled, Named, Written, longest};
use crate::syntax::{Context, json};
use crate::tree::{Data, Member, Node, Object};

pub(crate) struct Field<'a> {
    key: &'a str,
    at: usize,
    value: Range<usize>,
    written: Written,
}

fn opening<'f, 't>(form: &'f Named, text: &'t str, at: usize) -> Option<(&'f ArgumentTags, Filled<'t>)> {
    form.arguments.iter().find_map(|tags| Some((tags, longest(&tags.open, text, at)?)))
}

/// The arguments from `at` on, and where they end.
pub(super) fn fields<'a>(
    form: &Named,
    text: &'a str,
    mut at: usize,
) -> Result<(Vec<Field<'a>>, usize), Unreadable> {
    let mut fields = Vec::new();
    while let Some((tags, Filled { name: key, end: start, .. })) = opening(form, text, after_blanks(text, at))
    {
        let is_tag =
            |at: &usize| longest(&tags.close, text, *at).is_some() || opening(form, text, *at).is_some();
        let call_end = || (start..text.len()).find(|at| longest(&form.close, text, *at).is_some());
        let end = (start..text.len()).find(is_tag).or_else(call_end).unwrap_or(text.len());
        let wanted = || format!("the end of `{}`", clip(key, 40));
        let close = longest(&tags.close, text, end).ok_or_else(|| unexpected(text, end, &wanted()))?;
        let value = if tags.value == Written::OnOwnLines { own_lines(text, start..end)? } else { start..end };
        fields.push(Field { key, at: after_blanks(text, at), value, written: tags.value });
        at = close.end;
    }
    Ok((fields, at))
}

/// Leaves out the line break after the opening tag, and the one before the closing tag.
fn own_lines(text: &str, Range { start, end }: Range<usize>) -> Result<Range<usize>, Unreadable> {
    let below = text[start..end].trim_start_matches([' ', '\t']).strip_prefix('\n');
    let start = below.map_or(start, |below| end - below.len());
    let written = &text[start..end];
    let Some(lines) = written.trim_end_matches([' ', '\t']).strip_suffix('\n') else { return Ok(start..end) };
    if lines.len() + 1 == written.len() {
        return Ok(start..start + lines.len());
    }
    // The tags are indented, so the value is too.
    if lines.contains('\n') && !lines.trim_start().starts_with(['{', '[']) {
        return Err(Unreadable::ambiguous(
            start,
            "the indentation may be part of this value; do not indent the tags",
        ));
    }
    Ok(start + lines.len() - lines.trim_start().len()..start + lines.len())
}

/// Gives each value the type that the schema in `context` has a place for.
pub(super) fn typed<'a>(
    fields: Vec<Field<'a>>,
    text: &'a str,
    context: &Context<'_>,
) -> Result<Parsed<'a>, Unreadable> {
    let span = fields.first().map_or(0, |first| first.at)..fields.last().map_or(0, |last| last.value.end);
    let (mut object, mut notes) = (Object::default(), Notes::default());
    for field in fields {
        let value = field.value(text, context, &mut notes)?;
        notes.insert(&mut object, Member::new(field.key, value).written_at(Some(field.at as u32)));
    }
    Ok(Parsed { root: Node::read_at(Data::Object(object), span.start, span.end), span, notes })
}

impl<'a> Field<'a> {
    fn value(&self, text: &'a str, context: &Context<'_>, notes: &mut Notes) -> Result<Node<'a>, Unreadable> {
        let Range { start, end } = self.value;
        let as_text = Node::read_at(Data::String(text[start..end].into()), start, end);
        if self.written == Written::Text {
            return Ok(as_text);
        }
        let (text, is_json) = (&text[..end], self.written == Written::Json);
        let takes = |node: &Node<'_>| context.schema.field_takes(self.key, node);
        let whole = json::parse(text, after_blanks(text, start), context).and_then(|parsed| {
            let next = after_blanks(text, parsed.span.end);
            if next == end { Ok(parsed) } else { Err(unexpected(text, next, "the end of the value")) }
        });
        let parsed = match whole {
            Ok(parsed) => parsed,
            Err(fault)
                if text[start..].trim_start().starts_with(['{', '[']) && (is_json || !takes(&as_text)) =>
            {
                // The tag is closed, so nothing was cut off.
                let message = format!("the value of `{}` is not whole JSON", clip(self.key, 40));
                return Err(if fault.code == Code::CutOff {
                    Unreadable::syntax(start, message)
                } else {
                    fault
                });
            }
            Err(_) => return Ok(as_text),
        };
        if !is_json && takes(&as_text) {
            // `007` and `[draft]` are JSON only after a repair, and so are text.
            let is_exact = parsed.notes.is_empty() || parsed.notes.has_repair(&[Code::PythonLiteral]);
            if parsed.root.as_str().is_some() || !is_exact || !takes(&parsed.root) {
                return Ok(as_text);
            }
            notes.change(
                Code::ArgumentType,
                parsed.span.start,
                [&text[start..], &parsed.root.describe()],
                Grade::Assumed,
            );
        }
        notes.append(parsed.notes);
        Ok(parsed.root)
    }
}
