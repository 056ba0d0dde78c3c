//! Every form of tool call gives the same calls, whole or not at all.

use rulemend::{Grade, Options, Pack, Status, Toolset};
use serde_json::{Value, json};

use crate::common::{Desk, allowing, codes, greenhouse};

pub const FERN: &str = r#"{"plant": "tree fern", "millilitres": 250}"#;

/// The same two calls in each form, with `FERN` for the first one's arguments.
pub const FORMS: &[&str] = &[
    "<tool_call>\n{\"name\": \"water_plant\", \"arguments\": FERN}\n</tool_call>\n<tool_call>\n{\"name\": \"open_vents\", \"arguments\": {}}\n</tool_call>",
    "<tool_call>\n<function=water_plant>\n<parameter=plant>\ntree fern\n</parameter>\n<parameter=millilitres>\n250\n</parameter>\n</function>\n</tool_call>\n<tool_call>\n<function=open_vents>\n</function>\n</tool_call>",
    "<function=water_plant>FERN</function><function=open_vents>{}</function>",
    r#"<|python_tag|>{"name": "water_plant", "parameters": FERN}; {"name": "open_vents", "parameters": {}}<|eom_id|>"#,
    "{\"type\": \"function\", \"name\": \"water_plant\", \"parameters\": FERN}\n{\"name\": \"open_vents\"}",
    r#"<|python_start|>[water_plant(plant="tree fern", millilitres=250), open_vents()]<|python_end|><|eot|>"#,
    "[water_plant(plant='tree fern', millilitres=250,),\n open_vents()]",
    "```tool_code\nwater_plant(plant='tree fern', millilitres=250)\nopen_vents()\n```",
    r#"[TOOL_CALLS] [{"name": "water_plant", "arguments": FERN}, {"name": "open_vents", "arguments": {}}]</s>"#,
    "water_plantFERNopen_vents{}",
    "[TOOL_CALLS]water_plant[ARGS]FERN[TOOL_CALLS]open_vents[ARGS]{}",
    "[TOOL_CALLS]water_plant FERN[TOOL_CALLS]open_vents[CALL_ID]x81Kd02mQ[ARGS]{}",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>water_plant\n```json\nFERN\n```<｜tool▁call▁end｜>\n<｜tool▁call▁begin｜>function<｜tool▁sep｜>open_vents\n```json\n{}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>water_plant<｜tool▁sep｜>FERN<｜tool▁call▁end｜><｜tool▁call▁begin｜>open_vents<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    r#"<｜DSML｜function_calls><｜DSML｜invoke name="water_plant"><｜DSML｜parameter name="plant" string="true">tree fern</｜DSML｜parameter><｜DSML｜parameter name="millilitres" string="false">250</｜DSML｜parameter></｜DSML｜invoke><｜DSML｜invoke name="open_vents"></｜DSML｜invoke></｜DSML｜function_calls>"#,
    r#"<｜DSML｜ calls><｜DSML｜ invoke name="water_plant">FERN</｜DSML｜ invoke><｜DSML｜ invoke name="open_vents"></｜DSML｜ invoke></｜DSML｜ calls>"#,
    r#"<function_calls><invoke name="water_plant"><parameter name="plant">tree fern</parameter><parameter name="millilitres">250</parameter></invoke><invoke name="open_vents"></invoke></function_calls>"#,
    r#"<|tool_call>call:water_plant{plant:<|"|>tree fern<|"|>,millilitres:250}<tool_call|><|tool_call>call:open_vents{}<tool_call|><|tool_response>"#,
    "<start_function_call>call:water_plant{plant:<escape>tree fern<escape>,millilitres:250}<end_function_call><start_function_call>call:open_vents{}<end_function_call><start_function_response>",
    "<|channel|>analysis<|message|>Both are due.<|end|><|start|>assistant<|channel|>commentary to=functions.water_plant <|constrain|>json<|message|>FERN<|call|><|start|>assistant to=functions.open_vents<|channel|>commentary json<|message|>{}<|call|>",
    " to=functions.water_plant<|channel|>commentary json<|message|>FERN<|call|>assistantcommentary to=functions.open_vents json{}",
    "<tool_call>water_plant\n<arg_key>plant</arg_key>\n<arg_value>tree fern</arg_value><arg_key>millilitres</arg_key><arg_value>250</arg_value>\n</tool_call><tool_call>open_vents</tool_call>",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.water_plant:0<|tool_call_argument_begin|>FERN<|tool_call_end|><|tool_call_begin|> functions.open_vents:1 <|tool_call_argument_begin|> {} <|tool_call_end|><|tool_calls_section_end|>",
    r#"<｜tool_calls_begin｜><｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="water_plant"><steptml:parameter name="plant">tree fern</steptml:parameter><steptml:parameter name="millilitres">250</steptml:parameter></steptml:invoke><｜tool_call_end｜><｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="open_vents"></steptml:invoke><｜tool_call_end｜><｜tool_calls_end｜>"#,
    r#"<|DSML|tool_calls><|DSML|invoke name="water_plant">FERN</|DSML|invoke><|DSML|invoke name="open_vents"></|DSML|invoke></|DSML|tool_calls>"#,
    r#"<otter_tool_call>{"name": "water_plant", "arguments": FERN}</otter_tool_call><otter_tool_call>{"name": "open_vents"}</otter_tool_call>"#,
    r#"functools[{"name": "water_plant", "arguments": FERN}, {"name": "open_vents", "arguments": {}}]"#,
    r#"<function name="water_plant"><param name="plant"><![CDATA[tree fern]]></param><param name="millilitres">250</param></function><function name="open_vents"></function>"#,
    "<tool_calls>\n<tool_call>water_plant<tool_sep>\n<arg_key>plant</arg_key><arg_value>tree fern</arg_value><arg_key>millilitres</arg_key><arg_value>250</arg_value></tool_call>\n<tool_call>open_vents<tool_sep></tool_call></tool_calls>",
    r#"<|open|>tools<|sep|><|open|>call tool="water_plant" index="1"<|sep|><|open|>argument key="plant" type="string"<|sep|>tree fern<|close|>argument<|sep|><|open|>argument key="millilitres" type="number"<|sep|>250<|close|>argument<|sep|><|close|>call<|sep|><|open|>call tool="open_vents" index="2"<|sep|><|close|>call<|sep|><|close|>tools<|sep|>"#,
    "<water_plant>\n<plant>tree fern</plant>\n<millilitres>250</millilitres>\n</water_plant>\n<open_vents>\n</open_vents>",
    "Action: water_plant\nAction Input: FERN\nAction: open_vents\nAction Input: {}",
    "```tool_code\nprint(default_api.water_plant(plant='tree fern', millilitres=250))\nprint(default_api.open_vents())\n```",
    r#"['water_plant(plant="tree fern", millilitres=250)', "open_vents()"]"#,
    r#"["water_plant(plant=\"tree fern\", millilitres=250), open_vents()"]"#,
    r"[water\_plant(plant='tree fern', millilitres=250), open\_vents()]",
    "[water_plant(FERN), open_vents()]",
    r#"[{"water_plant": FERN}, {"open_vents": {}}]"#,
    "[('water_plant', FERN), ('open_vents', {})]",
    r#"[{"tool": "water_plant", "plant": "tree fern", "millilitres": 250}, {"tool": "open_vents"}]"#,
    "<tool_call>{\"name\": \"water_plant\", \"arguments\": FERN}}</tool_call>\n<function=open_vents></function>",
];

fn both() -> Value {
    json!([
        {"name": "water_plant", "arguments": {"plant": "tree fern", "millilitres": 250}},
        {"name": "open_vents", "arguments": {}},
    ])
}

fn arguments_of(reply: &str) -> Value {
    let read = greenhouse().normalize(reply);
    read.calls.first().and_then(|call| call.arguments.clone()).unwrap_or_else(|| panic!("{reply}: {read:?}"))
}

#[test]
fn every_form_gives_the_same_calls() {
    let tools = greenhouse();
    for form in FORMS.iter().map(|form| form.replace("FERN", FERN)) {
        let replies = [
            form.replace('\n', "\r\n"),
            format!("<think>{form}</think>\n{form}"),
            format!("I'll do both.\n{form}"),
            form,
        ];
        for reply in replies {
            let report = tools.normalize(&reply).report;
            assert_eq!(
                (report.document, report.warnings),
                (Some(both()), vec![]),
                "{reply}: {:?}",
                report.problems
            );
        }
    }
}

#[test]
fn a_cut_at_any_point_never_gives_part_of_a_call() {
    let (tools, both) = (greenhouse(), both());
    let (mut first_only, mut cut_off) = (0, 0);
    for form in FORMS.iter().map(|form| form.replace("FERN", FERN)) {
        assert_eq!(tools.normalize(&form).report.document.as_ref(), Some(&both), "{form}");
        for (end, _) in form.char_indices() {
            let (part, read) = (&form[..end], tools.normalize(&form[..end]));
            // Once an argument has begun, the reply is no final answer.
            assert!(!read.has_no_call() || !part.contains("tree"), "{part}");
            match &read.report.document {
                Some(calls) if part.replace('\\', "").contains("open_vents") => {
                    assert_eq!(*calls, both, "{part}")
                }
                Some(calls) => {
                    assert_eq!(*calls, json!([both[0]]), "{part}");
                    first_only += 1;
                }
                None => cut_off += usize::from(codes(&read.report).contains(&"cut-off")),
            }
        }
    }
    // A cut between two calls cannot be seen, and most other cuts are named as such.
    let cuts: usize = FORMS.iter().map(|form| form.replace("FERN", FERN).chars().count()).sum();
    assert!(first_only >= FORMS.len() && cut_off * 4 > cuts * 3, "{first_only} and {cut_off} of {cuts}");
}

#[test]
fn only_a_finished_reply_may_lack_a_mark_that_shows_its_end() {
    let mut finished = Options::default();
    finished.finish_reason = Some("stop".into());
    for reply in [
        "<tool_call><function=write_label><parameter=text>Basil</parameter>",
        "<tool_call>open_vents",
        "<|channel|>commentary to=functions.open_vents<|message|>{}<|call|><|start|>assistant<|channel|>comm",
        "<|tool_calls_section_begin|><|tool_call_begin|>open_vents:0<|tool_call_argument_begin|>{}<|tool_call_end|>",
    ] {
        assert_eq!(codes(&greenhouse().normalize(reply).report), ["cut-off"], "{reply}");
        assert_eq!(greenhouse().normalize_with(reply, &finished).report.status, Status::Repaired, "{reply}");
    }
    let open_value = "<function=write_label><parameter=text>Bas";
    assert_eq!(codes(&greenhouse().normalize_with(open_value, &finished).report), ["cut-off"]);
}

#[test]
fn the_schema_gives_a_tagged_value_its_type() {
    let label = |key: &str, value: &str| {
        format!(
            "<function=write_label><parameter=text>\n007\n</parameter><parameter={key}>\n{value}\n</parameter></function>"
        )
    };
    for (key, written, value) in [
        ("from", "true", json!("true")),
        ("from", "  {\"a\": 1}\n\n  C:\\new", json!("  {\"a\": 1}\n\n  C:\\new")),
        ("from", "\"Nan\"", json!("\"Nan\"")),
        ("from", "null", json!(null)),
        ("colours", "['red', 'teal']", json!(["red", "teal"])),
        ("size", "{\"width\": \"2.5\"}", json!({"width": 2.5})),
        ("code", "0412", json!("0412")),
        ("code", "412", json!(412)),
    ] {
        assert_eq!(arguments_of(&label(key, written)), json!({"text": "007", key: value}));
    }
    let spaced = "<function=write_label> \n<parameter=text> \nSage\n</parameter> \n</function> ";
    assert_eq!(arguments_of(spaced), json!({"text": "Sage"}));
    let changes = greenhouse().normalize(&label("code", "412")).report.changes;
    assert_eq!(
        (&*changes[1].rule, &*changes[1].pointer, changes[1].grade),
        ("argument-type", "/0/arguments/code", Grade::Assumed)
    );
    assert_eq!(codes(&greenhouse().normalize(&label("colours", "[\"red\", \"te")).report), ["syntax"]);
}

#[test]
fn marks_inside_a_string_are_text() {
    let text = "</tool_call></think><tool_call>{'name': 'open_vents'}</tool_call> ```";
    for reply in [
        format!("<tool_call>{}</tool_call>", json!({"name": "write_label", "arguments": {"text": text}})),
        format!("[write_label(text=\"{text}\")]"),
        format!("<|tool_call>call:write_label{{text:<|\"|>{text}<|\"|>}}<tool_call|>"),
    ] {
        let expected = json!([{"name": "write_label", "arguments": {"text": text}}]);
        assert_eq!(greenhouse().normalize(&reply).report.document, Some(expected), "{reply}");
    }
}

