#![no_main]

use std::sync::LazyLock;

use rulemend::{Options, Status, ToolReport, Toolset};

static TOOLS: LazyLock<Toolset> = LazyLock::new(|| {
    Toolset::new(&serde_json::from_str(include_str!("../../tests/tools.json")).unwrap()).unwrap()
});

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let read = TOOLS.normalize(reply);
    let (mut stream, mut shown, mut rest) = (TOOLS.stream(), String::new(), reply);
    while !rest.is_empty() {
        let delta;
        (delta, rest) = rest.split_at(rest.ceil_char_boundary(1 + reply.len() % 5));
        shown += stream.feed(delta);
    }
    shown += &stream.flush();
    // Reasoning with no opening mark has been passed on by the time that it ends, and a body is no model's text.
    let has_reasoning = read.report.changes.iter().any(|change| change.rule == "reasoning");
    let is_text =
        !has_reasoning && !reply.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    if is_text && (read.has_no_call() || read.report.document.is_some()) {
        assert_eq!(shown, read.text);
    }

    let ToolReport { report, calls, .. } = read;
    let Some(document) = report.document else {
        assert!(!report.problems.is_empty() && report.retry_prompt.unwrap().chars().count() < 2000);
        return assert!(calls.iter().all(|call| call.arguments.is_none() && call.message.is_some()));
    };
    assert!(!calls.is_empty() && calls.iter().all(|call| call.arguments.is_some() && call.message.is_none()));
    let again = TOOLS.normalize_value(&document, &Options::default()).report;
    assert_eq!((again.status, again.document), (Status::Valid, Some(document)), "{:?}", again.problems);
});
