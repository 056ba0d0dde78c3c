//! Signs in and around a valid document that the model left data out of it.

use std::ops::Range;

use super::roles::has_only_blanks;
use crate::report::Code;
use crate::report::findings::{Findings, Place, ProblemList};
use crate::support::text::{clip, line_end};
use crate::syntax::{Omission, Phrase, Span, SpanKind, Vocabulary, omission_in};
use crate::tree::Node;

pub(super) fn check(
    reply: &str,
    spans: &[Span],
    document: &Node<'_>,
    vocabulary: &Vocabulary,
    findings: &mut Findings,
) {
    // Only a blank such as `<name>` is evidence by itself, and few values start like one.
    let is_blank = |text: &str| {
        text.starts_with(['<', '_', '[', '.']) && vocabulary.phrases.has(Phrase::Placeholder, text)
    };
    let has_dots = reply.contains("...") || reply.contains('…');
    let blank = has_only_blanks(document, &is_blank).then_some(document);
    if let Some(node) = blank.or_else(|| has_dots.then(|| trailing_dots(document))?) {
        let message = format!("{} may stand for data that is left out; write all of it", node.describe());
        findings.warnings.add(
            Code::OmittedData,
            Place { pointer: String::new(), at: node.origin.at() },
            message,
        );
    }
    for Span { range, .. } in spans.iter().filter(|span| span.kind == SpanKind::Comment) {
        let place = Place::in_reply(range.start);
        match omission_in(reply, range.clone(), vocabulary) {
            Some(Omission::Sure(message)) => findings.problems.add(Code::Syntax, place, message),
            Some(Omission::Likely(message)) => findings.warnings.add(Code::OmittedData, place, message),
            None => {}
        }
    }
}

/// A last item of quoted dots, after others.
fn trailing_dots<'n, 'a>(node: &'n Node<'a>) -> Option<&'n Node<'a>> {
    match node.as_list() {
        Some([_, .., last]) if matches!(last.as_str(), Some("..." | "…")) => Some(last),
        _ => node.children().find_map(|(_, child)| trailing_dots(child)),
    }
}

/// A line of Jinja outside the `answer` that was read: the data may depend on it, or go on after it.
pub(super) fn refuse_template(
    reply: &str,
    spans: &[Span],
    answer: Range<usize>,
    vocabulary: &Vocabulary,
    problems: &mut ProblemList,
) {
    let is_template = |line: &Range<usize>| {
        let span = spans.get(spans.partition_point(|span| span.range.end <= line.start));
        !answer.contains(&line.start)
            && span.is_none_or(|span| !matches!(span.kind, SpanKind::Reasoning | SpanKind::Code))
            && vocabulary.phrases.has(Phrase::Template, &reply[line.clone()])
    };
    let starts_line =
        |at: &usize| matches!(reply[..*at].trim_end_matches([' ', '-']).as_bytes(), [] | [.., b'\n']);
    let marks =
        memchr::memchr_iter(b'{', reply.as_bytes()).filter(|at| reply[at + 1..].starts_with(['{', '%']));
    if let Some(line) = marks.filter(starts_line).map(|at| at..line_end(reply, at)).find(is_template) {
        let written = clip(reply[line.clone()].trim(), 60);
        let message = format!("found Jinja template syntax, `{written}`; write the actual data");
        problems.add(Code::Syntax, Place::in_reply(line.start), message);
    }
}
