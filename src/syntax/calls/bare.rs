//! Calls with no marks around them.

use super::names::{is_identifier, word};
use super::scan::{SHORT, Scanner};
use super::{Arguments, Call, Evidence, Snippet, after_blanks, python};
use crate::syntax::json;

/// How much of broken data is searched for the keys of a call.
const NEAR: usize = 300;

impl<'a> Scanner<'a, '_> {
    /// Reads what the word at `at` starts, unless that is prose.
    pub(super) fn at_word(&mut self, at: usize) -> Option<usize> {
        let (text, name) = (self.text, word(&self.text[at..]));
        if self.progress.fence.is_some() && !self.names.ending_like(name).is_empty() {
            self.progress.is_own_code |=
                self.line(&(at..at + name.len())).defines_it(self.context.vocabulary);
        }
        if self.progress.is_own_code {
            return None;
        }
        let (attempt, start) = (self.attempt_at(at), after_blanks(text, at + name.len()));
        let evidence = attempt.as_ref().map_or(Evidence::None, |attempt| attempt.evidence);
        if text[at + name.len()..].starts_with('(') && (attempt.is_some() || self.starts_line(at)) {
            return self.bare_python(at, evidence);
        }
        let attempt = attempt?;
        if !text[start..].starts_with('{') || !self.starts_line(at) || self.tool(name).is_none() {
            let end = attempt.span.end;
            return Some(self.add(attempt, at, Ok(end)));
        }
        // `search{"query": …}` is what is left when a server strips the special tokens.
        let parsed = json::parse(text, start, self.context);
        let read = parsed.as_ref().map(|parsed| parsed.span.end).map_err(Clone::clone);
        let calls = vec![Call::new(name, at, parsed.map(Arguments::Parsed))];
        Some(self.add(Snippet { evidence, is_named: true, calls, ..Snippet::default() }, at, read))
    }

    pub(super) fn bare_json(&mut self, at: usize) -> usize {
        let (text, mut snippet) = (self.text, Snippet::default());
        let fault = match self.json(at, &mut snippet) {
            Ok(end) if snippet.evidence == Evidence::None => return self.add_other(snippet, at, end),
            Ok(end) => return self.add(snippet, at, Ok(end)),
            Err(fault) => fault,
        };
        let (forms, near) = (&self.context.vocabulary.calls, &text[at..text.floor_char_boundary(at + NEAR)]);
        let is_gap = |c: char| c.is_whitespace() || "\"'{[,:".contains(c);
        let words = || near.split(is_gap).filter(|word| !word.is_empty()).take(12);
        let has_any = |keys: &[String]| words().any(|word| keys.iter().any(|key| key == word));
        let is_object = near.trim_start_matches(['[', ' ', '\n', '\r']).starts_with('{');
        let names_tool = || words().any(|word| self.tool(word).is_some());
        if is_object && has_any(&forms.name_keys) && (has_any(&forms.argument_keys) || names_tool()) {
            snippet.evidence = Evidence::Full;
        } else if !self.starts_line(at) {
            // A bracket in a sentence, as in "the range [0, 1)".
            self.failures += usize::from(fault.at > at + SHORT);
            self.read_to = self.read_to.max(fault.at);
            return at + 1;
        } else if fault.is_cut_off() {
            snippet.evidence = Evidence::Form;
        }
        let end = self.give_up(&mut snippet, at, fault);
        match snippet.evidence {
            Evidence::Full => self.add(snippet, at, Ok(end)),
            _ => self.add_other(snippet, at, end),
        }
    }

    /// Adds data or code that is no call as a whole, but may hold an attempt: `{"do": "search", "query": …}`.
    fn add_other(&mut self, mut snippet: Snippet<'a>, start: usize, end: usize) -> usize {
        let text = self.text;
        let counts = |attempt: &Snippet<'_>| {
            attempt.evidence == Evidence::Full
                || matches!(&text[start..attempt.span.start], "{{" | "[[")
                || text[attempt.span.end..].trim_start_matches(['"', '\'']).starts_with('(')
        };
        let as_value = || self.words_in(start + 1..end).find_map(|at| self.name_as_value(at));
        if let Some(attempt) = self.attempts_in(start + 1..end).find(counts).or_else(as_value) {
            snippet = attempt;
        } else if !snippet.is_named && !text[start..end].contains('{') {
            self.read_to = self.read_to.max(end);
            return end;
        }
        self.add(snippet, start, Ok(end))
    }

    /// `{"run": "get_time"}` is an attempt. A list of names is not, nor `"name": "search"` in a package.json.
    fn name_as_value(&self, at: usize) -> Option<Snippet<'a>> {
        let (before, name) = (self.text[..at].strip_suffix(['"', '\''])?, word(&self.text[at..]));
        let is_value =
            before.trim_end().ends_with(':') && self.text[at + name.len()..].starts_with(['"', '\'']);
        let is_tool = is_value && self.names.all.iter().any(|tool| tool.name == name);
        let is_file = self.is_fenced_after_prose() || before.trim_end().ends_with("\"name\":");
        (is_tool && (is_identifier(name) || !is_file))
            .then(|| self.attempt(at..at + name.len(), name, Evidence::Name))
    }

    /// Reads `name(…)` or a list of such calls. `evidence` is what the caller has found for a name at `at`.
    pub(super) fn bare_python(&mut self, at: usize, evidence: Evidence) -> Option<usize> {
        let (text, name) = (self.text, python::called(self.text, at)?);
        let evidence = match (name.start > at).then(|| self.attempt_at(name.start)).flatten() {
            Some(attempt) => attempt.evidence,
            None if self.tool(&text[name.clone()]).is_some() => evidence.max(Evidence::Name),
            None => evidence,
        };
        let has_form = self.starts_line(at) && python::names_arguments(&text[name.end..]);
        let evidence = evidence.max(if has_form { Evidence::Form } else { Evidence::None });
        let mut snippet = Snippet { evidence, is_named: true, ..Snippet::default() };
        if evidence >= Evidence::Name {
            let read = python::Reader::new(text, self.context).calls(at, &mut snippet.calls);
            return Some(self.add(snippet, at, read));
        }
        // It is probably other code, so only its start is read.
        let near = &text[..text.floor_char_boundary(at + 4 * NEAR)];
        match python::Reader::new(near, self.context).calls(at, &mut snippet.calls) {
            Ok(end) if snippet.calls.iter().any(|call| self.tool(&call.name).is_some()) => {
                Some(self.add(Snippet { evidence: Evidence::Name, ..snippet }, at, Ok(end)))
            }
            Ok(end) => Some(self.add_other(snippet, at, end)),
            Err(fault) => {
                self.read_to = self.read_to.max(fault.at);
                snippet.calls.push(Call::new(&text[name.clone()], at, Err(fault)));
                Some(self.add(snippet, at, Ok(name.end + 1)))
            }
        }
    }
}
