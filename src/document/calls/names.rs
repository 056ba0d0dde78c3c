//! Which tool a call names. A name is only ever respelled, never replaced by a near one.

use super::{Tool, Tools};
use crate::support::spelling::alike;
use crate::support::text::clip;

/// Of a larger set, a message lists the nearest.
const MOST_LISTED: usize = 3;

impl Tools {
    /// The position of the one tool that `written` is a spelling of.
    pub(super) fn find(&self, written: &str) -> Option<usize> {
        let exact = |name: &str| self.all.iter().position(|tool| tool.name == name);
        exact(written).or_else(|| {
            let name = self.without_marks(written.trim()).replace("\\_", "_");
            let mut namespaces = self.reading.vocabulary.calls.namespaces.iter();
            let inner = namespaces.find_map(|namespace| name.strip_prefix(namespace));
            let only_alike = |name: &str| {
                let mut found = self.all.iter().enumerate().filter(|(_, tool)| alike(&tool.name, name));
                found.next().filter(|_| found.next().is_none()).map(|(position, _)| position)
            };
            [&*name].into_iter().chain(inner).find_map(|name| exact(name).or_else(|| only_alike(name)))
        })
    }

    /// A server's parser may leave the tokens that follow a name on its end.
    fn without_marks<'n>(&self, name: &'n str) -> &'n str {
        let marks = &self.reading.vocabulary.marks;
        let Some(first) = marks.within(name, 0..name.len()).next() else { return name };
        let ends = std::iter::successors(Some(first.span.end), |end| Some(marks.at(name, *end)?.span.end));
        if ends.last() == Some(name.len()) { &name[..first.span.start] } else { name }
    }

    pub(super) fn unknown(&self, written: &str) -> String {
        let written = clip(written, 80);
        let likeness =
            |tool: &Tool| strsim::sorensen_dice(&written.to_lowercase(), &tool.name.to_lowercase());
        let mut ranked: Vec<_> = self.all.iter().map(|tool| (likeness(tool), &tool.name)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let names: Vec<_> = ranked.iter().take(MOST_LISTED).map(|(_, name)| format!("`{name}`")).collect();
        let which = if ranked.len() > MOST_LISTED { "the nearest are" } else { "there are only" };
        let which = if ranked.len() == 1 { "there is only" } else { which };
        format!("there is no tool `{written}`; {which} {}", names.join(", "))
    }
}
