//! Faults in the files that users write, and the excerpts that point at them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::rule_file::RuleFile;
use super::spelling::nearest;
use super::text::{clip, line_end};

/// One fault in a pack. It displays as an excerpt of the file with the value underlined.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{excerpt}")]
#[non_exhaustive]
pub struct Fault {
    /// The file at fault.
    pub file: String,
    /// The line in it, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub message: String,
    excerpt: String,
}

/// More would not be read, and each costs a pass over its file.
const MOST_FAULTS: usize = 100;

#[derive(Default)]
pub(crate) struct Faults(pub Vec<Fault>);

impl Faults {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_FAULTS
    }

    pub fn add_unplaced(&mut self, file: &dyn ToString, message: String) {
        let excerpt = format!("error: {message}");
        self.0.push(Fault { file: file.to_string(), line: None, message, excerpt });
    }

    pub fn add(&mut self, file: &str, text: &str, span: Range<usize>, message: &str) {
        let start = text.floor_char_boundary(span.start);
        let end = text.floor_char_boundary(span.end.min(line_end(text, start))).max(start);
        let (file, message) = (file.to_owned(), clip(message, 600).into_owned());
        let (title, label) = match message.split_once("; did you mean") {
            Some((title, near)) => (title, Some(format!("did you mean{near}"))),
            None => (&*message, None),
        };
        let underline = AnnotationKind::Primary.span(start..end).label(label);
        let snippet = Snippet::source(text).path(&file).annotation(underline);
        let excerpt = Renderer::plain().render(&[Level::ERROR.primary_title(title).element(snippet)]);
        let line = Some(text[..start].matches('\n').count() + 1);
        self.0.push(Fault { file, line, message, excerpt });
    }

    pub fn add_on_line(&mut self, file: &str, text: &str, line: usize, message: &str) {
        let start = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        self.add(file, text, start..text.len(), message);
    }

    pub fn add_in(&mut self, file: &RuleFile, keys: &[&str], fault: impl Into<Invalid>) {
        let fault = fault.into();
        if !self.is_full() {
            let keys: Vec<_> = keys.iter().copied().chain(fault.keys.iter().map(String::as_str)).collect();
            let word = fault.word.and_then(|word| file.span_of_word(&keys, &word));
            self.add(&file.name, &file.text, word.unwrap_or_else(|| file.span_of(&keys)), &fault.message);
        }
    }
}

/// A fault in a section of a rule file, and the TOML keys that lead to the value at fault.
#[derive(Debug, PartialEq)]
pub(crate) struct Invalid {
    pub keys: Vec<String>,
    pub message: String,
    /// What to underline in that value, if it is there.
    pub word: Option<String>,
}

impl Invalid {
    pub fn about(word: &str, message: String) -> Self {
        Self { word: Some(word.into()), ..message.into() }
    }
}

impl<M: Into<String>> From<M> for Invalid {
    fn from(message: M) -> Self {
        Self { keys: Vec::new(), message: message.into(), word: None }
    }
}

pub(crate) trait At<T> {
    /// Places a fault under `key`.
    fn at(self, key: &str) -> Result<T, Invalid>;
}

impl<T, E: Into<Invalid>> At<T> for Result<T, E> {
    fn at(self, key: &str) -> Result<T, Invalid> {
        self.map_err(Into::into).map_err(|mut fault: Invalid| {
            fault.keys.insert(0, key.into());
            fault
        })
    }
}

/// The fault that the TOML parser found in the file `name`.
pub(crate) fn toml_fault(name: &str, text: &str, error: &toml::de::Error) -> Vec<Fault> {
    let mut faults = Faults::default();
    faults.add(name, text, error.span().unwrap_or(0..0), &with_hint(error.message()));
    faults.0
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" around the nearest name.
pub(crate) fn with_hint(message: &str) -> String {
    let message = message.trim().replacen("unknown field", "unknown key", 1);
    let message = message.replacen("missing field", "missing key", 1);
    let message = message.replacen("unknown variant", "unknown value", 1);
    let mut names = message.split('`').skip(1).step_by(2);
    match (names.next(), message.split_once(", expected")) {
        (Some(unknown), Some((head, _))) if message.starts_with("unknown") => nearest(unknown, names)
            .map_or_else(|| message.clone(), |near| format!("{head}; did you mean `{near}`?")),
        _ => message,
    }
}
