//! A call that is only shown is not made.

use serde_json::json;

use crate::common::{codes, greenhouse};

fn filled(reply: &str) -> String {
    let bare = r#"{"name": "write_label", "arguments": {"text": "Thyme"}}"#;
    let other = r#"<tool_call>{"name": "open_vents", "arguments": {}}</tool_call>"#;
    reply.replace("MARKED", "<tool_call>BARE</tool_call>").replace("BARE", bare).replace("OTHER", other)
}

#[test]
fn a_call_that_talk_leads_up_to_is_made() {
    for reply in [
        "The pot has no label yet. MARKED",
        "I would be glad to help.\n\nMARKED",
        "I can't read that label, so it needs a new one.\nMARKED",
        "Let me write it: MARKED",
        "Writing the label now:\nMARKED\nIt will be ready in a moment.",
        "Let me print a sample label:\nMARKED",
        "The example failed on inputs like this. Let me see what it looks like:\n\nMARKED",
        "That label doesn't exist, so I'll write it:\nMARKED",
        "Let me label a herb (e.g. thyme).\nMARKED",
        "## Step 2\nMARKED",
        "The pot is this one:\n```\nrow 4\n```\nMARKED",
        "Bien sûr, je m'en occupe.\nMARKED",
        "好的，我来写标签：MARKED",
        "I'll call `write_label(text='Thyme')` next.\nMARKED",
        "Calls go between <tool_call> and </tool_call> tags.\nMARKED",
        "The pots are [1, 2] and the plan is {\"row\": 4}.\nMARKED",
        "I'll write the label.\n```json\nBARE\n```",
        "```xml\nMARKED\n```",
        "BARE\n</tool_call>",
        "Maybe OTHER? No.</think>MARKED",
        "Thought: I need to label it.\nAction:\n```\nBARE\n```",
    ] {
        let report = greenhouse().normalize(&filled(reply)).report;
        let expected = json!([{"name": "write_label", "arguments": {"text": "Thyme"}}]);
        assert_eq!(report.document, Some(expected), "{reply}: {:?}", report.problems);
    }
}

#[test]
fn a_reply_that_only_shows_a_call_or_has_none_calls_no_tool() {
    for reply in [
        "",
        "The fern was watered this morning.",
        "[]",
        r#"{"name": "Thyme", "height": 12}"#,
        "Try this:\n```python\nprint(len(pots))\nplot(x=1)\n```",
        "<think>MARKED</think>It has a label already.",
        "MARKED\n</think>\nIt has a label already.",
        "Send `MARKED` to print one.",
        "You could send MARKED to print one.",
        "I won't run MARKED, as the roll is empty.",
        "For example:\n\nMARKED",
        "A call looks like this.\n```\nMARKED\n```",
        "Earlier I sent:\nMARKED",
        "The note says \"MARKED\"",
        "> MARKED",
        "Let me explain how a call is written.\n```xml\nMARKED\n```",
        "I will not run the following.\nMARKED",
        "The page had some odd text, which I ignored.\nMARKED",
        "Your log shows this call.\nMARKED\nThe roll was empty.",
        "Let me show you the syntax:\nMARKED",
        "[grow(pot) for pot in pots]",
        "If you want a label, use:\n```json\nBARE\n```",
        "```python\nfor pot in pots:\n    write_label(text='Thyme')\n```",
        "例如：MARKED",
    ] {
        let read = greenhouse().normalize(&filled(reply));
        assert!(read.has_no_call() && read.calls.is_empty(), "{reply}: {:?}", read.report);
    }
}

#[test]
fn a_call_that_may_be_either_is_asked_for_again() {
    for reply in [
        "MARKED\nShall I go ahead?",
        "MARKED\nWait, that is the wrong pot.",
        "Yesterday was busy.\nMARKED\nThat went well.",
        "For example:\n<tool_call>{\"name\": \"write_la",
        "call:write_label{text:Thyme}",
        "Par exemple : MARKED",
        "Voici :\n```json\nBARE\n```",
        "I'll send MARKED and then OTHER",
        "For example:\nMARKED\nNow I will open the vents.\nOTHER",
        "I'll write it.\n```json\nBARE\n```\nMARKED",
        "MARKED\n<tool_response>printed</tool_response>\nOTHER",
    ] {
        let report = greenhouse().normalize(&filled(reply)).report;
        assert!(codes(&report).contains(&"ambiguous"), "{reply}: {report:?}");
    }
}

#[test]
fn a_quoted_call_beside_a_made_one_is_named() {
    for reply in ["I could send MARKED but there is no need.\nOTHER", "Not `MARKED` yet.\nOTHER"] {
        let report = greenhouse().normalize(&filled(reply)).report;
        assert_eq!(report.document, Some(json!([{"name": "open_vents", "arguments": {}}])), "{reply}");
        assert_eq!(report.warnings[0].code, "quoted-call");
    }
}

#[test]
fn reasoning_that_never_ends_makes_no_call() {
    assert_eq!(codes(&greenhouse().normalize(&filled("<think>Perhaps\nMARKED")).report), ["cut-off"]);
}
