//! The document loop, with a scripted model.

use std::time::Duration;

use rulemend::{BoxError, Completion, Error, GenerateReport, GenerateStatus, Pack, Problem};

use crate::common::{Desk, STRATEGY, assert_has, codes, repairable_strategy};
use crate::engine::{pack_of, rule};

pub fn ending(text: &str, finish_reason: &str) -> Completion {
    let mut reply = Completion::from(text);
    reply.finish_reason = Some(finish_reason.into());
    reply
}

/// The report, the prompts, and the waits in seconds.
fn generate(replies: Vec<Completion>) -> (GenerateReport, Vec<String>, Vec<u64>) {
    let (mut replies, mut prompts, mut waits) = (replies.into_iter(), Vec::new(), Vec::new());
    let clock = |wait: Duration| {
        waits.push(wait.as_secs());
        Ok(())
    };
    let report = Pack::load("strategy").unwrap().generate("Ride {{ trends }}.").clock(clock).run(
        &mut |prompt: &str| {
            prompts.push(prompt.to_owned());
            replies.next().ok_or(BoxError::from("asked too often"))
        },
    );
    (report.unwrap(), prompts, waits)
}

#[test]
fn a_repairable_reply_costs_one_call() {
    let (report, prompts, waits) = generate(vec![repairable_strategy().into()]);
    assert_eq!((report.status, prompts.len(), waits.len()), (GenerateStatus::Valid, 1, 0));
    assert_has(&prompts[0], "Ride {{ trends }}.");
}

#[test]
fn asking_again_shows_only_the_last_reply_and_its_problems() {
    let wrong = |kind: &str| STRATEGY.replace("EMA", kind).into();
    let (report, prompts, waits) = generate(vec![wrong("FIRST"), wrong("SECOND"), wrong("THIRD")]);
    assert_eq!((report.status, report.document, waits), (GenerateStatus::Exhausted, None, vec![1, 2]));
    assert_has(&prompts[2], "found \"SECOND\"");
    assert!(!prompts[2].contains("FIRST"));
}

#[test]
fn after_a_repeated_reply_the_prompt_starts_afresh() {
    let odd = STRATEGY.replace("EMA", "ODD");
    let (_, prompts, _) = generate(vec![(&odd).into(), format!("Fixed:\n\n{odd}").into(), odd.into()]);
    assert!(prompts[1].contains("Harbour Trend") && !prompts[2].contains("Harbour Trend"));
    assert_has(&prompts[2], "found \"ODD\"");
}

#[test]
fn a_reply_at_the_length_limit_is_never_the_answer() {
    let (report, prompts, _) = generate(vec![ending(STRATEGY, "length"), ending(STRATEGY, "stop")]);
    assert_eq!((report.status, codes(&report.attempts[0].report)), (GenerateStatus::Valid, vec!["cut-off"]));
    assert_has(&prompts[1], "shorter");
}

#[test]
fn a_refusal_is_final_and_reasoning_is_not_an_answer() {
    let (mut refusal, mut only_reasoning) = (Completion::default(), Completion::default());
    refusal.refusal = Some("No.".into());
    only_reasoning.reasoning = STRATEGY.into();
    for last in [refusal, ending(STRATEGY, "content_filter")] {
        let (report, ..) = generate(vec![only_reasoning.clone(), last]);
        assert_eq!((report.status, report.attempts.len()), (GenerateStatus::Unfixable, 2));
    }
}

#[test]
fn a_copy_of_any_example_in_the_prompt_does_not_count() {
    let (_, prompts, _) = generate(vec![STRATEGY.into()]);
    let examples: Vec<_> =
        prompts[0].split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (report, ..) = generate(vec![example.into(), STRATEGY.into()]);
        assert_eq!(codes(&report.attempts[0].report), ["copied-example"]);
    }
}

#[test]
fn an_error_of_the_model_ends_the_loop() {
    let outcome =
        Pack::load("strategy").unwrap().generate("x").run(&mut |_: &str| Err::<String, _>("down".into()));
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::Model(_)) && error.to_string() == "down");
    assert_eq!(error.generate_report().unwrap().status, GenerateStatus::Error);
}

#[test]
fn a_model_that_fails_on_a_later_try_leaves_a_report() {
    let desk = Desk::new();
    let flags = ["generate", "--task=x", "--backoff=0", scripted_command(&desk, &["no"])];
    for more in ["--report", "--count=2"] {
        let printed = desk.call(&[&flags[..], &[more]].concat()).run().exits(2).stdout;
        let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
        assert_eq!([&report["status"], &report["attempts"][0]["reply"]], ["error", "no"]);
        ["prompt0", "prompt1"].iter().for_each(|name| std::fs::remove_file(desk.path(name)).unwrap());
    }
}

