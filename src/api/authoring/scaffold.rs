//! The files of a new pack: a copy of a bundled one, or a thin one with sample cases.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::workspace::{Workspace, bundled_bytes};
use super::{cases, snapshot};
use crate::api::Pack;
use crate::document::prompts::NAMES;
use crate::host::files::Disk;
use crate::pack::Recipe;
use crate::pack::files::{BUNDLED_PACKS, FileSystem, Location, shortened};
use crate::report::Error;
use crate::support::bundled::bundled;

/// Every folder that `init` makes has it.
pub(super) const EDITOR_SCHEMA: &str = "schemas/rules.schema.json";
const SAMPLE_RULE: &str = r#"
# Rules go here. This one would rename a key:
#
# [[rule]]
# id = "title-alias"
# why = "Models call the name a title."
# select = "$"
# rename = { title = "name" }
"#;

pub(crate) struct NewPack {
    pub name: String,
    /// Paths inside the pack's folder, and their contents.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}

impl NewPack {
    fn new(name: String, mut files: Vec<(PathBuf, Vec<u8>)>) -> Self {
        files.push((EDITOR_SCHEMA.into(), bundled(Path::new(EDITOR_SCHEMA)).unwrap_or_default().into()));
        files.sort();
        files.dedup();
        Self { name, files }
    }
}

pub(crate) fn copy(pack: &Path) -> Result<NewPack, Error> {
    let workspace = Workspace::open(pack, &IndexMap::new())?;
    if workspace.root.is_some() {
        let packs = BUNDLED_PACKS.join(", ");
        return Err(Error::Input(format!(
            "only a bundled pack ({packs}) is copied; to build on this one, use --extend"
        )));
    }
    let opened = workspace.load()?.current().files.opened.clone();
    let own = opened.iter().map(|file| (file.path().into(), bundled(file.path()).unwrap_or_default().into()));
    let folder = workspace.cases_folder();
    let cases = workspace.list(&folder)?.into_iter().map(|case| folder.join(case));
    let snapshots = workspace.snapshots(".snap")?.into_iter().map(|name| snapshot::accepted(&name));
    let with_bytes = |path: PathBuf| (path.clone(), bundled_bytes(&path).unwrap_or_default().into());
    Ok(NewPack::new(workspace.name, own.chain(cases.chain(snapshots).map(with_bytes)).collect()))
}

/// A pack in `folder` that extends `parent`, has the schema in the file `schema`, or both. It gets copies of the
/// templates that `prompts` name.
pub(crate) fn thin(
    folder: &Path,
    name: Option<&str>,
    parent: Option<&Path>,
    schema: Option<&Path>,
    prompts: &[String],
    limits: &IndexMap<String, u64>,
) -> Result<NewPack, Error> {
    let recipe = Recipe::new(parent, schema, limits, &Disk)?;
    let folder = shortened(&Disk.working_directory().join(folder));
    let is_foreign = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_');
    let name =
        name.map(String::from).or_else(|| Some(folder.file_name()?.to_str()?.replace(is_foreign, "-")));
    let name = name.filter(|name| !name.is_empty() && !name.contains("__") && !name.contains(is_foreign));
    let name =
        name.ok_or(Error::Input("give the pack a name of letters, digits and `-` with --name".into()))?;
    let (pack, mut plan) = (Pack::of(&recipe)?, Vec::new());
    let quoted = |path: &Path| toml::Value::from(path.to_string_lossy().replace('\\', "/"));
    let mut manifest = format!("#:schema ../{EDITOR_SCHEMA}\nformat = 1\n");
    let parent = recipe.manifest.as_ref().map(|parent| match parent {
        Location::Bundled(_) => recipe.name().into(),
        Location::File(parent) => relative(&shortened(parent), &folder.join("rules")),
    });
    manifest.extend(parent.map(|parent| format!("extend = {}\n", quoted(&parent))));
    if schema.is_some() {
        let stem = if name == "rules" { "document" } else { &name };
        let file = Path::new("schemas").join(format!("{stem}.schema.json"));
        manifest += &format!("schema = {}\n", quoted(&Path::new("..").join(&file)));
        plan.push((file, format!("{:#}\n", pack.current().documents.schema.source()).into()));
    }
    manifest.extend((!prompts.is_empty()).then_some("\n[prompts]\n"));
    let templates = &pack.current().documents.prompts.templates;
    let known: &[_] = if cases::takes_stderr(&pack) {
        &["analysis-en", "analysis-zh", "patch-en", "patch-zh"]
    } else {
        &NAMES
    };
    let copies: IndexMap<_, _> = prompts
        .iter()
        .map(|name| templates.source(name, known))
        .collect::<Result<_, _>>()
        .map_err(Error::Input)?;
    for (prompt, source) in copies {
        let file = Path::new("prompts").join(format!("{prompt}.j2"));
        manifest += &format!("{prompt} = {}\n", quoted(&Path::new("..").join(&file)));
        plan.push((file, source.into()));
    }
    manifest += if pack.current().documents.has_schema { SAMPLE_RULE } else { "" };
    plan.push((Path::new("rules").join(format!("{name}.toml")), manifest.into()));
    let workspace = Workspace { recipe, name, root: None };
    for (file, input) in samples(&pack) {
        let case = workspace.run_case(&pack, Path::new(file), input.clone())?;
        plan.push((snapshot::accepted(&case.snapshot), snapshot::render(&case.text, None).into()));
        plan.push((case.file, input.into()));
    }
    Ok(NewPack::new(workspace.name, plan))
}

fn samples(pack: &Pack) -> Vec<(&'static str, String)> {
    if cases::takes_stderr(pack) {
        let stderr = "Traceback (most recent call last):\n  File \"tool.py\", line 2, in ratio\n    \
            return a / b\nZeroDivisionError: division by zero\n";
        return vec![("division-by-zero.stderr", stderr.into())];
    }
    let documents = &pack.current().documents;
    let of_schema = || documents.schema.source()["examples"].get(0).map(crate::syntax::emit::to_yaml);
    let mut samples =
        vec![("empty-object.json", "{}\n".into()), ("cut-off.md", "```json\n{\"name\": \"unfinis\n".into())];
    if let Some(example) = documents.prompts.example.clone().or_else(of_schema) {
        samples.push(("example.md", format!("Here it is:\n\n```yaml\n{}\n```\n", example.trim_end())));
    }
    samples
}

/// The way from `folder` to `target`, both absolute, so that the two packs can move together.
fn relative(target: &Path, folder: &Path) -> PathBuf {
    let shared = target.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| std::ffi::OsStr::new(".."));
    if shared > 1 { up.chain(target.iter().skip(shared)).collect() } else { target.into() }
}
