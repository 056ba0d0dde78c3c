//! The replies that `stats` and `suggest` learn from: a folder, a JSONL file, or single files.

use std::path::{Path, PathBuf};

use crate::api::authoring::LoggedReply;
use crate::cli::config::Settings;
use crate::cli::{Stop, io, style};
use crate::host::files;
use crate::host::lines::{Lines, lines_of};
use crate::{Error, Parser, Policy};

#[derive(clap::Args)]
pub(super) struct ReplyArgs {
    /// Folders of replies, single replies, or JSONL files with `text` on each line [default: JSONL from stdin]
    inputs: Vec<PathBuf>,
    /// The JSON Schema that documents must meet. No rules apply, unless you also give --pack
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Take rulemend's best guess for this doubt, as `normalize --allow` does; may be repeated
    #[arg(long, value_name = "CODE")]
    allow: Vec<String>,
}

/// A line of a log, which may have any other keys.
#[derive(serde::Deserialize)]
struct Line {
    id: Option<Box<serde_json::value::RawValue>>,
    text: String,
    finish_reason: Option<String>,
    corrected: Option<serde_json::Value>,
}

impl ReplyArgs {
    pub fn parser(&self, settings: &Settings) -> Result<Parser, Stop> {
        settings.parser(self.schema.as_deref(), Policy { allow: self.allow.clone(), ..Policy::default() })
    }

    pub fn are_named(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// What cannot be read is named and passed over, since one bad line should not hide the figures.
    pub fn each(&self, parser: &Parser, mut take: impl FnMut(LoggedReply)) -> Result<(), Stop> {
        let (most_bytes, mut count) = (parser.pack().limits().reply_bytes, 0);
        let mut take = |reply| {
            count += 1;
            take(reply);
        };
        let stdin = [files::STDIN.into()];
        for input in if self.are_named() { &self.inputs[..] } else { &stdin } {
            if !input.is_dir() {
                read_file(input, most_bytes, &mut take)?;
                continue;
            }
            for file in files::files_below(input)? {
                read_file(&input.join(file), most_bytes, &mut take).unwrap_or_else(skipped);
            }
        }
        if count == 0 { Err("there are no replies in the input".into()) } else { Ok(()) }
    }
}

fn skipped(why: impl std::fmt::Display) {
    io::note(format_args!("{} {why}", style::doubtful("skipped:")));
}

fn read_file(file: &Path, most_bytes: usize, take: &mut dyn FnMut(LoggedReply)) -> Result<(), Error> {
    let name = files::name_of(file);
    let kind = file.extension().unwrap_or_default().to_ascii_lowercase();
    if !files::is_stdin(file) && kind != "jsonl" && kind != "ndjson" {
        return files::read_whole(file)
            .map(|text| take(LoggedReply { id: name, text, finish_reason: None, corrected: None }));
    }
    let (mut lines, mut batch, mut number) = (Lines::open(file, most_bytes)?, Vec::new(), 0);
    loop {
        lines.next_batch(&mut batch).map_err(|error| files::cannot("read", file, &error))?;
        if batch.is_empty() {
            return Ok(());
        }
        for line in lines_of(&batch) {
            number += 1;
            match serde_json::from_slice(line) {
                Ok(Line { id, text, finish_reason, corrected }) => {
                    let id = id.map(|id| serde_json::from_str(id.get()).unwrap_or_else(|_| id.get().into()));
                    let id = id.unwrap_or_else(|| format!("{name}:{number}"));
                    take(LoggedReply { id, text, finish_reason, corrected });
                }
                Err(error) => skipped(format_args!("reply {number} of {name}: {error}")),
            }
        }
    }
}
