//! From the paths on the command line to a project.

use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::Args;
use crate::cli::{Stop, io};
use crate::code::project::{LONE_FILE, Project};
use crate::host::sandbox::Sandbox;
use crate::loops::refine::Runner;
use crate::support::limits::Limits;

/// `files` and `tests` are paths inside `project`.
pub(super) struct Input {
    pub project: Project,
    /// Canonical. A file that is run alone has none.
    pub root: Option<PathBuf>,
    pub files: Vec<String>,
    pub tests: Vec<String>,
}

fn real(path: &Path) -> Result<PathBuf, Stop> {
    path.canonicalize().map_err(|error| io::cannot("read", path, &error))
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
        } else if args.files.iter().any(|file| io::is_stdin(file)) {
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
        // UTF-16 with CRLF takes up to four bytes for each of ours.
        let (file, mut saved, most) =
            (args.lone_file(), Vec::new(), limits.source_bytes.saturating_mul(4).saturating_add(4));
        io::open(file)?
            .take(most as u64)
            .read_to_end(&mut saved)
            .map_err(|error| io::cannot("read", file, &error))?;
        if saved.len() == most {
            return Err(format!("{}: {}", io::name_of(file), limits.source_message()).into());
        }
        let place = real(file).ok().filter(|_| !io::is_stdin(file));
        let name = place.as_ref().map_or(LONE_FILE.into(), |place| {
            let own = || place.file_name().unwrap_or_default().to_string_lossy().into_owned();
            real(Path::new(".")).and_then(|here| inside(&here, place)).unwrap_or_else(|_| own())
        });
        let project = Project::default().with_file(&name, saved);
        if let Some(Err(why)) = project.file(&name) {
            return Err(format!("cannot read {}: {why}", io::name_of(file)).into());
        }
        let sandbox = place.iter().filter_map(|place| place.parent()).fold(sandbox, Sandbox::origin);
        Ok((Self { project, root: None, files: vec![name], tests: Vec::new() }, sandbox))
    }
}
