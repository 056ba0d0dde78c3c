//! The calls that a model's text makes, and what is left of the text.

use foldhash::HashSet;

use super::Tools;
use super::decision::{Decision, decisions};
use crate::document::ReplyOptions;
use crate::document::select::skipped;
use crate::report::{Action, Code, Findings, Grade, Place};
use crate::support::stack;
use crate::support::text::clip;
use crate::syntax::calls::{Call, Evidence, Scanned, Snippet, Text, scan};
use crate::syntax::{Context, Parsed, Span, SpanKind, Wrapping};
use crate::tree::Node;

/// How many of the calls that are only shown get a warning.
const MOST_LISTED: usize = 20;

#[derive(Default)]
pub(super) struct InText<'a> {
    pub calls: Vec<Call<'a>>,
    /// Without the calls and the reasoning. It ends before a call that cannot be read, whose own end is not known.
    pub text: String,
    pub reasoning: Vec<&'a str>,
    /// What was left out, and the problems of the reply as a whole.
    pub findings: Findings,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Tools {
    /// `whole` is the reply as JSON, if it has been parsed. `parsed` are the calls that a provider took out of it.
    pub(super) fn in_text<'a>(
        &self,
        reply: &'a str,
        whole: Option<Parsed<'a>>,
        parsed: &[Call<'_>],
        context: &Context<'_>,
    ) -> InText<'a> {
        let mut scanned = scan(reply, whole, context, &self.names);
        let mut decisions = decisions(&mut scanned, reply, context.vocabulary);
        let Scanned { mut spans, snippets, fault } = scanned;
        settle_mentions(&snippets, &mut decisions, reply, parsed);
        // A model whose calls the server can parse does not make one more as `now()`, or of a tool that it lacks.
        for (snippet, decision) in snippets.iter().zip(&mut decisions).filter(|_| !parsed.is_empty()) {
            let is_sure = snippet.evidence == Evidence::Full && self.tool_of(snippet).is_some();
            let is_data = snippet.mark.is_none() && snippet.is_whole() || snippet.is_attempt;
            if is_data && !is_sure && *decision != Decision::Made {
                *decision = Decision::NoCall;
            }
        }
        let reasoning = spans.iter().filter(|span| span.kind == SpanKind::Reasoning);
        let reasoning = reasoning.map(|span| &reply[span.range.clone()]).collect();
        let text = text_of(reply, 0, &spans, &snippets, &decisions);
        let mut found = InText { text, reasoning, ..InText::default() };
        if let Some(fault) = fault {
            return InText { findings: fault.into(), ..found };
        }
        spans.retain(|span| span.kind != SpanKind::Data);
        found.findings.changes = skipped::changes(reply, &spans, &(0..0), Wrapping::Bracketed);
        let mut shown = 0;
        for (snippet, decision) in snippets.into_iter().zip(decisions) {
            match decision {
                Decision::NoCall => {}
                Decision::Shown if shown == MOST_LISTED => {}
                Decision::Shown => {
                    let call = clip(reply[snippet.span.clone()].split('\n').next().unwrap_or_default(), 50);
                    let message =
                        format!("the call at `{}` is only quoted, and was left out", call.trim_matches('`'));
                    found.findings.warn(Code::QuotedCall, Place::in_reply(snippet.span.start), message);
                    shown += 1;
                }
                Decision::Made => found.add(snippet, reply),
                _ => self.ask_again(&snippet, &mut found.findings),
            }
        }
        found
    }

    /// The reply without the calls that it makes, but with its reasoning. The first `shown` bytes stay as they are.
    pub fn text_beside_calls(&self, reply: &str, shown: usize) -> String {
        let context = self.context(ReplyOptions::default());
        stack::with_room(context.limits.depth, || {
            let mut scanned = scan(reply, None, &context, &self.names);
            let mut decisions = decisions(&mut scanned, reply, context.vocabulary);
            settle_mentions(&scanned.snippets, &mut decisions, reply, &[]);
            scanned.spans.retain(|span| span.kind != SpanKind::Reasoning);
            text_of(reply, shown, &scanned.spans, &scanned.snippets, &decisions)
        })
    }

    fn tool_of(&self, snippet: &Snippet<'_>) -> Option<usize> {
        snippet.calls.iter().find_map(|call| self.find(&call.name))
    }

    fn ask_again(&self, snippet: &Snippet<'_>, findings: &mut Findings) {
        let (code, what) = match snippet.is_attempt && !snippet.is_in_code_span {
            true => (Code::Syntax, "this call is in a form that cannot be read"),
            false => (Code::Ambiguous, "it is unclear whether this call is made or only shown"),
        };
        let message = format!(
            "{what}; send each call that you mean by itself, as {}, or else give your answer with no call in it",
            self.names.form_of(self.tool_of(snippet))
        );
        findings.problems.add(code, Place::in_reply(snippet.span.start), message);
    }

    /// Whether `reasoning` holds a call as the model would make it, and not only a thought of one.
    pub(super) fn has_call_in(&self, reasoning: &str, context: &Context<'_>) -> bool {
        let marks = &context.vocabulary.marks;
        let start = marks.at(reasoning, 0).map_or(0, |opener| opener.span.end);
        let closer = marks.lone_closer(reasoning, start..reasoning.len());
        let inside = &reasoning[start..closer.map_or(reasoning.len(), |closer| closer.start)];
        let mut scanned = scan(inside, None, context, &self.names);
        let decisions = decisions(&mut scanned, inside, context.vocabulary);
        scanned.snippets.iter().zip(decisions).any(|(snippet, decision)| {
            let names_tool = snippet.calls.iter().any(|call| self.find(&call.name).is_some());
            names_tool && (snippet.mark.is_some() || decision == Decision::Made)
        })
    }
}

