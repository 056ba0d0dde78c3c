//! The operations, one to a file, each named as in a rule file.

pub(super) mod acyclic;
pub(super) mod compute;
pub(super) mod expression;
pub(super) mod hoist;
pub(super) mod identifier;
pub(super) mod map;
pub(super) mod merge;
pub(super) mod r#move;
pub(super) mod order;
mod prelude;
pub(super) mod reject;
pub(super) mod remove;
pub(super) mod rename;
pub(super) mod rename_identifier;
pub(super) mod replace;
pub(super) mod resolve;
pub(super) mod route;
pub(super) mod set;
pub(super) mod to_list;
pub(super) mod unique;
pub(super) mod wrap;

use prelude::{Data, Edit, Hit, Invalid, Node, Plan, RequiredKeys, Selection, Severity, Step};

type CompiledOperation = Result<Box<dyn Operation>, Invalid>;
/// The error says why the rule itself failed.
type Planned = Result<(), String>;
/// The same, with the index of the match.
type AllPlanned = Result<(), (usize, String)>;

pub(super) trait Operation: Send + Sync {
    /// A quick test, made before `when` and `unless`: could the operation do anything with this node?
    fn may_apply(&self, _hit: Hit<'_, '_>) -> bool {
        true
    }

    /// What `may_apply` asks of a match, in words.
    fn needs(&self) -> String {
        "a string".into()
    }

    /// For a match that `may_apply` refuses, a hint at a typo in the rule.
    fn near_miss(&self, _hit: Hit<'_, '_>) -> String {
        String::new()
    }

    fn plan<'r>(&'r self, _hit: Hit<'_, '_>, _plan: &mut Plan<'_, 'r>) -> Planned {
        Ok(())
    }

    /// A match inside an edited one waits for the next pass, since the edit may change its path.
    fn plan_all<'r>(&'r self, hits: &[Hit<'_, '_>], plan: &mut Plan<'_, 'r>) -> AllPlanned {
        let mut edited: Option<&[u32]> = None;
        for (index, hit) in hits.iter().enumerate() {
            if edited.is_none_or(|outer| !hit.path.starts_with(outer)) {
                let planned = plan.edits.len();
                self.plan(*hit, plan).map_err(|why| (index, why))?;
                edited = (plan.edits.len() > planned).then_some(hit.path);
            }
        }
        Ok(())
    }

    /// For a check, which never edits, what it raises.
    fn severity(&self) -> Option<Severity> {
        None
    }

    fn may_doubt(&self) -> bool {
        self.severity() == Some(Severity::Doubt)
    }

    /// Whether what it does at a match depends on other parts of the document.
    fn reads_root(&self) -> bool {
        false
    }

    fn required_keys(&self) -> RequiredKeys {
        RequiredKeys::default()
    }

    /// Where it puts values. This and the rest are for `lint`.
    fn targets(&self) -> Vec<Target> {
        Vec::new()
    }

    fn constants(&self) -> Vec<Constant<'_>> {
        Vec::new()
    }

    /// Its own queries, beside the rule's.
    fn selection(&self) -> Option<&Selection> {
        None
    }

    /// A regex whose groups its template has as `captures`.
    fn pattern(&self) -> Option<&regex::Regex> {
        None
    }
}

/// A value that an operation writes: the key of the match that it goes under if any, its entry's name, and the value.
pub(super) type Constant<'c> = (Option<&'c str>, &'c str, &'c serde_json::Value);

/// A place where an operation puts a value.
pub(super) struct Target {
    /// The key that is sent there, if the operation has a table of them.
    pub key: Option<String>,
    /// How far above the match `steps` start; `None` at the root.
    pub levels_up: Option<usize>,
    pub steps: Vec<Step>,
    /// The value's own key comes after the steps.
    pub keeps_key: bool,
}

impl Target {
    fn in_match(steps: impl Into<Vec<Step>>) -> Self {
        Self { key: None, levels_up: Some(0), steps: steps.into(), keeps_key: false }
    }
}

fn must_be_true(flag: bool) -> Result<(), Invalid> {
    if flag { Ok(()) } else { Err("write `true`; to turn a rule off, list its id under `disable`".into()) }
}

/// Keeps the key of the object `node` as its member `key_as`, for an edit that would lose the key.
fn keep_key<'r>(key: &str, node: &Node<'_>, key_as: &'r str) -> Edit<'r> {
    Edit::Add(key_as, Node { data: Data::String(key.to_owned().into()), origin: node.origin.settled() })
}
