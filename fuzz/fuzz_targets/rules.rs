#![no_main]

use std::sync::LazyLock;

use rulemend::Pack;
use rulemend_fuzz::{check, check_patch};
use serde_json::json;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|rules: &str| {
    // A manifest names other files, and a made-up name must not lead out of the scratch folder.
    if rules.contains(['/', '\u{0}']) || ["\\u", "\\U", "\\x"].iter().any(|escape| rules.contains(escape)) {
        return;
    }
    let file = FOLDER.path().join("pack.toml");
    std::fs::write(&file, rules).unwrap();
    match Pack::load(file) {
        Ok(pack) => {
            let document =
                json!({"a": [{"b": "Net Pay", "c": 1}, {"d": null}], "e": {"f": {"b": "8%"}, "g": [1, "x"]}});
            check(&pack, &document.to_string());
            check_patch(&pack, document);
            _ = pack.diagnose("KeyError: 'a'");
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
