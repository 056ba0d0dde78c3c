//! `generate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::config::Settings;
use super::flags::{DocumentArgs, LoopArgs};
use super::normalize::Format;
use super::report_text::summary;
use super::{Exit, Stop, io, style};
use crate::api::Code;
use crate::host::files;
use crate::host::history::{AttemptRow, Recorder, word_for};
use crate::{Error, GenerateAttempt, GenerateReport, Report, Usage};

#[derive(clap::Args)]
pub(super) struct Args {
    /// What to ask the model for; may be repeated
    #[arg(long, value_name = "TEXT", required_unless_present = "tasks", allow_hyphen_values = true)]
    task: Vec<String>,
    /// A file with one task on each line
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// Make this many documents, from the tasks in turn, and print one JSON line for each [default: one for each task]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// A system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    system: Option<String>,
    /// Check each value against the text of the task, and ask again if it is not there
    #[arg(long)]
    grounded: bool,
    /// Use the endpoint's structured output; the reply is checked all the same
    #[arg(long)]
    structured: bool,
    #[command(flatten)]
    document: DocumentArgs,
    /// The format of the document
    #[arg(long, default_value = "yaml")]
    format: Format,
    /// Print the whole report as JSON
    #[arg(long)]
    report: bool,
    #[command(flatten)]
    model: LoopArgs,
}

/// How many documents were valid at each stage; each includes the one before.
#[derive(Default)]
struct Rates {
    all: usize,
    as_written: usize,
    after_repair: usize,
    after_asking_again: usize,
    with_warnings: usize,
    usage: Usage,
}

impl Rates {
    fn add(&mut self, report: &GenerateReport) {
        let first = report.attempts.first().map(|attempt| &attempt.report);
        self.all += 1;
        self.as_written += usize::from(first.is_some_and(Report::is_valid_as_written));
        self.after_repair += usize::from(first.is_some_and(|report| report.document.is_some()));
        self.after_asking_again += usize::from(report.document.is_some());
        self.with_warnings += usize::from(report.document.is_some() && !report.warnings.is_empty());
        self.usage += report.usage;
    }

    fn note(&self) {
        let note_share = |stage, count| io::note(format_args!("{stage}: {}", style::share(count, self.all)));
        note_share("valid as written", self.as_written);
        note_share("valid after repair", self.after_repair);
        note_share("valid after asking again", self.after_asking_again);
        if self.with_warnings > 0 {
            note_share("valid, but with warnings", self.with_warnings);
        }
        if self.usage != Usage::default() {
            let Usage { input_tokens, output_tokens, .. } = self.usage;
            io::note(format_args!("tokens: {input_tokens} in, {output_tokens} out"));
        }
    }
}

fn shows_no_structure(GenerateAttempt { reply, report, .. }: &GenerateAttempt) -> bool {
    let has_ended_early = [Code::CutOff, Code::Refusal, Code::Empty].into_iter().any(|code| report.has(code));
    !has_ended_early && serde_json::from_str::<serde::de::IgnoredAny>(reply).is_err()
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let listed = args.tasks.as_deref().map(files::read_whole).transpose()?.unwrap_or_default();
    let tasks = args.task.iter().map(String::as_str).chain(listed.lines());
    let tasks: Vec<_> = tasks.filter(|task| !task.trim().is_empty()).collect();
    if tasks.is_empty() {
        return Err("the task is empty".into());
    }
    let parser = settings.parser(args.document.schema.as_deref(), args.document.policy.get())?;
    let looping = settings.for_loop(&args.model, args.structured, true)?;
    let mut model = looping.model.ok_or(super::config::NO_MODEL)?;
    // The inner error is the loop's, which may come with a report.
    let mut generate = |task: &str,
                        tell: &dyn Fn(&GenerateAttempt)|
     -> Result<Result<GenerateReport, Error>, Stop> {
        let run = Recorder::begin(looping.history_db.as_deref(), "generate", None, task)?;
        let job = parser.generate(task).max_attempts(looping.max_attempts).backoff(looping.backoff);
        let job = args.system.iter().fold(job.grounded(args.grounded), |job, prompt| job.system(prompt));
        let job = job.on_attempt(|attempt| {
            tell(attempt);
            if args.structured && shows_no_structure(attempt) {
                io::note(style::warning("the reply is not plain JSON, so the endpoint ignored --structured"));
            }
            run.add(&AttemptRow::of_reply(attempt, parser.pack().has_secrets())).map_err(Into::into)
        });
        let outcome = job.run(&mut *model).inspect_err(|_| _ = run.end("error", None));
        outcome.iter().try_for_each(|report| run.end(&word_for(&report.status), None))?;
        Ok(outcome)
    };
    let attempts = |report: &GenerateReport| style::count(report.attempts.len(), "attempt");
    let Some(count) = args.count.map(Into::into).or((tasks.len() > 1).then_some(tasks.len())) else {
        let report = generate(tasks[0], &|attempt| {
            io::note(summary(&format!("attempt {}", attempt.number), &attempt.report, true).trim_end())
        })?;
        if let Some(broken_off) =
            report.as_ref().err().and_then(Error::generate_report).filter(|_| args.report)
        {
            io::print_json(broken_off, true)?;
        }
        let report = report?;
        if report.document.is_some() && !report.warnings.is_empty() {
            let warnings = style::count(report.warnings.len(), "warning");
            io::note(style::doubtful(format_args!("the document has {warnings}:")));
            report.warnings.iter().for_each(|warning| io::note(format!("  {}", style::harmless(warning))));
        }
        match &report.document {
            _ if args.report => io::print_json(&report, true)?,
            Some(document) => io::print(args.format.render(document))?,
            None => io::note(format_args!("{} after {}", style::bad("no valid document"), attempts(&report))),
        }
        return Ok(Exit::usable_if(report.document.is_some()));
    };

    #[derive(Serialize)]
    struct Line<'l> {
        task: &'l str,
        #[serde(flatten)]
        report: &'l GenerateReport,
    }
    let look = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left  {msg}")
        .map_err(|error| error.to_string())?;
    let (progress, mut rates) = (ProgressBar::new(count as u64).with_style(look), Rates::default());
    progress.tick();
    let outcome = tasks.iter().cycle().take(count).try_for_each(|task| {
        let outcome = generate(task, &|attempt| {
            progress.set_message(format!("attempt {} {}", attempt.number, attempt.report.status))
        })?;
        let Some(report) = outcome
            .as_ref()
            .map_or_else(Error::generate_report, Some)
            .filter(|report| !report.attempts.is_empty())
        else {
            return Ok(outcome.map(drop)?);
        };
        rates.add(report);
        if progress.is_hidden() {
            let status = word_for(&report.status);
            io::note(format_args!("{}/{count}: {status} after {}", rates.all, attempts(report)));
        }
        progress.inc(1);
        let line = serde_json::to_string(&Line { task, report }).map_err(|error| error.to_string())?;
        progress.suspend(|| io::stream(format!("{line}\n").as_bytes()))?;
        Ok::<_, Stop>(outcome.map(drop)?)
    });
    progress.finish_and_clear();
    if rates.all > 0 {
        rates.note();
    }
    outcome.map(|()| Exit::usable_if(rates.after_asking_again == count))
}
