//! Each provider's replies and lists of tools, as data and as text.

use rulemend::{Options, Pack, Report, Status, ToolReport, Toolset};
use serde_json::{Value, json};

use crate::common::{assert_has, codes, greenhouse};
use crate::tool_reports::openai;

const LEAKED: &str = "<tool_call>open_vents</tool_call>";

/// The report, which is the same for the reply as data and as text.
fn read_by(tools: &Toolset, reply: &Value) -> ToolReport {
    let (as_data, as_text) =
        (tools.normalize_value(reply, &Options::default()), tools.normalize(&reply.to_string()));
    assert_eq!((codes(&as_data.report), &as_data.text), (codes(&as_text.report), &as_text.text), "{reply}");
    assert_eq!(as_data.report.document, as_text.report.document, "{reply}");
    as_data
}

fn read(reply: &Value) -> ToolReport {
    read_by(&greenhouse(), reply)
}

fn item(more: Value) -> Value {
    let mut call = json!({"type": "function_call", "id": "fc", "call_id": "a1", "name": "write_label"});
    call["arguments"] = r#"{"text": "Sage"}"#.into();
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

fn response(output: Value) -> Value {
    json!({"object": "response", "status": "completed", "error": null, "incomplete_details": null, "output": output})
}

/// Bodies with one call and the words `One moment.`, each with the pointer of its finish reason.
fn bodies() -> Vec<(Value, &'static str)> {
    let (said, arguments) = ("One moment.", json!({"text": "Sage"}));
    let call = openai("a1", "write_label", &arguments.to_string());
    let block =
        json!({"type": "tool_use", "id": "a1", "name": "write_label", "input": arguments, "caller": {}});
    let message = json!({"role": "assistant", "name": "gardener", "content": said, "refusal": null, "tool_calls": [call]});
    let part = json!({"id": "a1", "name": "write_label", "args": arguments});
    vec![
        (
            json!({"choices": [{"finish_reason": "tool_calls", "stop_reason": "</call>", "message": message}]}),
            "/choices/0/finish_reason",
        ),
        (json!({"model": "m", "done": true, "done_reason": "stop", "message": message}), "/done_reason"),
        (
            json!({"role": "assistant", "stop_reason": "tool_use", "content": [
                {"type": "compaction", "content": "[open_vents()]"},
                {"type": "thinking", "thinking": "[open_vents()]"},
                {"type": "server_tool_use", "id": "s", "name": "open_vents", "input": {}},
                {"type": "web_search_tool_result", "content": [{"type": "text", "text": LEAKED}]},
                {"type": "text", "text": "One mo"}, {"type": "text", "text": "ment."}, block,
            ]}),
            "/stop_reason",
        ),
        (
            response(json!([
                {"type": "reasoning", "id": "r", "summary": []},
                {"type": "mcp_call", "name": "open_vents", "arguments": "{}", "status": "failed", "error": "down"},
                {"type": "tool_search_call", "arguments": {"query": "label"}},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]},
                item(json!({"status": "completed"})),
            ])),
            "/output/4/status",
        ),
        (
            json!({"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [
                {"text": LEAKED, "thought": true}, {"executableCode": {"code": "open_vents()"}}, {"text": said},
                {"functionCall": part, "thoughtSignature": "x"}, {"thoughtSignature": "y"},
            ]}}]}),
            "/candidates/0/finishReason",
        ),
        (
            json!({"prompt_feedback": null, "candidates": [{"finish_reason": "STOP", "content": {"role": "model", "parts": [
                {"text": said, "function_call": null, "thought": null}, {"text": null, "function_call": part},
            ]}}]}),
            "/candidates/0/finish_reason",
        ),
        (
            json!({"stopReason": "tool_use", "output": {"message": {"role": "assistant", "content": [
                {"reasoningContent": {"reasoningText": {"text": LEAKED}}},
                {"toolUse": {"toolUseId": "s", "name": "open_vents", "input": {}, "type": "server_tool_use"}},
                {"citationsContent": {"content": [{"text": said}], "citations": []}},
                {"toolUse": {"toolUseId": "a1", "name": "write_label", "input": arguments}},
            ]}}}),
            "/stopReason",
        ),
        (
            json!({"type": "ai", "content": [said, block], "response_metadata": {"finish_reason": "stopstop"},
                "tool_calls": [{"name": "write_label", "args": arguments, "id": "a1"}]}),
            "/response_metadata/finish_reason",
        ),
    ]
}

