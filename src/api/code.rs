//! The guard and the loop for code, and the files that come of a job.

use std::path::Path;
use std::sync::Arc;

use super::Pack;
use crate::code::guard::{FileContext, Verdict};
#[cfg(feature = "cli")]
pub(crate) use crate::code::project::{LONE_FILE, declared_as_utf8};
use crate::code::project::{Patch, Project, Version};
use crate::host::clock;
#[cfg(feature = "cli")]
pub(crate) use crate::loops::refine::DOUBTS;
use crate::loops::refine::{Refine, RefineReport};
use crate::report::Error;
use crate::support::text::tidy;
use crate::syntax::{SplitReply, split_by};

impl Pack {
    /// Checks a patch against the original file, without running either.
    ///
    /// ```
    /// let original = "def half(x):\n    return x * 2\n\nif __name__ == '__main__':\n    assert half(8) == 4\n";
    /// let verdict = rulemend::Pack::load("python-tools")?.guard(original, &original.replace("== 4", "== 16"))?;
    /// assert_eq!(verdict.problems[0].code, "test-changed");
    /// # Ok::<(), rulemend::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::WrongPack`] if the pack is for documents.
    pub fn guard(&self, original: &str, patched: &str) -> Result<Verdict, Error> {
        Ok(self.current().for_code()?.guard(original, patched, FileContext::default()))
    }

    /// Starts a job that repairs `code`, a Python file meant to do `task`.
    pub fn refine<'a>(&self, task: &'a str, code: &'a str) -> Refine<'a> {
        self.job(task, Some(code))
    }

    /// Starts a job that repairs the runner's [project](crate::Sandbox::project), until pytest passes on `tests`.
    /// Each is a path from the project's root, or a node id.
    pub fn refine_project<'a>(
        &self,
        task: &'a str,
        tests: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Refine<'a> {
        self.job(task, None).tests(tests)
    }

    fn job<'a>(&self, task: &'a str, code: Option<&'a str>) -> Refine<'a> {
        let parts = self.current();
        Refine::new(Arc::clone(&parts.code), parts.for_code().err(), task, code, clock::sleep)
    }

    /// [`split_reply`](crate::split_reply) with the pack's own marks of reasoning.
    pub(crate) fn split_reply(&self, reply: &str) -> SplitReply {
        split_by(&self.current().code.vocabulary.marks, reply)
    }
}

/// The patch of a finished job, for the project that the job was given.
pub(crate) struct Changes<'p> {
    project: &'p Project,
    patch: Patch,
}

impl<'p> Changes<'p> {
    pub fn new(project: &'p Project, report: &RefineReport) -> Self {
        let texts = report.files.iter().map(|(path, text)| (path.clone(), tidy(text).into_owned()));
        Self { project, patch: Patch::of_texts(texts) }
    }

    /// The new bytes of each file, in the encoding that it had.
    pub fn bytes(&self) -> Result<Vec<(&str, Vec<u8>)>, Error> {
        self.version().bytes().map_err(Error::Input)
    }

    /// The bytes that a file had, or `None` if it is new.
    pub fn old_bytes(&self, path: &str) -> Option<&[u8]> {
        Some(&self.project.file(path)?.ok()?.saved)
    }

    pub fn git_diff(&self) -> Result<Vec<u8>, Error> {
        self.version().git_diff().map_err(Error::Input)
    }

    fn version(&self) -> Version<'_> {
        Version { project: self.project, patch: &self.patch }
    }
}
