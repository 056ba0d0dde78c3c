//! `normalize`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::args::{BatchArgs, DocumentArgs};
use super::config::Settings;
use super::report_text::{explanation, summary};
use super::{Exit, Stop, io, jsonl, style};
use crate::document::calls::Tools;
use crate::document::{DocumentPack, Options};
use crate::report::calls::ToolReport;
use crate::report::{Code, Problem, Report, Status};
use crate::rules::TraceStep;
use crate::support::text;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Replies; `-` or none reads stdin
    files: Vec<PathBuf>,
    #[command(flatten)]
    document: DocumentArgs,
    /// A list of tools, in any provider's form; the document is then the list of their calls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["schema", "write", "explain"])]
    tools: Option<PathBuf>,
    /// The format of the document [default: yaml; with --write, json for a .json file]
    #[arg(long)]
    format: Option<Format>,
    /// Print the whole report as JSON; for several files, one line each
    #[arg(long, conflicts_with = "diff")]
    report: bool,
    /// Print a diff from the reply to the document
    #[arg(long, conflicts_with = "jsonl")]
    diff: bool,
    /// Replace each file that was repaired by its document, unless a warning says that text may be lost
    #[arg(long, conflicts_with = "jsonl")]
    write: bool,
    /// Show, step by step, which rule matched where and what it did
    #[arg(long, conflicts_with = "jsonl")]
    explain: bool,
    /// Why the model stopped, such as `stop` or `length`
    #[arg(long, value_name = "REASON")]
    finish_reason: Option<String>,
    /// The text that the replies were drawn from; warns where numbers, dates or codes differ
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    Yaml,
    Json,
}

impl Format {
    pub fn render(self, document: &Value) -> String {
        if self == Self::Json { format!("{document:#}\n") } else { crate::syntax::emit::to_yaml(document) }
    }
}

/// An unknown key may be a misspelled `finish_reason`, without which a cut reply could pass.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReplyLine<'l> {
    #[serde(borrow)]
    id: Option<&'l RawValue>,
    #[serde(borrow)]
    text: Cow<'l, str>,
    finish_reason: Option<String>,
    /// A record that is not a string counts as its JSON text.
    source: Option<Value>,
}

struct Normalizer<'n> {
    pack: &'n DocumentPack,
    tools: Option<&'n Tools>,
    options: Options,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Document(Report),
    Calls(ToolReport),
}

impl Answer {
    fn report(&self) -> &Report {
        match self {
            Self::Document(report) | Self::Calls(ToolReport { report, .. }) => report,
        }
    }
}

impl jsonl::Answerer for Normalizer<'_> {
    type Line<'l> = ReplyLine<'l>;
    type Report = Answer;

    fn answer<'l>(
        &self,
        ReplyLine { id, text, finish_reason, source }: Self::Line<'l>,
    ) -> (Option<&'l RawValue>, Answer, bool) {
        let finish_reason = finish_reason.or_else(|| self.options.finish_reason.clone());
        let source = source.map(|source| source.as_str().map_or_else(|| source.to_string(), Into::into));
        let source = source.or_else(|| self.options.source.clone());
        let options = Options {
            finish_reason,
            source,
            allow: self.options.allow.clone(),
            background: String::new(),
            ..self.options
        };
        let answer = self.normalize(&text, &options, None);
        let is_usable = answer.report().status != Status::Rejected;
        (id, answer, is_usable)
    }

    fn refuse(&self, code: Code, message: String) -> Answer {
        match self.tools {
            Some(tools) => Answer::Calls(tools.refusal(Problem::new(code, "", message))),
            None => Answer::Document(self.pack.refusal(code, message)),
        }
    }
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let stdin = [PathBuf::from(io::STDIN)];
    let files = if args.files.is_empty() { &stdin[..] } else { &args.files };
    if args.write && files.iter().any(|file| io::is_stdin(file)) {
        return Err("--write needs files; it cannot write to stdin".into());
    }
    let inputs = [
        args.source.as_deref(),
        args.tools.as_deref(),
        files.iter().map(|file| &**file).find(|file| io::is_stdin(file)),
    ];
    if inputs.into_iter().flatten().filter(|file| io::is_stdin(file)).count() > 1 {
        let other = if args.tools.as_deref().is_some_and(io::is_stdin) { "tools" } else { "source" };
        return Err(format!("stdin can hold the {other} or the reply, but not both").into());
    }
    let source = args.source.as_deref().map(io::read_whole).transpose()?;
    // The process ends with this command, so freeing the pack would only delay it.
    let compiled = std::mem::ManuallyDrop::new(match args.tools.as_deref() {
        Some(file) => settings.toolset(file).map(|tools| (tools.0.reading.clone(), Some(tools.0)))?,
        None => (settings.document_pack(args.document.schema.as_deref())?.current().documents.clone(), None),
    });
    let (pack, tools) = (&*compiled.0, compiled.1.as_deref());
    let normalizer = Normalizer {
        pack,
        tools,
        options: Options {
            finish_reason: args.finish_reason.clone(),
            source,
            ..args.document.options(settings, args.tools.as_deref(), pack)?
        },
    };
    let outcomes = files.iter().map(|file| match args.batch.jsonl {
        true => jsonl::run(file, &args.batch, pack.limits.reply_bytes, &normalizer),
        false => normalizer.one_file(file, args),
    });
    Ok(outcomes.map(|outcome| outcome.unwrap_or_else(|stop| stop.report())).fold(Exit::Usable, Exit::max))
}

