//! Keeps keys out of error texts, in which a server or a command may echo them.

/// A shorter key may be a part of any word.
const SHORTEST_DISTINCT: usize = 8;

#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// Adds a key, or a header's value such as `Bearer KEY`.
    pub fn add(&mut self, value: &str) {
        let forms = [Some(value.trim()), value.split_whitespace().next_back()].into_iter().flatten();
        // Local servers take stand-ins such as `none` or `1`, and errors have those words too.
        let may_be_real = |form: &&str| {
            form.len() >= SHORTEST_DISTINCT || form.len() > 3 && form.contains(|c: char| c.is_ascii_digit())
        };
        self.0.extend(forms.filter(may_be_real).map(Into::into));
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    pub fn hide_in(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, secret| {
            let (mut hidden, mut from) = (String::new(), 0);
            for (at, _) in text.match_indices(secret) {
                let end = at + secret.len();
                let is_in_word = text[..at].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= SHORTEST_DISTINCT || !is_in_word {
                    hidden.extend([&text[from..at], "[key]"]);
                    from = end;
                }
            }
            hidden + &text[from..]
        })
    }
}
