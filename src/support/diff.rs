//! The difference between two texts, for people and for models.

use std::time::Duration;

use similar::TextDiff;

/// After this, a diff is still right, only longer than it need be.
const PATIENCE: Duration = Duration::from_secs(2);

/// A unified diff. Each side is a name and a text.
pub(crate) fn unified((old_name, old): (&str, &str), (new_name, new): (&str, &str)) -> String {
    TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(old, new)
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}