impl Normalizer<'_> {
    fn normalize(&self, reply: &str, options: &Options, trace: Option<&mut Vec<TraceStep>>) -> Answer {
        match self.tools {
            Some(tools) => Answer::Calls(tools.normalize(reply, options, &[])),
            None => Answer::Document(self.pack.normalize(reply, options, trace)),
        }
    }

    fn one_file(&self, file: &Path, args: &Args) -> Result<Exit, Stop> {
        let (name, mut trace) = (io::name_of(file), Vec::new());
        let line_ends = if self.tools.is_some() { text::tidy_if_saved } else { text::tidy };
        let reply = io::read_with(file, self.pack.limits.reply_bytes, line_ends)?;
        let answer = match &reply {
            Some(reply) => self.normalize(reply, &self.options, args.explain.then_some(&mut trace)),
            None => jsonl::Answerer::refuse(self, Code::Limit, self.pack.limits.reply_message()),
        };
        let report = answer.report();
        if args.explain {
            io::note(explanation(&self.pack.phases.engine, report, &trace).trim_end());
        }
        if !args.report {
            io::note(summary(&name, report, !args.explain).trim_end());
        }
        let is_json_file =
            args.write && file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
        let format = args.format.unwrap_or(if is_json_file { Format::Json } else { Format::Yaml });
        let rendered = report
            .document
            .as_ref()
            .filter(|_| args.write || !args.report)
            .map(|document| format.render(document));
        let repaired = rendered.as_ref().filter(|_| report.status == Status::Repaired);
        let loss = report
            .warnings
            .iter()
            .find(|warning| Code::OF_LOST_TEXT.iter().any(|code| warning.code == code.as_str()));
        let loss = loss.filter(|_| args.write && repaired.is_some());
        if let Some(warning) = loss {
            io::note(format_args!("{name}: not written, as that may erase part of the answer: {warning}"));
        } else if let Some(repaired) = repaired.filter(|_| args.write) {
            io::write_atomically(file, repaired)?;
        }
        #[derive(Serialize)]
        struct OfFile<'r> {
            file: &'r str,
            #[serde(flatten)]
            answer: &'r Answer,
        }
        match (&rendered, repaired, args.files.len() > 1) {
            (.., true) if args.report => io::print_json(&OfFile { file: &name, answer: &answer }, false)?,
            _ if args.report => io::print_json(&answer, true)?,
            (_, Some(repaired), _) if args.diff => {
                io::show(style::diff((&name, reply.as_deref().unwrap_or_default()), (&name, repaired)))?
            }
            _ if args.diff || args.write => {}
            (Some(document), _, true) if format == Format::Yaml => {
                io::print(format_args!("---\n{document}"))?
            }
            (Some(document), ..) => io::print(document)?,
            (None, ..) => {}
        }
        Ok(Exit::usable_if(report.status != Status::Rejected && loss.is_none()))
    }
}
