//! A pack with its cases and its snapshots.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use itertools::Itertools;

use super::cases::{self, Case};
use super::examples::{self, EntryName, ExampleResults};
use super::scaffold::EDITOR_SCHEMA;
use super::{Suggestions, snapshot};
use crate::api::Pack;
use crate::host::files::{self, Disk};
use crate::host::write;
use crate::pack::files::{FileSystem, Files, Location, shortened};
use crate::pack::{Recipe, assemble};
use crate::report::Error;
use crate::support::text::decode;

static BUNDLED: [(&str, Dir<'_>); 2] = [
    ("tests/cases", include_dir!("$CARGO_MANIFEST_DIR/tests/cases")),
    ("snapshots", include_dir!("$CARGO_MANIFEST_DIR/snapshots")),
];

pub(super) fn bundled_bytes(path: &Path) -> Option<&'static [u8]> {
    BUNDLED.iter().find_map(|(top, files)| Some(files.get_file(path.strip_prefix(top).ok()?)?.contents()))
}

/// The files on disk that a pack was loaded from, or looked for.
pub(crate) fn files_of(pack: &Pack) -> Vec<PathBuf> {
    let opened = &pack.current().files.opened;
    opened.iter().filter(|file| matches!(file, Location::File(_))).map(|file| file.path().into()).collect()
}

/// The name and the text of the snapshot of each case of a pack, for `cargo test`.
pub fn snapshots_of(manifest: &Path) -> Result<Vec<(String, String)>, Error> {
    let workspace = Workspace::open(manifest, &IndexMap::new())?;
    Ok(workspace.run_cases(&workspace.load()?)?.into_iter().map(|case| (case.snapshot, case.text)).collect())
}

/// If `init` made the working directory, its pack that `suits` the job. Of several, a copy of `default` is taken.
pub(crate) fn pack_in_folder(
    default: &str,
    limits: &IndexMap<String, u64>,
    suits: fn(Pack) -> Result<Pack, Error>,
) -> Result<Option<Pack>, Error> {
    if !Disk.is_file(Path::new(EDITOR_SCHEMA)) {
        return Ok(None);
    }
    let mut manifests = Files::new(&Disk).manifests_in(Path::new(""));
    if let Some(copy) = manifests.iter().find(|manifest| manifest.file_stem() == Some(default.as_ref())) {
        manifests = vec![copy.clone()];
    }
    let mut suited = Vec::new();
    for manifest in manifests {
        suited.extend(suits(Pack::open(Some(&manifest), None, limits)?).map(|pack| (manifest, pack)));
    }
    suited.into_iter().at_most_one().map(|only| only.map(|(_, pack)| pack)).map_err(|several| {
        let names = several.map(|(manifest, _)| manifest.display().to_string()).join(", ");
        Error::Input(format!("this folder holds several packs; name one of {names} with --pack"))
    })
}

pub(crate) struct Workspace {
    pub(super) recipe: Recipe,
    pub name: String,
    /// The folder that holds `rules/`; `None` for a bundled pack.
    pub root: Option<PathBuf>,
}

/// One case beside its snapshot, or a pending snapshot beside the accepted one.
pub(crate) struct CaseResult {
    /// The snapshot's name.
    pub name: String,
    pub file: PathBuf,
    /// The accepted text, if there is one yet.
    pub old: Option<String>,
    pub new: String,
}

impl CaseResult {
    pub fn differs(&self) -> bool {
        self.old.as_ref() != Some(&self.new)
    }
}

pub(crate) struct TestResults {
    pub cases: Vec<CaseResult>,
    pub examples: ExampleResults,
    /// The pack's own entries that no case and no example fires.
    pub idle: Vec<EntryName>,
    /// The snapshots that have no case.
    pub orphans: Vec<PathBuf>,
}

impl Workspace {
    pub fn open(pack: &Path, limits: &IndexMap<String, u64>) -> Result<Self, Error> {
        Ok(Self::of(Recipe::new(Some(pack), None, limits, &Disk)?))
    }

    /// That of a pack which rules can be added to.
    pub fn writable(pack: &Pack) -> Result<Self, Error> {
        let workspace = Self::of(pack.current().recipe.clone());
        let advice = "--write needs a pack of your own; make one with `rulemend init`, and work in its folder or name it with --pack";
        if workspace.root.is_some() { Ok(workspace) } else { Err(Error::Input(advice.into())) }
    }

