//! insta's snapshot files: a YAML header between two `---` lines, then the text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) const FOLDER: &str = "snapshots";

pub(super) fn accepted(name: &str) -> PathBuf {
    Path::new(FOLDER).join(format!("{name}.snap"))
}

pub(super) fn pending(name: &str) -> PathBuf {
    Path::new(FOLDER).join(format!("{name}.snap.new"))
}

/// The header's lines, and the text as insta compares it.
fn split(file: &str) -> (&str, &str) {
    let Some(rest) = file.strip_prefix("---\n") else { return ("", file) };
    rest.split_once("\n---\n").or_else(|| Some((rest.strip_suffix("\n---")?, ""))).unwrap_or(("", file))
}

pub(super) fn text_of(file: &str) -> String {
    comparable(split(file).1)
}

pub(super) fn comparable(text: &str) -> String {
    format!("{}\n", crate::support::text::tidy(text).trim_start_matches('\n').trim_end())
}

/// Keeps the header of the snapshot that it is to replace, so that accepting changes only the text.
pub(super) fn render(text: &str, old_file: Option<&str>) -> String {
    let header = old_file.map(|file| split(file).0).filter(|header| !header.is_empty());
    let header = header.unwrap_or("source: tests/cases.rs");
    // insta notes the line of the assertion in a pending file only.
    let header: Vec<_> = header.lines().filter(|line| !line.starts_with("assertion_line:")).collect();
    format!("---\n{}\n---\n{}", header.join("\n"), comparable(text))
}

/// The rules that a report's snapshot lists, outside its document.
pub(crate) fn fired_in(text: &str) -> BTreeSet<&str> {
    let mut section = "";
    let in_lists = text.lines().filter(|line| {
        section = if line.starts_with(char::is_alphabetic) { line } else { section };
        matches!(section, "changes:" | "problems:" | "warnings:")
    });
    let rules =
        in_lists.filter_map(|line| line.strip_prefix("  - rule: ").or(line.strip_prefix("    rule: ")));
    rules.filter(|rule| !rule.ends_with(':')).map(|rule| rule.trim_matches('\'')).collect()
}
