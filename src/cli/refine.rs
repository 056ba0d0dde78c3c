//! `refine`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::args::{LoopArgs, positive_seconds};
use super::config::{NO_MODEL, Settings};
use super::interrupt::Interrupts;
use super::{Exit, Stop, code, io, style};
use crate::code::Language;
use crate::loops::history::{AttemptRow, Recorder, word_for};
use crate::loops::refine::{Evidence, RefineAttempt, RefineReport, RefineStatus};
use crate::report::error::Error;
use crate::sandbox::{Run, Sandbox};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The Python file, with its own tests unless --tests names others
    #[arg(default_value = io::STDIN, hide_default_value = true)]
    file: PathBuf,
    /// What the code is meant to do; needed with a model
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Run pytest on this file or folder, in a scratch copy of the project
    #[arg(long, value_name = "PATH")]
    tests: Option<PathBuf>,
    /// The project that --tests copies [default: the working directory]
    #[arg(long, value_name = "DIR", requires = "tests")]
    root: Option<PathBuf>,
    /// What a failed run elsewhere wrote to stderr
    #[arg(long, value_name = "FILE")]
    stderr: Option<PathBuf>,
    /// Replace the file by the code that passes, atomically
    #[arg(long)]
    write: bool,
    /// Print the whole report as JSON
    #[arg(long)]
    report: bool,
    /// Do not ask for the root cause before each patch
    #[arg(long)]
    no_analysis: bool,
    /// The language of the prompts: en or zh [default: en]
    #[arg(long, hide_possible_values = true)]
    lang: Option<Language>,
    /// The interpreter [default: python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// The time that one run may take [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    timeout: Option<Duration>,
    /// The memory that one run may use [default: 2048]
    #[arg(long, value_name = "MIB")]
    memory: Option<NonZeroU32>,
    /// Run the model's code with all of your rights
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    model: LoopArgs,
}

fn sandbox(args: &Args, settings: &Settings) -> Sandbox {
    let config = &settings.config;
    let mut sandbox = Sandbox::new(args.python.clone().or(config.python.clone()).unwrap_or("python3".into()))
        .unconfined(args.no_sandbox);
    if let Some(timeout) = args.timeout.or(config.timeout) {
        sandbox = sandbox.timeout(timeout);
    }
    args.memory
        .or(config.memory)
        .into_iter()
        .fold(sandbox, |sandbox, mebibytes| sandbox.memory_bytes(u64::from(mebibytes.get()) << 20))
}

/// `file` and `tests` are relative to `root`.
struct Project {
    root: PathBuf,
    file: PathBuf,
    tests: PathBuf,
}

fn project(args: &Args) -> Result<Option<Project>, Stop> {
    let Some(tests) = &args.tests else { return Ok(None) };
    if io::is_stdin(&args.file) {
        return Err("--tests needs a file in the project; it cannot test stdin".into());
    }
    let real = |path: &Path| path.canonicalize().map_err(|error| io::cannot("read", path, &error));
    let root = real(args.root.as_deref().unwrap_or(Path::new(".")))?;
    let inside = |path: &Path| -> Result<PathBuf, Stop> {
        let outside = |_| {
            format!("{} is outside the project {}; name that with --root", path.display(), root.display())
        };
        let found = real(path).or_else(|stop| real(&root.join(path)).map_err(|_| stop))?;
        Ok(Path::new(".").join(found.strip_prefix(&root).map_err(outside)?))
    };
    Ok(Some(Project { file: inside(&args.file)?, tests: inside(tests)?, root }))
}

