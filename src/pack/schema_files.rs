//! Reads a schema's file, and the files that it refers to.

use std::ffi::OsStr;
use std::path::Path;

use serde_json::Value;

use super::files::{Files, Location};
use crate::schema::Bundle;

/// The error has the line of the fault.
pub(crate) fn parse(file: &Path, text: &str) -> Result<Value, (usize, String)> {
    match file.extension().map(OsStr::to_ascii_lowercase).is_some_and(|kind| kind == "yaml" || kind == "yml")
    {
        true => crate::syntax::emit::from_yaml(text),
        false => serde_json::from_str(text).map_err(|error| (error.line(), error.to_string())),
    }
}

/// A schema that came as a value has no folder, so it can read no file.
pub(super) fn bundle(
    schema: Value,
    file: Option<&Location>,
    files: &mut Files<'_>,
) -> Result<Bundle, String> {
    let Some(file) = file else { return Bundle::gather(schema, None) };
    let mut read = |path: &Path| {
        let other = file.sibling(path);
        let text = files.text(&other);
        let unparsed = |(_, why)| format!("{} does not parse: {why}", files.name(&other));
        match text {
            Ok(text) => Some(parse(other.path(), &text).map_err(unparsed)),
            Err(why) => files.system.is_file(other.path()).then_some(Err(why)),
        }
    };
    Bundle::gather(schema, Some((file.path().file_name().unwrap_or_default().as_ref(), &mut read)))
}
