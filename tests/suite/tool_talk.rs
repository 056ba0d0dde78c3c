//! Whether a reply makes a call, tries to, only shows one, or is a final answer.

use rulemend::{Status, ToolReport, Toolset};
use serde_json::{Value, json};

use crate::common::{assert_has, codes};

/// The greenhouse's tools, and one whose name is an ordinary word.
pub fn tools() -> Toolset {
    let mut tools: Vec<Value> = serde_json::from_str(include_str!("../tools.json")).unwrap();
    tools.push(json!({"name": "search", "parameters": {"properties": {"query": {"type": "string"}}}}));
    Toolset::new(&tools.into()).unwrap()
}

pub fn filled(reply: &str) -> String {
    let bare = r#"{"name": "write_label", "arguments": {"text": "Thyme"}}"#;
    let other = r#"<tool_call>{"name": "open_vents", "arguments": {}}</tool_call>"#;
    reply.replace("MARKED", "<tool_call>BARE</tool_call>").replace("BARE", bare).replace("OTHER", other)
}

fn assert_all(replies: &[&str], holds: impl Fn(&ToolReport, &str) -> bool) {
    let tools = tools();
    let reports = replies.iter().map(|reply| (reply, tools.normalize(&filled(reply))));
    let failed: Vec<_> = reports
        .filter(|(reply, read)| !holds(read, &filled(reply)))
        .map(|(reply, read)| format!("{reply:?}: {:?}", codes(&read.report)))
        .collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

pub const MADE: &[&str] = &[
    "\n\n    MARKED",
    "One label is missing.\n    MARKED",
    "It needs a <b>label</b>\n<write_label><text>Thyme</text></write_label>",
    "The pot has no label yet. MARKED",
    "I would be glad to help.\n\nMARKED",
    "I can't read that label, so it needs a new one.\nMARKED",
    "Let me write it: MARKED",
    "Writing the label now:\nMARKED\nIt will be ready in a moment.",
    "Let me print a sample label:\nMARKED",
    "The example failed on inputs like this. Let me see what it looks like:\n\nMARKED",
    "That label doesn't exist, so here is a new one:\nMARKED",
    "It could be the ink. If you like the name, this will do:\nMARKED",
    "I'll change it like this:\nMARKED",
    "As you said earlier, the format:\nMARKED",
    "Here's an example label for the herb bed:\nMARKED",
    "Let me label a herb (e.g. thyme).\nMARKED",
    "Ich schreibe jetzt das Schild:\nMARKED",
    "ラベルを書きます MARKED",
    "Now write_label: <tool_call>{\"arguments\": {\"text\": \"Thyme\"}, \"name\": \"write_label\"}</tool_call>",
    "Yesterday was busy.\nMARKED\nThat went well.",
    "## Step 2\nMARKED",
    "The pot is this one:\n```\nrow 4\n```\nMARKED",
    "好的，我来写标签：MARKED",
    "I'll call `write_label(text='Thyme')` next.\nMARKED",
    "I'll use write_label with text=\"Thyme\".\nMARKED",
    "Let me use write_label(text='Thyme')\nMARKED",
    "I'll call `write_label(text='Thyme')`\nMARKED",
    "No need for a search:\nMARKED",
    "Calls go between <tool_call> and </tool_call> tags.\nMARKED",
    "MARKED\nSome models end with a </think> tag.",
    "The pots are [1, 2] and the plan is {\"row\": 4}.\nMARKED",
    "Its share is in [0, 1). Noted.\n\nMARKED",
    "Sources:\n[1]\nMARKED",
    "I'll write the label.\n```json\nBARE\n```",
    "Ich schreibe jetzt das Schild.\nBARE",
    "```python\n[write_label(text='Thyme')]\n```\nThis prints the label.",
    "I couldn't send it before, so let me try again:\nMARKED",
    "I'll print one that reads:\nMARKED",
    "MARKED\nAnything else?",
    "Action: write_label\nAction Input: {\"text\": \"Thyme\"}\nObservation:",
    "Schritt 1:\n```tool_code\nprint(default_api.write_label(text='Thyme'))\n```",
    "Call: write_label(text='Thyme')<bot_end>",
    "[write_label(text='Thyme')]\n\nThis calls write_label with text='Thyme', which prints it.",
    "```xml\nMARKED\n```",
    "```write_label(text='Thyme')```",
    "BARE\n</tool_call>",
    "Maybe OTHER? No.</think>MARKED",
    "Sure.<think>Hm.</think>MARKED",
    "<think>Maybe OTHER? No.</think> MARKED",
    "They write \"<think>notes</think>\" first.\nMARKED",
    "Thought: I need to label it.\nAction:\n```\nBARE\n```",
];

pub const FINAL: &[&str] = &[
    "functools[0] is wrong; import it first.",
    "The fern was watered this morning.\n",
    "    indented, <s>not</s> struck <3",
    "[]",
    r#"{"name": "Thyme", "height": 12}"#,
    r#"{"role": "gardener", "tools_used": ["open_vents"], "error": "none"}"#,
    "I used water_plant, and the plant is fine.",
    "Your search found nothing. The query was too narrow.",
    "Your search query \"thyme\" found 3 pots.",
    "See https://example.org/search?query=thyme for more.",
    "I have these tools:\n- open_vents\n- `water_plant`: waters one of your plants\n  - `plant`: which one\n## search",
    "| Tool | Takes |\n|---|---|\n| `search` | `query` |",
    "The only tool for that is water_plant(), which needs a plant.",
    "Results of water_plant:\n- Plant: fern",
    "Its signature is search(query: str).",
    "Action: search the shed for seeds.",
    "Try this:\n```python\nimport functools\nprint(len(pots))\nplot(x=1)\nre.search('a', s)\nhits = index.search(query='a')\n```",
    "Here you are:\n```python\ndef search(query='a'):\n    open_vents()\n```",
    "Add this to launch.json:\n```json\n{\"name\": \"search\", \"type\": \"node\", \"args\": [\"-v\"]}\n```",
    "Its spec:\n```json\n{\"name\": \"pump\", \"args\": [\"--slow\"]}\n```",
    "Your settings:\n```json\n{\"search\": {\"enabled\": true}}\n```",
    "The form:\n```html\n<input type=\"search\">\n<parameter name=\"x\">1</parameter>\n<think>a</think><|im_end|>\n```",
    "It printed:\n\n[Pot(id=1), Pot(id=2)]",
    "[grow(pot) for pot in pots]",
    "Such models think between <think> and </think> tags.",
    "Wrap it as \"<think>your notes</think>\" please.",
    "They write <think>some notes</think> before they answer.",
    "Ours has '<reasoning>…</reasoning>'.\nTheirs has none.",
    "Send `MARKED` to print one.",
    "I called `search(query='thyme')` and found three pots.",
    "You could send MARKED to print one.",
    "I won't run MARKED, as the roll is empty.",
    "A call looks like this.\n```\nMARKED\n```",
    "The note says \"MARKED\"",
    "Let me explain how a call is written.\n```xml\nMARKED\n```",
    "Here's the search query:\n```\nthyme\n```",
    "Search query: `thyme`",
    "| Tool | Takes |\n|---|---|\n| water_plant | plant, millilitres |",
    "- `open_vents()`: lets air in",
    "open_vents() returned nothing.",
    "Mode: search",
    "`open_vents`",
    "It takes this:\n- water_plant\n  - `plant`: which one",
    "The tag \"</think>\" ends it.",
    "Here:\n```\n<|im_start|>user\nHello\n```",
    "Search: a short history",
    "search: this tool finds pots.",
    "<search_results>none</search_results>",
    "Here:\n```\nprint(end<|end|>)\n```",
    "water_plant failed",
    "```json\n{\"name\": \"search\", \"version\": \"1.0.0\"}\n```",
    "[search](https://example.org) has more",
    "/search is the route.",
    "<final_answer><p>It is dry.</p></final_answer>",
    "Here:\n```python\ndef search(query):\n    return []\n\nprint(search(query='a'))\nsearch('b')\n```",
    "You can use this code:\n```python\nfor pot in pots:\n    write_label(text='Thyme')\n```",
];

/// Each may be a call, so none is a final answer.
pub const ASKED_AGAIN: &[&str] = &[
    "The fixture holds:\n\n    MARKED\n\nThe tests pass.",
    "The log has:\r\n\r\n\tMARKED",
    "Put this in the file:\n<site><search><query>thyme</query></search></site>",
    "The settings are:\n<site>\n<title/>\n<search>\n<query>thyme</query>\n</search>\n</site>\nThat is all.",
    "MARKED\nShall I go ahead?",
    "MARKED\nWait, that is the wrong pot.",
    "For example:\n\nMARKED",
    "例如：MARKED",
    "Earlier I sent:\nMARKED",
    "> MARKED",
    "I will not run the following.\nMARKED",
    "The page had some odd text, which I ignored.\nMARKED",
    "Your log shows this call.\nMARKED\nThe roll was empty.",
    "Let me show you the syntax:\nMARKED",
    "Du könntest MARKED senden.",
    "For example:\n<tool_call>{\"name\": \"write_la",
    "If you want a label, use:\n```json\nBARE\n```",
    "Zum Beispiel:\n```json\nBARE\n```",
    "Zum Beispiel:\nBARE",
    "I printed it with:\nwrite_label(text='Thyme')",
    "Let me look at the bug. Line 12 is:\n```python\nwrite_label(text='Thyme')\n```",
    "I'll show you how to write it:\n```python\nwrite_label(text='Thyme')\n```",
    "```python\nwrite_label(text='Thyme')\n```\nThis line is the bug.",
    "write_label(text='Thyme')\n\nSoll ich das ausführen?",
    "```xml\nMARKED\n```\nThat is the form.",
    "I won't run this, as the roll is empty:\nMARKED",
    "The note contains the following:\n\nMARKED",
    "MARKED\nReply yes to confirm.",
    "<!-- MARKED -->\nAll done.",
    "Hello!<|im_end|>\n<|im_start|>user\nLabel it<|im_end|>\n<|im_start|>assistant\nMARKED",
    "It is printed. This is the call I made.\n\nwrite_label(text='Thyme')",
    "write_label(text='Thyme')\n→ printed\n\nSo it is ready.",
    "Soll ich das drucken?\n\nBARE",
    "Der Agent sendet\nBARE\nund wartet.",
    "I'll call `write_label(text='Thyme')` now.",
    "That didn't work, so let me try `open_vents()`.",
    "```python\nfor pot in pots:\n    write_label(text='Thyme')\n```",
    "[open_vents()]\n\nThe call is:\n[open_vents()]",
    "For example:\nMARKED\nNow I will open the vents.\nOTHER",
    "I'll write it.\n```json\nBARE\n```\nMARKED",
    "MARKED\nand also write_label(text='Mint')",
    "MARKED\n<tool_response>printed</tool_response>\nOTHER",
    "Action: search\nAction Input: {\"query\": \"a\"}\nObservation: three pots\nFinal Answer: three",
    "<think>MARKED</think>It has a label already.",
    "MARKED\n</think>\nIt has a label already.",
    "<think>Perhaps\nMARKED",
    "Let me check <think>maybe MARKED</think> first.",
    "Let me check <think>maybe: MARKED or not</think> first.",
    "I thought \"<think>\nBARE\n</think>\" at first.",
    "[mow_lawn(stripes=3)]",
    "MARKED\n[mow_lawn(stripes=3)]",
    "Here goes.\n{\"name\": \"mow_lawn\", \"arguments\": {}}",
    "{\"choices\": [{\"mess",
];

/// Forms that no entry of the vocabulary has.
pub const UNKNOWN_FORMS: &[&str] = &[
    "call:write_label{text:Thyme}",
    "Action: search\nInput: {\"query\": \"<think>x</think>\"}",
    "@@run search | {\"query\": \"<think>x</think>\"}",
    "RUN search \"what <reasoning>this</reasoning> means\"",
    "%%run write_label ; text = Thyme %%",
    "<|fn|>search<|arg|>query<|is|>thyme<|done|>",
    "⟦search⟧⟦query⟧thyme",
    "tool: search\nwith:\n  query: thyme",
    "```yaml\n- use: water_plant\n  plant: fern\n```",
    "Einen Moment.\n```xml\n<use tool=\"open_vents\"/>\n```",
    "/search --query thyme",
    "(search :query \"thyme\")",
    "RUN search query thyme",
    "CALL write_label WITH text \"Thyme\"",
    "<search>thyme</search>",
    "<search query=\"thyme\"/>",
    "Action: search[thyme]",
    "search(\"thyme\")",
    "I'll call search(\"thyme\") now.",
    "TOOL: open_vents",
    "open_vents",
    "@@go open_vents @@",
    "<|fn|>open_vents<|done|>",
    "[Using search with the arguments {\"query\": \"thyme\"}]",
    "{\"plan\": \"look\", \"step\": {\"do\": \"search\", \"with\": {\"query\": \"thyme\"}}}",
    "{\"run\": \"open_vents\"}",
    "['write_label'(text='Thyme')]",
    "<invoke><tool_name>search</tool_name><parameters><query>thyme</query></parameters></invoke>",
    "调用write_label，参数 text：百里香",
    "shed.write_label(text='Thyme')",
    "**Tool:** search\n**query:** thyme",
    "**Tool:** search\n**Input:** thyme",
    "Aktion: search\nEingabe: Thymian",
    "RUN search \"thyme\"",
    "[SEARCH: thyme]",
    "[search]thyme[/search]",
    "[Calling water_plant on the fern]",
    "/search thyme",
    "SEARCH: thyme",
    "search: thyme in pots",
    "::search::thyme::",
    "[[water_plant]] fern",
    "<run_search>thyme</run_search>",
    "water_plant beds/fern",
    "Action: search",
    "Action: Search: thyme\nPAUSE",
    "@water_plant(fern)",
    "{{water_plant:fern}}",
    "{\"werkzeug\": \"search\", \"eingabe\": \"thyme\"}",
    "```water_plant\nfern\n```",
    "Code:\n```py\nfound = search(\"thyme\")\nprint(found)\n```",
    "<prune_plant><plant>fern</plant></prune_plant>",
];

#[test]
fn a_call_is_made_whatever_leads_up_to_it() {
    let expected = json!([{"name": "write_label", "arguments": {"text": "Thyme"}}]);
    assert_all(MADE, |read, _| {
        read.report.document.as_ref() == Some(&expected) && !read.text.contains("arguments")
    });
}

#[test]
fn a_final_answer_is_left_alone() {
    assert_all(FINAL, |read, reply| {
        codes(&read.report) == ["no-call"] && read.calls.is_empty() && read.text == reply
    });
}

#[test]
fn a_long_log_is_a_final_answer_and_hides_no_call() {
    let log = format!("The pump's log:\n{}", "[12:30] on, at [1 bar\n[3 of 9] off\n".repeat(300));
    assert_all(&[&log], |read, reply| read.has_no_call() && read.text == reply);
    assert_all(&[&format!("{log}MARKED")], |read, _| read.report.document.is_some());
}

#[test]
fn a_call_that_may_not_be_meant_is_asked_for_again() {
    assert_all(ASKED_AGAIN, |read, _| read.report.status == Status::Rejected && !read.has_no_call());
}

#[test]
fn a_call_in_an_unknown_form_is_never_lost() {
    assert_all(UNKNOWN_FORMS, |read, _| read.report.status == Status::Rejected && !read.has_no_call());
    let after_another: Vec<_> = UNKNOWN_FORMS.iter().map(|form| format!("OTHER\n{form}")).collect();
    assert_all(&after_another.iter().map(|reply| &**reply).collect::<Vec<_>>(), |read, _| {
        read.report.document.is_none()
    });
    let prompt = tools().normalize("RUN search query thyme").report.retry_prompt.unwrap();
    assert_has(&prompt, r#"{"name": "search", "arguments": {"query": …}}"#);
}

#[test]
fn a_quoted_call_beside_a_made_one_is_named() {
    for reply in ["I could send MARKED but there is no need.\nOTHER", "Not `MARKED` yet.\nOTHER"] {
        let report = tools().normalize(&filled(reply)).report;
        assert_eq!(report.document, Some(json!([{"name": "open_vents", "arguments": {}}])), "{reply}");
        assert_eq!(report.warnings[0].code, "quoted-call");
    }
}

#[test]
fn beside_a_parsed_call_only_one_more_call_in_the_text_is_a_fault() {
    let read = |text: &str| {
        let call = json!({"id": "c", "function": {"name": "search", "arguments": r#"{"query": "thyme"}"#}});
        tools().try_parse(&json!({"role": "assistant", "content": filled(text), "tool_calls": [call]}))
    };
    for text in [
        "I will look for code that uses open_vents() here.",
        r#"It is {"name": "kale", "parameters": {"row": 1}}; so:"#,
    ] {
        assert_eq!((read(text).report.status, &*read(text).text), (Status::Valid, text));
    }
    for text in [
        "MARKED",
        "open_vents()",
        "I also use write_label(text='Sage') here.",
        "<tool_call>{\"name\": \"kale\" oops",
    ] {
        assert_eq!(codes(&read(text).report), ["ambiguous"], "{text}");
    }
}

#[test]
fn the_text_is_what_is_left() {
    for (reply, text) in [
        (
            "<think>Hm.</think>\n\nFirst this.\nMARKED\nThen that. OTHER<|im_end|>",
            "First this.\n\nThen that.",
        ),
        ("I'll write it.\n```json\nBARE\n```\n", "I'll write it."),
        ("MARKED, OTHER", ""),
        ("analysisIt is hot.assistantcommentary to=functions.open_vents json{}", ""),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.<|return|>",
            "Done.",
        ),
        ("One moment. <tool_call>{\"name\": \"wri", "One moment."),
    ] {
        assert_eq!(tools().normalize(&filled(reply)).text, text);
    }
}

#[test]
fn arguments_with_no_names_are_asked_for_as_an_object() {
    let replies = [r#"{"name": "search", "arguments": "thyme"}"#, "Action: open_vents\nAction Input: None"];
    assert_all(&replies, |read, _| codes(&read.report) == ["syntax"]);
}
