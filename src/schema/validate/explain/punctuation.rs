//! Names the punctuation for which a pattern refuses a text, since a model often cannot read that from a regex.

use std::collections::BTreeSet;

const LONGEST_TEXT: usize = 500;

/// Such as ``: it may not hold `&` ``, if the text would match without them.
pub(super) fn refused_by(pattern: &str, text: &str) -> Option<String> {
    let pattern = regex::Regex::new(pattern).ok().filter(|_| text.len() <= LONGEST_TEXT)?;
    let marks: BTreeSet<_> = text.chars().filter(|c| c.is_ascii_punctuation() && *c != '`').collect();
    let matches_with = |kept| pattern.is_match(&text.replace(|c| marks.contains(&c) && Some(c) != kept, ""));
    let refused = marks.iter().filter(|mark| !matches_with(Some(**mark))).map(|mark| format!("`{mark}`"));
    let refused = refused.collect::<Vec<_>>().join(" or ");
    (matches_with(None) && !refused.is_empty()).then(|| format!(": it may not hold {refused}"))
}
