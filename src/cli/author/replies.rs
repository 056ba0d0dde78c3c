//! The replies that `stats` and `suggest` learn from: a folder, a JSONL file, or single files.

use std::path::{Path, PathBuf};

use crate::cli::config::Settings;
use crate::cli::jsonl::{Lines, lines_of};
use crate::cli::{Stop, io, style};
use crate::document::{DocumentPack, Options};

#[derive(clap::Args)]
pub(super) struct ReplyArgs {
    /// Folders of replies, single replies, or JSONL files with `text` on each line; `-` or none reads JSONL from stdin
    #[arg(default_value = io::STDIN, hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// A JSON Schema: alone it uses no rules, and beside --pack it replaces the pack's
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Accept a reply that has this doubt; may be repeated. `all` lifts every doubt
    #[arg(long, value_name = "CODE")]
    allow: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Reply {
    pub id: String,
    pub text: String,
    pub options: Options,
}

/// A line of a log, which may have any other keys.
#[derive(serde::Deserialize)]
struct LoggedReply {
    id: Option<Box<serde_json::value::RawValue>>,
    text: String,
    finish_reason: Option<String>,
}

/// The files below `folder`, relative to it, in order. Hidden files and editors' backups are left out.
pub(super) fn files_below(folder: &Path) -> Result<Vec<PathBuf>, Stop> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(below) = folders.pop() {
        let unreadable = |error| io::cannot("read", &folder.join(&below), &error);
        for entry in std::fs::read_dir(folder.join(&below)).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type().map_err(unreadable)? {
                _ if name.starts_with(['.', '#']) || name.ends_with('~') => {}
                kind if kind.is_dir() => folders.push(below.join(entry.file_name())),
                _ if entry.path().is_file() => files.push(below.join(entry.file_name())),
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

impl ReplyArgs {
    /// What cannot be read is named and passed over, since one bad line should not hide the figures.
    pub fn each(
        &self,
        settings: &Settings,
        pack: &DocumentPack,
        mut take: impl FnMut(Reply),
    ) -> Result<(), Stop> {
        let (allow, most_bytes) =
            (settings.allowed(&self.allow, self.schema.as_deref(), pack)?, pack.limits.reply_bytes);
        let mut count = 0;
        let mut take = |mut reply: Reply| {
            count += 1;
            reply.options.allow.clone_from(&allow);
            take(reply);
        };
        for input in &self.inputs {
            if !input.is_dir() {
                read_file(input, most_bytes, &mut take)?;
                continue;
            }
            for file in files_below(input)? {
                read_file(&input.join(file), most_bytes, &mut take).unwrap_or_else(skipped);
            }
        }
        if count == 0 { Err("there are no replies in the input".into()) } else { Ok(()) }
    }
}

fn skipped(why: impl std::fmt::Display) {
    io::note(format_args!("{} {why}", style::doubtful("skipped:")));
}

fn read_file(file: &Path, most_bytes: usize, take: &mut dyn FnMut(Reply)) -> Result<(), Stop> {
    let name = io::name_of(file);
    if !io::is_stdin(file) && file.extension().is_none_or(|kind| kind != "jsonl" && kind != "ndjson") {
        return io::read_whole(file).map(|text| take(Reply { id: name, text, options: Options::default() }));
    }
    let (mut lines, mut batch, mut number) = (Lines::open(file, most_bytes)?, Vec::new(), 0);
    loop {
        lines.next_batch(&mut batch).map_err(|error| io::cannot("read", file, &error))?;
        if batch.is_empty() {
            return Ok(());
        }
        for line in lines_of(&batch) {
            number += 1;
            match serde_json::from_slice(line) {
                Ok(LoggedReply { id, text, finish_reason }) => take(Reply {
                    id: id.map_or_else(
                        || format!("{name}:{number}"),
                        |id| serde_json::from_str(id.get()).unwrap_or_else(|_| id.get().into()),
                    ),
                    text,
                    options: Options { finish_reason, ..Options::default() },
                }),
                Err(error) => skipped(format_args!("reply {number} of {name}: {error}")),
            }
        }
    }
}
