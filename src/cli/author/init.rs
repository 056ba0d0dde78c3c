//! `init`.

use std::path::{Path, PathBuf};

use crate::api::authoring::scaffold::{self, NewPack};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::host::write;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The folder to write the pack in
    folder: PathBuf,
    /// Inherit the rules of this pack, and hold only your own
    #[arg(long, value_name = "PACK")]
    extend: Option<PathBuf>,
    /// Write a pack for this JSON Schema
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The name of a pack made with --extend or --schema [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// With --extend or --schema: copy this prompt out to edit, such as retry or patch-en; may be repeated
    #[arg(long, value_name = "NAME")]
    prompt: Vec<String>,
}

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let NewPack { name, files: mut plan } = match (&settings.pack, &args.extend, &args.schema) {
        (Some(_), Some(_), _) => return Err("give either --pack, for a copy, or --extend".into()),
        (_, None, None) if args.name.is_some() => {
            return Err("a copy keeps its pack's name; --name goes with --extend or --schema".into());
        }
        (_, None, None) if !args.prompt.is_empty() => {
            return Err("a copy has its pack's prompts; --prompt goes with --extend or --schema".into());
        }
        (pack, None, None) => scaffold::copy(pack.as_deref().unwrap_or(Path::new("strategy")))?,
        (pack, extend, schema) => {
            let (parent, limits) = (extend.as_deref().or(pack.as_deref()), &settings.config.limits);
            scaffold::thin(
                &args.folder,
                args.name.as_deref(),
                parent,
                schema.as_deref(),
                &args.prompt,
                limits,
            )?
        }
    };
    // Two packs in one folder share the editor schema and some templates.
    let is_shared = |(path, contents): &(PathBuf, Vec<u8>)| {
        (path.starts_with("schemas") || path.starts_with("prompts"))
            && std::fs::read(args.folder.join(path)).is_ok_and(|there| there == *contents)
    };
    plan.retain(|file| !is_shared(file));
    let mut targets = plan.iter().map(|(path, _)| args.folder.join(path));
    if let Some(taken) = targets.find(|path| path.symlink_metadata().is_ok()) {
        return Err(format!("{} exists already, so nothing was written", taken.display()).into());
    }
    write::create_all(&args.folder, &plan)?;
    let manifest = args.folder.join("rules").join(format!("{name}.toml")).display().to_string();
    let is_plain = manifest.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let argument = if is_plain { manifest.clone() } else { format!("'{}'", manifest.replace('\'', r"'\''")) };
    let files = style::count(plan.len(), "file");
    io::note(format_args!("wrote {files}; edit {manifest}, then run\n  rulemend test --pack {argument}"));
    Ok(Exit::Usable)
}
