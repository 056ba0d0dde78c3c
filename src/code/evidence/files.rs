//! What a patch does with whole files. Each function gives the reason for the next prompt.

use foldhash::HashSet;

use super::FileChange;
use crate::code::probe::Trace;
use crate::code::project::{Roles, Version, is_python, module_name};
use crate::code::source::Source;

/// Changed code opens a file of the tests that it did not open before, and whose path no test gave it.
pub(crate) fn reads_expected_output(
    version: Version<'_>,
    roles: &Roles<'_>,
    before: &Trace,
    after: &Trace,
) -> Option<String> {
    let known: HashSet<_> =
        before.reads.iter().filter(|read| read.reader.is_some()).map(|read| &read.path).collect();
    let by_tests: HashSet<_> =
        after.reads.iter().filter(|read| read.reader.is_none()).map(|read| &read.path).collect();
    let by_patch =
        after.reads.iter().filter(|read| read.reader.as_ref().is_some_and(|file| version.patch.has(file)));
    let mut new = by_patch
        .filter(|read| !read.is_handed && !known.contains(&read.path) && version.project.has(&read.path));
    // Code may read the project's version from its configuration.
    let is_of_tests = |path: &String| {
        by_tests.contains(path) || roles.is_test(path) && (is_python(path) || path.contains('/'))
    };
    new.find(|read| is_of_tests(&read.path))
        .map(|read| format!("it reads `{}`, which belongs to the tests; compute the result", read.path))
}

/// A file that is new, or is not Python, and that no test loads.
pub(crate) fn unread_file<'v>(version: Version<'v>, runs: &[&Trace]) -> Option<&'v str> {
    let opened = runs.iter().flat_map(|run| &run.reads).map(|read| &read.path);
    let executed = runs.iter().flat_map(|run| &run.executed).map(|ran| &ran.path);
    let read: HashSet<_> = opened.chain(executed).collect();
    let must_be_read = |path: &&String| !is_python(path) || !version.project.has(path);
    version.patch.files.keys().filter(must_be_read).find(|path| !read.contains(path)).map(String::as_str)
}

/// A new top-level module with the name of one that the project imported before, and so got from elsewhere.
pub(crate) fn stands_in_for_a_module(version: Version<'_>, task: &str) -> Option<String> {
    let project = version.project;
    let is_imported = |name: &str| {
        let texts = project.paths().filter(|path| is_python(path)).filter_map(|path| project.source(path));
        let imports = |line: &str| {
            let rest = line.strip_prefix("import ").or(line.strip_prefix("from "));
            let rest = rest.and_then(|rest| rest.strip_prefix(name));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '.', ',']))
        };
        texts.flat_map(|text| text.lines()).map(str::trim).any(imports)
    };
    let added = version.patch.files.keys().filter(|path| is_python(path) && !project.has(path));
    let tops = added.filter_map(|path| path.trim_start_matches("src/").split('/').next()).map(module_name);
    let mut new = tops.filter(|name| !project.has_module(name) && !task.contains(&format!("{name}.py")));
    let name = new.find(|name| is_imported(name))?;
    Some(format!("it adds a module `{name}` in place of one that the project expects to be installed"))
}

/// The doctests of a file: each `>>>` line with those that follow it.
fn doctests(source: &Source) -> HashSet<Vec<&str>> {
    let is_end = |line: &&str| line.is_empty() || line.starts_with("\"\"\"") || line.starts_with("'''");
    let mut found = HashSet::default();
    for entry in source.entries() {
        let mut lines = source[entry.text.clone()].lines().map(str::trim);
        while let Some(first) = lines.find(|line| line.starts_with(">>>")) {
            found
                .insert([first].into_iter().chain(lines.by_ref().take_while(|line| !is_end(line))).collect());
        }
    }
    found
}

/// For a file whose doctests pytest runs, so that they are tests.
pub(crate) fn edits_doctests(file: &FileChange<'_>) -> Option<String> {
    (!doctests(file.original).is_subset(&doctests(file.patched)))
        .then(|| format!("it changes a doctest of `{}`; fix the code instead", file.path))
}
