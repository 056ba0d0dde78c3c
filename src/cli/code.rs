//! The single steps of code repair: `diagnose`, `prompt` and `guard`.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::config::Settings;
use super::flags::BatchArgs;
use super::{Exit, Stop, io, jsonl, report_text, style};
use crate::api::Code;
use crate::api::authoring::explain_diagnosis;
use crate::host::files;
use crate::{Diagnosis, EarlierAttempt, Language, Pack, Problem, PromptInput, Verdict};

#[derive(clap::Args)]
pub(super) struct DiagnoseArgs {
    /// What the program wrote to stderr [default: stdin]
    #[arg(default_value = files::STDIN, hide_default_value = true)]
    file: PathBuf,
    /// Print the diagnosis as JSON
    #[arg(long)]
    report: bool,
    /// Show which of the pack's error patterns was chosen, and why the others were not
    #[arg(long, conflicts_with = "jsonl")]
    explain: bool,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(clap::Args)]
pub(super) struct PromptArgs {
    /// The Python file that failed
    #[arg(long, value_name = "FILE")]
    code: PathBuf,
    /// What its run wrote to stderr
    #[arg(long, value_name = "FILE")]
    stderr: PathBuf,
    /// What the code is meant to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: String,
    /// The language of the prompt: en or zh [default: en]
    #[arg(long, hide_possible_values = true)]
    lang: Option<Language>,
    /// Print the analysis prompt, which asks for the root cause and no code
    #[arg(long)]
    analysis: bool,
    /// The model's raw reply to the analysis prompt
    #[arg(long, value_name = "FILE", conflicts_with = "analysis")]
    analysis_reply: Option<PathBuf>,
    /// Earlier attempts: a JSON list of {approach, failure_reason}
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct GuardArgs {
    /// The file as it was; with --jsonl, the lines to read
    #[arg(required_unless_present = "jsonl")]
    original: Option<PathBuf>,
    /// The file as the model wrote it
    #[arg(required_unless_present = "jsonl", conflicts_with = "jsonl")]
    patched: Option<PathBuf>,
    /// Print the verdict as JSON
    #[arg(long)]
    report: bool,
    #[command(flatten)]
    batch: BatchArgs,
}

pub(super) fn one_stdin<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<(), Stop> {
    let count = paths.into_iter().filter(|file| files::is_stdin(file)).count();
    if count > 1 { Err("only one of the files can be stdin".into()) } else { Ok(()) }
}

struct Diagnoser(Pack);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StderrLine<'l> {
    #[serde(borrow)]
    id: Option<&'l RawValue>,
    #[serde(borrow)]
    stderr: Cow<'l, str>,
}

#[derive(Serialize)]
struct LineDiagnosis {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    /// What is wrong with the line itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
}

impl jsonl::Answerer for Diagnoser {
    type Line<'l> = StderrLine<'l>;
    type Report = LineDiagnosis;

    fn answer<'l>(&self, line: Self::Line<'l>) -> (Option<&'l RawValue>, LineDiagnosis, bool) {
        match self.0.diagnose(&line.stderr) {
            Ok(diagnosis) => (line.id, LineDiagnosis { diagnosis, problems: Vec::new() }, true),
            Err(error) => (line.id, self.refuse(Code::Internal, error.to_string()), false),
        }
    }

    fn refuse(&self, code: Code, message: String) -> LineDiagnosis {
        let diagnosis = Diagnosis::refusal(message.clone());
        LineDiagnosis { diagnosis, problems: vec![Problem::new(code, "", message)] }
    }
}

