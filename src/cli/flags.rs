//! The flags that several commands share.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::{Limits, Policy};

#[derive(Args)]
#[command(next_help_heading = "Pack")]
pub(super) struct PackArgs {
    /// The rules and prompts to use: a bundled pack (strategy, python-tools, python), a pack's folder, or a TOML file
    #[arg(long)]
    pub pack: Option<PathBuf>,
    /// Change a limit, such as reply_bytes=20000000; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = limit)]
    pub limit: Vec<(String, u64)>,
}

impl PackArgs {
    pub fn and(self, later: Self) -> Self {
        Self { pack: later.pack.or(self.pack), limit: [self.limit, later.limit].concat() }
    }
}

/// What decides whether a document is accepted.
#[derive(Args)]
pub(super) struct DocumentArgs {
    /// The JSON Schema that documents must meet. No rules apply, unless you also give --pack
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyArgs,
}

#[derive(Args)]
pub(super) struct PolicyArgs {
    /// Take rulemend's best guess for a doubt, which is a valid result that the model may not have meant. `all` takes every guess; may be repeated
    #[arg(long, value_name = "CODE")]
    pub allow: Vec<String>,
    /// Reject a reply whose repair rests on a convention, such as reading 8 as 8%
    #[arg(long)]
    safe_only: bool,
    /// Reject a reply that needs any change, even the removal of a code fence
    #[arg(long)]
    strict: bool,
    /// Reject a reply that has a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Find the document and validate it, but repair nothing
    #[arg(long)]
    no_normalize: bool,
    /// If a rule has an error, validate the document without repairs, and warn
    #[arg(long)]
    fallback: bool,
}

impl PolicyArgs {
    pub fn get(&self) -> Policy {
        let Self { safe_only, strict, deny_warnings, no_normalize, fallback, .. } = *self;
        Policy { allow: self.allow.clone(), safe_only, strict, deny_warnings, no_normalize, fallback }
    }
}

#[derive(Args)]
pub(super) struct BatchArgs {
    /// Read one JSON object from each line, and print one JSON report for each
    #[arg(long)]
    pub jsonl: bool,
    /// How many threads --jsonl uses [default: every core]
    #[arg(long, value_name = "N", requires = "jsonl", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

/// The flags of both loops. A `rulemend.toml` can hold each but `--header`, whose values are secrets.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct LoopArgs {
    /// An OpenAI-compatible endpoint, whose key is in OPENAI_API_KEY [default: OPENAI_BASE_URL]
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
    /// The most tokens that a reply may have [default: no limit]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU32>,
    /// The time that one model call may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    pub request_timeout: Option<Duration>,
    /// How many times to ask the model [default: 3]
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
    Ok(Duration::from_secs_f64(number.ok_or("expected a number of seconds from 0 to 10000000")?))
}

pub(super) fn positive_seconds(text: &str) -> Result<Duration, String> {
    seconds(text)
        .and_then(|time| if time.is_zero() { Err("expected more than 0 seconds".into()) } else { Ok(time) })
}

fn limit(text: &str) -> Result<(String, u64), String> {
    let pair = text.split_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
    let (name, value) = pair.ok_or("expected NAME=NUMBER")?;
    Limits::default().set(name, value).map(|()| (name.into(), value))
}
