//! The report on tool calls.

use rulemend::{Options, Status, ToolReport, Toolset};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has, codes, greenhouse};

pub fn openai(id: &str, name: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn read(reply: &Value) -> ToolReport {
    greenhouse().normalize_value(reply, &Options::default())
}

#[test]
fn a_name_is_respelled_but_never_replaced() {
    for name in [
        "openVents",
        "functions.open_vents",
        " Open-Vents",
        "open\\_vents",
        "open_vents<|channel|>commentary",
    ] {
        let report = read(&json!([openai("a1", name, "{}")])).report;
        assert_eq!(
            (report.document.unwrap()[0]["name"].as_str(), &*report.changes[0].rule),
            (Some("open_vents"), "name-spelling")
        );
    }
    for name in ["open_vent", "close_vents", "roof.open_vents"] {
        let problem = &read(&json!([openai("a1", name, "{}")])).report.problems[0];
        assert_eq!((&*problem.code, &*problem.pointer), ("unknown-tool", "/0/name"));
        assert_has(&problem.message, "only `open_vents`, ");
    }
    let twins = Toolset::new(&json!([{"name": "set_up"}, {"name": "setup"}])).unwrap();
    assert_eq!(codes(&twins.normalize("[SetUp()]").report), ["unknown-tool"]);
    assert_eq!(twins.normalize("[setup()]").calls[0].name, "setup");
}

#[test]
fn each_call_of_a_rejected_batch_has_its_own_message() {
    let reply = json!([
        openai("a1", "open_vents", "{}"),
        openai("a2", "water_plant", r#"{"plant": "ivy", "millilitres": 0}"#)
    ]);
    let ToolReport { report, calls, .. } = read(&reply);
    assert_eq!((report.document, &*report.problems[0].pointer), (None, "/1/arguments/millilitres"));
    assert_has(&report.retry_prompt.unwrap(), "- call 2, `water_plant`: /millilitres: found 0");
    assert_has(calls[0].message.as_ref().unwrap(), "another call in the same reply had a fault");
    assert_has(calls[1].message.as_ref().unwrap(), "send the call again:\n- /millilitres: found 0");
    assert_eq!(calls[1].id.as_deref(), Some("a2"));
}

#[test]
fn the_patch_and_the_options_hold_for_the_list() {
    let mut reply = json!([
        {"name": "open_vents", "arguments": {}},
        {"name": "WaterPlant", "arguments": {"Plant": "ivy", "millilitres": "80", "mist": null}},
    ]);
    let mut options = Options::default();
    options.source = Some("Open the vents, and give the ivy 90 ml at 18 degrees.".into());
    options.allow = vec!["ungrounded".into()];
    let report = greenhouse().normalize_value(&reply, &options).report;
    let warnings: Vec<_> =
        report.warnings.iter().map(|warning| (&*warning.code, &*warning.pointer)).collect();
    assert_eq!(warnings, [("ungrounded", "/1/arguments/millilitres")]);
    options.strict = true;
    assert_eq!(codes(&greenhouse().normalize_value(&reply, &options).report), ["strict"; 4]);
    let patch: json_patch::Patch = serde_json::from_value(json!(report.patch)).unwrap();
    json_patch::patch(&mut reply, &patch).unwrap();
    assert_eq!(report.document.as_ref(), Some(&reply));
    assert_eq!(greenhouse().normalize_with(&reply.to_string(), &options).report.status, Status::Valid);
}

#[test]
fn a_secret_argument_stays_out_of_messages() {
    let schema = json!({"properties": {"pin": {"type": "string", "writeOnly": true, "maxLength": 4}}});
    let tools = Toolset::new(&json!([{"name": "unlock", "input_schema": schema}])).unwrap();
    for reply in [
        "[unlock(pin='otter-7731')]",
        "[unlock('otter-7731')]",
        "<tool_call>{otter-7731",
        "@@run unlock pin=otter-7731",
    ] {
        let shown = serde_json::to_string(&tools.normalize(reply)).unwrap();
        assert!(shown.contains("rejected") && !shown.contains("otter-7731"), "{shown}");
    }
}

#[test]
fn floods_are_refused() {
    for piece in [
        "<tool_call>open_vents</tool_call>",
        "<tool_call>",
        "{\"a ",
        "[open_vents(",
        "</function>\n",
        "open_vents()\n",
    ] {
        let read = greenhouse().normalize(&piece.repeat(20_000));
        assert!(read.report.status == Status::Rejected && read.calls.len() <= 256, "{piece}");
    }
}

#[test]
fn the_command_reads_calls() {
    let desk = Desk::new();
    desk.write("tools.json", include_str!("../tools.json"));
    let call = |more: &[&str], stdin: &str| {
        desk.call(&[&["normalize", "--tools", "tools.json"], more].concat()).stdin(stdin).run()
    };
    assert_eq!(call(&[], "[open_vents()]").exits(0).stdout, "- name: open_vents\n  arguments: {}\n");
    let lines = call(&["--jsonl"], "{\"id\": 1, \"text\": \"[open_vents()]\"}\n{\"text\": \"[fly()]\"}\nx\n")
        .exits(1)
        .json_lines();
    assert_eq!((&lines[0]["id"], &lines[0]["calls"][0]["name"]), (&json!(1), &json!("open_vents")));
    assert_has(lines[1]["calls"][0]["message"].as_str().unwrap(), "there is no tool `fly`");
    assert_eq!((&lines[2]["problems"][0]["code"], &lines[2]["calls"]), (&json!("bad-line"), &json!([])));
    desk.write("tools.json", "[{\"name\": \"a\"");
    assert_has(&call(&[], "").exits(2).stderr, "tools.json: the tools do not parse");
}
