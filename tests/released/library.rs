//! Programs that follow the released page on Rust.

use std::time::Duration;

use rulemend::{
    BoxError, Error, Message, Options, Pack, Problem, RefineStatus, Run, Sandbox, Status, Strategy, Toolset,
};
use serde_json::{Value, json};

use crate::common::{BROKEN_TOOL, assert_has, codes, fenced, fixed_tool, repairable_strategy};

fn parcel() -> Value {
    json!({"required": ["grams"], "properties": {"grams": {"type": "integer"}, "to": {"type": "string"}}})
}

#[test]
fn a_pack_repairs_a_reply() -> Result<(), Error> {
    #[derive(serde::Deserialize)]
    struct Parcel {
        grams: u32,
    }
    let pack = Pack::from_schema(parcel())?;
    assert_eq!(pack.parse::<Parcel>("Sure: {'Grams': '40',}")?.grams, 40);

    let report = pack.normalize("grams: heavy");
    assert_eq!(report.status, Status::Rejected);
    assert_has(&report.retry_prompt.unwrap(), "expected an integer");

    let mut options = Options::default();
    options.source = Some("It weighs 14 g.".into());
    assert_eq!(pack.normalize_value(&json!({"grams": 40}), &options).problems[0].code, "ungrounded");
    options.finish_reason = Some("length".into());
    assert_eq!(codes(&pack.normalize_with("grams: 14", &options)), ["cut-off"]);

    let rejected = pack.reject(pack.normalize("grams: 40"), vec![Problem::new("own", "/grams", "too light")]);
    assert_has(&rejected.retry_prompt.unwrap(), "too light");
    Ok(())
}

#[test]
fn tool_calls_and_streams_are_read() -> Result<(), Error> {
    let list = json!([{"name": "post", "input_schema": parcel()}]);
    for tools in [Toolset::new(&list)?, Pack::from_schema(json!(true))?.toolset(&list)?] {
        assert_eq!(tools.normalize("[post(grams='40')]").calls[0].arguments, Some(json!({"grams": 40})));
        assert!(tools.normalize("It has been posted.").has_no_call());
    }
    let mut stream = Pack::from_schema(parcel())?.stream()?;
    stream.feed("grams: 40\nto: Lis");
    assert_eq!(stream.partial(), Some(&json!({"grams": 40, "to": "Lis"})));
    assert_eq!(stream.finish(&Default::default()).status, Status::Valid);
    Ok(())
}

#[test]
fn a_pack_with_rules_types_rewrites_and_reloads() -> Result<(), Error> {
    let pack = Pack::load("strategy")?;
    assert_eq!(pack.parse::<Strategy>(&repairable_strategy())?.metadata.name, "Harbour Trend");
    let report = pack.rewrite(&json!({"exit_conditions": {"stop_loss": "8%"}}));
    assert_eq!(report.document, Some(json!({"exit_conditions": {"stop_loss_pct": 0.08}})));
    pack.clone().reload()?;
    assert!(matches!(Pack::load("python-tools")?.parse::<Value>("a: 1"), Err(Error::WrongPack(_))));
    Ok(())
}

#[test]
fn the_document_loop_runs_with_closures_or_by_hand() -> Result<(), Error> {
    let (pack, mut replies) =
        (Pack::from_schema(parcel())?, ["grams: heavy", "grams: '40'"].into_iter().cycle());
    let mut model = |_prompt: &str| replies.next().ok_or(BoxError::from("no more replies"));
    let report = pack.generate("Weigh it.").backoff(Duration::MAX).clock(|_| Ok(())).run(&mut model)?;
    assert_eq!((report.document, report.attempts.len()), (Some(json!({"grams": 40})), 2));

    let mut dialogue = pack.dialogue([Message::new("user", "Weigh it.")])?;
    while let Some(request) = dialogue.request()? {
        assert_has(&request.messages[0].content, "Weigh it.");
        dialogue.feed(replies.next().unwrap())?;
    }
    assert_eq!(dialogue.report().attempts.len(), 2);
    Ok(())
}

#[test]
fn the_code_loop_runs_with_a_sandbox_or_a_closure() -> Result<(), Error> {
    let pack = Pack::load("python-tools")?;
    let mut model = |_: &str| Ok::<_, BoxError>(fenced("python", &fixed_tool()));
    let report = pack
        .refine("Halve it.", BROKEN_TOOL)
        .run(&mut model, &mut Sandbox::new("python3").unconfined(true))?;
    assert_eq!((report.status, report.code), (RefineStatus::Fixed, Some(fixed_tool())));

    let mut failing = |_: &str| Ok(Run::Failed("AssertionError".into()));
    assert_eq!(pack.refine("Halve it.", BROKEN_TOOL).run_without_model(&mut failing)?.code, None);
    Ok(())
}
