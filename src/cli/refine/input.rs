//! From the paths on the command line to a project.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::Args;
use crate::api::code::LONE_FILE;
use crate::cli::Stop;
use crate::host::files;
use crate::{Limits, Project, Runner, Sandbox};

/// `files` and `tests` are paths inside `project`.
pub(super) struct Input {
    pub project: Project,
    /// Canonical. A file that is run alone has none.
    pub root: Option<PathBuf>,
    pub files: Vec<String>,
    pub tests: Vec<String>,
}

fn real(path: &Path) -> Result<PathBuf, Stop> {
    path.canonicalize().map_err(|error| files::cannot("read", path, &error).into())
}

fn inside(root: &Path, path: &Path) -> Result<String, Stop> {
    let found = real(path).or_else(|stop| real(&root.join(path)).map_err(|_| stop))?;
    let outside =
        |_| format!("{} is outside the project {}; name that with --root", path.display(), root.display());
    Ok(found.strip_prefix(root).map_err(outside)?.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

impl Input {
    /// Also gives the sandbox that runs it.
    pub fn read(args: &Args, sandbox: Sandbox, limits: &Limits) -> Result<(Self, Sandbox), Stop> {
        if args.tests.is_empty() {
            return Self::lone(args, sandbox, limits);
        } else if args.files.iter().any(|file| files::is_stdin(file)) {
            return Err("--tests needs files in the project; it cannot test stdin".into());
        }
        let root = real(args.root.as_deref().unwrap_or(Path::new(".")))?;
        let test = |id: &String| {
            let (path, name) = id.split_at(id.find("::").unwrap_or(id.len()));
            Ok(inside(&root, path.as_ref())? + name)
        };
        let tests = args.tests.iter().map(test).collect::<Result<_, Stop>>()?;
        let files = args.files.iter().map(|file| inside(&root, file)).collect::<Result<_, _>>()?;
        let sandbox = sandbox.project(&root);
        let project = sandbox.files().map_err(|error| error.to_string())?;
        Ok((Self { project, root: Some(root), files, tests }, sandbox))
    }

    fn lone(args: &Args, sandbox: Sandbox, limits: &Limits) -> Result<(Self, Sandbox), Stop> {
        if args.files.len() > 1 {
            return Err("several files are a project; name its tests with --tests".into());
        }
        let file = args.lone_file();
        let saved = files::read_bytes(file, limits.source_bytes)?;
        let saved = saved.ok_or_else(|| format!("{}: {}", files::name_of(file), limits.source_message()))?;
        let place = real(file).ok().filter(|_| !files::is_stdin(file));
        let name = place.as_ref().map_or(LONE_FILE.into(), |place| {
            let own = || place.file_name().unwrap_or_default().to_string_lossy().into_owned();
            real(Path::new(".")).and_then(|here| inside(&here, place)).unwrap_or_else(|_| own())
        });
        let project = Project::default().with_file(&name, saved);
        if let Some(Err(why)) = project.file(&name) {
            return Err(format!("cannot read {}: {why}", files::name_of(file)).into());
        }
        let sandbox = place.iter().filter_map(|place| place.parent()).fold(sandbox, Sandbox::origin);
        Ok((Self { project, root: None, files: vec![name], tests: Vec::new() }, sandbox))
    }
}
