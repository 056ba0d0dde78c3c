//! The commands. Each one's own flags are beside its code.

use clap::{CommandFactory, Parser, Subcommand};

use super::config::Settings;
use super::flags::PackArgs;
use super::{Exit, Stop, author, code, generate, history, io, normalize, refine};

/// Repairs what language models get almost right: JSON and YAML replies, tool calls, and failing Python.
#[derive(Parser)]
#[command(name = "rulemend", version, max_term_width = 100)]
#[command(after_help = "Example:\n  rulemend normalize --schema invoice.json reply.txt\n\n\
    Exit codes:\n  \
    0  The result is usable\n  \
    1  A reply or a patch was rejected, or a test of a pack failed\n  \
    2  Something is wrong with the command line, a file, the pack or the model's server")]
pub(super) struct Cli {
    #[command(subcommand)]
    command: Command,
    // They may also stand before the command.
    #[command(flatten)]
    pack: PackArgs,
}

// The flags of a command that loads a pack.
#[derive(clap::Args)]
pub(super) struct WithPack<A: clap::Args> {
    #[command(flatten)]
    own: A,
    #[command(flatten)]
    pack: PackArgs,
}

impl<A: clap::Args> WithPack<A> {
    fn run(self, outer: PackArgs, command: fn(&A, &Settings) -> Result<Exit, Stop>) -> Result<Exit, Stop> {
        command(&self.own, &Settings::read(outer.and(self.pack))?)
    }
}

const DEFAULT_PACK: &str = "\n\nIf no flag or rulemend.toml names a schema or a pack, the pack is the one that `init` made \
    in this folder, or else the bundled one for trading strategies.";

fn examples(calls: &[&str]) -> String {
    format!("Example{}:\n  {}", if calls.len() > 1 { "s" } else { "" }, calls.join("\n  "))
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Repair a model's reply so that it meets a schema, or say what is wrong with it
    #[command(after_help = examples(&[
        "rulemend normalize --schema invoice.json --format json reply.txt",
        "rulemend normalize --tools tools.json reply.txt",
        "rulemend normalize --pack strategy --why period-aliases reply.md",
        "echo '{\"text\": \"total: 5\"}' | rulemend normalize --schema invoice.json --jsonl",
    ]) + DEFAULT_PACK)]
    Normalize(WithPack<normalize::Args>),
    /// Ask a model for a document, and ask again until it is valid
    #[command(after_help = examples(&[
        "rulemend generate --task 'Monthly momentum' --base-url http://localhost:11434/v1 --model llama3",
        "rulemend generate --schema invoice.json --grounded --task \"$(cat letter.txt)\" --model-command CMD",
    ]) + DEFAULT_PACK)]
    Generate(WithPack<generate::Args>),
    /// Run a proxy that repairs replies for any OpenAI or Anthropic client
    #[cfg(feature = "serve")]
    #[command(after_help = examples(&["rulemend serve --upstream http://localhost:11434/v1"]))]
    Serve(WithPack<super::serve::Args>),
    /// Read a Python traceback, and say how to fix the error
    #[command(after_help = examples(&["python tool.py 2>&1 | rulemend diagnose"]))]
    Diagnose(WithPack<code::DiagnoseArgs>),
    /// Print the prompt that asks a model to patch failed code
    #[command(after_help = examples(&[
        "rulemend prompt --code tool.py --stderr error.txt --task 'Mean of the last n prices'",
    ]))]
    Prompt(WithPack<code::PromptArgs>),
    /// Check a patch for cheating and forbidden code, without running it
    #[command(after_help = examples(&["rulemend guard tool.py patched.py"]))]
    Guard(WithPack<code::GuardArgs>),
    /// Have a model repair a Python project or file whose tests fail
    #[command(after_help = examples(&[
        "rulemend refine --tests tests --task 'Add the tax' --model-command 'ollama run llama3'",
        "rulemend refine tool.py --task 'Mean of the last n prices' --model-command 'ollama run llama3'",
    ]))]
    Refine(WithPack<refine::Args>),
    /// Create a pack: a folder of rules, prompts and test cases
    #[command(after_help = examples(&[
        "rulemend init my-copy --pack strategy",
        "rulemend init desk --extend strategy",
        "rulemend init desk --extend strategy --prompt retry",
        "rulemend init invoices --schema invoice.json",
    ]))]
    Init(WithPack<author::init::Args>),
    /// Print what a JSONPath query or a selector matches in a document
    #[command(after_help = examples(&[
        "rulemend query '$.lines[*].unit' invoice.json",
        "rulemend query technical.period reply.md --repaired",
    ]))]
    Query(WithPack<author::query::Args>),
    /// Check a pack for mistakes
    #[command(after_help = examples(&["rulemend lint --pack desk"]))]
    Lint(PackArgs),
    /// Run a pack's tests, and compare the results with their snapshots
    #[command(after_help = examples(&["rulemend test --pack desk --watch"]))]
    Test(WithPack<author::test::Args>),
    /// Accept or reject the snapshot changes that `test` found
    #[command(after_help = examples(&["rulemend review --pack desk"]))]
    Review(WithPack<author::review::Args>),
    /// Count how many replies a pack accepts, and list the commonest problems
    #[command(after_help = examples(&["rulemend stats replies/ --pack desk --against strategy"]))]
    Stats(WithPack<author::stats::Args>),
    /// Learn rules from rejected replies and their corrections
    #[command(after_help = examples(&["rulemend suggest pairs.jsonl --pack desk", "rulemend suggest --history-db runs.db --pack desk --write"]))]
    Suggest(WithPack<author::suggest::Args>),
    /// List the runs that `refine`, `generate` and `serve` recorded, or show one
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

impl Cli {
    pub fn run(self) -> Result<Exit, Stop> {
        let outer = self.pack;
        let is_pack_named = outer.pack.is_some() || !outer.limit.is_empty();
        match self.command {
            Command::History(_) | Command::Completions { .. } if is_pack_named => {
                Err("this command loads no pack, so it takes neither --pack nor --limit".into())
            }
            Command::Normalize(args) => args.run(outer, normalize::run),
            Command::Diagnose(args) => args.run(outer, code::diagnose),
            Command::Prompt(args) => args.run(outer, code::prompt),
            Command::Guard(args) => args.run(outer, code::guard),
            Command::Refine(args) => args.run(outer, refine::run),
            Command::Generate(args) => args.run(outer, generate::run),
            #[cfg(feature = "serve")]
            Command::Serve(args) => args.run(outer, super::serve::run),
            Command::Init(args) => args.run(outer, author::init::run),
            Command::Query(args) => args.run(outer, author::query::run),
            Command::Lint(pack) => author::lint(&Settings::read(outer.and(pack))?),
            Command::Test(args) => args.run(outer, author::test::run),
            Command::Review(args) => args.run(outer, author::review::run),
            Command::Stats(args) => args.run(outer, author::stats::run),
            Command::Suggest(args) => args.run(outer, author::suggest::run),
            Command::History(args) => history::run(&args, &Settings::read(outer)?),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "rulemend", &mut script);
                io::print_bytes(&script).map(|()| Exit::Usable)
            }
        }
    }
}