/// A module beside `file` that its code imports.
fn neighbour<'c>(file: &Path, code: &'c str) -> Option<&'c str> {
    let imported =
        code.lines().filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
    let mut modules = imported.filter_map(|rest| rest.trim_start_matches('.').split([' ', '.', ',']).next());
    modules.find(|module| {
        ["{}.py", "{}/__init__.py"]
            .iter()
            .any(|form| file.with_file_name(form.replace("{}", module)).is_file())
    })
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    if args.write && io::is_stdin(&args.file) {
        return Err("--write needs a file; it cannot write to stdin".into());
    }
    code::one_stdin([&args.file].into_iter().chain(&args.stderr))?;
    let (pack, name) = (settings.code_pack()?, io::name_of(&args.file));
    let original = code::read_source(&pack, &args.file)?;
    let stderr =
        args.stderr.as_deref().map(|file| io::read_tail(file, pack.limits().stderr_bytes)).transpose()?;
    let (mut looping, mut sandbox) = (settings.for_loop(&args.model, false, false)?, sandbox(args, settings));
    if looping.model.is_some() && args.task.is_none() {
        return Err("tell the model what the code is meant to do, with --task TEXT".into());
    }
    let (task, project) = (args.task.as_deref().unwrap_or_default(), project(args)?);
    if let Some(module) = neighbour(&args.file, &original).filter(|_| project.is_none()) {
        let warning = style::doubtful("warning:");
        io::note(format_args!(
            "{warning} {name} is run alone, so it cannot import `{module}`; give --tests PATH to test it in its project"
        ));
    }
    let interrupts = Interrupts::listen()?;
    // A model call may cost money, so first make sure that its patch could be run.
    if let Run::Failed(why) =
        interrupts.after(|is_wanted| sandbox.run_while("", &[], is_wanted)).map_err(Error::Runner)?
    {
        return Err(format!("the interpreter does not start in the sandbox: {}", why.trim()).into());
    }
    let mut sandbox = project.iter().fold(sandbox, |sandbox, project| sandbox.project(&project.root));
    let mut runner = |code: &str| interrupts.after(|is_wanted| sandbox.run_while(code, &[], is_wanted));
    let recorder = Recorder::open(looping.history_db.as_deref())?;
    let run = recorder.begin("refine", Some(&name), task)?;
    let observer = |attempt: &RefineAttempt| {
        let outcome = attempt.failure_reason.as_ref().map_or_else(|| style::good("passed"), style::harmless);
        io::note(format_args!(
            "{name}: attempt {} at {}{}: {outcome}",
            attempt.number,
            style::harmless(&attempt.error_type),
            attempt
                .fix
                .as_ref()
                .map(|id| format!(", by the fix `{}`", style::harmless(id)))
                .unwrap_or_default(),
        ));
        run.add(&AttemptRow::of_patch(attempt)).map_err(Into::into)
    };
    let mut job = pack
        .refine(task, &original)
        .max_attempts(looping.max_attempts)
        .backoff(looping.backoff)
        .on_attempt(observer);
    if let Some(stderr) = &stderr {
        job = job.stderr(stderr);
    }
    let job = project.iter().fold(job, |job, project| job.pytest(&project.file, &project.tests));
    let job =
        job.analysis(!args.no_analysis).language(args.lang.or(settings.config.lang).unwrap_or_default());
    let report = match &mut looping.model {
        Some(model) => job.run(&mut **model, &mut runner),
        None => job.run_without_model(&mut runner),
    };
    let report = report.inspect_err(|_| _ = run.end("error", None))?;
    let recorded =
        run.end(&word_for(&report.status), report.diagnosis.as_ref().map(|diagnosis| &*diagnosis.error_type));
    io::note(summary(&name, &report));
    let patch = report.code.as_ref().filter(|_| args.write && !report.attempts.is_empty());
    let written = patch.map(|patch| match code::read_source(&pack, &args.file)? == original {
        true => io::write_atomically(&args.file, patch),
        false => Err(format!("{name} changed while the loop ran, so it was not written").into()),
    });
    // A fix that cannot be written is printed, so that it is not lost.
    match &report.code {
        _ if args.report => io::print_json(&report, true)?,
        Some(code) if !args.write || matches!(written, Some(Err(_))) => io::print(code)?,
        _ => {}
    }
    written.transpose()?;
    recorded?;
    if looping.model.is_none() && report.status == RefineStatus::Exhausted {
        return Err(format!("the pack's own fixes are not enough, and {NO_MODEL}").into());
    }
    Ok(Exit::usable_if(report.status == RefineStatus::Fixed))
}

fn evidence(evidence: &Evidence) -> String {
    let Evidence {
        tests,
        failed_before,
        held_back,
        held_back_failed_before,
        nearby_inputs,
        nearby_changed,
        ..
    } = *evidence;
    let parts = [
        Some(format!(
            "passes {}, of which {failed_before} failed before",
            style::count(tests as usize, "test")
        )),
        (held_back > 0)
            .then(|| format!("{held_back} held back, of which {held_back_failed_before} failed before")),
        (nearby_inputs > 0)
            .then(|| format!("changes the result for {nearby_changed} of {nearby_inputs} nearby inputs")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn summary(name: &str, report: &RefineReport) -> String {
    let attempts = style::count(report.attempts.len(), "attempt");
    let status = match (report.status, &report.diagnosis, report.attempts.is_empty()) {
        (RefineStatus::Fixed, _, true) => style::good("passes as it is"),
        (RefineStatus::Fixed, ..) => format!("{} in {attempts}", style::good("fixed")),
        (RefineStatus::Unfixable, Some(failure), true) => {
            format!(
                "{}: {}",
                style::bad("unfixable"),
                style::harmless(format_args!(
                    "{}: {}\n  {}",
                    failure.error_type, failure.message, failure.strategy
                ))
            )
        }
        (RefineStatus::Unfixable, ..) => format!("{} after {attempts}", style::bad("unfixable")),
        (RefineStatus::Unverified, ..) => style::bad("unverified"),
        (RefineStatus::Exhausted, Some(failure), true) => {
            format!(
                "{}: {}",
                style::bad("not fixed"),
                style::harmless(format_args!("{}: {}", failure.error_type, failure.message))
            )
        }
        (RefineStatus::Exhausted, ..) => format!("{} after {attempts}", style::bad("not fixed")),
    };
    let evidence =
        report.evidence.as_ref().map(|found| format!("\n  {}", evidence(found))).unwrap_or_default();
    report.warnings.iter().fold(format!("{name}: {status}{evidence}"), |text, warning| {
        format!("{text}\n  {} {warning}", style::doubtful("warning:"))
    })
}
