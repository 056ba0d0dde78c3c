//! `rename_identifier`: rewrites names in snake case, and every whole-word use of them.

use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{AllPlanned, CompiledOperation, Hit, Operation, Plan};
use crate::rules::identifiers::{snake_case, words};
use crate::rules::plan::Severity;
use crate::rules::scope::{Scope, Selection, Table, TableSpec};
use crate::support::fault::At;
use crate::support::rule_file::Strings;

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
    Ok(Box::new(RenameIdentifier {
        references: scope.selection(&spec.references).at("references")?,
        reserved: spec
            .reserved
            .as_ref()
            .map(|words| scope.table(words))
            .transpose()
            .at("reserved")?
            .unwrap_or_default(),
    }))
}

fn is_snake_case(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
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
        let mut references = Vec::new();
        plan.each(&self.references, root, |hit| {
            references.extend(root.descend(hit.path).map(|node| (hit.path.to_vec(), node)))
        });
        references.sort_by(|a, b| a.0.cmp(&b.0));
        references.dedup_by(|a, b| a.0 == b.0);
        let texts = || references.iter().filter_map(|(_, node)| node.as_str());
        let used_words = std::cell::LazyCell::new(|| {
            texts().flat_map(|text| words(text).map(|word| &text[word])).collect::<foldhash::HashSet<_>>()
        });

        let mut owners: HashMap<String, &str> =
            names().filter(|name| is_snake_case(name)).map(|name| (name.into(), name)).collect();
        let mut renames = HashMap::default();
        for (index, hit) in hits.iter().enumerate() {
            let Some(old) = hit.node.as_str().filter(|name| !is_snake_case(name)) else { continue };
            let Some(new) = snake_case(old).filter(|_| words(old).count() <= MOST_WORDS) else { continue };
            let is_taken = |part: &str| owners.get(part) == Some(&part) || self.reserved.get(part).is_some();
            let refusal = match owners.get(&new) {
                Some(other) if *other != old => {
                    Some(format!("`{old}` and `{other}` would both become `{new}`; give them distinct names"))
                }
                _ if self.reserved.get(&new).is_some() && used_words.contains(&*new) => Some(format!(
                    "`{old}` would become `{new}`, which means something else already; choose another name"
                )),
                _ if old.contains('-')
                    && old.split('-').all(is_taken)
                    && texts().any(|text| text != old && text.contains(old)) =>
                {
                    Some(format!("`{old}` could also be a subtraction; name it `{new}`"))
                }
                _ => None,
            };
            let outcome = match refusal {
                Some(refusal) => plan.raise(Severity::Problem, *hit, |_| Ok(refusal)),
                None => {
                    owners.insert(new.clone(), old);
                    renames.insert(old.trim(), new.clone());
                    plan.replace_text(*hit, new)
                }
            };
            outcome.map_err(|why| (index, why))?;
        }
        let most_words = renames.keys().map(|old| words(old).count()).max().unwrap_or(0);
        for (path, node) in
            references.iter().filter(|(path, _)| hits.binary_search_by(|hit| hit.path.cmp(path)).is_err())
        {
            if let Some(text) = node.as_str().and_then(|text| rewrite(text, &renames, most_words)) {
                plan.replace_text(Hit { root, node, key: None, path }, text).map_err(|why| (0, why))?;
            }
        }
        Ok(())
    }
}

/// `text` with each old name replaced, the longest first; `None` if it holds none.
fn rewrite(text: &str, renames: &HashMap<&str, String>, most_words: usize) -> Option<String> {
    let words: Vec<_> = words(text).collect();
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (index, first) in words.iter().enumerate() {
        let mut ends = words[index..].iter().take(most_words).map(|last| last.end).rev();
        if first.start >= copied
            && let Some((end, new)) = ends.find_map(|end| Some((end, renames.get(&text[first.start..end])?)))
        {
            rewritten.extend([&text[copied..first.start], new]);
            copied = end;
        }
    }
    (copied > 0).then(|| rewritten + &text[copied..])
}
