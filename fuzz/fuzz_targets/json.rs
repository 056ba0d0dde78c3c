#![no_main]

use rulemend::Change;
use rulemend_fuzz::{OPEN, check, check_written};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|members: &str| {
    let reply = format!("{{{members}");
    let Some(document) = check(&OPEN, &reply) else { return };
    let is_reread = |change: &Change| change.rule == "literal-backslash";
    check_written(&document);
    // What is JSON already means what a strict parser says, unless the report says otherwise.
    if let Ok(strict) = serde_json::from_str::<Value>(&reply)
        && !OPEN.normalize(&reply).changes.iter().any(is_reread)
    {
        let unsigned = |value: &Value| value.to_string().replace("-0.0", "0").replace(".0", "");
        assert_eq!(unsigned(&document), unsigned(&strict));
    }
});
