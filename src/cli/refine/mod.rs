//! `refine`.

mod input;
mod summary;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use input::Input;

use super::config::{NO_MODEL, Settings};
use super::flags::{LoopArgs, positive_seconds};
use super::interrupt::Interrupts;
use super::{Exit, Stop, code, io};
use crate::api::code::{Changes, DOUBTS, declared_as_utf8};
use crate::host::files;
use crate::host::history::{AttemptRow, Recorder, word_for};
use crate::host::write::{self, NewFile};
use crate::{
    BoxError, Error, Isolation, Language, RefineAttempt, RefineReport, RefineStatus, Run, Runner, Sandbox,
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A Python file that holds its own tests [default: stdin]. With --tests: the files to look at first
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What the code is meant to do; needed with a model
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// The test files, folders or pytest node ids that must pass. They run in a copy of the project
    #[arg(long, value_name = "TEST", num_args = 1..)]
    tests: Vec<String>,
    /// The project that --tests copies [default: the working directory]
    #[arg(long, value_name = "DIR", requires = "tests")]
    root: Option<PathBuf>,
    /// What a failed run elsewhere wrote to stderr
    #[arg(long, value_name = "FILE")]
    stderr: Option<PathBuf>,
    /// Apply the fix to your files
    #[arg(long)]
    write: bool,
    /// Print the patch in the form that `git apply` takes
    #[arg(long, conflicts_with = "report")]
    diff: bool,
    /// Print the whole report as JSON
    #[arg(long)]
    report: bool,
    /// Accept a patch that the tests could not fully verify, for this reason; may be repeated
    #[arg(long, value_name = "CODE", value_parser = DOUBTS)]
    allow: Vec<String>,
    /// Ask the model for the root cause before each patch [default: only after a failed attempt]
    #[arg(long, conflicts_with = "no_analysis")]
    analysis: bool,
    /// Never ask for the root cause
    #[arg(long)]
    no_analysis: bool,
    /// The language of the prompts: en or zh [default: en]
    #[arg(long, hide_possible_values = true)]
    lang: Option<Language>,
    /// The Python that runs the tests [default: python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Give the tests this variable of your environment; may be repeated
    #[arg(long, value_name = "NAME", value_parser = set_variable)]
    env: Vec<String>,
    /// The time that one run may take [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    timeout: Option<Duration>,
    /// The memory that one run may use [default: 2048]
    #[arg(long, value_name = "MIB")]
    memory: Option<NonZeroU32>,
    /// Run the model's code with no sandbox, and so with access to your files and network
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    model: LoopArgs,
}

fn set_variable(name: &str) -> Result<String, String> {
    let is_set = std::env::vars_os().any(|(known, _)| known == name);
    let unset = "no variable of that name is set; give only the name, and set it before the command";
    if is_set { Ok(name.into()) } else { Err(unset.into()) }
}

impl Args {
    fn lone_file(&self) -> &Path {
        self.files.first().map_or(files::STDIN.as_ref(), PathBuf::as_path)
    }
}

fn sandbox(args: &Args, settings: &Settings) -> Sandbox {
    let config = &settings.config;
    let python = args.python.clone().or(config.python.clone()).unwrap_or("python3".into());
    let sandbox = args.env.iter().fold(Sandbox::new(python).unconfined(args.no_sandbox), Sandbox::env);
    let sandbox = args.timeout.or(config.timeout).into_iter().fold(sandbox, Sandbox::timeout);
    let memory = args.memory.or(config.memory).map(|mebibytes| u64::from(mebibytes.get()) << 20);
    memory.into_iter().fold(sandbox, Sandbox::memory_bytes)
}

/// A sandbox that clears its scratch folder away before Ctrl-C ends the command.
struct Interruptible<'i>(Sandbox, &'i Interrupts);

