//! Windows paths, whose backslashes a writer may have left unescaped.

use super::signs::{BackslashRun, is_in_name, runs};

/// Whether a relative path can start with `name`: `%TEMP%`, `.`, or two letters or more.
fn is_head(name: &str) -> bool {
    let is_variable = name.len() > 2 && name.starts_with('%') && name.ends_with('%');
    is_variable || matches!(name, "." | "~") || name.len() > 1 && name.chars().all(is_in_name)
}

fn is_name(name: &str) -> bool {
    name.len() > 2 && name.chars().all(is_in_name)
}

/// Whether all of `text` is a path such as `docs\data\notes`.
pub(super) fn is_relative(text: &str) -> bool {
    text.split_once('\\').is_some_and(|(head, tail)| is_head(head) && tail.split('\\').all(is_name))
}

/// Whether all of `text` is a path such as `C:\Program Files\new`.
pub(super) fn is_absolute(text: &str) -> bool {
    let is_name = |name: &str| name.len() > 1 && !name.contains([':', '?', '"', '<', '>', '|', '\n']);
    runs(text).next().is_some_and(|first| first.before.len() == 2 && first.drive().is_some())
        && text[3..].split('\\').all(is_name)
}

/// The first backslash of `Saved to C:\new`: a text whose only backslashes are in a last word that has a drive.
pub(super) fn ends_in_path(text: &str) -> Option<BackslashRun<'_>> {
    let first = runs(text).next()?;
    let has_drive = [" C:", " D:"].iter().any(|drive| first.before.ends_with(drive));
    (has_drive && first.starts_word() && first.after.split('\\').all(is_name)).then_some(first)
}

/// In a text of one line, the `\t` or `\f` of a word such as `logs\today.txt`, `.\tools` or `src\forms`.
///
/// Names with no extension may be the columns of a table, and those with only `\n` between them its rows.
pub(super) fn tab_in_path(text: &str) -> Option<BackslashRun<'_>> {
    let is_tab = |run: &BackslashRun<'_>| run.after.starts_with(['t', 'f']) && run.starts_word();
    runs(text).find(is_tab)?;
    let mut words = text.split([' ', '\'']).filter(|word| word.contains('\\'));
    let is_path = |word: &str| {
        let (folders, file) = word.rsplit_once('\\').unwrap_or_default();
        let has_extension =
            file.rsplit_once('.').is_some_and(|(_, kind)| kind.starts_with(char::is_alphabetic));
        let is_no_row = word.starts_with(['.', '~', '%']) || word == text && word.contains("\\f");
        is_relative(word) && (is_no_row || has_extension && !folders.contains('.'))
    };
    words.all(is_path).then(|| runs(text).find(is_tab))?
}
