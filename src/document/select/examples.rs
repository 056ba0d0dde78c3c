//! Keeps the examples of a prompt out of the answer.

use foldhash::HashSet;
use serde_json::Value;

use super::roles::has_only_blanks;
use crate::document::{DocumentPack, ReplyOptions};
use crate::report::{Code, Error, Place, Problem};
use crate::schema::{Cursor, OWN_KEY};
use crate::support::text::clip;
use crate::tree::Node;

/// A shorter example, such as `EUR`, may be right even though the task does not spell it so.
const SHORTEST_COPY: usize = 5;

/// What a document has copied from an example in the prompt.
pub(crate) enum Borrowing {
    /// The whole document is an example, perhaps with a few values changed.
    Whole(Problem),
    Values(Vec<Problem>),
}

/// A value with its pointer, less any indices: `/stops/2/place` gives `/stops/place`.
fn without_indices((place, written): &(Place, String)) -> (String, String) {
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
        let valid = blocks.iter().filter_map(|block| self.normalize(block, ReplyOptions::default()).document);
        Ok(self.examples.get_or_init(|| valid.collect()))
    }

    /// `said` is all that the caller told the model.
    pub fn borrowing(&self, document: &Value, said: &str) -> Result<Borrowing, Error> {
        // Only these can be copied from the prompt's outline: `integer` in a number's field is invalid anyway.
        let is_blank = |text: &str| {
            ["string", "string or null"].contains(&text)
                && !said.to_lowercase().contains(text)
                && !self.schema.has_option(text)
        };
        let whole = |message| Ok(Borrowing::Whole(Problem::new(Code::CopiedExample, "", message)));
        let tree = Node::borrowing(document);
        if has_only_blanks(&tree, &is_blank) || has_key(&tree, OWN_KEY) && !said.contains(OWN_KEY) {
            return whole("this is a copy of the form; put the task's values in the place of the types");
        }
        let (examples, mut borrowed) = (self.examples()?, HashSet::default());
        let mut from_schema = Vec::new();
        schema_examples(&tree, &self.schema.top(), &mut Vec::new(), &mut |path, text| {
            if text.len() >= SHORTEST_COPY && !said.to_lowercase().contains(&text.to_lowercase()) {
                from_schema.push((tree.place(path), text.to_owned()));
            }
        });
        let compare = |document| self.grounding().unstated_facts(&Node::borrowing(document), said);
        let unasked = if examples.is_empty() { Vec::new() } else { compare(document).1 };
        let own: HashSet<_> = unasked.iter().map(without_indices).collect();
        for example in examples {
            let (checked, foreign) = compare(example);
            let values: HashSet<_> = foreign.iter().map(without_indices).collect();
            // The task may ask for just what the example has.
            let is_asked_for = checked > 0 && values.is_empty();
            if document == example && !is_asked_for || values.len() > 1 && values.is_subset(&own) {
                return whole("this is a copy of the example; write a document of your own for the task");
            }
            borrowed.extend(values);
        }
        let shown = unasked.iter().filter(|value| borrowed.contains(&without_indices(value)));
        Ok(Borrowing::Values(shown.chain(&from_schema).map(warning).collect()))
    }
}

fn warning((place, written): &(Place, String)) -> Problem {
    let message = format!(
        "found {}, which is in an example and not in the task; give the task's value, or leave it out",
        clip(written, 80)
    );
    Problem::warning(Code::CopiedExample, &place.pointer, message)
}

fn has_key(node: &Node<'_>, wanted: &str) -> bool {
    node.children().any(|(key, child)| key == Some(wanted) || has_key(child, wanted))
}

/// Takes the path of a string, and the string.
type Found<'f> = dyn FnMut(&[u32], &str) + 'f;

/// Finds each string that the schema has in `examples` for its place, and not as an option or a default.
fn schema_examples(node: &Node<'_>, cursor: &Cursor<'_>, path: &mut Vec<u32>, found: &mut Found<'_>) {
    if let Some(text) = node.as_str().filter(|text| cursor.has_example(text) && !cursor.offers(node)) {
        found(path, text);
    }
    for (index, (key, child)) in node.children().enumerate() {
        path.push(index as u32);
        schema_examples(child, &cursor.child(key, index), path, found);
        path.pop();
    }
}
