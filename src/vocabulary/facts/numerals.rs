//! Digits with separators, where a point or a comma may mark the decimals or group the thousands.

const SEPARATORS: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’', '_'];

/// One way to read a text such as `1.234,50`.
pub(crate) struct Numeral<'t> {
    whole: &'t str,
    pub decimals: &'t str,
    /// What groups the thousands.
    pub separator: Option<char>,
    /// What marks the decimals.
    pub point: Option<char>,
    /// It has groups of two digits, as `1,23,456` does in India.
    pub has_pairs: bool,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'t> Numeral<'t> {
    fn read(text: &'t str, point: Option<char>) -> Option<Self> {
        let (whole, decimals) = match point {
            Some(point) => text.split_once(point).filter(|(_, decimals)| is_digits(decimals))?,
            None => (text, ""),
        };
        let separator = whole.chars().find(|c| SEPARATORS.contains(c));
        let mut groups = whole.split(separator.unwrap_or(','));
        let (first, last) = (groups.next()?, groups.next_back());
        let is_middle = |group: &str| {
            is_digits(group) && (group.len() == 3 || group.len() == 2 && separator == Some(','))
        };
        let is_first = first.len() <= 3 && !first.starts_with('0');
        let is_last = |group: &str| group.len() == 3 && is_digits(group);
        let is_grouped = |last| is_first && is_last(last) && groups.clone().all(is_middle);
        let has_pairs = groups.clone().any(|group| group.len() == 2);
        let is_valid = is_digits(first) && last.is_none_or(is_grouped);
        is_valid.then_some(Self { whole, decimals, separator, point, has_pairs })
    }

    /// As JSON writes it: `1234.50`.
    pub fn plain(&self) -> String {
        let whole = self.whole.replace(SEPARATORS, "");
        if self.decimals.is_empty() { whole } else { format!("{whole}.{}", self.decimals) }
    }
}

/// Every reading of a text with no sign. The English one comes first: 1.25 and then 1250 for `1.250`.
pub(crate) fn readings(text: &str) -> impl Iterator<Item = Numeral<'_>> {
    [Some('.'), None, Some(',')].into_iter().filter_map(|point| Numeral::read(text, point))
}

/// Whether it has two readings, as `12.500` and `12,500` have.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    readings(text).count() > 1
}