#[test]
fn each_providers_body_gives_its_call_and_its_text() {
    for (body, _) in bodies() {
        let ToolReport { report, calls, text, .. } = read(&body);
        let expected = json!([{"name": "write_label", "arguments": {"text": "Sage"}}]);
        assert_eq!((report.document, report.status), (Some(expected), Status::Valid), "{body}");
        assert_eq!((calls[0].id.as_deref(), &*text), (Some("a1"), "One moment."), "{body}");
    }
}

#[test]
fn the_finish_reason_counts_wherever_it_stands() {
    for (mut body, pointer) in bodies() {
        for (reason, code) in [
            ("MAX_TOKENS", "cut-off"),
            ("incomplete", "cut-off"),
            ("lengthlength", "cut-off"),
            ("guardrail_intervened", "refusal"),
            ("malformed_tool_use", "model-failed"),
            ("OTHER", "unknown-ending"),
        ] {
            *body.pointer_mut(pointer).unwrap() = reason.into();
            assert_eq!(codes(&read(&body).report), [code], "{body}");
        }
    }
}

#[test]
fn a_reply_that_stopped_early_shows_it_in_other_ways_too() {
    let choice = |name: &str, arguments: &str, mut reasons: Value| {
        reasons["message"] = json!({"role": "assistant", "tool_calls": [openai("a1", name, arguments)]});
        json!({"choices": [reasons]})
    };
    let gemini = |reason: u8| json!({"candidates": [{"finish_reason": reason, "content": {"parts": [{"text": LEAKED}]}}]});
    let said =
        |phase: &str| json!({"type": "message", "role": "assistant", "phase": phase, "content": "Hm."});
    let upstream = json!({"finish_reason": "tool_calls", "native_finish_reason": "MAX_TOKENS"});
    for (reply, expected) in [
        (choice("open_vents", "{}", upstream), &["cut-off"][..]),
        (choice("write_label", "", json!({"finish_reason": null})), &["cut-off", "required"]),
        (choice("open_vents", "", json!({"finish_reason": null})), &[]),
        (gemini(2), &["cut-off"]),
        (gemini(1), &[]),
        (response(json!([said("commentary")])), &["no-answer"]),
        (response(json!([said("commentary"), said("final_answer")])), &["no-call"]),
        (response(json!([said("commentary"), item(json!({}))])), &[]),
    ] {
        assert_eq!(codes(&read(&reply).report), expected, "{reply}");
    }
}

