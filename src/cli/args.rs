//! The commands, and the flags that several of them share. Each command's own flags are beside its code.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand};

use super::config::Settings;
use super::{Stop, author, code, generate, history, normalize, refine};
use crate::document::{DocumentPack, Options};

/// Repairs what language models get almost right: YAML and JSON replies, and failed Python tools.
#[derive(Parser)]
#[command(name = "rulemend", version, max_term_width = 100)]
#[command(after_help = "Example:\n  rulemend normalize reply.md\n\n\
    Exit codes: 0 usable; 1 rejected, refused, given up, or a snapshot differs; 2 the call, the pack, a file \
    or the model endpoint is at fault.")]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: SharedArgs,
}

/// The command line. Commands that load no pack take the pack's flags too, but do not list them.
pub(super) fn command() -> clap::Command {
    let all = Cli::command();
    let shared = all.get_arguments().filter(|flag| flag.is_global_set());
    let hidden: Vec<_> = shared.map(|flag| flag.clone().hide(true)).collect();
    ["history", "completions"]
        .into_iter()
        .fold(all, |all, name| all.mut_subcommand(name, |own| own.args(&hidden)))
}

fn examples(calls: &[&str]) -> String {
    format!("Example{}:\n  {}", if calls.len() > 1 { "s" } else { "" }, calls.join("\n  "))
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Repair replies into valid documents, or say why not
    #[command(after_help = examples(&[
        "rulemend normalize reply.md",
        "rulemend normalize --schema invoice.json --format json reply.txt",
        "rulemend normalize --tools tools.json reply.txt",
        "rulemend normalize --jsonl < replies.jsonl",
    ]))]
    Normalize(normalize::Args),
    /// Ask a model for a document until one is valid
    #[command(after_help = examples(&[
        "rulemend generate --task 'Monthly momentum' --base-url http://localhost:11434/v1 --model llama3",
    ]))]
    Generate(generate::Args),
    /// Classify what a failed Python program wrote to stderr
    #[command(after_help = examples(&["python tool.py 2>&1 | rulemend diagnose"]))]
    Diagnose(code::DiagnoseArgs),
    /// Print the prompt that asks a model to patch failed code
    #[command(after_help = examples(&[
        "rulemend prompt --code tool.py --stderr error.txt --task 'Mean of the last n prices'",
    ]))]
    Prompt(code::PromptArgs),
    /// Check a patch without running it
    #[command(after_help = examples(&["rulemend guard tool.py patched.py"]))]
    Guard(code::GuardArgs),
    /// Repair a Python project or file whose tests fail
    #[command(after_help = examples(&[
        "rulemend refine --tests tests --task 'Add the tax' --model-command 'ollama run llama3'",
        "rulemend refine tool.py --task 'Mean of the last n prices' --model-command 'ollama run llama3'",
    ]))]
    Refine(refine::Args),
    /// Write a pack to edit: a copy of a bundled one, one that extends another, or one for a schema
    #[command(after_help = examples(&[
        "rulemend init my-copy --pack strategy",
        "rulemend init desk --extend strategy",
        "rulemend init invoices --schema invoice.json",
    ]))]
    Init(author::init::Args),
    /// Report every fault of a pack
    #[command(after_help = examples(&["rulemend lint --pack desk"]))]
    Lint,
    /// Run a pack's cases against their snapshots
    #[command(after_help = examples(&["rulemend test --pack desk --watch"]))]
    Test(author::test::Args),
    /// Accept or reject the snapshot changes that `test` found
    #[command(after_help = examples(&["rulemend review --pack desk"]))]
    Review(author::review::Args),
    /// Show how a pack does on many replies
    #[command(after_help = examples(&["rulemend stats replies/ --pack desk --against strategy"]))]
    Stats(author::stats::Args),
    /// Propose rules for recurring rejections
    #[command(after_help = examples(&["rulemend suggest replies.jsonl --pack desk"]))]
    Suggest(author::suggest::Args),
    /// List the runs that `refine` and `generate` recorded, or show one
    #[command(after_help = examples(&[
        "rulemend history --history-db runs.db",
        "rulemend history --history-db runs.db 3",
    ]))]
    History(history::Args),
    /// Print a completion script for a shell
    #[command(after_help = examples(&["source <(rulemend completions bash)"]))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Pack")]
