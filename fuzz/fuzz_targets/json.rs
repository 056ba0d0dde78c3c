#![no_main]

use rulemend_fuzz::{OPEN, check, check_written};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|members: &str| {
    let reply = format!("{{{members}");
    let Some(document) = check(&OPEN, &reply) else { return };
    check_written(&document);
    // What is JSON already means what a strict parser says, if it is accepted at all.
    if let Ok(strict) = serde_json::from_str::<Value>(&reply) {
        let unsigned = |value: &Value| value.to_string().replace("-0.0", "0").replace(".0", "");
        assert_eq!(unsigned(&document), unsigned(&strict));
    }
});