impl<'a> InText<'a> {
    fn add(&mut self, snippet: Snippet<'a>, reply: &str) {
        if self.calls.is_empty() && (snippet.mark.is_some() || snippet.is_named) {
            let form = clip(snippet.mark.unwrap_or(&reply[snippet.span.clone()]), 60);
            let (place, change) = (Place::in_reply(snippet.span.start), [form.into(), "a call".into()]);
            self.findings.repaired(Code::CallFormat, Action::Read, place, change, Grade::Safe);
        }
        self.findings.append(snippet.notes.into_findings(&Node::default()));
        self.calls.extend(snippet.calls);
    }
}

/// If the reply makes a call, one in quotes is only shown, and a sentence that describes a made one is no call.
fn settle_mentions(snippets: &[Snippet<'_>], decisions: &mut [Decision], reply: &str, parsed: &[Call<'_>]) {
    if !decisions.iter().any(|decision| matches!(decision, Decision::Quoted | Decision::InSentence)) {
        return;
    }
    let in_text = snippets.iter().zip(&*decisions).filter(|(_, decision)| **decision == Decision::Made);
    let in_text = in_text.map(|(snippet, _)| reply[snippet.span.clone()].into());
    let written =
        |call: &Call<'_>| Some(format!("{} {}", call.name, call.arguments.as_ref().ok()?.written()));
    let made = in_text.chain(parsed.iter().filter_map(written)).take(super::MOST_CALLS);
    let made: Vec<HashSet<_>> = made.map(|call| words(&call).collect()).collect();
    let is_described = |snippet: &Snippet<'_>| {
        let mut said: Vec<_> = words(&reply[snippet.span.clone()]).collect();
        // Of "search with the query tides", only `search` and `tides` are compared.
        if snippet.is_attempt {
            said = said.pop().into_iter().chain(words(&snippet.calls[0].name)).collect();
        }
        made.iter().any(|call| said.iter().all(|word| call.contains(word)))
    };
    for (snippet, decision) in snippets.iter().zip(decisions).filter(|_| !made.is_empty()) {
        match decision {
            Decision::Quoted => *decision = Decision::Shown,
            Decision::InSentence if is_described(snippet) => *decision = Decision::NoCall,
            _ => {}
        }
    }
}

/// The reply without reasoning, tokens, and the calls that are made with their fences. Nothing before `from` is cut.
fn text_of(
    reply: &str,
    from: usize,
    spans: &[Span],
    snippets: &[Snippet<'_>],
    decisions: &[Decision],
) -> String {
    let group_at = |position: usize| {
        let span = spans.get(position).filter(|span| span.kind == SpanKind::Data)?;
        let index = snippets.binary_search_by_key(&span.range.start, |snippet| snippet.span.start).ok()?;
        Some((&snippets[index], decisions[index]))
    };
    let is_fenced_call = |position: usize| {
        group_at(position).is_some_and(|(snippet, decision)| snippet.is_fenced && decision == Decision::Made)
    };
    let (mut text, mut kept) = (Text::default(), 0);
    for (position, Span { kind, range }) in spans.iter().enumerate() {
        let group = group_at(position);
        let is_cut = match (kind, group) {
            (_, Some((_, Decision::Shown | Decision::NoCall))) | (SpanKind::Prose, _) => false,
            (SpanKind::Fence, _) => is_fenced_call(position + 1) || is_fenced_call(position.wrapping_sub(1)),
            _ => true,
        };
        if is_cut && range.end > from {
            text.keep(&reply[std::mem::replace(&mut kept, range.end)..range.start.max(from)]);
            text.cut();
            if group.is_some_and(|(call, decision)| decision != Decision::Made || !call.is_whole()) {
                return text.finish();
            }
        }
    }
    text.keep(&reply[kept..]);
    text.finish()
}
