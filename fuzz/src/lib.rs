//! What the fuzz targets share.

use std::path::Path;
use std::sync::LazyLock;

use rulemend::{Options, Pack, Status, to_yaml};
use serde_json::{Value, json};

fn repo_pack(name: &str) -> Pack {
    Pack::load(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../rules/{name}.toml"))).unwrap()
}

pub static STRATEGY: LazyLock<Pack> = LazyLock::new(|| repo_pack("strategy"));
pub static TICKET: LazyLock<Pack> = LazyLock::new(|| repo_pack("any-schema"));
pub static TOOLS: LazyLock<Pack> = LazyLock::new(|| repo_pack("python-tools"));
pub static OPEN: LazyLock<Pack> =
    LazyLock::new(|| Pack::from_schema(json!({"type": ["object", "array"]})).unwrap());
static DEEPER: LazyLock<Pack> = LazyLock::new(|| OPEN.with_limit("depth", 101).unwrap());

/// The invariants of every pack, on one reply.
pub fn check(pack: &Pack, reply: &str) -> Option<Value> {
    let report = pack.normalize(reply);
    assert_eq!(report, pack.normalize(reply));
    let Some(document) = report.document else {
        assert!(!report.problems.is_empty() && report.retry_prompt.unwrap().chars().count() < 2000);
        return None;
    };
    let again = pack.normalize_value(&document, &Options::default());
    assert_eq!(
        (again.status, again.document.as_ref()),
        (Status::Valid, Some(&document)),
        "{:?}",
        again.changes
    );
    Some(document)
}

/// Our own YAML reads back as the same data.
pub fn check_written(document: &Value) {
    let yaml = to_yaml(&json!({"document": document, "last": 0}));
    let report = DEEPER.normalize(&yaml);
    assert_eq!(
        report.document.as_ref().map(|read| &read["document"]),
        Some(document),
        "{yaml}\n{:?}",
        report.problems
    );
    let alone = to_yaml(document);
    // With no fence, a key may pass for talk.
    let mut options = Options::default();
    options.allow = vec!["swallowed-entry".into()];
    assert_eq!(OPEN.normalize_with(&alone, &options).document.as_ref(), Some(document), "{alone}");
}

/// The patch leads from the parsed input to the document.
pub fn check_patch(pack: &Pack, mut parsed: Value) {
    let report = pack.normalize_value(&parsed, &Options::default());
    if let Some(document) = report.document {
        let patch: json_patch::Patch = serde_json::from_value(json!(report.patch)).unwrap();
        json_patch::patch(&mut parsed, &patch).unwrap();
        assert_eq!(parsed, document);
    }
}
