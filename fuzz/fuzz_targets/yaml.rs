#![no_main]

use rulemend_fuzz::{OPEN, STRATEGY, check, check_patch};

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    let reply = format!("```yaml\n{yaml}\n```");
    check(&STRATEGY, &reply);
    if let Some(parsed) = check(&OPEN, &reply) {
        check_patch(&STRATEGY, parsed);
    }
});