#[test]
fn a_tagged_value_may_hold_the_marks_of_a_call() {
    let reply = "<tool_call>write_label<arg_key>text</arg_key><arg_value><tool_call>a</tool_call></arg_value></tool_call>";
    assert_eq!(arguments_of(reply), json!({"text": "<tool_call>a</tool_call>"}));
}

#[test]
fn a_value_arrives_byte_for_byte() {
    for text in ["a\r\nb\r\n", "\r\n", "a\rb", "a\r", "  <b>x</b>\n\n", "&amp; </invoke>"] {
        for reply in [
            format!("<function=write_label>\n<parameter=text>\n{text}\n</parameter>\n</function>"),
            format!("<function=write_label>\r\n<parameter=text>\r\n{text}\r\n</parameter>\r\n</function>"),
            format!("<tool_call>write_label<arg_key>text</arg_key><arg_value>{text}</arg_value></tool_call>"),
            format!(r#"<invoke name="write_label"><parameter name="text">{text}</parameter></invoke>"#),
            format!("<write_label><text>\n{text}\n</text></write_label>"),
        ] {
            assert_eq!(arguments_of(&reply), json!({"text": text}), "{reply:?}");
        }
    }
    let inner = r#"<｜DSML｜invoke name="write_label"><｜DSML｜parameter name="text" string="true"></parameter></｜DSML｜parameter></｜DSML｜invoke>"#;
    assert_eq!(arguments_of(inner), json!({"text": "</parameter>"}));
}

#[test]
fn a_file_keeps_its_carriage_returns_unless_an_editor_added_them() {
    let desk = Desk::new();
    desk.write("tools.json", include_str!("../tools.json"));
    let call = "<tool_call>write_label<arg_key>text</arg_key><arg_value>a\r\nb</arg_value></tool_call>";
    for (end, text) in [("", "a\r\nb"), ("\n", "a\r\nb"), ("\r\n", "a\nb")] {
        desk.write("reply.txt", [call, end].concat());
        let report = desk.run(&["normalize", "--tools", "tools.json", "--report", "reply.txt"]).json();
        assert_eq!(report["document"][0]["arguments"]["text"], text);
    }
}

#[test]
fn one_lost_tag_is_supplied() {
    for reply in [
        "<function=write_label>\n<parameter=text>\nSage\n<parameter=from>\nNan\n</parameter>\n</function>",
        "<function=write_label>\n<parameter=text>\nSage\n</parameter>\n<parameter=from>\nNan\n</function>",
        "<tool_call>write_label<arg_key>text</arg_key>Sage</arg_value><arg_key>from</arg_key><arg_value>Nan</arg_value></tool_call>",
        "<tool_call>write_label<arg_key>text</arg_key><arg_value>Sage\n<arg_key>from</arg_key><arg_value>Nan</arg_value></tool_call>",
        "<tool_call>{'name': 'write_label', 'arguments': {'text': 'Sage', 'from': 'Nan'}}\nOne moment.",
    ] {
        assert_eq!(arguments_of(reply), json!({"text": "Sage", "from": "Nan"}));
    }
}

#[test]
fn an_argument_is_declared_and_is_no_variable() {
    let read = |arguments: &str, options: &Options| {
        let call = format!(r#"{{"name": "write_label", "arguments": {arguments}}}"#);
        greenhouse().normalize_with(&call, options).report
    };
    for (arguments, code, pointer) in [
        (r#"{"text": "a", "glossy": true}"#, "unknown-argument", "/0/arguments/glossy"),
        (r#"{"text": "a", "size": {"depth": 1}}"#, "unknown-argument", "/0/arguments/size/depth"),
        (r#"{"text": label_text}"#, "syntax", "/0/arguments/text"),
    ] {
        let problems = read(arguments, &Options::default()).problems;
        assert_eq!((&*problems[0].code, &*problems[0].pointer), (code, pointer));
    }
    let allowed = read(r#"{"text": "a", "glossy": true}"#, &allowing(&["unknown-argument"]));
    assert_eq!(allowed.document.unwrap()[0]["arguments"]["glossy"], true);
    for wrapped in [r#"{"params": {"text": "a"}}"#, r#"{"arguments": "{\"text\": \"a\"}"}"#] {
        assert_eq!(
            read(wrapped, &Options::default()).document.unwrap()[0]["arguments"],
            json!({"text": "a"})
        );
    }
    for (schema, is_accepted) in [
        (json!({"type": "object"}), true),
        (json!({"properties": {"b": {}}, "additionalProperties": true}), true),
        (json!({"properties": {"b": {}, "params": {"type": "object", "properties": {}}}}), true),
        (json!({"type": "object", "properties": {}}), false),
    ] {
        let tools = Toolset::new(&json!([{"name": "log", "parameters": schema}])).unwrap();
        let arguments = tools.normalize("[log(params={'b': 1})]").calls.remove(0).arguments;
        assert_eq!(arguments.is_some(), is_accepted, "{schema}");
    }
    assert_eq!(
        codes(&greenhouse().normalize(r"[write\_label(text='a\_b')]").report),
        ["swallowed-backslash"]
    );
}

#[test]
fn python_arguments_are_literals_with_names() {
    let call =
        r#"[write_label(text='''a, "b")\n''', from=None, colours=('red', r"\t"), size={'width': -1_0.5})]"#;
    let read =
        json!({"text": "a, \"b\")\n", "from": null, "colours": ["red", "\\t"], "size": {"width": -10.5}});
    assert_eq!(arguments_of(call), read);
    assert_eq!(arguments_of(r"write_label(text='C:\temp\rose.txt')"), json!({"text": r"C:\temp\rose.txt"}));
    assert_eq!(arguments_of(r"write_label(text='\ud83c\udf31')"), json!({"text": "🌱"}));
    let deep = format!("text={}", "[".repeat(50_000) + &"]".repeat(50_000));
    for arguments in [
        "text=name",
        "text=name.title()",
        "text='a' + 'b'",
        "text=f'{name}'",
        "'Basil'",
        "**label",
        "text=...",
        "text='a', text='b'",
        "text='a', colours=['red' 'teal']",
        "text='a', code=2*3",
        "text='a', code=(1,200)",
        &deep,
    ] {
        let report = greenhouse().normalize(&format!("[write_label({arguments})]")).report;
        assert!(matches!(codes(&report)[..], ["syntax" | "duplicate-key"]), "{arguments:.60}: {report:?}");
    }
}

#[test]
fn damage_in_a_batch_rejects_all_of_it() {
    let good = r#"<tool_call>{"name": "open_vents", "arguments": {}}</tool_call>"#;
    for bad in [
        r#"<tool_call>{"name": "write_label", "arguments": {"text": "a"}</tool_call>"#,
        r#"<tool_call>{"name": "write_label", "arguments": {"text": "a"}, "from": "Nan"}</tool_call>"#,
        r#"<tool_call>{"name": "write_label", "arguments": {"text": "a"}, "args": {"text": "b"}}</tool_call>"#,
        r#"<tool_call>{"name": "write_label", "name": "open_vents", "arguments": {"text": "a"}}</tool_call>"#,
        r#"<tool_call>{"name": "write_label", "arguments": "{\"text\": \"a\"}{\"text\": \"b\"}"}</tool_call>"#,
        r#"<tool_call>{"arguments": {"text": "a"}}</tool_call>"#,
        r#"<tool_call>[{"name": "open_vents"}, 7]</tool_call>"#,
        "<tool_call></tool_call>",
        "<tool_call>water the fern</tool_call>",
        "<function=write_label><parameter=text>a<parameter=text>b</parameter></function>",
        "<function=write_label><parameter=text>a<parameter=font>b</parameter></function>",
        "<function=write_label><parameter=text>a</parameter/></function>",
        r#"<tool_call>{"name": "write_label", "arguments": {"size": {"width": 1}, "text": "a"}}}</tool_call>"#,
        r#"<tool_call>{"id": "1", "name": "write_label", "arguments": {"text": "a"}, "from": "Nan"}</tool_call>"#,
        r#"<otter:use tool="write_label"><otter:with key="text">a</otter:with></otter:use>"#,
        "write_label(text='a')",
        "<function=write_label><parameter=text>a</parameter>Nan</function>",
        "<parameter=text>a</parameter></function>",
        "<function=write_label\n",
        r#"{"text": "a"}"#,
    ] {
        for reply in [format!("{good}\n{bad}"), format!("{bad}\n{good}")] {
            let read = greenhouse().normalize(&reply);
            assert!(read.report.status == Status::Rejected && !read.has_no_call(), "{reply}");
            assert!(read.calls.iter().all(|call| call.arguments.is_none() && call.message.is_some()));
        }
    }
}

#[test]
fn a_pack_adds_a_family() {
    let (desk, tools) = (Desk::new(), serde_json::from_str(include_str!("../tools.json")).unwrap());
    let entry = |open: &str| {
        format!(
            "format = 1\n[[vocabulary]]\nid = 'otter'\n[[vocabulary.calls.named]]\nopen = '{open}'\nclose = '@@end'\n\
             arguments = [{{ open = '--{{key}}«', close = '»;' }}]"
        )
    };
    let reply = "@@run water_plant: --plant«tree fern»; --millilitres«250»; @@end @@run open_vents: @@end";
    assert_eq!(codes(&greenhouse().normalize(reply).report)[0], "syntax");
    let pack = Pack::load(desk.write("otter.toml", entry("@@run {name}:"))).unwrap();
    assert_eq!(pack.toolset(&tools).unwrap().normalize(reply).report.document, Some(both()));
    let fault = Pack::load(desk.write("otter.toml", entry("@@run"))).unwrap_err().to_string();
    crate::common::assert_has(&fault, "this mark needs exactly one `{name}`");
}

#[test]
fn tags_inside_a_value_are_text_and_never_a_list() {
    let items = "<item>red</item><item>blue</item>";
    assert_eq!(arguments_of(&format!("<write_label><text>{items}</text></write_label>"))["text"], items);
    let reply = format!("<write_label><text>Sage</text><colours>{items}</colours></write_label>");
    assert_eq!(codes(&greenhouse().normalize(&reply).report), ["syntax"]);
}
