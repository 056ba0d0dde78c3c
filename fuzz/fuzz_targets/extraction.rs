#![no_main]

use rulemend_fuzz::{TICKET, check};

libfuzzer_sys::fuzz_target!(|reply: &str| {
    check(&TICKET, reply);
    assert_eq!(rulemend::split_reply(reply).raw_response, reply);
});