pub(super) fn diagnose(args: &DiagnoseArgs, settings: &Settings) -> Result<Exit, Stop> {
    let pack = settings.code_pack()?;
    if args.batch.jsonl {
        let most = pack.limits().reply_bytes.max(pack.limits().stderr_bytes);
        return jsonl::run(&args.file, &args.batch, most, &Diagnoser(pack));
    }
    let stderr = files::read_tail(&args.file, pack.limits().stderr_bytes)?;
    if args.explain {
        explain_diagnosis(&pack, &stderr)?
            .iter()
            .for_each(|lookup| io::note(report_text::lookup(lookup).trim_end()));
    }
    let diagnosis = pack.diagnose(&stderr)?;
    if args.report {
        return io::print_json(&diagnosis, true).map(|()| Exit::Usable);
    }
    let Diagnosis { error_type, message, fixable, line, captures, strategy, .. } = diagnosis;
    let colon = if message.is_empty() { "" } else { ": " };
    let mut text = format!("{}{colon}{}\n", style::bold(error_type), style::harmless(message));
    let mut facts = vec![("fixable".into(), if fixable { "yes" } else { "no" }.into())];
    facts.extend(line.map(|line| ("line".into(), line.to_string())));
    for (name, value) in facts.into_iter().chain(captures).chain([("strategy".into(), strategy)]) {
        _ = writeln!(text, "  {name}: {}", style::harmless(value));
    }
    io::show(text).map(|()| Exit::Usable)
}

pub(super) fn prompt(args: &PromptArgs, settings: &Settings) -> Result<Exit, Stop> {
    one_stdin([&args.code, &args.stderr].into_iter().chain(&args.analysis_reply).chain(&args.history))?;
    let pack = settings.code_pack()?;
    let too_large = || format!("{}: {}", files::name_of(&args.code), pack.limits().source_message());
    let code = files::read(&args.code, pack.limits().source_bytes)?.ok_or_else(too_large)?;
    let stderr = files::read_tail(&args.stderr, pack.limits().stderr_bytes)?;
    let analysis = args.analysis_reply.as_deref().map(files::read_whole).transpose()?;
    let analysis = analysis.map(|reply| pack.split_reply(&reply));
    let history: Vec<EarlierAttempt> = match &args.history {
        Some(file) => serde_json::from_str(&files::read_whole(file)?).map_err(|error| {
            format!("{} is not a JSON list of {{approach, failure_reason}}: {error}", files::name_of(file))
        })?,
        None => Vec::new(),
    };
    let language = args.lang.or(settings.config.lang).unwrap_or_default();
    let input = PromptInput::new(&args.task, &code, &stderr);
    let input = PromptInput { language, analysis: analysis.as_ref(), history: &history, ..input };
    let prompt = if args.analysis { pack.analysis_prompt(&input) } else { pack.patch_prompt(&input) }?;
    io::print(prompt + "\n").map(|()| Exit::Usable)
}

struct Guard(Pack);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PatchLine<'l> {
    #[serde(borrow)]
    id: Option<&'l RawValue>,
    original: String,
    patched: String,
}

impl jsonl::Answerer for Guard {
    type Line<'l> = PatchLine<'l>;
    type Report = Verdict;

    fn answer<'l>(&self, line: Self::Line<'l>) -> (Option<&'l RawValue>, Verdict, bool) {
        let verdict = self.0.guard(&line.original, &line.patched);
        let verdict = verdict.unwrap_or_else(|error| self.refuse(Code::Internal, error.to_string()));
        let allowed = verdict.allowed;
        (line.id, verdict, allowed)
    }

    fn refuse(&self, code: Code, message: String) -> Verdict {
        Verdict::refusal(code, message)
    }
}

pub(super) fn guard(args: &GuardArgs, settings: &Settings) -> Result<Exit, Stop> {
    let pack = settings.code_pack()?;
    let most = pack.limits().source_bytes;
    let (Some(original), Some(patched)) = (&args.original, &args.patched) else {
        let lines = args.original.as_deref().unwrap_or(Path::new(files::STDIN));
        return jsonl::run(lines, &args.batch, most.saturating_mul(2), &Guard(pack));
    };
    one_stdin([original, patched])?;
    let verdict = match files::read(original, most)?.zip(files::read(patched, most)?) {
        Some((original, patched)) => pack.guard(&original, &patched)?,
        None => Verdict::refusal(Code::Limit, pack.limits().source_message()),
    };
    if args.report {
        io::print_json(&verdict, true)?;
    } else {
        let mut text = if verdict.allowed { style::good("allowed") } else { style::bad("refused") };
        for problem in &verdict.problems {
            let code = style::faint(format_args!("[{}]", problem.code));
            _ = write!(text, "\n  {} {code}", style::harmless(problem));
        }
        io::show(text + "\n")?;
    }
    Ok(Exit::usable_if(verdict.allowed))
}
