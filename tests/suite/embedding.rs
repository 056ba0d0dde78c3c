//! What a program that embeds the library relies on.

use std::collections::BTreeSet;

use rulemend::{BoxError, Error, Options, Pack, PromptInput, Status, Strategy};
use serde_json::{Value, json};

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, assert_has, codes, fixed_tool, repairable_strategy};
use crate::engine::{pack_of, rule};

#[test]
fn a_reload_reaches_every_clone_and_a_broken_edit_changes_nothing() {
    let desk = Desk::new();
    let write = |to: &str| {
        desk.write(
            "pack.toml",
            format!("format = 1\n{}", rule("r", "$", &format!("rename = {{ a = {to} }}"))),
        )
    };
    let pack = Pack::load(write("'b'")).unwrap();
    let on_another_thread = || {
        std::thread::scope(|scope| scope.spawn(|| pack.clone().normalize("a: 1").document).join().unwrap())
    };
    write("'c'");
    assert_eq!(on_another_thread(), Some(json!({"b": 1})));
    pack.clone().reload().unwrap();
    assert_eq!(on_another_thread(), Some(json!({"c": 1})));
    write("");
    assert!(matches!(pack.reload(), Err(Error::Pack(faults)) if faults[0].line == Some(6)));
    assert_eq!(on_another_thread(), Some(json!({"c": 1})));
}

#[test]
fn a_serialized_pack_needs_no_files() {
    let desk = Desk::new();
    let pack = Pack::load(desk.write("pack.toml", "format = 1\nextend = 'strategy'")).unwrap();
    let stored = serde_json::to_string(&pack).unwrap();
    drop(desk);
    let restored: Pack = serde_json::from_str(&stored).unwrap();
    assert_eq!(restored.normalize(&repairable_strategy()), pack.normalize(&repairable_strategy()));
}

#[test]
fn rules_alone_apply_to_a_fragment() {
    let report = Pack::load("strategy").unwrap().rewrite(&json!({"exit_conditions": {"stop_loss": "8%"}}));
    assert_eq!(
        (report.status, report.document),
        (Status::Repaired, Some(json!({"exit_conditions": {"stop_loss_pct": 0.08}})))
    );
}

#[test]
fn parse_gives_the_type_or_says_which_side_is_at_fault() {
    let pack = Pack::load("strategy").unwrap();
    let reply = STRATEGY.replace("period: 40", "period: 40\n      comment: red") + "notes: {floor: 2}\n";
    let strategy: Strategy = pack.parse(&reply).unwrap();
    assert_eq!(Some(json!(strategy)), pack.normalize(&reply).document);
    assert!(
        matches!(pack.parse::<Strategy>("no"), Err(Error::Rejected(report)) if report.retry_prompt.is_some())
    );
    assert!(matches!(pack.parse::<Vec<u8>>(STRATEGY), Err(Error::Deserialize(_))));
}

/// One line for each field's path, kind and being required, and for each option.
fn facts(root: &Value, schema: &Value, path: &str, found: &mut BTreeSet<String>) {
    if let Some(target) = schema["$ref"].as_str() {
        return facts(root, root.pointer(&target[1..]).unwrap(), path, found);
    }
    let list = |key: &str| schema[key].as_array().cloned().unwrap_or_default();
    let is_typed = |kind: &&Value| kind.is_string() && *kind != "null";
    for branch in [list("anyOf"), list("oneOf")].concat().iter().filter(|_| schema["properties"].is_null()) {
        facts(root, branch, path, found);
    }
    let options: Vec<_> = list("enum").into_iter().chain(schema.get("const").cloned()).collect();
    found.extend(options.iter().map(|option| format!("{path} may be {option}")));
    let kinds = [list("type"), vec![schema["type"].clone()]].concat();
    found.extend(
        kinds.iter().filter(is_typed).filter(|_| options.is_empty()).map(|kind| format!("{path} is {kind}")),
    );
    found.extend(list("required").iter().map(|key| format!("{path} requires {key}")));
    for (key, member) in schema["properties"].as_object().into_iter().flatten() {
        facts(root, member, &format!("{path}/{key}"), found);
    }
    if let Some(items) = schema.get("items") {
        facts(root, items, &format!("{path}/*"), found);
    }
}

#[test]
fn the_typed_strategy_says_what_the_schema_says() {
    let schema: Value = serde_json::from_str(include_str!("../../schemas/strategy.schema.json")).unwrap();
    let [written, typed] = [schema, schemars::schema_for!(Strategy).to_value()].map(|root| {
        let mut found = BTreeSet::new();
        facts(&root, &root, "", &mut found);
        found
    });
    assert!(written.len() > 150);
    assert_eq!(written.symmetric_difference(&typed).collect::<Vec<_>>(), [""; 0]);
}

#[track_caller]
fn assert_wrong_pack<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    assert!(matches!(&outcome, Err(Error::WrongPack(message)) if message.contains(words)), "{outcome:?}");
}

fn never_called<T>(_: &str) -> Result<T, BoxError> {
    panic!("a wrong pack must cost no call")
}

#[test]
fn a_pack_for_code_refuses_documents() {
    let (pack, document) = (Pack::load("python-tools").unwrap(), json!({"a": 1}));
    let parsed = pack.normalize_value(&document, &Options::default());
    for report in [pack.normalize("a: 1"), parsed] {
        assert_eq!((report.status, codes(&report)), (Status::Rejected, vec!["forbidden"]));
        assert_has(&report.problems[0].message, "this pack is for code");
    }
    assert_wrong_pack(pack.parser(), "not for documents");
    assert_wrong_pack(pack.parse::<Value>("a: 1"), "`python-tools` has no schema and no rules");
    assert_wrong_pack(pack.generate("Anything.").run(&mut never_called::<String>), "not for documents");
}

#[test]
fn a_pack_for_documents_refuses_code() {
    let rules_only = pack_of(&rule("r", "$.a", "remove = true"));
    for pack in [Pack::load("strategy").unwrap(), Pack::from_schema(json!(true)).unwrap(), rules_only] {
        assert_wrong_pack(pack.diagnose("KeyError: 1"), "not for code");
        assert_wrong_pack(pack.guard(BROKEN_TOOL, &fixed_tool()), "not for code");
        let input = PromptInput::new("Halve.", BROKEN_TOOL, "KeyError: 1");
        assert_wrong_pack(pack.analysis_prompt(&input), "not for code");
        assert_wrong_pack(pack.patch_prompt(&input), "not for code");
        let done = pack.refine("Halve.", BROKEN_TOOL).run(&mut never_called::<String>, &mut never_called);
        assert_wrong_pack(done, "not for code");
    }
}

#[test]
fn a_pack_of_both_kinds_or_of_neither_serves_both() {
    let both = Pack::load("python-tools").unwrap().with_schema(json!(true)).unwrap();
    let with_policy = pack_of("policy.forbidden_names = ['eval']").with_schema(json!(true)).unwrap();
    for pack in [both, with_policy, pack_of("")] {
        assert_eq!(pack.normalize("a: 1").status, Status::Valid);
        assert!(pack.guard(BROKEN_TOOL, &fixed_tool()).unwrap().allowed);
    }
}

#[test]
fn a_case_of_the_wrong_kind_is_a_fault_of_the_pack() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend=strategy", "--name=own"]).exits(0);
    desk.write("tests/cases/own/stray.stderr", "KeyError: 1");
    assert_has(&desk.run(&["test"]).exits(2).stderr, "stray.stderr: the pack `own` has no error table");
}
