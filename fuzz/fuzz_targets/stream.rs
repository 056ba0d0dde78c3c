#![no_main]

use rulemend::Options;
use rulemend_fuzz::{OPEN, TICKET};
use serde_json::Value;

/// Whether `later` has all that `shown` has, with only strings and lists grown.
fn leads_to(shown: &Value, later: &Value) -> bool {
    match (shown, later) {
        (Value::String(shown), Value::String(later)) => later.starts_with(shown),
        (Value::Array(shown), Value::Array(later)) => {
            shown.len() <= later.len() && shown.iter().zip(later).all(|(shown, later)| leads_to(shown, later))
        }
        (Value::Object(shown), Value::Object(later)) => {
            shown.iter().all(|(key, shown)| later.get(key).is_some_and(|later| leads_to(shown, later)))
        }
        _ => shown == later,
    }
}

libfuzzer_sys::fuzz_target!(|reply: &str| {
    // Where a mark that ends reasoning stands in what looks like the answer, what was shown may be withdrawn.
    let may_withdraw = !reply.starts_with("<think>") || reply.matches("</think>").count() > 1;
    let may_withdraw = may_withdraw && reply.to_lowercase().contains("/think") || reply.contains("[/");
    for pack in [&*TICKET, &*OPEN] {
        let (mut stream, mut last) = (pack.stream().unwrap(), None::<Value>);
        for letter in reply.chars() {
            stream.feed(letter.encode_utf8(&mut [0; 4]));
            if stream.partial() != last.as_ref() {
                assert!(
                    may_withdraw || last.iter().zip(stream.partial()).all(|(last, now)| leads_to(last, now)),
                    "{last:?}"
                );
                last = stream.partial().cloned();
            }
        }
        let report = stream.finish(&Options::default());
        // Where text is left out as talk, what was shown may be an attempt that a later one replaced.
        let is_only_answer = report.changes.iter().all(|change| change.rule != "prose");
        if let Some((shown, document)) = last.zip(report.document).filter(|_| is_only_answer && !may_withdraw)
        {
            assert!(leads_to(&shown, &document), "{shown} {document}");
        }
    }
});