    fn of(recipe: Recipe) -> Self {
        let root = match &recipe.manifest {
            Some(Location::File(manifest)) => {
                let mut folder = shortened(manifest);
                folder.pop();
                let root =
                    if folder.ends_with("rules") { folder.parent().unwrap_or(&folder) } else { &folder };
                Some(root.strip_prefix(Disk.working_directory()).unwrap_or(root).into())
            }
            _ => None,
        };
        Self { name: recipe.name(), recipe, root }
    }

    /// The pack that is named, or else those in the working directory. A copy there wins over a bundled pack.
    pub fn find(named: Option<&Path>, limits: &IndexMap<String, u64>) -> Result<Vec<Self>, Error> {
        let here = Files::new(&Disk).manifests_in(Path::new(""));
        let copy =
            |named: &Path| here.iter().find(|manifest| manifest.file_stem() == Some(named.as_os_str()));
        match named {
            Some(named) => Ok(vec![Self::open(copy(named).map_or(named, |copy| copy), limits)?]),
            None => here.iter().map(|pack| Self::open(pack, limits)).collect(),
        }
    }

    pub fn load(&self) -> Result<Pack, Error> {
        Pack::of(&self.recipe)
    }

    /// The numbers of its rules and of its error patterns. What is only suspect counts as a fault too.
    pub fn lint(&self) -> Result<(usize, usize), Error> {
        let pack = assemble(self.recipe.clone(), &Disk, true)?;
        Ok((pack.documents.phases.engine.rules().count(), pack.code.errors.entries().len()))
    }

    /// Runs every case and every example, and writes nothing.
    pub fn test(&self, pack: &Pack) -> Result<TestResults, Error> {
        let (cases, mut examples) = (self.run_cases(pack)?, examples::run(&pack.current()));
        let mut idle = std::mem::take(&mut examples.idle);
        idle.retain(|entry| cases.iter().all(|case| !case.fired.contains(entry)));
        let mut orphans = self.snapshots(".snap")?;
        orphans.retain(|name| cases.iter().all(|case| case.snapshot != *name));
        let orphans = orphans.iter().map(|name| self.on_disk(&snapshot::accepted(name))).collect();
        let cases = cases.into_iter().map(|case| self.compared(case.snapshot, case.file, &case.text));
        Ok(TestResults { cases: cases.collect::<Result<_, _>>()?, examples, idle, orphans })
    }

    /// Leaves a pending snapshot for a case that differs, and none for one that matches.
    pub fn update_pending(&self, case: &CaseResult) -> Result<(), Error> {
        let pending = self.on_disk(&snapshot::pending(&case.name));
        if case.differs() {
            let accepted = self.read(&snapshot::accepted(&case.name))?;
            write::make_folder(&self.on_disk(Path::new(snapshot::FOLDER)))?;
            write::write_atomically(&pending, &snapshot::render(&case.new, accepted.as_deref()))
        } else if Disk.is_file(&pending) {
            write::remove(&pending)
        } else {
            Ok(())
        }
    }

    /// Appends the rules to the manifest, and keeps a case for each. Gives the manifest, and how many snapshots now wait.
    pub fn adopt(&self, found: &Suggestions) -> Result<(PathBuf, usize), Error> {
        let manifest =
            self.recipe.manifest.as_ref().map(|manifest| manifest.path().to_owned()).unwrap_or_default();
        let text = files::read_whole(&manifest)? + &found.to_toml();
        // A manifest that has its rules in one inline list takes no more, and must not be spoiled.
        let mut texts = self.load()?.current().files.texts.clone();
        texts.0.insert(manifest.clone(), text.clone());
        let pack = Pack::in_memory(self.recipe.clone(), &texts)?;
        let folder = self.on_disk(&self.cases_folder());
        let cases = found.rules.iter().unique_by(|rule| &rule.case).map(|rule| {
            let mut names = (1..).map(|number| {
                format!(
                    "learnt-{}{}.md",
                    rule.id,
                    if number > 1 { format!("-{number}") } else { String::new() }
                )
            });
            (
                names.find(|name| !Disk.is_file(&folder.join(name))).unwrap_or_default().into(),
                rule.case.clone().into(),
            )
        });
        let cases: Vec<(PathBuf, _)> = cases.collect();
        write::create_all(&folder, &cases)?;
        write::write_atomically(&manifest, &text)
            .inspect_err(|_| cases.iter().for_each(|(name, _)| _ = write::remove(&folder.join(name))))?;
        let results = self.test(&pack)?.cases;
        results.iter().try_for_each(|case| self.update_pending(case))?;
        let shown = manifest.strip_prefix(Disk.working_directory()).unwrap_or(&manifest);
        Ok((shortened(shown), results.iter().filter(|case| case.differs()).count()))
    }

