#![no_main]

use rulemend_fuzz::TOOLS;

libfuzzer_sys::fuzz_target!(|files: &str| {
    let (original, patched) = files.split_once("\n====\n").unwrap_or((files, "x = 1\n"));
    let verdict = TOOLS.guard(original, patched).unwrap();
    assert_eq!(verdict.allowed, verdict.problems.is_empty());
    assert!(verdict.problems.iter().all(|problem| problem.line.is_some() && problem.code != "internal"));
});
