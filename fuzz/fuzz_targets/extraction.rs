#![no_main]

use std::sync::LazyLock;

use rulemend::Pack;
use rulemend_fuzz::{OPEN, TICKET, check};

static LIST: LazyLock<Pack> =
    LazyLock::new(|| Pack::from_schema(serde_json::json!({"type": "array"})).unwrap());

libfuzzer_sys::fuzz_target!(|reply: &str| {
    for pack in [&TICKET, &OPEN, &LIST] {
        check(pack, reply);
    }
    assert_eq!(rulemend::split_reply(reply).raw_response, reply);
});
