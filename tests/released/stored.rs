//! Opens the files in `stored/`. Release 0.1.0 wrote the snapshots and the history there.

use std::path::Path;

use rulemend::Pack;
use serde_json::{Value, json};

use crate::common::{Desk, REPO, STRATEGY, assert_has};

/// A copy, since the commands write.
fn stored() -> Desk {
    let desk = Desk::new();
    desk.shell(r#"cp -R "$STORED/." ."#)
        .env("STORED", &format!("{REPO}/tests/released/stored"))
        .run()
        .exits(0);
    desk
}

fn thin_pack(name: &str) -> Pack {
    Pack::load(Path::new(REPO).join(format!("tests/released/stored/thin/{name}.toml"))).unwrap()
}

#[test]
fn a_pack_of_each_kind_has_no_faults_and_matches_its_snapshots() {
    let desk = stored();
    std::fs::remove_file(desk.path("rulemend.toml")).unwrap();
    desk.run(&["lint"]).exits(0);
    let ended = desk.call(&["test"]).env("CI", "true").run().exits(0);
    assert_has(&ended.stdout, "parcels: 4 cases, all match");
    assert_has(&ended.stdout, "workshop: 4 cases, all match");
}

#[test]
fn a_pack_that_extends_the_strategy_pack_keeps_its_tables_selectors_and_phases() {
    let reply = STRATEGY.replace("EMA", "wilder").replace("period:", "desk_span:");
    let document = thin_pack("desk").normalize(&reply).document.unwrap();
    let expected = json!({"name": "ema_40", "type": "RSI", "period": 40});
    assert_eq!(document["indicators"]["technical_indicators"][0], expected);
}

#[test]
fn a_pack_that_extends_the_code_pack_keeps_its_errors_and_policy() {
    let pack = thin_pack("fetchers");
    assert_eq!(pack.diagnose("HTTPError: 418 Client Error").unwrap().strategy, "The server answered 418.");
    let original = "def fetch(url):\n    return url\n";
    let patched = "import requests\n\ndef fetch(url):\n    return requests.get(url).text\n";
    assert_eq!(pack.guard(original, patched).unwrap().problems, []);
}

#[test]
fn the_settings_name_the_packs_the_model_and_the_limits() {
    let desk = stored();
    let done = desk.run(&["generate", "--task", "A tea set.", "--report"]).exits(0).json();
    assert_eq!(done["document"]["service"], "express");
    let diagnosis = desk.call(&["diagnose", "--report"]).stdin("lathe stopped: no power").run().json();
    assert_eq!(diagnosis["strategy"], "Wait for the power.");
    let large = desk.call(&["normalize", "--report"]).stdin("a".repeat(3001)).run().exits(1).json();
    assert_has(large["problems"][0]["message"].as_str().unwrap(), "3000 bytes");
}

#[track_caller]
fn assert_holds(found: &Value, stored: &Value) {
    match stored {
        Value::Object(members) => members.iter().for_each(|(key, value)| assert_holds(&found[key], value)),
        Value::Array(items) => {
            assert_eq!(found.as_array().unwrap().len(), items.len());
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&found[index], item));
        }
        scalar => assert_eq!(found, scalar),
    }
}

#[test]
fn a_version_1_history_opens_whole_and_takes_more_runs() {
    let desk = stored();
    let stored: Value = serde_json::from_str(&desk.read("history.json")).unwrap();
    assert_holds(&desk.run(&["history", "--json"]).exits(0).json(), &stored);

    desk.run(&["generate", "--task", "A tea set."]).exits(0);
    let mut runs = desk.run(&["history", "--json"]).exits(0).json();
    let added = runs.as_array_mut().unwrap().pop().unwrap();
    assert_eq!((&added["id"], &added["status"]), (&json!(3), &json!("valid")));
    assert_holds(&runs, &stored);
}
