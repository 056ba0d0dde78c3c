//! The difference between two texts, for people and for models.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, TextDiff};

/// After this, a diff is still right, only longer than it need be.
const PATIENCE: Duration = Duration::from_secs(2);

/// The runs of lines that are the same in both, and those that differ.
pub(crate) fn changes(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

/// A unified diff. Each side is a name and a text.
pub(crate) fn unified((old_name, old): (&str, &str), (new_name, new): (&str, &str)) -> String {
    TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(old, new)
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}
