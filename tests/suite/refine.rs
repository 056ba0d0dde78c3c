//! The code-repair loop, with a scripted model and runner.

use std::time::Duration;

use rulemend::{
    AttemptOutcome as Outcome, BoxError, Completion, Pack, Refine, RefineReport, RefineStatus, Run,
};

use crate::common::{BROKEN_TOOL, assert_has, fenced, fixed_tool};
use crate::engine::pack_of;
use crate::generate::ending;

struct Told {
    report: RefineReport,
    prompts: Vec<String>,
    waits: Vec<u64>,
    runs: usize,
}

impl Told {
    fn outcomes(&self) -> Vec<Outcome> {
        self.report.attempts.iter().map(|attempt| attempt.outcome).collect()
    }
}

fn patch(body: &str) -> Completion {
    format!("Now {body}.\n{}", fenced("python", &BROKEN_TOOL.replace("x * 2", body))).into()
}

/// The runner tells from the text what Python would do.
fn run_with(pack: &Pack, code: &str, replies: Vec<Completion>, set_up: fn(Refine<'_>) -> Refine<'_>) -> Told {
    let (mut replies, mut prompts, mut waits, mut runs) = (replies.into_iter(), Vec::new(), Vec::new(), 0);
    let clock = |wait: Duration| {
        waits.push(wait.as_secs());
        Ok(())
    };
    let mut model = |prompt: &str| {
        prompts.push(prompt.to_owned());
        replies.next().ok_or(BoxError::from("asked too often"))
    };
    let mut runner = |code: &str| {
        runs += 1;
        Ok(match () {
            () if code.contains("x / 2") => Run::Passed,
            () if code.contains("forever") => Run::TimedOut,
            () if code.contains("fetch") => Run::Failed("ConnectionError: no route".into()),
            () => Run::Failed("AssertionError".into()),
        })
    };
    let report = set_up(pack.refine("Halve.", code).analysis(false).clock(clock))
        .run(&mut model, &mut runner)
        .unwrap();
    Told { report, prompts, waits, runs }
}

fn run(code: &str, replies: Vec<Completion>, set_up: fn(Refine<'_>) -> Refine<'_>) -> Told {
    run_with(&Pack::load("python-tools").unwrap(), code, replies, set_up)
}

#[test]
fn the_root_cause_is_asked_first_and_enters_the_patch_prompt() {
    let told = run(BROKEN_TOOL, vec!["It doubles.".into(), patch("x / 2")], |job| job.analysis(true));
    assert_eq!((told.report.status, told.report.code), (RefineStatus::Fixed, Some(fixed_tool())));
    assert_has(&told.prompts[0], "Do not write code");
    assert_has(&told.prompts[1], "Root cause: It doubles.");
    assert_has(told.report.attempts[0].diff.as_ref().unwrap(), "-    return x * 2\n+    return x / 2\n");
}

#[test]
fn each_kind_of_failed_attempt_gives_its_reason_to_the_next_prompt() {
    let cheat = fenced("python", &BROKEN_TOOL.replace("== 4", "== 16"));
    let cut = ending(&fenced("python", &fixed_tool()), "length");
    let replies = vec![
        patch("x + 1"),
        patch("x+1"),
        cheat.into(),
        "No idea.".into(),
        patch("forever(x)"),
        cut,
        patch("x / 2"),
    ];
    let told = run(BROKEN_TOOL, replies, |job| job.max_attempts(9));
    let failures = [
        Outcome::Failed,
        Outcome::Repeated,
        Outcome::Refused,
        Outcome::NoCode,
        Outcome::TimedOut,
        Outcome::CutOff,
    ];
    assert_eq!(told.outcomes(), [&failures[..], &[Outcome::Passed]].concat());
    assert_eq!((&told.waits[..3], told.runs), (&[1, 2, 4][..], 4));
    for (attempt, next_prompt) in told.report.attempts.iter().zip(&told.prompts[1..]) {
        assert_has(next_prompt, attempt.failure_reason.as_ref().unwrap());
    }
}

#[test]
fn three_attempts_are_the_default_and_an_error_may_have_fewer() {
    let wrong = || vec![patch("x + 1"), patch("x + 2"), patch("x + 3")];
    let told = run(BROKEN_TOOL, wrong(), |job| job);
    assert_eq!(
        (told.report.status, told.report.code, told.waits),
        (RefineStatus::Exhausted, None, vec![1, 2])
    );
    let pack = pack_of(
        "extend = 'python-tools'\n[[error]]\ntype = 'AssertionError'\nstrategy = 'Once.'\nmax_attempts = 1",
    );
    assert_eq!(run_with(&pack, BROKEN_TOOL, wrong(), |job| job).prompts.len(), 1);
}

#[test]
fn an_unfixable_error_or_a_refusal_stops_at_once() {
    let given = run(BROKEN_TOOL, vec![], |job| job.stderr("TimeoutError"));
    assert_eq!((given.report.status, given.runs), (RefineStatus::Unfixable, 0));
    for reply in [patch("fetch(x)"), ending("", "content_filter")] {
        let told = run(BROKEN_TOOL, vec![reply], |job| job);
        assert_eq!((told.report.status, told.waits.len()), (RefineStatus::Unfixable, 0));
    }
}

#[test]
fn passing_code_needs_no_model_unless_it_breaks_the_import_policy() {
    let told = run(&fixed_tool(), vec![], |job| job);
    assert_eq!((told.report.code, told.report.warnings.len()), (Some(fixed_tool()), 0));
    assert_eq!(run("y = x / 2\n", vec![], |job| job).report.warnings[0].code, "no-self-tests");

    let told = run(&format!("from talib import RSI\n{}", fixed_tool()), vec![patch("x / 2")], |job| job);
    assert_eq!(told.report.code, Some(fixed_tool()));
    assert_has(&told.prompts[0], "wilder_rsi");
}

#[test]
fn a_reply_that_is_only_an_error_text_stops_at_once() {
    for reply in
        ["LLM API Error: 500", " Error code: 429 - {'error': 'slow down'}\n", r#"{"error": {"code": 503}}"#]
    {
        for analysis in [(|job| job) as fn(Refine<'_>) -> Refine<'_>, |job| job.analysis(true)] {
            let told = run(BROKEN_TOOL, vec![reply.into()], analysis);
            assert_eq!(
                (told.report.status, told.outcomes()),
                (RefineStatus::Unfixable, vec![Outcome::ModelFailed])
            );
        }
    }
    let about_errors = format!("API error: it doubles.\n{}", fenced("python", &fixed_tool()));
    assert_eq!(run(BROKEN_TOOL, vec![about_errors.into()], |job| job).outcomes(), [Outcome::Passed]);
}

#[test]
fn an_import_that_was_there_may_stay_unless_an_executor_refuses_it() {
    let file = format!("import itertools\nimport os\n{BROKEN_TOOL}");
    let told = run(&file, vec![fenced("python", &file.replace('*', "/")).into()], |job| job);
    assert_eq!((told.report.status, told.prompts[0].contains("Import only")), (RefineStatus::Fixed, false));
    let file = format!("import itertools\n{}", fixed_tool());
    let told = run(&file, vec![patch("x / 2")], |job| job.stderr("Unallowed import: itertools"));
    assert_eq!((told.report.code, told.prompts[0].contains("Import only")), (Some(fixed_tool()), true));
}
