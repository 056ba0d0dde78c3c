//! Programs written against the released names. The types are spelled out, so that a changed one fails.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use rulemend::strategy::{Frequency, IndicatorType, Metadata, TechnicalIndicator};
use rulemend::{
    Action, AttemptOutcome, BoxError, Change, Clock, CommandModel, Completion, Diagnosis, EarlierAttempt,
    Error, Fault, Generate, GenerateAttempt, GenerateReport, GenerateStatus, Grade, HttpModel, Language,
    Limits, Model, Options, Pack, PatchOperation, Problem, PromptInput, Refine, RefineAttempt, RefineReport,
    RefineStatus, Report, Run, Runner, Sandbox, SplitReply, Status, Strategy, Verdict, split_reply, to_yaml,
};
use serde_json::{Map, Value, json};

use crate::common::{BROKEN_TOOL, assert_has, fenced, fixed_tool, repairable_strategy};

fn parcels() -> Pack {
    Pack::from_schema(json!({"properties": {"grams": {"type": "integer"}}, "required": ["grams"]})).unwrap()
}

#[test]
fn packs_load_change_and_travel() -> Result<(), Error> {
    fn shared<T: Clone + Send + Sync + std::fmt::Debug + 'static>(pack: T) -> T {
        pack
    }
    let pack = shared(Pack::load("strategy")?.with_schema(json!(true))?.with_limit("depth", 9_u64)?);
    pack.reload()?;
    let pack: Pack = serde_json::from_str(&serde_json::to_string(&pack).unwrap()).unwrap();
    let Limits { reply_bytes, depth, alias_factor, source_bytes, stderr_bytes, fuel, .. } = pack.limits();
    let sizes: [usize; 5] = [reply_bytes, depth, alias_factor, source_bytes, stderr_bytes];
    assert_eq!((sizes, fuel), ([8 << 20, 9, 10, 1 << 20, 1 << 20], Limits::default().fuel));

    let Err(Error::Pack(faults)) = Pack::load(std::path::PathBuf::from("absent.toml")) else { panic!() };
    let Fault { file, line, message, .. } = faults[0].clone();
    let _: (String, Option<usize>) = (file, line);
    assert_has(&faults[0].to_string(), &message);
    assert!(matches!(Pack::from_schema(json!({"type": 1})), Err(Error::Schema(_))));
    Ok(())
}

#[test]
fn a_reply_becomes_a_report() {
    let mut options = Options::default();
    (options.safe_only, options.deny_warnings, options.fallback) = (true, true, true);
    (options.strict, options.no_normalize, options.finish_reason) = (false, false, Some("stop".to_owned()));
    let report: Report = parcels().normalize_with("grams: '40'", &options);
    assert_eq!(report, parcels().normalize_value(&json!({"grams": "40"}), &options));
    assert_eq!(serde_json::from_value::<Report>(json!(report)).unwrap(), report);

    let Report { status, document, changes, patch, problems, warnings, retry_prompt, .. } = report.clone();
    assert_eq!((status, retry_prompt), (Status::Repaired, None::<String>));
    assert_eq!(to_yaml(&document.unwrap()), "grams: 40\n");
    assert_eq!([problems, warnings], [Vec::<Problem>::new(), Vec::new()]);
    assert_eq!(patch, [PatchOperation::Replace { path: "/grams".to_owned(), value: json!(40) }]);
    let Change { rule, action, pointer, before, after, grade, .. } = changes[0].clone();
    assert_eq!([rule, pointer], ["number-as-string".to_owned(), "/grams".to_owned()]);
    assert_eq!((action, before, after, grade), (Action::Replace, json!("40"), json!(40), Grade::Safe));
    assert_has(&changes[0].to_string(), "/grams");

    let rejected = parcels().reject(report, vec![Problem::new("own", "/grams", "too light")]);
    let Problem { code, pointer, message, line, column, rule, .. } = rejected.problems[0].clone();
    assert_eq!([code, pointer, message], ["own", "/grams", "too light"].map(String::from));
    assert_eq!((line, column, rule), (None::<usize>, None::<usize>, None::<String>));
    assert!(
        matches!(rejected.deserialize::<Value>(), Err(Error::Rejected(report)) if report.document.is_none())
    );
    assert!(matches!(parcels().parse::<String>("grams: 4"), Err(Error::Deserialize(_))));
    assert_eq!(parcels().rewrite(&json!({})).status, Status::Valid);
}

