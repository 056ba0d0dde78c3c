//! `init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Workspace, snapshot};
use crate::cli::config::Settings;
use crate::cli::{Exit, Stop, io, style};
use crate::pack::source::{BUNDLED_PACKS, Location, shortened};
use crate::pack::{Pack, Recipe};
use crate::support::bundled::bundled;

const EDITOR_SCHEMA: &str = "schemas/rules.schema.json";
const SAMPLE_RULE: &str = r#"
# Rules go here. This one would rename a key:
#
# [[rule]]
# id = "title-alias"
# why = "Models call the name a title."
# select = "$"
# rename = { title = "name" }
"#;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The folder to write the pack in
    folder: PathBuf,
    /// Write a thin pack that builds on this one
    #[arg(long, value_name = "PACK")]
    extend: Option<PathBuf>,
    /// Write a pack for this JSON Schema
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The name of a pack made with --extend or --schema [default: the folder's]
    #[arg(long)]
    name: Option<String>,
}

/// Paths inside the folder, and their contents.
type Plan = Vec<(PathBuf, Vec<u8>)>;

pub(in crate::cli) fn run(args: &Args, settings: &Settings) -> Result<Exit, Stop> {
    let (name, mut plan) = match (&settings.pack, &args.extend, &args.schema) {
        (Some(_), Some(_), _) => return Err("give either --pack, for a copy, or --extend".into()),
        (_, None, None) if args.name.is_some() => {
            return Err("a copy keeps its pack's name; --name goes with --extend or --schema".into());
        }
        (pack, None, None) => copy(pack.as_deref().unwrap_or(Path::new("strategy")))?,
        (pack, extend, schema) => {
            thin(args, settings.recipe(extend.as_deref().or(pack.as_deref()), schema.as_deref())?)?
        }
    };
    let editor_schema = bundled(Path::new(EDITOR_SCHEMA)).unwrap_or_default();
    plan.push((EDITOR_SCHEMA.into(), editor_schema.into()));
    plan.sort();
    plan.dedup();
    // Two packs in one folder share the editor schema and some templates.
    let is_shared = |(path, contents): &(PathBuf, Vec<u8>)| {
        (path.starts_with("schemas") || path.starts_with("prompts"))
            && std::fs::read(args.folder.join(path)).is_ok_and(|there| there == *contents)
    };
    plan.retain(|file| !is_shared(file));
    if let Some((taken, _)) = plan.iter().find(|(path, _)| args.folder.join(path).symlink_metadata().is_ok())
    {
        return Err(
            format!("{} exists already, so nothing was written", args.folder.join(taken).display()).into()
        );
    }
    write_all(&args.folder, &plan)?;
    let manifest = args.folder.join("rules").join(format!("{name}.toml")).display().to_string();
    let is_plain = manifest.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let argument = if is_plain { manifest.clone() } else { format!("'{}'", manifest.replace('\'', r"'\''")) };
    io::note(format_args!(
        "wrote {}; edit {manifest}, then run\n  rulemend test --pack {argument}",
        style::count(plan.len(), "file"),
    ));
    Ok(Exit::Usable)
}

/// Half a pack would block the next try, so a failure takes back what was written.
fn write_all(folder: &Path, plan: &Plan) -> Result<(), Stop> {
    let mut written = Vec::new();
    let outcome = plan.iter().try_for_each(|(path, contents)| {
        let path = folder.join(path);
        let file = std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| std::fs::File::create_new(&path));
        file.inspect(|_| written.push(path.clone()))
            .and_then(|mut file| file.write_all(contents))
            .map_err(|error| io::cannot("write", &path, &error))
    });
    outcome.inspect_err(|_| written.iter().for_each(|path| _ = std::fs::remove_file(path)))
}

