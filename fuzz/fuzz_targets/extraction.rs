#![no_main]

use rulemend_fuzz::{OPEN, TICKET, check};

libfuzzer_sys::fuzz_target!(|reply: &str| {
    check(&TICKET, reply);
    check(&OPEN, reply);
    assert_eq!(rulemend::split_reply(reply).raw_response, reply);
});