#[test]
fn a_reply_becomes_a_typed_strategy() {
    let strategy: Strategy = Pack::load("strategy").unwrap().parse(&repairable_strategy()).unwrap();
    let Metadata { rebalancing_frequency, extra, .. } = strategy.metadata;
    assert_eq!((rebalancing_frequency, extra), (Frequency::Monthly, Map::new()));
    let TechnicalIndicator { r#type, period, .. } =
        strategy.indicators.technical_indicators.unwrap().remove(0);
    assert_eq!((r#type, period), (IndicatorType::Ema, Some(40_u32)));
}

#[test]
fn every_variant_keeps_its_name_and_spelling() {
    use {Action as A, AttemptOutcome as O, GenerateStatus as G, RefineStatus as R};
    let words = json!([
        [A::Read, A::Replace, A::Rename, A::Move, A::Add, A::Remove],
        [Grade::Safe, Grade::Assumed],
        [Language::English, Language::Chinese],
        [G::Valid, G::Unfixable, G::Exhausted],
        [R::Fixed, R::Unfixable, R::Exhausted],
        [O::Passed, O::Failed, O::TimedOut, O::Refused, O::Repeated, O::NoCode, O::CutOff, O::ModelRefused],
        [
            PatchOperation::Add { path: "/a".into(), value: json!(1) },
            PatchOperation::Remove { path: "/a".into() }
        ],
    ]);
    let expected = json!([
        ["read", "replace", "rename", "move", "add", "remove"],
        ["safe", "assumed"],
        ["en", "zh"],
        ["valid", "unfixable", "exhausted"],
        ["fixed", "unfixable", "exhausted"],
        ["passed", "failed", "timed_out", "refused", "repeated", "no_code", "cut_off", "model_refused"],
        [{"op": "add", "path": "/a", "value": 1}, {"op": "remove", "path": "/a"}],
    ]);
    assert_eq!(words, expected);
    // Callers match on a status with no wildcard.
    for status in [Status::Valid, Status::Repaired, Status::Rejected] {
        let (Status::Valid | Status::Repaired | Status::Rejected) = status;
        assert_eq!(json!(status), status.to_string());
    }
    let cause = || BoxError::from("why");
    let template = Error::Template { name: "retry".into(), message: "why".into() };
    let causes = [Error::Model(cause()), Error::Runner(cause()), Error::Interrupted(cause())];
    for error in causes.into_iter().chain([template, Error::Limit("why".into())]) {
        assert_has(&BoxError::from(error).to_string(), "why");
    }
}

struct Scripted(Vec<&'static str>);

impl Model for Scripted {
    fn complete(&mut self, _prompt: &str) -> Result<Completion, BoxError> {
        let mut reply = Completion::from(self.0.remove(0));
        (reply.reasoning, reply.finish_reason, reply.refusal) = (String::new(), Some("stop".into()), None);
        Ok(reply)
    }
}

struct Stopped;

impl Clock for Stopped {
    fn sleep(&mut self, _duration: Duration) -> Result<(), BoxError> {
        Ok(())
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }
}

#[test]
fn the_document_loop_runs_with_any_model() -> Result<(), Error> {
    let mut seen = Vec::<u32>::new();
    // The job outlives its pack.
    let job: Generate<'_> = parcels().generate("Weigh it.").options(Options::default()).max_attempts(2);
    let job = job.backoff(Duration::from_secs(9)).clock(Stopped).check(|_: &Value| Ok(Vec::<Problem>::new()));
    let GenerateReport { status, document, attempts, .. } = job
        .on_attempt(|attempt: &GenerateAttempt| {
            seen.push(attempt.number);
            Ok(())
        })
        .run(&mut Scripted(vec!["grams: heavy", "grams: 40"]))?;
    assert_eq!((status, document, seen), (GenerateStatus::Valid, Some(json!({"grams": 40})), vec![1, 2]));
    let GenerateAttempt { reply, finish_reason, report, .. } = attempts[0].clone();
    assert_eq!(
        (&*reply, finish_reason.as_deref(), report.status),
        ("grams: heavy", Some("stop"), Status::Rejected)
    );

    let mut command = CommandModel::new("echo grams: 7").timeout(Duration::from_secs(60));
    assert_eq!(command.complete("Weigh it.").unwrap().text.trim(), "grams: 7");
    let endpoint = HttpModel::new("http://localhost/v1", "small").api_key("k").max_tokens(9_u32);
    let endpoint = endpoint.extra_body(Map::new()).timeout(Duration::ZERO).backoff(Duration::ZERO);
    let _: Box<dyn Model + Send> = Box::new(endpoint.clock(Stopped));
    Ok(())
}

#[test]
fn the_steps_of_code_repair_work_alone() -> Result<(), Error> {
    let (pack, stderr) = (Pack::load("python-tools")?, "ModuleNotFoundError: No module named 'scipy'");
    let Diagnosis {
        error_type,
        message,
        fixable,
        line,
        captures,
        strategy,
        example_fix,
        guide,
        max_attempts,
        ..
    } = pack.diagnose(stderr);
    let _: ([String; 2], [Option<String>; 2]) = ([message, strategy], [example_fix, guide]);
    let _: (Option<usize>, Option<u32>) = (line, max_attempts);
    assert_eq!((&*error_type, fixable), ("ModuleNotFoundError", true));
    assert_eq!(captures, BTreeMap::from([("module".to_owned(), "scipy".to_owned())]));

    let analysis = split_reply("<think>hm</think>It doubles.");
    let SplitReply { thought_trace, code_payload, text_response, raw_response, .. } = analysis.clone();
    assert_eq!((&*thought_trace, code_payload), ("hm", None::<String>));
    assert_has(&raw_response, &text_response);
    let history = [EarlierAttempt::new("a shift", "it rounds")];
    let mut input = PromptInput::new("Halve it.", BROKEN_TOOL, stderr);
    assert_has(&pack.analysis_prompt(&input)?, input.task);
    assert_eq!(input.stderr, stderr);
    (input.language, input.analysis, input.history) = (Language::Chinese, Some(&analysis), &history);
    for part in [input.code.trim(), &history[0].approach, &history[0].failure_reason] {
        assert_has(&pack.patch_prompt(&input)?, part);
    }

    let Verdict { allowed, problems, .. } = pack.guard(BROKEN_TOOL, &fixed_tool());
    assert_eq!((allowed, problems), (true, Vec::<Problem>::new()));
    Ok(())
}

#[test]
fn the_code_loop_runs_with_any_runner() -> Result<(), Error> {
    let sandbox = Sandbox::new("python3").timeout(Duration::from_secs(60)).memory_bytes(1_u64 << 30);
    let mut sandbox: Box<dyn Runner> = Box::new(sandbox.unconfined(true));
    let Ok(Run::Failed(stderr)) = sandbox.run(BROKEN_TOOL) else { panic!("the tool is broken") };
    let mut runner = |code: &str| sandbox.run(code).inspect(|run| assert_ne!(*run, Run::TimedOut));
    let mut model = |_: &str| -> Result<String, BoxError> { Ok(fenced("python", &fixed_tool())) };

    let job: Refine<'_> = Pack::load("python-tools")?.refine("Halve it.", BROKEN_TOOL).stderr(&stderr);
    let job = job.language(Language::English).analysis(false).max_attempts(1).backoff(Duration::ZERO);
    let job = job.clock(|_: Duration| Ok(())).on_attempt(|_: &RefineAttempt| Ok(()));
    let RefineReport { status, code, diagnosis, attempts, warnings, .. } =
        job.run(&mut model, &mut runner)?;
    assert_eq!((status, &code), (RefineStatus::Fixed, &Some(fixed_tool())));
    assert_eq!(runner(&code.unwrap()).unwrap(), Run::Passed);
    let _: (Option<Diagnosis>, Vec<Problem>) = (diagnosis, warnings);
    let RefineAttempt {
        number,
        error_type,
        root_cause,
        approach,
        code,
        diff,
        outcome,
        failure_reason,
        reply,
        ..
    } = attempts[0].clone();
    let _: ([String; 3], [Option<String>; 3]) = ([root_cause, approach, reply], [code, diff, failure_reason]);
    assert_eq!((number, &*error_type, outcome), (1_u32, "AssertionError", AttemptOutcome::Passed));
    Ok(())
}