pub(super) struct SharedArgs {
    /// A bundled pack (strategy, python-tools, python), a manifest, or a pack's folder
    #[arg(long, global = true)]
    pub pack: Option<PathBuf>,
    /// Change a limit, such as reply_bytes=20000000; may be repeated
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = limit)]
    pub limit: Vec<(String, u64)>,
}

/// What decides whether a document is accepted.
#[derive(Args)]
pub(super) struct DocumentArgs {
    /// A JSON Schema: alone it uses no rules, and beside --pack it replaces the pack's
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Accept a reply that has this doubt, with a warning; may be repeated. `all` lifts every doubt
    #[arg(long, value_name = "CODE")]
    pub allow: Vec<String>,
    /// Reject a reply that needs an assumed change
    #[arg(long)]
    safe_only: bool,
    /// Reject a reply that needs any change
    #[arg(long)]
    strict: bool,
    /// Reject a reply that has a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Validate only
    #[arg(long)]
    no_normalize: bool,
    /// If a rule itself fails, validate the untouched document and warn
    #[arg(long)]
    fallback: bool,
}

impl DocumentArgs {
    pub fn options(
        &self,
        settings: &Settings,
        tools: Option<&Path>,
        pack: &DocumentPack,
    ) -> Result<Options, Stop> {
        let allow = settings.allowed(&self.allow, tools.or(self.schema.as_deref()), pack)?;
        let Self { safe_only, strict, deny_warnings, no_normalize, fallback, .. } = *self;
        Ok(Options { allow, safe_only, strict, deny_warnings, no_normalize, fallback, ..Options::default() })
    }
}

#[derive(Args)]
pub(super) struct BatchArgs {
    /// Read one JSON object a line, and answer each with one report
    #[arg(long)]
    pub jsonl: bool,
    /// The threads for --jsonl [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

/// The flags of both loops. A `rulemend.toml` can hold each but `--header`, whose values are secrets.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct LoopArgs {
    /// An OpenAI-compatible endpoint; also OPENAI_BASE_URL. The key comes from OPENAI_API_KEY
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The model's name at that endpoint
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// A shell command that reads a prompt on stdin and writes the reply to stdout
    #[arg(long, value_name = "CMD", conflicts_with = "base_url")]
    pub model_command: Option<String>,
    /// A header for each request to the endpoint, such as Azure's api-key; may be repeated
    #[arg(long, value_name = "'NAME: VALUE'")]
    pub header: Vec<String>,
    /// The longest reply to ask an endpoint for [default: no limit]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU32>,
    /// The time that one model call may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    pub request_timeout: Option<Duration>,
    /// How often to ask [default: 3]
    #[arg(long, value_name = "N")]
    pub max_attempts: Option<NonZeroU32>,
    /// The wait after the first failed attempt, which then doubles [default: 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub backoff: Option<Duration>,
    /// Record every attempt in this SQLite file
    #[arg(long, value_name = "FILE")]
    pub history_db: Option<PathBuf>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().ok().filter(|number| (0.0..=1e7).contains(number));
    number
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a number of seconds from 0 to 10000000".into())
}

pub(super) fn positive_seconds(text: &str) -> Result<Duration, String> {
    seconds(text)
        .and_then(|time| if time.is_zero() { Err("expected more than 0 seconds".into()) } else { Ok(time) })
}

fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text
        .split_once('=')
        .and_then(|(name, value)| Some((name, value.parse().ok()?)))
        .ok_or("expected NAME=NUMBER")?;
    crate::support::limits::Limits::default().set(name, value).map(|()| (name.into(), value))
}