#[test]
fn only_an_answer_with_text_is_final() {
    let (call, said) = (openai("a1", "open_vents", ""), json!({"type": "output_text", "text": "Done."}));
    let said = json!({"type": "message", "role": "assistant", "content": [said]});
    let approval = item(json!({"type": "mcp_approval_request", "server_label": "shed"}));
    let shell = |kind: &str| json!({"type": kind, "call_id": "s", "status": "completed"});
    for (reply, code) in [
        (json!({"role": "assistant", "content": "All done."}), "no-call"),
        (json!({"role": "assistant", "content": "x \u{c} y, C:\\new"}), "no-call"),
        (response(json!([shell("shell_call"), shell("shell_call_output"), said])), "no-call"),
        (response(json!([said, shell("shell_call")])), "no-answer"),
        (response(json!([said, approval])), "no-answer"),
        (response(json!([item(json!({"type": "remote_call"}))])), "ambiguous"),
        (response(json!([item(json!({"namespace": "shed"}))])), "unknown-tool"),
        (response(json!([])), "empty"),
        (json!({"role": "assistant", "content": null}), "empty"),
        (json!({"role": "assistant", "content": "", "reasoning_content": "Hm."}), "empty"),
        (json!({"role": "assistant", "content": "Done.", "reasoning_content": LEAKED}), "no-answer"),
        (json!({"role": "assistant", "content": "One moment.", "stop_reason": "tool_use"}), "no-answer"),
        (json!({"role": "assistant", "content": "Done.", "stop_reason": "bored"}), "unknown-ending"),
        (json!({"role": "assistant", "content": LEAKED, "tool_calls": [call]}), "ambiguous"),
        (
            json!({"role": "assistant", "content": "@@run write_label text=a", "tool_calls": [call]}),
            "ambiguous",
        ),
        (json!({"role": "user", "content": LEAKED}), "ambiguous"),
        (json!({"role": "assistant", "refusal": "No."}), "refusal"),
        (json!({"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}), "refusal"),
        (json!({"promptFeedback": {"blockReason": "OTHER"}}), "refusal"),
        (json!({"choices": []}), "empty"),
        (json!({"error": {"message": "Too busy.", "type": "server_error"}}), "model-failed"),
        (json!([{"error": {"message": "Too busy."}}]), "model-failed"),
        (json!({"type": "error", "error": {"message": "Too busy."}}), "model-failed"),
        (json!({"error": "no such model"}), "model-failed"),
        (json!({"message": {"role": "assistant", "tool_calls": [call]}, "done": false}), "cut-off"),
        (
            json!({"status": "incomplete", "incomplete_details": {"reason": "new"}, "output": [item(json!({}))]}),
            "cut-off",
        ),
        (json!([openai("a1", "write_label", r#"{"text": "Sa"#)]), "cut-off"),
        (
            json!([openai(
                "a1",
                "write_label",
                r#"{"type": "object", "properties": {"text": {"type": "string"}}}"#
            )]),
            "no-answer",
        ),
    ] {
        assert_eq!(codes(&read(&reply).report), [code], "{reply}");
    }
    for nothing in [json!(null), json!([]), json!(" \n"), json!("<think>Hm.</think><|im_end|>")] {
        assert_eq!(codes(&greenhouse().normalize_value(&nothing, &Options::default()).report), ["empty"]);
    }
}

#[test]
fn talk_beside_a_parsed_call_may_describe_it() {
    let call = openai("a1", "write_label", r#"{"text": "Sage"}"#);
    for (said, is_accepted) in
        [("I'll use write_label with text='Sage'.", true), ("Then write_label(text='Mint').", false)]
    {
        let report = read(&json!({"role": "assistant", "content": said, "tool_calls": [call]})).report;
        assert_eq!(report.document.is_some(), is_accepted, "{said}");
    }
}

fn document_in(schema: Value, reply: &Value) -> Report {
    let pack = Pack::from_schema(schema).unwrap();
    let (as_data, as_text) =
        (pack.normalize_value(reply, &Options::default()), pack.normalize(&reply.to_string()));
    assert_eq!((&as_data.document, codes(&as_data)), (&as_text.document, codes(&as_text)), "{reply}");
    as_data
}

#[test]
fn a_document_is_read_from_a_message_unless_it_is_one() {
    let label = json!({"properties": {"text": {"type": "string"}}});
    for (mut body, pointer) in bodies() {
        assert_eq!(document_in(label.clone(), &body).document, Some(json!({"text": "Sage"})), "{body}");
        *body.pointer_mut(pointer).unwrap() = "length".into();
        assert_eq!(codes(&document_in(label.clone(), &body)), ["cut-off"], "{body}");
    }
    let blocks = json!([{"type": "text", "text": "{\"text\": \"Sa"}, {"type": "text", "text": "ge\"}"}]);
    assert_eq!(document_in(label, &blocks).document, Some(json!({"text": "Sage"})));
    let message = json!({"role": "assistant", "content": "{\"role\": \"host\"}"});
    for (schema, document) in [
        (json!({"properties": {"role": {}, "content": {}}}), &message),
        (json!({"type": "array", "items": {"properties": {"type": {}, "text": {}}}}), &blocks),
    ] {
        assert_eq!(document_in(schema, document).document.as_ref(), Some(document));
    }
}

#[test]
fn every_list_of_tools_is_read() {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let (tool, hosted) =
        (json!({"name": "write_label", "parameters": schema}), json!({"type": "web_search"}));
    for tools in [
        json!([{"type": "function", "function": tool}, hosted]),
        json!([{"name": "write_label", "input_schema": schema}, {"type": "web_search_20250305", "name": "web_search"}]),
        json!([{"googleSearch": {}}, {"function_declarations": [tool], "code_execution": null}]),
        json!({"toolConfig": {"tools": [
            {"toolSpec": {"name": "write_label", "inputSchema": {"json": schema}}}, {"cachePoint": {"type": "default"}},
        ]}}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "write_label", "inputSchema": schema}]}}),
        json!([{"type": "namespace", "name": "shed", "tools": [tool]}]),
    ] {
        let read = Toolset::new(&tools).unwrap_or_else(|error| panic!("{tools}: {error}"));
        assert_eq!(format!("{read:?}"), r#"Toolset(["write_label"])"#);
        assert_eq!(read.normalize("[write_label(text=7)]").calls[0].arguments, Some(json!({"text": "7"})));
    }
}

#[test]
fn namespaces_free_text_and_a_providers_own_definitions_are_kept_apart() {
    let group =
        |name: &str, tool: &str| json!({"type": "namespace", "name": name, "tools": [{"name": tool}]});
    let tools = json!([
        group("shed", "lock"), group("gate", "lock"), group("roof", "tilt"),
        {"type": "custom", "name": "note"}, {"type": "bash_20250124", "name": "bash"},
    ]);
    let tools = Toolset::new(&tools).unwrap();
    let called = |more| read_by(&tools, &json!([item(more)])).report.document.map(|calls| calls[0].clone());
    let in_group = |namespace, name| called(json!({"namespace": namespace, "name": name, "arguments": ""}));
    assert_eq!(in_group("gate", "lock").unwrap()["name"], "gate.lock");
    assert_eq!(in_group("roof", "tilt").unwrap()["name"], "tilt");
    assert_eq!(in_group("gate", "tilt"), None);
    let note =
        called(json!({"type": "custom_tool_call", "name": "note", "arguments": null, "input": "{not json"}));
    assert_eq!(note.unwrap()["arguments"], json!({"input": "{not json"}));
    assert_eq!(called(json!({"name": "bash"})).unwrap()["arguments"], json!({"text": "Sage"}));
}

#[test]
fn geminis_keywords_are_checked() {
    let pots = json!({"type": "ARRAY", "max_items": "2", "items": {"any_of": [{"type": "INTEGER", "enum": ["1", "2"]}], "type": null}});
    let schema = json!({"type": "OBJECT", "properties": {"max_items": pots}});
    let tools = Toolset::new(&json!([{"name": "sow", "parameters": schema}])).unwrap();
    for (pots, is_valid) in [("[1, 2]", true), ("[1, 2, 1]", false), ("[3]", false)] {
        assert_eq!(tools.normalize(&format!("[sow(max_items={pots})]")).report.document.is_some(), is_valid);
        let report = Pack::from_schema(schema.clone()).unwrap().normalize(&format!("max_items: {pots}"));
        assert_eq!(report.document.is_some(), is_valid);
    }
}

#[test]
fn a_fault_in_the_tools_is_named() {
    for (tools, why) in [
        (json!([]), "the list is empty"),
        (json!([{"googleSearch": {}}]), "only tools that the provider runs"),
        (json!(["open_vents"]), "tool 1 is \"open_vents\", not an object"),
        (json!([{"name": "a"}, {"type": "web_search"}, {"type": "function"}]), "tool 2 has no `name`"),
        (json!([{"name": "a"}, {"name": "a"}]), "two tools are named `a`"),
        (json!([{"name": "a", "params": {"properties": {}}}]), "`a` has `params`"),
        (json!([{"name": "a", "parameters": {"type": "objekt"}}]), "the schema of `a`"),
    ] {
        assert_has(&Toolset::new(&tools).unwrap_err().to_string(), why);
    }
}

#[test]
fn parsed_data_that_may_be_a_response_or_the_document_is_rejected() {
    let message = json!({"role": "assistant", "content": "{\"a\": \"b\"}"});
    let read = |schema: Value, reply: &Value| rulemend::Parser::new(schema).unwrap().try_parse(reply);
    for schema in [json!({}), json!({"type": "object", "additionalProperties": {"type": "string"}})] {
        assert_eq!(read(schema, &message).problems[0].code, "ambiguous");
    }
    let as_text = Pack::from_schema(json!({})).unwrap().normalize(&message.to_string());
    assert_eq!(as_text.document.as_ref(), Some(&message));
    let (turn, chat) = (json!({"properties": {"role": {}, "content": {}}}), json!([message]));
    assert_eq!(read(turn.clone(), &message).document.as_ref(), Some(&message));
    assert_eq!(read(json!({"type": "array", "items": turn}), &chat).document, Some(chat));
    assert_eq!(read(json!({}), &json!({"role": "goalkeeper"})).document, Some(json!({"role": "goalkeeper"})));
}