/// A model command that gives the files `reply0`, `reply1` and so on, and keeps each prompt beside them.
pub fn scripted_command(desk: &Desk, replies: &[&str]) -> &'static str {
    replies.iter().enumerate().for_each(|(index, reply)| _ = desk.write(&format!("reply{index}"), reply));
    "--model-command=n=$(ls | grep -c ^prompt); cat > prompt$n; cat reply$n"
}

#[test]
fn count_writes_a_line_for_each_document_and_three_rates() {
    let desk = Desk::new();
    let model = scripted_command(&desk, &[STRATEGY, &repairable_strategy(), "no", STRATEGY, "no", "no"]);
    let ended = desk
        .run(&["generate", "--task=$(touch ran)", "--count=4", "--backoff=0", "--max-attempts=2", model])
        .exits(1);
    assert_eq!(ended.json_lines()[2]["attempts"][0]["reply"], "no");
    for rate in ["as written: 1/4", "after repair: 2/4", "after asking again: 3/4"] {
        assert_has(&ended.stderr, rate);
    }
    assert_has(&desk.read("prompt0"), "$(touch ran)");
    assert!(!desk.path("ran").exists());
}

#[test]
fn the_config_holds_the_flags_and_flags_win() {
    let desk = Desk::new();
    desk.write("schema.json", r#"{"properties": {"n": {"type": "integer"}}}"#);
    desk.write(
        "rulemend.toml",
        "schema = 'schema.json'\nmodel-command = 'echo n: many'\nmax_attempts = 2\nbackoff = 0",
    );
    let attempts = |more: &[&str]| {
        desk.run(&[&["generate", "--task=x", "--report"], more].concat()).exits(1).json()["attempts"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!((attempts(&[]), attempts(&["--max-attempts=1"])), (2, 1));
    assert_eq!(desk.run(&["generate", "--task=x", "--model-command=echo n: 2"]).exits(0).stdout, "'n': 2\n");
}

#[test]
fn a_model_command_that_fails_hangs_or_floods_is_a_fault() {
    for (command, words) in
        [("echo oops >&2; exit 3", "oops"), ("sleep 600", "timed out"), ("yes", "more than")]
    {
        let timeout = if words == "timed out" { "0.05" } else { "600" };
        let ended = Desk::new().run(&[
            "generate",
            "--task=x",
            "--request-timeout",
            timeout,
            "--model-command",
            command,
        ]);
        assert_has(&ended.exits(2).stderr, words);
    }
}

#[test]
fn no_id_or_code_of_a_users_is_taken_for_the_engines() {
    let second_prompt = |id: &str, reply: &'static str| {
        let pack = pack_of(&rule(id, "$.late", "reject = 'it is too late'"));
        let mut prompts = Vec::new();
        let code = id.to_owned();
        let parser = pack.parser().unwrap().check(move |_| vec![Problem::new(&code, "", "it is too dear")]);
        let job = parser.generate("Order.").max_attempts(2).backoff(Duration::ZERO);
        let report = job.run(&mut |prompt: &str| {
            prompts.push(prompt.to_owned());
            Ok(reply)
        });
        let report = report.unwrap().attempts.remove(0).report;
        assert_eq!(codes(&report), [id]);
        (report.retry_prompt, prompts.remove(1))
    };
    for reply in ["late: true", "price: 9"] {
        assert_eq!(second_prompt("cut-off", reply), second_prompt("deadline", reply));
    }
    let cut = Pack::load("strategy").unwrap().normalize("{\"metadata\": {");
    assert_has(&Pack::load("strategy").unwrap().reject(cut, Vec::new()).retry_prompt.unwrap(), "shorter");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_children_of_a_model_command() {
    use std::io::Read;
    let desk = Desk::new();
    desk.shell("mkfifo pipe").run().exits(0);
    let mut child = desk.call(&["generate", "--task=x", "--model-command=sleep 600 > pipe & wait"]).spawn();
    // It opens once `sleep` has started, and ends only when `sleep` does.
    let mut pipe = std::fs::File::open(desk.path("pipe")).unwrap();
    desk.shell(&format!("kill -INT {}", child.id())).run().exits(0);
    assert!(!child.wait().unwrap().success());
    assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
}
