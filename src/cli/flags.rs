//! The flags that several commands share.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::{Limits, Policy};

#[derive(Args)]
#[command(next_help_heading = "Pack")]
pub(super) struct PackArgs {
    /// A bundled pack (strategy, python-tools, python), a manifest, or a pack's folder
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
    /// A JSON Schema: alone it uses no rules, and beside --pack it replaces the pack's
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyArgs,
}

#[derive(Args)]
pub(super) struct PolicyArgs {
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

impl PolicyArgs {
    pub fn get(&self) -> Policy {
        let Self { safe_only, strict, deny_warnings, no_normalize, fallback, .. } = *self;
        Policy { allow: self.allow.clone(), safe_only, strict, deny_warnings, no_normalize, fallback }
    }
}

#[derive(Args)]
pub(super) struct BatchArgs {
    /// Read one JSON object a line, and answer each with one report
    #[arg(long)]
    pub jsonl: bool,
    /// The threads for --jsonl [default: every core]
    #[arg(long, value_name = "N", requires = "jsonl", value_parser = clap::value_parser!(u16).range(1..=1024))]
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
