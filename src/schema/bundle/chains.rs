//! Measures how many subschemas apply to one value, one through another. The validator recurses for each of them.

use foldhash::HashMap;
use serde_json::Value;

use crate::support::subschemas::children;

const LONGEST: usize = 200;
/// The keywords whose subschemas apply to the same value.
const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];

struct Chains<'s> {
    whole: &'s Value,
    /// The longest chain from each reference, which is `None` while it is being measured.
    known: HashMap<&'s str, Option<usize>>,
    loops: usize,
}

/// The length of the longest chain. The error says that it is too long.
pub(super) fn longest(whole: &Value) -> Result<usize, String> {
    let mut chains = Chains { whole, known: HashMap::default(), loops: 0 };
    // A chain may go round each loop once.
    let length = chains.longest_in(whole).saturating_mul(1 + chains.loops);
    let too_long = || format!("over {LONGEST} of its subschemas lead one to the next for the same value");
    if length <= LONGEST { Ok(length) } else { Err(too_long()) }
}

impl<'s> Chains<'s> {
    fn longest_in(&mut self, subschema: &'s Value) -> usize {
        let own = self.length_from(subschema, 0);
        children(subschema).map(|(_, inner)| self.longest_in(inner)).fold(own, usize::max)
    }

    fn length_from(&mut self, subschema: &'s Value, depth: usize) -> usize {
        if depth > LONGEST {
            return 1;
        }
        let referred =
            subschema["$ref"].as_str().map_or(0, |reference| self.length_behind(reference, depth + 1));
        let inside = children(subschema).filter(|(keyword, _)| IN_PLACE.contains(keyword));
        1 + inside.map(|(_, inner)| self.length_from(inner, depth + 1)).fold(referred, usize::max)
    }

    fn length_behind(&mut self, reference: &'s str, depth: usize) -> usize {
        if let Some(known) = self.known.get(reference) {
            self.loops += usize::from(known.is_none());
            return known.unwrap_or(0);
        }
        self.known.insert(reference, None);
        let length = self
            .length_from(self.whole.pointer(reference.trim_start_matches('#')).unwrap_or_default(), depth);
        self.known.insert(reference, Some(length));
        length
    }
}
