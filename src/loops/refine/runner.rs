//! What the code-repair loop needs of whatever runs the code.

use crate::code::project::Project;
use crate::support::BoxError;

/// Runs Python programs. For one file with its own tests, [`run`](Self::run) is enough.
pub trait Runner {
    /// Runs `code` as the main program.
    ///
    /// # Errors
    /// Only if the code could not be started; code that fails is a [`Run`] like any other.
    fn run(&mut self, code: &str) -> Result<Run, BoxError>;

    /// The project, for tests that pytest runs. Each program must then start in a fresh copy of it, with the
    /// project's own path in `RULEMEND_PROJECT` and the time limit in `RULEMEND_SECONDS`.
    ///
    /// # Errors
    /// If its files cannot be listed.
    fn files(&self) -> Result<Project, BoxError> {
        Ok(Project::default())
    }

    /// How its runs differ from the user's own.
    fn isolation(&self) -> Isolation {
        Isolation::default()
    }

    /// Runs `code` with some of the [withheld](Isolation::withheld) variables, to find out whether a test needs
    /// them. Only the user's own code is run in this way, and nothing that it prints is kept.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    fn run_with(&mut self, code: &str, _variables: &[String]) -> Result<Run, BoxError> {
        self.run(code)
    }
}

impl<F: FnMut(&str) -> Result<Run, BoxError>> Runner for F {
    fn run(&mut self, code: &str) -> Result<Run, BoxError> {
        self(code)
    }
}

/// How a [`Runner`]'s runs differ from the user's own.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Isolation {
    /// A run can reach nothing outside itself, so it is safe to run tests that the user did not name.
    pub is_confined: bool,
    /// The names of the user's environment variables that a run does not get.
    pub withheld: Vec<String>,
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
