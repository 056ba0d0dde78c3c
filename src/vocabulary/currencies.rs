//! The signs and codes that stand beside an amount of money.

use foldhash::HashMap;

use super::VocabularySpec;

/// For each sign or code in lower case, the currencies that it may stand for.
pub(crate) struct Currencies(HashMap<String, Vec<String>>);

impl Currencies {
    pub(super) fn of(specs: &[&VocabularySpec]) -> Self {
        let mut all = HashMap::<_, Vec<_>>::default();
        for (sign, codes) in specs.iter().flat_map(|spec| &spec.currencies) {
            all.entry(sign.to_lowercase()).or_default().extend(codes.iter().cloned());
            all.extend(codes.iter().map(|code| (code.to_lowercase(), vec![code.clone()])));
        }
        Self(all)
    }

    pub fn get(&self, mark: &str) -> Option<&[String]> {
        let find = |mark: &str| self.0.get(mark).map(Vec::as_slice);
        match mark.len() {
            9.. => None,
            // Every word of a source is looked up, and most need no copy.
            _ if mark.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) => find(mark),
            _ => find(&mark.to_lowercase()),
        }
    }

    /// An amount without the one sign or code that stands before or after it, and what that may stand for.
    pub fn split(&self, text: &str) -> Option<(String, &[String])> {
        let (minus, text) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
        let start = text.find(|first: char| first.is_ascii_digit() || matches!(first, '-' | '.'))?;
        let end = text.rfind(|last: char| last.is_ascii_digit()).filter(|last| *last >= start)? + 1;
        match (text[..start].trim(), text[end..].trim()) {
            (mark, "") | ("", mark) => Some(([minus, &text[start..end]].concat(), self.get(mark)?)),
            _ => None,
        }
    }
}