    /// The snapshots that wait for a review.
    pub fn pending(&self) -> Result<Vec<CaseResult>, Error> {
        let names = self.snapshots(".snap.new")?.into_iter().filter(|_| self.root.is_some());
        let read = |name: String| {
            let file = self.on_disk(&snapshot::pending(&name));
            let text = snapshot::text_of(&files::read_whole(&file)?);
            self.compared(name, file, &text)
        };
        names.map(read).collect()
    }

    /// The pending file goes only once the snapshot is safe on disk.
    pub fn accept(&self, pending: &CaseResult) -> Result<(), Error> {
        let accepted = snapshot::render(&pending.new, Some(&files::read_whole(&pending.file)?));
        write::write_atomically(&self.on_disk(&snapshot::accepted(&pending.name)), &accepted)?;
        self.reject(pending)
    }

    pub fn reject(&self, pending: &CaseResult) -> Result<(), Error> {
        write::remove(&pending.file)
    }

    /// The manifest, and all files in the pack's folders but the pending snapshots.
    pub fn saved_files(&self) -> Vec<PathBuf> {
        let below =
            ["rules", "prompts", "schemas", "tests/cases", snapshot::FOLDER].into_iter().flat_map(|folder| {
                let folder = self.on_disk(Path::new(folder));
                files::files_below(&folder).unwrap_or_default().into_iter().map(move |file| folder.join(file))
            });
        let saved = below.filter(|file| file.extension().is_none_or(|kind| kind != "new"));
        saved.chain(self.recipe.manifest.iter().map(|manifest| manifest.path().into())).collect()
    }

    pub fn cases_folder(&self) -> PathBuf {
        Path::new("tests/cases").join(&self.name)
    }

    pub fn on_disk(&self, path: &Path) -> PathBuf {
        self.root.as_deref().unwrap_or(Path::new("")).join(path)
    }

    fn compared(&self, name: String, file: PathBuf, text: &str) -> Result<CaseResult, Error> {
        let old = self.read(&snapshot::accepted(&name))?.as_deref().map(snapshot::text_of);
        Ok(CaseResult { name, file, old, new: snapshot::comparable(text) })
    }

    pub(super) fn run_cases(&self, pack: &Pack) -> Result<Vec<Case>, Error> {
        let folder = self.cases_folder();
        let run = |name: PathBuf| {
            let file = folder.join(&name);
            self.run_case(pack, &name, self.read(&file)?.unwrap_or_default())
                .map_err(|error| Error::Input(format!("{}: {error}", self.on_disk(&file).display())))
        };
        self.list(&folder)?.into_iter().map(run).collect()
    }

    pub(super) fn run_case(&self, pack: &Pack, name: &Path, input: String) -> Result<Case, Error> {
        let (text, fired) = cases::run(pack, name, input)?;
        let parts: Vec<_> = name.iter().map(|part| part.to_string_lossy()).collect();
        let snapshot = format!("{}__{}", self.name, parts.join("__"));
        Ok(Case { file: self.on_disk(&self.cases_folder().join(name)), snapshot, text, fired })
    }

    /// The names of this pack's snapshot files that have this ending.
    pub(super) fn snapshots(&self, ending: &str) -> Result<Vec<String>, Error> {
        let files = self.list(Path::new(snapshot::FOLDER))?;
        let names = files.iter().filter_map(|file| file.to_str()?.strip_suffix(ending));
        let own =
            names.filter(|name| name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with("__")));
        Ok(own.map(Into::into).collect())
    }

    /// The files below `folder`, relative to it, in order.
    pub(super) fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        if self.root.is_some() {
            let folder = self.on_disk(folder);
            return if Disk.list(&folder).is_some() { files::files_below(&folder) } else { Ok(Vec::new()) };
        }
        let inside = BUNDLED.iter().find_map(|(top, files)| {
            let below = folder.strip_prefix(top).ok()?;
            if below.as_os_str().is_empty() { Some(files) } else { files.get_dir(below) }
        });
        let names = inside.into_iter().flat_map(Dir::files).filter_map(|file| file.path().file_name());
        let mut names: Vec<_> = names.map(PathBuf::from).collect();
        names.sort();
        Ok(names)
    }

    /// `None` if there is no such file.
    fn read(&self, path: &Path) -> Result<Option<String>, Error> {
        match self.root.as_ref().map(|root| root.join(path)) {
            Some(file) => Disk.is_file(&file).then(|| files::read_whole(&file)).transpose(),
            None => bundled_bytes(path).map(|bytes| decode(bytes.into()).map_err(Error::Input)).transpose(),
        }
    }
}
