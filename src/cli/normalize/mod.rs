//! `normalize`.

mod evidence_text;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::config::Settings;
use super::flags::{BatchArgs, DocumentArgs};
use super::report_text::{explanation, rule_story, summary};
use super::{Exit, Stop, io, jsonl, style};
use crate::api::authoring::{self, Explained};
use crate::api::{Code, text};
use crate::host::{files, write};
use crate::{Limits, Parser, Problem, Reply, Report, Status, ToolReport, Toolset, to_yaml};
use evidence_text::underlined;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files that each hold one reply [default: stdin]
    files: Vec<PathBuf>,
    #[command(flatten)]
    document: DocumentArgs,
    /// Read tool calls for the tools in this file, which is the list that you send to the model
    #[arg(long, value_name = "FILE", conflicts_with_all = ["schema", "write", "explain", "why"])]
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
    /// Overwrite each repaired file with its document alone, without prose or comments
    #[arg(long, conflicts_with = "jsonl")]
    write: bool,
    /// Show which rules matched, and what each did
    #[arg(long, conflicts_with = "jsonl")]
    explain: bool,
    /// Show why the rule with this id fired, or did not
    #[arg(long, value_name = "RULE", conflicts_with = "jsonl")]
    why: Option<String>,
    /// Why the model stopped, such as `stop` or `length`, so that a cut-off reply is noticed
    #[arg(long, value_name = "REASON")]
    finish_reason: Option<String>,
    /// The text that the model extracted from. A reply is rejected if a value is not in it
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
        if self == Self::Json { format!("{document:#}\n") } else { to_yaml(document) }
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

enum Reader {
    Documents(Parser),
    Calls(Toolset),
}

struct Normalizer<'n> {
    reader: &'n Reader,
    limits: Limits,
    /// What the flags say of every reply.
    finish_reason: Option<&'n str>,
    source: Option<&'n str>,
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

    fn answer<'l>(&self, line: Self::Line<'l>) -> (Option<&'l RawValue>, Answer, bool) {
        let ReplyLine { id, text, finish_reason, source } = line;
        let source = source.map(|source| source.as_str().map_or_else(|| source.to_string(), Into::into));
        let reply = Reply::from(&*text).finish_reason(finish_reason.as_deref().or(self.finish_reason));
        let answer = self.normalize(reply.source(source.as_deref().or(self.source)));
        let is_usable = answer.report().status != Status::Rejected;
        (id, answer, is_usable)
    }

    fn refuse(&self, code: Code, message: String) -> Answer {
        self.normalize(Reply::unreadable(&Problem::new(code, "", message)))
    }
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let stdin = [PathBuf::from(files::STDIN)];
    let paths = if args.files.is_empty() { &stdin[..] } else { &args.files };
    let reads_stdin = paths.iter().any(|file| files::is_stdin(file));
    if args.write && reads_stdin {
        return Err("--write needs files; it cannot write to stdin".into());
    }
    let others = args.source.iter().chain(&args.tools).filter(|file| files::is_stdin(file));
    if others.count() + usize::from(reads_stdin) > 1 {
        let other = if args.tools.as_deref().is_some_and(files::is_stdin) { "tools" } else { "source" };
        return Err(format!("stdin can hold the {other} or the reply, but not both").into());
    }
    let source = args.source.as_deref().map(files::read_untidied).transpose()?;
    // The process ends with this command, so freeing the pack would only delay it.
    let reader = std::mem::ManuallyDrop::new(match args.tools.as_deref() {
        Some(file) => Reader::Calls(settings.toolset(file, args.document.policy.get())?),
        None => {
            Reader::Documents(settings.parser(args.document.schema.as_deref(), args.document.policy.get())?)
        }
    });
    let limits = match &*reader {
        Reader::Documents(parser) => parser.pack().limits(),
        Reader::Calls(tools) => tools.limits(),
    };
    let (finish_reason, source) = (args.finish_reason.as_deref(), source.as_deref());
    let normalizer = Normalizer { reader: &reader, limits, finish_reason, source };
    let outcomes = paths.iter().map(|file| match args.batch.jsonl {
        true => jsonl::run(file, &args.batch, limits.reply_bytes, &normalizer),
        false => normalizer.one_file(file, args),
    });
    let exit =
        outcomes.map(|outcome| outcome.unwrap_or_else(|stop| stop.report())).fold(Exit::Usable, Exit::max);
    // Someone who forgets --schema would wonder why the reply lacks indicators.
    let names_none = args.document.schema.is_none() && args.tools.is_none();
    if exit == Exit::Rejected && !args.report && !args.batch.jsonl && names_none && settings.names_no_pack() {
        io::note(style::faint(
            "note: replies are read as trading strategies, unless you give --schema, --tools or --pack",
        ));
    }
    Ok(exit)
}

impl Normalizer<'_> {
    fn normalize(&self, reply: Reply<'_>) -> Answer {
        match self.reader {
            Reader::Documents(parser) => Answer::Document(parser.try_parse(reply)),
            Reader::Calls(tools) => Answer::Calls(tools.try_parse(reply)),
        }
    }

    fn one_file(&self, file: &Path, args: &Args) -> Result<Exit, Stop> {
        let line_ends = if args.tools.is_some() { text::tidy_if_saved } else { text::tidy };
        let (name, reply) =
            (files::name_of(file), files::read_with(file, self.limits.reply_bytes, line_ends)?);
        let too_large = Problem::new(Code::Limit, "", self.limits.reply_message());
        let given = reply.as_ref().map_or(Reply::unreadable(&too_large), Reply::from);
        let given = given.finish_reason(self.finish_reason).source(self.source);
        let answer = match self.reader {
            Reader::Documents(parser) if args.explain || args.why.is_some() => {
                let Explained { report, steps, story } =
                    authoring::explain(parser, given, args.why.as_deref())?;
                let steps = args.explain.then(|| explanation(&report, &steps));
                // Any part of the source may be a secret.
                let source = self
                    .source
                    .filter(|_| args.explain)
                    .map(|source| if parser.pack().has_secrets() { "" } else { source });
                steps
                    .into_iter()
                    .chain(
                        source
                            .zip(report.evidence.as_deref())
                            .map(|(source, evidence)| underlined(source, evidence)),
                    )
                    .chain(story.as_ref().map(rule_story))
                    .for_each(|text| io::note(text.trim_end()));
                Answer::Document(report)
            }
            _ => self.normalize(given),
        };
        let report = answer.report();
        if !args.report {
            io::note(summary(&name, report, !args.explain).trim_end());
        }
        let is_json_file =
            args.write && file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
        let format = args.format.unwrap_or(if is_json_file { Format::Json } else { Format::Yaml });
        let document = report.document.as_ref().filter(|_| args.write || !args.report);
        let rendered = document.map(|document| format.render(document));
        let repaired = rendered.as_ref().filter(|_| report.status == Status::Repaired);
        let is_loss = |warning: &&Problem| Code::of_lost_text().any(|code| warning.is(code));
        let loss = report.warnings.iter().find(is_loss).filter(|_| args.write && repaired.is_some());
        if let Some(warning) = loss {
            io::note(format_args!("{name}: not written, as that may erase part of the answer: {warning}"));
        } else if let Some(repaired) = repaired.filter(|_| args.write) {
            write::write_atomically(file, repaired)?;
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
