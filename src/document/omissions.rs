//! Signs in and around a valid document that the model left data out of it.

use std::ops::Range;

use super::select::prose::Prose;
use super::select::roles::has_only_blanks;
use crate::report::{Code, Findings, Place, ProblemList};
use crate::support::spelling::LooseMap;
use crate::support::text::{clip, line_end};
use crate::syntax::{Omission, Span, SpanKind, omission_in};
use crate::tree::Node;
use crate::vocabulary::{Phrase, Vocabulary};

pub(super) fn check(
    reply: &str,
    spans: &[Span],
    document: &Node<'_>,
    vocabulary: &Vocabulary,
    findings: &mut Findings,
) {
    let is_placeholder = |text: &str| {
        // Only a placeholder such as `<name>` is evidence by itself. The first character rules most values out.
        text.starts_with(['<', '_', '[', '.']) && vocabulary.phrases.has(Phrase::Placeholder, text)
    };
    let blank = has_only_blanks(document, &is_placeholder).then_some(document);
    if let Some(node) = blank.or_else(|| find_placeholder(document, &is_placeholder)) {
        let message = match node.as_str() {
            Some(_) => format!("{} may stand for data that is left out; write all of it", node.describe()),
            None => "every value is a blank; write the actual data".into(),
        };
        findings.warn(Code::OmittedData, Place { pointer: String::new(), at: node.origin.at() }, message);
    }
    for Span { range, .. } in spans.iter().filter(|span| span.kind == SpanKind::Comment) {
        let place = Place::in_reply(range.start);
        match omission_in(reply, range.clone(), vocabulary) {
            Some(Omission::Sure(message)) => findings.problems.add(Code::Syntax, place, message),
            Some(Omission::Likely(message)) => findings.warn(Code::OmittedData, place, message),
            None => {}
        }
    }
}

/// The `"..."` in `["a", "b", "..."]`, or a placeholder that names its own key, as in `name: <full name>`.
fn find_placeholder<'n, 'a>(
    node: &'n Node<'a>,
    is_placeholder: &dyn Fn(&str) -> bool,
) -> Option<&'n Node<'a>> {
    let is_dots = |text: &str| {
        let rest = text.strip_prefix("...").or_else(|| text.strip_prefix('…'));
        text == "etc."
            || rest.is_some_and(|rest| {
                rest.is_empty()
                    || !rest.starts_with(['.', '/']) && rest.contains(' ') && rest.contains(char::is_numeric)
            })
    };
    let asks_for = |key: &str, text: &str| {
        let is_of_key = |word: &str| word.len() > 2 && key.to_lowercase().contains(word);
        let names_key =
            || text.split(|gap: char| !gap.is_alphabetic()).any(|word| is_of_key(&word.to_lowercase()));
        let is_words = || {
            text[1..]
                .strip_suffix(']')
                .is_some_and(|words| words.chars().all(|c| c.is_alphabetic() || c == ' '))
        };
        text.len() < 80
            && match text.bytes().next() {
                Some(b'<') => names_key() && is_placeholder(text),
                Some(b'[') => is_words() && names_key() || is_placeholder(text),
                _ => false,
            }
    };
    match node.as_list() {
        Some([_, .., last]) if last.as_str().is_some_and(is_dots) => Some(last),
        _ => node.children().find_map(|(key, child)| match key.zip(child.as_str()) {
            Some((key, text)) => asks_for(key, text).then_some(child),
            None => find_placeholder(child, is_placeholder),
        }),
    }
}

/// Warns of prose that counts more items than the document's lists have, as in `the first of the 12 rows`.
pub(super) fn check_counts(talk: &Prose<'_>, document: &Node<'_>, findings: &mut Findings) {
    let mut lists = Vec::new();
    if talk.pieces.iter().any(|piece| talk.reply[piece.clone()].contains(|c: char| c.is_ascii_digit())) {
        add_lists(None, document, &mut lists);
    }
    let listed: usize = lists.iter().map(|(_, length)| length).sum();
    let keys: LooseMap<()> = lists.iter().filter_map(|(key, _)| Some(((*key)?, ()))).collect();
    for piece in talk.pieces.iter().filter(|_| !lists.is_empty()) {
        let text = &talk.reply[piece.clone()];
        let words: Vec<_> = text.split([' ', '\n', '(', ')', '.', ':', '*']).collect();
        let counts_more = |(index, word): &(usize, &&str)| {
            let is_noun = |word: &&str| {
                keys.get(word.trim_end_matches(',')).is_some()
                    || talk.vocabulary.phrases.has(Phrase::Items, word)
            };
            word.parse::<usize>().is_ok_and(|count| count > listed)
                && words[index + 1..].iter().take(2).any(is_noun)
        };
        if let Some((_, count)) = words.iter().enumerate().find(counts_more) {
            let at = piece.start + (count.as_ptr().addr() - text.as_ptr().addr());
            let message =
                format!("{} counts more items than the document has; write all of them", talk.quote(at));
            return findings.warn(Code::OmittedData, Place::in_reply(at), message);
        }
    }
}

/// Adds the key and the length of each list under `node`.
fn add_lists<'n>(key: Option<&'n str>, node: &'n Node<'_>, lists: &mut Vec<(Option<&'n str>, usize)>) {
    lists.extend(node.as_list().map(|items| (key, items.len())));
    node.children().for_each(|(key, child)| add_lists(key, child, lists));
}

/// Rejects a line of Jinja outside the `answer` that was read: the data may depend on it, or go on after it.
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