impl Runner for Interruptible<'_> {
    fn run(&mut self, code: &str) -> Result<Run, BoxError> {
        self.run_with(code, &[])
    }

    fn run_with(&mut self, code: &str, variables: &[String]) -> Result<Run, BoxError> {
        self.1.after(|is_wanted| self.0.run_while(code, variables, is_wanted))
    }

    fn isolation(&self) -> Isolation {
        self.0.isolation()
    }
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let lone = args.tests.is_empty().then(|| args.lone_file().to_owned());
    if args.write && lone.as_deref().is_some_and(files::is_stdin) {
        return Err("--write needs a file; it cannot write to stdin".into());
    }
    code::one_stdin(lone.iter().chain(&args.stderr))?;
    let pack = settings.code_pack_or(if lone.is_some() { "python-tools" } else { "python" })?;
    let (input, sandbox) = Input::read(args, sandbox(args, settings), &pack.limits())?;
    let name = match (&lone, &args.files[..]) {
        (Some(file), _) | (_, [file]) => files::name_of(file),
        _ => args.tests.join(" "),
    };
    let stderr =
        args.stderr.as_deref().map(|file| files::read_tail(file, pack.limits().stderr_bytes)).transpose()?;
    let mut looping = settings.for_loop(&args.model, false, false)?;
    if looping.model.is_some() && args.task.is_none() {
        return Err("tell the model what the code is meant to do, with --task TEXT".into());
    }
    let (task, interrupts) = (args.task.as_deref().unwrap_or_default(), Interrupts::listen()?);
    let mut runner = Interruptible(sandbox, &interrupts);
    // A model call may cost money, so first make sure that its patch could be run.
    if let Run::Failed(why) = runner.run("").map_err(Error::Runner)? {
        return Err(format!("the interpreter does not start in the sandbox: {}", why.trim()).into());
    }
    let run = Recorder::begin(looping.history_db.as_deref(), "refine", Some(&name), task)?;
    let observer = |attempt: &RefineAttempt| {
        io::note(summary::of_attempt(&name, attempt));
        run.add(&AttemptRow::of_patch(attempt)).map_err(Into::into)
    };
    let allowed = settings.config.allow.iter().filter(|code| DOUBTS.contains(&code.as_str()));
    let mut job = pack
        .refine_project(task, &input.tests)
        .project(input.project.clone())
        .files(&input.files)
        .allow(args.allow.iter().chain(allowed))
        .language(args.lang.or(settings.config.lang).unwrap_or_default())
        .max_attempts(looping.max_attempts)
        .backoff(looping.backoff)
        .on_attempt(observer);
    if let Some(stderr) = &stderr {
        job = job.stderr(stderr);
    }
    if args.analysis || args.no_analysis {
        job = job.analysis(args.analysis);
    }
    let report = match &mut looping.model {
        Some(model) => job.run(&mut **model, &mut runner),
        None => job.run_without_model(&mut runner),
    };
    let report = report.inspect_err(|error| {
        _ = run.end("error", None);
        _ = error.refine_report().filter(|_| args.report).map(|report| io::print_json(report, true));
    })?;
    let recorded =
        run.end(&word_for(&report.status), report.diagnosis.as_ref().map(|diagnosis| &*diagnosis.error_type));
    io::note(summary::of_report(&name, &report));
    deliver(args, &input, &report, &interrupts)?;
    recorded?;
    if looping.model.is_none() && report.status == RefineStatus::Exhausted {
        return Err(format!("no built-in fix mends this, and {NO_MODEL}").into());
    }
    Ok(Exit::usable_if(report.status == RefineStatus::Fixed))
}

/// Writes the patch and prints it, as the flags say.
fn deliver(args: &Args, input: &Input, report: &RefineReport, interrupts: &Interrupts) -> Result<(), Stop> {
    let changes = Changes::new(&input.project, report);
    let files = changes.bytes()?.into_iter().map(|(path, new)| NewFile {
        path: input.root.as_ref().map_or(args.lone_file().into(), |root| root.join(path)),
        old: changes.old_bytes(path),
        new,
    });
    let files = Vec::from_iter(files.filter(|_| args.write));
    let written = interrupts.after(|_| write::all_or_none(&files, input.root.as_deref()));
    // A fix that cannot be written is printed, so that it is not lost.
    match &report.code {
        _ if args.report => io::print_json(report, true)?,
        _ if args.write && written.is_ok() && !args.diff => {}
        Some(code) if !args.diff => io::print(declared_as_utf8(code))?,
        _ => io::print_bytes(&changes.git_diff()?)?,
    }
    Ok(written?)
}
