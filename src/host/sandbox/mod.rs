//! Runs code that a model wrote, where it can reach nothing but the interpreter and a scratch folder.

mod environment;
mod interpreter;
#[cfg(target_os = "linux")]
mod linux;
mod project;
mod scratch;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod syscalls;
#[cfg(target_os = "linux")]
mod usage;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::{self, End};
use crate::code::project::Project;
pub(crate) use crate::loops::refine::{Isolation, Run, Runner};
use crate::support::text::cause;
use crate::support::{BoxError, MIB};
use interpreter::Interpreter;
use scratch::Scratch;

const SCRIPT: &str = "tool.py";
const MOST_OUTPUT: usize = 8 * MIB;

/// A [`Runner`] that isolates each run: on Linux with Landlock and seccomp, and elsewhere not at all,
/// so that there it refuses to run unless [`unconfined`](Self::unconfined) is set.
///
/// The code and the processes that it starts have no network, read only the system's programs, the interpreter
/// and its packages, and write only to a scratch folder that is deleted afterwards.
#[derive(Debug, Clone)]
#[must_use]
pub struct Sandbox {
    python: PathBuf,
    interpreter: Option<Interpreter>,
    timeout: Duration,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    memory_bytes: u64,
    is_confined: bool,
    project: Option<PathBuf>,
    /// The folder of a file that is run alone.
    origin: Option<PathBuf>,
    variables: Vec<String>,
}

impl Sandbox {
    /// `python` is a path, or a name on `PATH` such as `python3`. The limits are 30 seconds and 2 GiB.
    pub fn new(python: impl Into<PathBuf>) -> Self {
        Self {
            python: python.into(),
            interpreter: None,
            timeout: Duration::from_secs(30),
            memory_bytes: 2 << 30,
            is_confined: true,
            project: None,
            origin: None,
            variables: Vec::new(),
        }
    }

    /// The time that one run may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The address space that one run may use, on Linux.
    pub fn memory_bytes(self, memory_bytes: u64) -> Self {
        Self { memory_bytes, ..self }
    }

    /// Runs the code with all of the user's rights. The clean environment and the caps stay.
    pub fn unconfined(self, unconfined: bool) -> Self {
        Self { is_confined: !unconfined, ..self }
    }

    /// Starts each run in a fresh copy of this folder, as [`Refine::pytest`](crate::Refine::pytest) needs.
    pub fn project(self, root: impl Into<PathBuf>) -> Self {
        Self { project: Some(root.into()), ..self }
    }

    /// Gives each run this variable of your environment. A failure may quote its value to the model.
    pub fn env(mut self, name: impl Into<String>) -> Self {
        self.variables.push(name.into());
        self
    }

    /// The folder of a file that is run alone. If the code misses a file from there, the code is not blamed.
    pub(crate) fn origin(self, folder: impl Into<PathBuf>) -> Self {
        Self { origin: Some(folder.into()), ..self }
    }

    #[cfg(target_os = "linux")]
    fn restrict(
        &self,
        command: &mut Command,
        interpreter: &Interpreter,
        scratch: &Path,
    ) -> Result<(), String> {
        process::die_with_parent(command);
        linux::limit(command, self.memory_bytes, self.timeout);
        if self.is_confined { linux::confine(command, interpreter, scratch) } else { Ok(()) }
    }

    #[cfg(not(target_os = "linux"))]
    fn restrict(&self, _: &mut Command, _: &Interpreter, _: &Path) -> Result<(), String> {
        if self.is_confined { Err("it needs Linux".into()) } else { Ok(()) }
    }
}

impl Runner for Sandbox {
    fn run(&mut self, code: &str) -> Result<Run, BoxError> {
        self.run_with(code, &[])
    }

    fn run_with(&mut self, code: &str, variables: &[String]) -> Result<Run, BoxError> {
        self.run_while(code, variables, &mut || true)
    }

    fn files(&self) -> Result<Project, BoxError> {
        Ok(self.root()?.map(project::list).transpose()?.unwrap_or_default())
    }

    fn isolation(&self) -> Isolation {
        Isolation { is_confined: self.is_confined, withheld: self.withheld() }
    }
}

fn no_scratch(error: std::io::Error) -> String {
    format!("cannot make a scratch folder: {}", cause(&error))
}

impl Sandbox {
    fn root(&self) -> Result<Option<PathBuf>, String> {
        let real = |root: &PathBuf| {
            root.canonicalize()
                .map_err(|error| format!("cannot read the project {}: {}", root.display(), cause(&error)))
        };
        self.project.as_ref().map(real).transpose()
    }

    /// Once `is_wanted` returns false, the run is stopped and counts as timed out.
    pub(crate) fn run_while(
        &mut self,
        code: &str,
        variables: &[String],
        is_wanted: &mut dyn FnMut() -> bool,
    ) -> Result<Run, BoxError> {
        let root = self.root()?;
        let scratch = Scratch::new(root.as_deref()).map_err(no_scratch)?;
        let script = match &root {
            Some(root) => {
                project::copy(root, &scratch.root, &scratch.work).map(|()| scratch.root.join(SCRIPT))?
            }
            None => scratch.work.join(SCRIPT),
        };
        std::fs::write(&script, code).map_err(no_scratch)?;
        let interpreter = self.interpreter.clone().map_or_else(|| Interpreter::probe(&self.python), Ok)?;
        self.interpreter = Some(interpreter.clone());
        let mut command = Command::new(&interpreter.executable);
        command.arg(script).current_dir(&scratch.work).env_clear();
        command.envs(self.environment(&interpreter, &scratch, root.as_deref(), variables));
        let unavailable = |why| {
            format!(
                "the sandbox is not available: {why}. To run the model's code with all of your rights, pass --no-sandbox"
            )
        };
        self.restrict(&mut command, &interpreter, &scratch.root).map_err(unavailable)?;
        #[cfg(target_os = "linux")]
        let mut usage = usage::Usage::new(self.memory_bytes);
        let mut goes_on = |_group| {
            #[cfg(target_os = "linux")]
            if !usage.is_within_caps(_group) {
                return false;
            }
            is_wanted()
        };
        let not_started = |error| match self.is_confined {
            true => unavailable(cause(&error)),
            false => format!("cannot run {}: {}", interpreter.executable.display(), cause(&error)),
        };
        let ended =
            process::run_while(command, b"", self.timeout, MOST_OUTPUT, &mut goes_on).map_err(not_started)?;
        #[cfg(target_os = "linux")]
        if let Some(excess) = usage.excess {
            return Ok(Run::Failed(format!("the run was stopped because {excess}")));
        }
        // Test runners report on stdout.
        let said = if ended.stderr.trim_ascii().is_empty() { &ended.stdout } else { &ended.stderr };
        let stderr = scratch.without_own_path(&String::from_utf8_lossy(said));
        Ok(match ended.end {
            End::Exited(status) if status.success() => Run::Passed,
            End::Exited(status) if status.code().is_none() || stderr.trim().is_empty() => {
                Run::Failed(format!("{stderr}\nthe run ended with {status}"))
            }
            End::Exited(_) => Run::Failed(stderr),
            End::TimedOut => Run::TimedOut,
            End::Flooded => {
                Run::Failed(format!("the run was stopped after it printed more than {MOST_OUTPUT} bytes"))
            }
        })
    }
}
