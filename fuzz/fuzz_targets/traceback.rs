#![no_main]

use rulemend::PromptInput;
use rulemend_fuzz::TOOLS;

libfuzzer_sys::fuzz_target!(|stderr: &str| {
    assert!(!TOOLS.diagnose(stderr).unwrap().error_type.is_empty());
    TOOLS.patch_prompt(&PromptInput::new("A task.", "x = 1\ny = 2\n", stderr)).unwrap();
});
