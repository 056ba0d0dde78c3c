//! `serve`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use super::config::Settings;
use super::flags::{PolicyArgs, positive_seconds};
use super::{Exit, Stop};
use crate::serve;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The base URL of the model's server, such as http://localhost:11434/v1. Without it, only /rulemend/normalize works
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8787)]
    port: u16,
    /// How many times to ask the model for each request [default: 3]
    #[arg(long, value_name = "N")]
    max_attempts: Option<NonZeroU32>,
    /// Record rejected replies and their corrections in this SQLite file
    #[arg(long, value_name = "FILE")]
    history_db: Option<PathBuf>,
    /// The largest body of a request
    #[arg(long, value_name = "BYTES", default_value = "33554432")]
    max_body: NonZeroUsize,
    /// How many requests may be open at once
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_requests: u32,
    /// How long the upstream may send nothing
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = positive_seconds)]
    idle_timeout: Duration,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub(super) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    // The file's pack and history are there for other commands, and must not reach a client's traffic unasked.
    let pack = settings.open(settings.pack.as_deref(), None)?;
    let parser = pack.parser()?.policy(args.policy.get())?.with(&settings.allowed());
    serve::run(serve::Settings {
        upstream: args.upstream.clone(),
        host: args.host.clone(),
        port: args.port,
        parser,
        max_attempts: settings.max_attempts(args.max_attempts),
        history_db: args.history_db.clone(),
        max_body: args.max_body.get(),
        max_requests: args.max_requests,
        idle_timeout: args.idle_timeout,
    })?;
    Ok(Exit::Usable)
}