fn copy(pack: &Path) -> Result<(String, Plan), Stop> {
    let workspace = Workspace::of(Recipe::of_pack(pack)?);
    if workspace.root.is_some() {
        return Err(format!(
            "only a bundled pack ({}) is copied; to build on this one, use --extend",
            BUNDLED_PACKS.join(", ")
        )
        .into());
    }
    let opened = workspace.recipe.clone().load()?.current().files.opened.clone();
    let mut plan: Plan = opened
        .iter()
        .map(|file| (file.path().into(), bundled(file.path()).unwrap_or_default().into()))
        .collect();
    let cases = workspace
        .list(&workspace.cases_folder())?
        .into_iter()
        .map(|case| workspace.cases_folder().join(case));
    let snapshots = workspace.snapshots(".snap")?.into_iter().map(|name| snapshot::accepted(&name));
    plan.extend(
        cases
            .chain(snapshots)
            .map(|path| (path.clone(), Workspace::bundled_bytes(&path).unwrap_or_default().into())),
    );
    Ok((workspace.name, plan))
}

fn thin(args: &Args, recipe: Recipe) -> Result<(String, Plan), Stop> {
    let folder = shortened(
        &std::path::absolute(&args.folder).map_err(|error| io::cannot("use", &args.folder, &error))?,
    );
    let name = args.name.clone().or_else(|| {
        Some(folder.file_name()?.to_str()?.replace(|c: char| !c.is_alphanumeric() && c != '_', "-"))
    });
    let name = name.filter(|name| {
        !name.is_empty()
            && !name.contains("__")
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
    });
    let name = name.ok_or("give the pack a name of letters, digits and `-` with --name")?;
    let (pack, mut plan) = (recipe.clone().load()?, Plan::new());
    let quoted = |path: &Path| toml::Value::from(path.to_string_lossy().replace('\\', "/"));
    let mut manifest = format!("#:schema ../{EDITOR_SCHEMA}\nformat = 1\n");
    match &recipe.manifest {
        Some(Location::Bundled(_)) => manifest += &format!("extend = \"{}\"\n", recipe.name()),
        Some(Location::Disk(parent)) => {
            manifest +=
                &format!("extend = {}\n", quoted(&relative(&shortened(parent), &folder.join("rules"))))
        }
        None => {}
    }
    if args.schema.is_some() {
        let file = Path::new("schemas").join(if name == "rules" {
            "document.schema.json".into()
        } else {
            format!("{name}.schema.json")
        });
        manifest += &format!("schema = {}\n", quoted(&Path::new("..").join(&file)));
        plan.push((file, format!("{:#}\n", pack.current().documents.schema.source()).into()));
    }
    let is_for_documents = pack.current().documents.has_schema;
    plan.push((
        Path::new("rules").join(format!("{name}.toml")),
        (manifest + if is_for_documents { SAMPLE_RULE } else { "" }).into(),
    ));
    let workspace = Workspace { recipe, name, root: None };
    for (file, input) in samples(&pack) {
        let case = workspace.run_case(&pack, Path::new(file), input.clone())?;
        plan.extend([
            (snapshot::accepted(&case.snapshot), snapshot::render(&case.text, None).into()),
            (case.file, input.into()),
        ]);
    }
    Ok((workspace.name, plan))
}

fn samples(pack: &Pack) -> Vec<(&'static str, String)> {
    let pack = pack.current();
    if !pack.documents.has_schema && !pack.code.errors.is_empty() {
        let stderr = "Traceback (most recent call last):\n  File \"tool.py\", line 2, in ratio\n    \
            return a / b\nZeroDivisionError: division by zero\n";
        return vec![("division-by-zero.stderr", stderr.into())];
    }
    let example = pack
        .documents
        .prompts
        .example
        .clone()
        .or_else(|| pack.documents.schema.source()["examples"].get(0).map(crate::syntax::emit::to_yaml));
    let example = example
        .map(|example| ("example.md", format!("Here it is:\n\n```yaml\n{}\n```\n", example.trim_end())));
    [("empty-object.json", "{}\n".into()), ("cut-off.md", "```json\n{\"name\": \"unfinis\n".into())]
        .into_iter()
        .chain(example)
        .collect()
}

/// The way from `folder` to `target`, both absolute, so that the two packs can move together.
fn relative(target: &Path, folder: &Path) -> PathBuf {
    let shared = target.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| std::ffi::OsStr::new(".."));
    if shared > 1 { up.chain(target.iter().skip(shared)).collect() } else { target.into() }
}
