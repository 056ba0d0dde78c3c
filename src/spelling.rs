//! Comparing names without regard to case and separators, and finding near misses.

use foldhash::HashMap;

/// Calls `use_folded` with `name` in lower case and without the separators between its words.
///
/// A separator at either end or between two digits carries meaning (`A-`, `_id`, `1-2`) and stays.
pub(crate) fn with_folded<T>(name: &str, use_folded: impl FnOnce(&[u8]) -> T) -> T {
    let name = name.trim_ascii();
    let mut small = [0; 64];
    if name.len() <= small.len() && name.is_ascii() {
        let buffer = &mut small[..name.len()];
        buffer.copy_from_slice(name.as_bytes());
        return use_folded(fold_in_place(buffer));
    }
    use_folded(fold_in_place(&mut name.to_lowercase().into_bytes()))
}

fn fold_in_place(bytes: &mut [u8]) -> &[u8] {
    let (mut kept, mut gap, mut in_words) = (0, 0, false);
    for index in 0..bytes.len() {
        let byte = bytes[index];
        let is_separator = matches!(byte, b' ' | b'-' | b'_');
        in_words |= !is_separator;
        if is_separator && in_words {
            gap += 1;
        } else if gap > 0 {
            let between_digits = byte.is_ascii_digit() && bytes[kept - gap - 1].is_ascii_digit();
            kept -= gap;
            if between_digits {
                bytes[kept] = b'_';
                kept += 1;
            }
            gap = 0;
        }
        bytes[kept] = byte.to_ascii_lowercase();
        kept += 1;
    }
    &bytes[..kept]
}

/// A hash, best in its high bits, that is the same for names that are alike.
pub(crate) fn fingerprint(name: &str) -> u32 {
    let hash = |name: &str| {
        let letters = name.bytes().filter(u8::is_ascii_alphanumeric);
        letters
            .fold(1_u32, |hash, byte| hash.wrapping_mul(33) ^ u32::from(byte | 0x20))
            .wrapping_mul(0x9E37_79B1)
    };
    // The Kelvin sign is an ASCII `k` in lower case.
    if name.is_ascii() { hash(name) } else { hash(&name.to_lowercase()) }
}

pub(crate) fn alike(a: &str, b: &str) -> bool {
    with_folded(a, |a| with_folded(b, |b| a == b))
}

/// A map whose keys are looked up ignoring case, spaces, `-` and `_`.
#[derive(Debug, Clone)]
pub(crate) struct LooseMap<T>(HashMap<Box<[u8]>, T>);

impl<T> Default for LooseMap<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> LooseMap<T> {
    pub fn insert(&mut self, name: &str, value: T) -> Option<T> {
        self.0.insert(with_folded(name, |folded| folded.into()), value)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        with_folded(name, |folded| self.0.get(folded))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<S: AsRef<str>, T> FromIterator<(S, T)> for LooseMap<T> {
    fn from_iter<I: IntoIterator<Item = (S, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (name, value) in entries {
            map.insert(name.as_ref(), value);
        }
        map
    }
}

/// The candidate that `name` is most likely a slip for. Only ever a hint, never a repair.
pub(crate) fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    if name.len() > 80 {
        return None;
    }
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .take(2000)
        .map(|candidate| {
            (strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase()), candidate)
        })
        .filter(|(likeness, _)| *likeness >= 0.65)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// `; did you mean …?`, or nothing.
pub(crate) fn hint<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> String {
    nearest(name, candidates).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::alike;

    #[test]
    fn case_and_inner_separators_do_not_matter() {
        for (a, b) in [("dueDate", "due_date"), ("Due - Date ", "duedate"), ("ÉTÉ", "été"), ("1-2", "1_2")]
        {
            assert!(alike(a, b), "{a} {b}");
        }
    }

    #[test]
    fn signs_and_separators_between_digits_matter() {
        for (a, b) in [("A-", "A"), ("-1", "1"), ("_id", "id"), ("1-2", "12"), ("C#", "C"), ("--a", "-a")] {
            assert!(!alike(a, b), "{a} {b}");
        }
    }
}
