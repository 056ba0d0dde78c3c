//! Calls with no marks around them, and what shows that they are calls.

use super::scan::{NEAR, Scanner};
use super::{Arguments, Call, Group, after_blanks, python};
use crate::syntax::json;

impl Scanner<'_, '_> {
    pub(super) fn bare_json(&mut self, at: usize) -> usize {
        let before = &self.text[self.text.ceil_char_boundary(at.saturating_sub(100)).max(self.claimed())..at];
        let mut glued = before.rsplit(char::is_whitespace).next().unwrap_or_default().split(':');
        let mut group = Group { is_evident: glued.any(self.is_tool), ..Group::default() };
        let read = self.json(at, &mut group);
        if read.is_err() {
            let (forms, near) =
                (&self.context.vocabulary.calls, &self.text[at..self.text.floor_char_boundary(at + NEAR)]);
            let words = || {
                near.split(|c: char| c.is_whitespace() || "\"'{[,:".contains(c))
                    .filter(|word| !word.is_empty())
            };
            let has_any = |keys: &[String]| words().take(12).any(|word| keys.iter().any(|key| key == word));
            group.is_evident |= has_any(&forms.name_keys)
                && (has_any(&forms.argument_keys) || words().take(12).any(self.is_tool));
        }
        self.add(group, at, read)
    }

    pub(super) fn bare_python(&mut self, at: usize) -> Option<usize> {
        let name = python::called(&self.text[at..])?;
        let bracket = &self.text[at + self.text[at..].find('(')?..];
        let is_evident = (self.is_tool)(name)
            || python::called(&bracket[1..]).is_some_and(self.is_tool)
            || self.text[at..].starts_with('[') && self.starts_line(at) && python::names_arguments(bracket);
        let mut group = Group { is_evident, is_named: true, ..Group::default() };
        // Other code and talk are not searched past their line.
        let near = &self.text[at..self.text.floor_char_boundary(at + NEAR)];
        let text =
            if is_evident { self.text } else { &self.text[..at + near.find('\n').unwrap_or(near.len())] };
        match python::read(text, at, self.context, &mut group.calls) {
            Err(fault) if !is_evident => {
                group.calls.push(Call { name: name.into(), ..Call::broken(at, fault) });
                Some(self.add(group, at, Ok(at + name.len() + 1)))
            }
            read => Some(self.add(group, at, read)),
        }
    }

    /// A tool's name and then JSON, as a call is left when a server strips the special tokens.
    pub(super) fn bare_named(&mut self, at: usize) -> Option<usize> {
        let name = python::word(&self.text[at..]);
        let start = after_blanks(self.text, at + name.len());
        (!name.is_empty() && self.text[start..].starts_with('{') && (self.is_tool)(name)).then_some(())?;
        let parsed = json::parse(self.text, start, self.context);
        let read = parsed.as_ref().map(|parsed| parsed.span.end).map_err(Clone::clone);
        let call = Call {
            id: None,
            name: name.into(),
            at: Some(at as u32),
            arguments: parsed.map(Arguments::Parsed),
        };
        Some(self.add(
            Group { is_evident: true, is_named: true, calls: vec![call], ..Group::default() },
            at,
            read,
        ))
    }
}
