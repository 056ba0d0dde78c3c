//! Every case of every pack against its snapshot. `rulemend test` checks the same files.

mod common;

use std::path::Path;

use common::{REPO, rulemend};

fn assert_snapshots(root: &Path, cases: Vec<(String, String)>) {
    assert!(!cases.is_empty());
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(root.join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        for (name, text) in cases {
            insta::assert_snapshot!(name, text);
        }
    });
}

fn assert_pack(folder: &str, name: &str) {
    let root = Path::new(REPO).join(folder);
    assert_snapshots(&root, rulemend::cli::snapshots_of(&root.join(format!("rules/{name}.toml"))).unwrap());
}

#[test]
fn strategy() {
    assert_pack("", "strategy");
}

#[test]
fn any_schema() {
    assert_pack("", "any-schema");
}

#[test]
fn python_tools() {
    assert_pack("", "python-tools");
}

#[test]
fn python() {
    assert_pack("", "python");
}

#[test]
fn tool_calls() {
    assert_pack("examples/tool-calls", "tool-calls");
}

#[test]
fn invoices() {
    assert_pack("examples/invoices", "invoices");
}

#[test]
fn rule_errors() {
    let folder = Path::new(REPO).join("tests/cases/rule-errors");
    let cases = common::files_in(&folder).into_iter().map(|file| {
        let name = file.file_name().unwrap().to_str().unwrap();
        let ended = rulemend(&folder, &["lint", "--pack", name]).run();
        assert_eq!(ended.code, 2, "{name}");
        let checkout = format!("{}/", Path::new(REPO).canonicalize().unwrap().display());
        (format!("rule-errors__{name}"), ended.stderr.replace(&checkout, ""))
    });
    assert_snapshots(Path::new(REPO), cases.collect());
}

#[test]
fn the_command_agrees_and_finds_a_case_for_every_rule() {
    for folder in ["", "examples/tool-calls", "examples/invoices"] {
        let folder = Path::new(REPO).join(folder);
        let ended = rulemend(&folder, &["test"]).env("CI", "true").run();
        assert_eq!(ended.code, 0, "{}", ended.stdout);
        let manifests = common::files_in(&folder.join("rules")).into_iter().filter(|file| file.is_file());
        let packs = manifests.filter(|file| !file.ends_with("base.toml")).count();
        let matches: Vec<_> = ended.stdout.lines().map(|line| line.ends_with("all match")).collect();
        assert!(packs > 0 && matches == vec![true; packs], "{}", ended.stdout);
        assert_eq!(rulemend(&folder, &["lint"]).run().code, 0);
    }
}

#[test]
fn generated_schemas_are_current() {
    for (name, text) in rulemend::cli::editor_schemas() {
        let file = Path::new(REPO).join("schemas").join(name);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&file, &text).unwrap();
        }
        let is_current = std::fs::read_to_string(&file).is_ok_and(|there| there == text);
        assert!(is_current, "{name} is stale; run `UPDATE_SCHEMAS=1 cargo test --test cases`");
    }
}
