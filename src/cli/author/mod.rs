//! The rule author's commands, and the pack on disk that they work on.

mod cases;
pub(super) mod init;
mod replies;
pub(super) mod review;
mod same_name;
mod snapshot;
pub(super) mod stats;
pub(super) mod suggest;
pub(super) mod test;

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::config::Settings;
use super::{Exit, Stop, io, style};
use crate::pack::Recipe;
use crate::pack::source::{Location, manifests_in, shortened};

static BUNDLED: [(&str, Dir<'_>); 2] = [
    ("tests/cases", include_dir!("$CARGO_MANIFEST_DIR/tests/cases")),
    ("snapshots", include_dir!("$CARGO_MANIFEST_DIR/snapshots")),
];

/// A pack with its cases and snapshots.
struct Workspace {
    recipe: Recipe,
    name: String,
    /// The folder that holds `rules/`; `None` for a bundled pack.
    root: Option<PathBuf>,
}

impl Workspace {
    fn of(recipe: Recipe) -> Self {
        let root = match &recipe.manifest {
            Some(Location::Disk(manifest)) => {
                let mut folder = shortened(manifest);
                folder.pop();
                let root =
                    if folder.ends_with("rules") { folder.parent().unwrap_or(&folder) } else { &folder };
                let near = root.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(root);
                Some(near.into())
            }
            _ => None,
        };
        Self { name: recipe.name(), recipe, root }
    }

    /// The pack that is named, or else those in the working directory. A copy here wins over a bundled one.
    fn find(settings: &Settings) -> Result<Vec<Self>, Stop> {
        let here = manifests_in(Path::new(""));
        let packs =
            match settings.pack.as_ref().or(settings.config.pack.as_ref()) {
                Some(named) => vec![
                    here.iter()
                        .find(|manifest| manifest.file_stem() == Some(named.as_os_str()))
                        .unwrap_or(named)
                        .clone(),
                ],
                None if here.is_empty() => return Err(
                    "there is no pack in rules/ here; name one with --pack, or make one with `rulemend init`"
                        .into(),
                ),
                None => here,
            };
        packs.iter().map(|pack| settings.recipe(Some(pack), None).map(Self::of)).collect()
    }

    fn cases_folder(&self) -> PathBuf {
        Path::new("tests/cases").join(&self.name)
    }

    fn on_disk(&self, path: &Path) -> PathBuf {
        self.root.as_deref().unwrap_or(Path::new("")).join(path)
    }

    /// The files below `folder`, relative to it, in order. Hidden files and editors' backups are left out.
    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Stop> {
        if self.root.is_some() {
            let folder = self.on_disk(folder);
            return if folder.exists() { replies::files_below(&folder) } else { Ok(Vec::new()) };
        }
        let inside = BUNDLED.iter().find_map(|(top, files)| {
            let below = folder.strip_prefix(top).ok()?;
            if below.as_os_str().is_empty() { Some(files) } else { files.get_dir(below) }
        });
        let mut names: Vec<_> = inside
            .into_iter()
            .flat_map(Dir::files)
            .filter_map(|file| file.path().file_name())
            .map(PathBuf::from)
            .collect();
        names.sort();
        Ok(names)
    }

    fn bundled_bytes(path: &Path) -> Option<&'static [u8]> {
        BUNDLED.iter().find_map(|(top, files)| Some(files.get_file(path.strip_prefix(top).ok()?)?.contents()))
    }

    /// `None` if there is no such file.
    fn read(&self, path: &Path) -> Result<Option<String>, Stop> {
        match &self.root {
            Some(root) => root.join(path).exists().then(|| io::read_whole(&root.join(path))).transpose(),
            None => Ok(Self::bundled_bytes(path)
                .map(|bytes| crate::support::text::decode(bytes.into()))
                .transpose()?),
        }
    }
}

pub(super) fn lint(settings: &Settings) -> Result<Exit, Stop> {
    let mut exit = Exit::Usable;
    for Workspace { recipe, name, .. } in Workspace::find(settings)? {
        match recipe.lint() {
            Ok(pack) => {
                let pack = pack.current();
                let sizes = [
                    style::count(pack.documents.phases.engine.rules().count(), "rule"),
                    style::count(pack.code.errors.len(), "error pattern"),
                ];
                io::show(format_args!("{name}: {} in {}\n", style::good("no faults"), sizes.join(" and ")))?;
            }
            Err(crate::report::error::Error::Pack(faults)) => {
                let count = style::count(faults.len(), "fault");
                exit = Stop::Library(crate::report::error::Error::Pack(faults)).report();
                io::note(format_args!("\n{name}: {}", style::bad(count)));
            }
            Err(other) => return Err(other.into()),
        }
    }
    Ok(exit)
}

/// The name and the text of the snapshot of each case of a pack, for `cargo test`.
pub fn run_cases(manifest: &Path) -> Result<Vec<(String, String)>, String> {
    let run = || -> Result<_, Stop> {
        let workspace = Workspace::of(Recipe::of_pack(manifest)?);
        Ok(workspace
            .run_cases(&workspace.recipe.clone().load()?)?
            .into_iter()
            .map(|case| (case.snapshot, case.text))
            .collect())
    };
    run().map_err(|stop| stop.to_string())
}

/// The files in `schemas/` that are generated from our types, by name.
pub fn editor_schemas() -> [(&'static str, String); 2] {
    let generator = || schemars::generate::SchemaSettings::draft07().into_generator();
    // TOML has no null, and editors would offer it.
    let mut rules = generator().into_root_schema_for::<crate::pack::format::FileSpec>().to_value();
    without_null(&mut rules);
    [
        ("rules.schema.json", format!("{rules:#}\n")),
        (
            "report.schema.json",
            format!("{:#}\n", generator().into_root_schema_for::<crate::report::Report>().as_value()),
        ),
    ]
}

fn without_null(schema: &mut serde_json::Value) {
    match schema {
        serde_json::Value::Array(items) => {
            items.retain(|item| item != "null" && item["type"] != "null");
            items.iter_mut().for_each(without_null);
        }
        serde_json::Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(without_null);
        }
        _ => {}
    }
}
