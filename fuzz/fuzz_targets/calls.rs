#![no_main]

use std::sync::LazyLock;

use rulemend::{Options, Status, ToolReport, Toolset};

static TOOLS: LazyLock<Toolset> = LazyLock::new(|| {
    Toolset::new(&serde_json::from_str(include_str!("../../tests/tools.json")).unwrap()).unwrap()
});

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let ToolReport { report, calls, .. } = TOOLS.normalize(reply);
    let Some(document) = report.document else {
        assert!(!report.problems.is_empty() && report.retry_prompt.unwrap().chars().count() < 2000);
        return assert!(calls.iter().all(|call| call.arguments.is_none() && call.message.is_some()));
    };
    assert!(!calls.is_empty() && calls.iter().all(|call| call.arguments.is_some() && call.message.is_none()));
    let again = TOOLS.normalize_value(&document, &Options::default()).report;
    assert_eq!((again.status, again.document), (Status::Valid, Some(document)), "{:?}", again.problems);
});
