//! The rules, prompts and schemas that are built into the binary.

use std::path::Path;

use include_dir::{Dir, include_dir};

static BUNDLED: [(&str, Dir<'_>); 3] = [
    ("rules", include_dir!("$CARGO_MANIFEST_DIR/rules")),
    ("prompts", include_dir!("$CARGO_MANIFEST_DIR/prompts")),
    ("schemas", include_dir!("$CARGO_MANIFEST_DIR/schemas")),
];

pub(crate) fn bundled(path: &Path) -> Option<&'static str> {
    BUNDLED
        .iter()
        .find_map(|(folder, files)| files.get_file(path.strip_prefix(folder).ok()?)?.contents_utf8())
}
