//! `rename_identifier`: rewrites names in snake case, and every whole-word use of them.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::prelude::*;
use crate::rules::identifiers::{is_attribute, snake_case, words};
use crate::support::text::replaced;
use crate::tree::Sections;

/// A name of more words than this is not looked for in text.
const MOST_WORDS: usize = 12;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RenameIdentifier")]
pub(crate) struct Spec {
    /// Queries for the strings that may use the names.
    references: Strings,
    /// Words that mean something already. A name may not become one that the references use.
    reserved: Option<TableSpec>,
}

struct RenameIdentifier {
    references: Selection,
    reserved: Arc<Table>,
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    let references = scope.selectors.compile(&spec.references).at("references")?;
    let reserved = scope.optional_table(&spec.reserved).at("reserved")?.unwrap_or_default();
    Ok(Box::new(RenameIdentifier { references, reserved }))
}

fn is_snake_case(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The words that are neither attributes nor called.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let words =
        words(text).filter(|word| !is_attribute(text, word.start) && !text[word.end..].starts_with('('));
    words.map(|word| &text[word])
}

impl Operation for RenameIdentifier {
    fn may_apply(&self, Hit { node, .. }: Hit<'_, '_>) -> bool {
        node.as_str().is_some()
    }

    fn plan_all<'r>(&'r self, hits: &[Hit<'_, '_>], plan: &mut Plan<'_, 'r>) -> AllPlanned {
        let names = || hits.iter().filter_map(|hit| hit.node.as_str());
        if names().all(is_snake_case) {
            return Ok(());
        }
        let root = hits[0].root;
        let mut references = BTreeMap::new();
        self.references.each(root, (plan.keys, Sections::ALL), &mut Vec::new(), |hit| {
            references.extend(root.descend(hit.path).map(|node| (hit.path.to_vec(), node)))
        });
        let texts = || references.values().filter_map(|node| node.as_str());
        let used_words = LazyCell::new(|| texts().flat_map(variables_in).collect::<HashSet<_>>());
        let is_used = |name: &str| words(name).all(|word| used_words.contains(&name[word]));
        let all_names: HashSet<_> = names().filter_map(snake_case).collect();

        let mut owners: HashMap<String, &str> =
            names().filter(|name| is_snake_case(name)).map(|name| (name.into(), name)).collect();
        let mut renames = HashMap::default();
        for (index, hit) in hits.iter().enumerate() {
            let Some(old) = hit.node.as_str().filter(|name| !is_snake_case(name)) else { continue };
            let Some(new) = snake_case(old).filter(|_| words(old).count() <= MOST_WORDS) else { continue };
            let is_known = |part: &str| {
                let is_defined = |name: String| name != new && all_names.contains(&name);
                snake_case(part).is_some_and(is_defined)
                    || self.reserved.get(part).is_some()
                    || part.trim().parse::<u64>().is_ok()
            };
            let rejection = match owners.get(&new) {
                Some(other) if *other != old => {
                    Some(format!("`{old}` and `{other}` would both become `{new}`; give them distinct names"))
                }
                _ if self.reserved.get(&new).is_some() && used_words.contains(&*new) => Some(format!(
                    "`{old}` would become `{new}`, which means something else already; choose another name"
                )),
                _ if used_words.contains(&*new) && is_used(old) => Some(format!(
                    "both `{old}` and `{new}` are used, and would become one; use one name for each thing"
                )),
                _ if is_difference(old, is_known) && texts().any(|text| text.contains(old)) => {
                    Some(format!("`{old}` could also be a subtraction; name it `{new}`"))
                }
                _ => None,
            };
            if let Some(rejection) = rejection {
                plan.raise(Severity::Problem, *hit, |_| Ok(rejection.into())).map_err(|why| (index, why))?;
                continue;
            }
            owners.insert(new.clone(), old);
            renames.insert(old.trim(), new.clone());
            plan.replace_text(*hit, new).map_err(|why| (index, why))?;
        }
        let most_words = renames.keys().map(|old| words(old).count()).max().unwrap_or(0);
        let is_name = |path: &[u32]| hits.binary_search_by(|hit| hit.path.cmp(path)).is_ok();
        for (path, node) in references.iter().filter(|(path, _)| !is_name(path)) {
            if let Some(text) = node.as_str().and_then(|text| rewrite(text, &renames, most_words)) {
                plan.replace_text(Hit { root, node, key: None, path }, text).map_err(|why| (0, why))?;
            }
        }
        Ok(())
    }

    fn selection(&self) -> Option<&Selection> {
        Some(&self.references)
    }
}

/// Whether `name` can also be read as a subtraction of known names or numbers, as `high-low` can.
fn is_difference(name: &str, is_known: impl Fn(&str) -> bool) -> bool {
    let mut starts = vec![0];
    for (hyphen, _) in name.match_indices('-') {
        if starts.iter().any(|start| is_known(&name[*start..hyphen])) {
            starts.push(hyphen + 1);
        }
    }
    starts[1..].iter().any(|start| is_known(&name[*start..]))
}

/// `text` with each old name replaced, the longest first; `None` if it holds none.
fn rewrite(text: &str, renames: &HashMap<&str, String>, most_words: usize) -> Option<String> {
    let words: Vec<_> = words(text).collect();
    let renamed = words.iter().enumerate().filter_map(|(index, first)| {
        let mut spans = words[index..].iter().take(most_words).map(|last| first.start..last.end).rev();
        spans.find_map(|span| Some((span.clone(), renames.get(&text[span])?.clone())))
    });
    let edits: Vec<_> = renamed.filter(|(span, _)| !is_attribute(text, span.start)).collect();
    (!edits.is_empty()).then(|| replaced(text, edits))
}
