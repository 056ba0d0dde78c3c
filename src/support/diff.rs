//! The difference between two texts, for people and for models.

use std::time::Duration;

use similar::{DiffOp, TextDiff};

/// After this, a diff is still right, only longer than it need be.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// The runs of lines that are the same in both, and those that differ.
pub(crate) fn changes(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    TextDiff::configure().timeout(TIME_LIMIT).diff_slices(old, new).ops().to_vec()
}

/// A unified diff. Each side is a name and a text.
pub(crate) fn unified((old_name, old): (&str, &str), (new_name, new): (&str, &str)) -> String {
    let diff = TextDiff::configure().timeout(TIME_LIMIT).diff_lines(old, new);
    diff.unified_diff().header(old_name, new_name).to_string()
}

/// One file's part of a patch for `git apply`. `old` is `None` for a new file.
pub(crate) fn for_git(path: &str, old: Option<&[u8]>, new: &[u8]) -> Vec<u8> {
    if old.is_none() && new.is_empty() {
        return format!("diff --git a/{path} b/{path}\nnew file mode 100644\n").into();
    }
    // Each byte stands as one character, whatever the encoding. For git, only `\n` ends a line.
    const RETURN: char = '\u{100}';
    let widened = |bytes: &[u8]| {
        String::from_iter(bytes.iter().map(|byte| if *byte == b'\r' { RETURN } else { char::from(*byte) }))
    };
    // A tab ends a name that has spaces.
    let name =
        |side| widened(format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" }).as_bytes());
    let old_name = old.map_or("/dev/null".into(), |_| name("a"));
    let diff = unified((&old_name, &widened(old.unwrap_or_default())), (&name("b"), &widened(new)));
    diff.chars().map(|letter| u8::try_from(letter).unwrap_or(b'\r')).collect()
}
