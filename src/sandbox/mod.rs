//! Runs code that a model wrote, where it can reach nothing but the interpreter and a scratch folder.

mod interpreter;
#[cfg(target_os = "linux")]
mod linux;
mod project;
mod scratch;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod syscalls;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::BoxError;
use crate::support::limits::MIB;
use crate::support::process::{self, End};
use crate::support::text::cause;
use interpreter::Interpreter;
use scratch::Scratch;

const SCRIPT: &str = "tool.py";
const MOST_OUTPUT: usize = 8 * MIB;

/// Runs a Python file and its self-tests.
pub trait Runner {
    /// # Errors
    /// Only if the code could not be started; code that fails is a [`Run`] like any other.
    fn run(&mut self, code: &str) -> Result<Run, BoxError>;
}

impl<F: FnMut(&str) -> Result<Run, BoxError>> Runner for F {
    fn run(&mut self, code: &str) -> Result<Run, BoxError> {
        self(code)
    }
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Run {
    /// It exited with status 0.
    Passed,
    /// It did not, and wrote this to stderr.
    Failed(String),
    /// It was stopped at its time limit.
    TimedOut,
}

/// A [`Runner`] that isolates each run: on Linux with Landlock and seccomp, and elsewhere not at all,
/// so that there it refuses to run unless [`unconfined`](Self::unconfined) is set.
///
/// The code has no network, cannot start or signal a process, reads only the interpreter and its
/// packages, and writes only to a scratch folder that is deleted afterwards.
#[derive(Debug, Clone)]
#[must_use]
pub struct Sandbox {
    python: PathBuf,
    interpreter: Option<Interpreter>,
    timeout: Duration,
    memory_bytes: u64,
    is_confined: bool,
    project: Option<PathBuf>,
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
        self.run_while(code, &mut || true)
    }
}

fn no_scratch(error: std::io::Error) -> String {
    format!("cannot make a scratch folder: {}", cause(&error))
}

impl Sandbox {
    /// Once `is_wanted` says no, the run ends as if its time were up.
    pub(crate) fn run_while(
        &mut self,
        code: &str,
        is_wanted: &mut dyn FnMut() -> bool,
    ) -> Result<Run, BoxError> {
        let scratch = Scratch::new().map_err(no_scratch)?;
        let root = self
            .project
            .as_ref()
            .map(|root| {
                root.canonicalize()
                    .map_err(|error| format!("cannot read the project {}: {}", root.display(), cause(&error)))
            })
            .transpose()?;
        let script = match &root {
            Some(root) => {
                project::copy(root, &scratch.root, &scratch.work).map(|()| scratch.root.join(SCRIPT))?
            }
            None => scratch.work.join(SCRIPT),
        };
        std::fs::write(&script, code).map_err(no_scratch)?;
        self.run_script(&script, &scratch, root.as_deref(), is_wanted)
    }

    fn run_script(
        &mut self,
        script: &Path,
        scratch: &Scratch,
        project: Option<&Path>,
        is_wanted: &mut dyn FnMut() -> bool,
    ) -> Result<Run, BoxError> {
        let interpreter = self.interpreter.clone().map_or_else(|| Interpreter::probe(&self.python), Ok)?;
        self.interpreter = Some(interpreter.clone());
        let mut command = Command::new(&interpreter.executable);
        command.arg("-B").arg(script).current_dir(&scratch.work).env_clear();
        command.envs([("HOME", &scratch.root), ("TMPDIR", &scratch.root)]);
        command.envs(self.is_confined.then_some(("PYTHONPATH", &scratch.start_up)));
        if let Some(root) = project {
            command
                .env("RULEMEND_PROJECT", root)
                .env("RULEMEND_SECONDS", self.timeout.as_secs_f64().to_string());
        }
        // Python does not start on Windows without it.
        command.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        // Each thread of a maths library reserves address space, which is what the memory cap counts.
        command.envs(
            ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "PYTHONUTF8"]
                .map(|name| (name, "1")),
        );
        command
            .envs([("PATH", "/usr/bin:/bin"), ("LANG", "C.UTF-8"), ("PYTHONHASHSEED", "0")])
            .envs(interpreter.environment.clone());
        let unavailable = |why| {
            format!(
                "the sandbox is not available: {why}. To run the model's code with all of your rights, pass --no-sandbox"
            )
        };
        self.restrict(&mut command, &interpreter, &scratch.root).map_err(unavailable)?;
        let ended = process::run_while(command, b"", self.timeout, MOST_OUTPUT, is_wanted).map_err(
            |error| match self.is_confined {
                true => unavailable(cause(&error)),
                false => {
                    format!("cannot run {}: {}", interpreter.executable.display(), cause(&error))
                }
            },
        )?;

        // Test runners report on stdout.
        let said = if ended.stderr.trim_ascii().is_empty() { &ended.stdout } else { &ended.stderr };
        let stderr = scratch.unnamed_in(&String::from_utf8_lossy(&said[said.len().saturating_sub(MIB)..]));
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
