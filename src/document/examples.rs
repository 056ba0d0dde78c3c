//! Keeps the examples of a prompt out of the answer.

use foldhash::HashSet;
use serde_json::Value;

use super::roles::has_only_blanks;
use super::{DocumentPack, Options};
use crate::report::error::Error;
use crate::report::findings::Place;
use crate::report::{Code, Problem};
use crate::support::text::clip;
use crate::syntax::TYPE_NAMES;
use crate::tree::Node;

/// What a document has from an example, and not from its task.
pub(crate) enum Borrowing {
    /// It is an example, perhaps under another name.
    Whole(Problem),
    Values(Vec<Problem>),
}

/// A value with its place, whichever item of a list it is in.
fn likeness((place, written): &(Place, String)) -> (String, String) {
    let keys = place.pointer.split('/').filter(|step| step.parse::<usize>().is_err());
    (keys.collect::<Vec<_>>().join("/"), written.clone())
}

impl DocumentPack {
    /// The valid documents that the first prompt shows.
    fn examples(&self) -> Result<&[Value], Error> {
        if let Some(known) = self.examples.get() {
            return Ok(known);
        }
        let blocks = self.prompts.blocks(&self.schema)?;
        let valid =
            blocks.iter().filter_map(|block| self.normalize(block, &Options::default(), None).document);
        Ok(self.examples.get_or_init(|| valid.collect()))
    }

    /// `said` is all that the caller told the model.
    pub fn borrowing(&self, document: &Value, said: &str) -> Result<Borrowing, Error> {
        let is_blank = |text: &str| {
            let name = text.strip_suffix(" or null").unwrap_or(text);
            TYPE_NAMES.contains(&name) && !said.contains(text) && !self.schema.has_option(text)
        };
        if has_only_blanks(&Node::borrowing(document), &is_blank) {
            let message = "this is a copy of the form; put the task's values in the place of the types";
            return Ok(Borrowing::Whole(Problem::new(Code::CopiedExample, "", message)));
        }
        let (examples, mut borrowed) = (self.examples()?, HashSet::default());
        if examples.is_empty() {
            return Ok(Borrowing::Values(Vec::new()));
        }
        let compare = |document| self.grounding().compare(&Node::borrowing(document), "", said);
        let unasked = compare(document).ungrounded;
        let own: HashSet<_> = unasked.iter().map(likeness).collect();
        for example in examples {
            let foreign = compare(example);
            let values: HashSet<_> = foreign.ungrounded.iter().map(likeness).collect();
            // The task may ask for just what the example has.
            let is_asked_for = foreign.checked > 0 && values.is_empty();
            if document == example && !is_asked_for || values.len() > 1 && values.is_subset(&own) {
                let message = "this is a copy of the example; write a document of your own for the task";
                return Ok(Borrowing::Whole(Problem::new(Code::CopiedExample, "", message)));
            }
            borrowed.extend(values);
        }
        let shown = unasked.iter().filter(|value| borrowed.contains(&likeness(value)));
        let warn = |(place, written): &(Place, String)| {
            let message = format!("found {}, which is in an example and not in the task", clip(written, 80));
            Problem::new(Code::CopiedExample, &place.pointer, message)
        };
        Ok(Borrowing::Values(shown.map(warn).collect()))
    }
}
