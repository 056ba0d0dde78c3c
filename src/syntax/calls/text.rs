//! Builds a reply's text without its calls and its reasoning. Any division into pieces gives the same text.

use super::is_separator;

#[derive(Default)]
pub(crate) struct Text {
    said: String,
    /// Trailing white space. It is dropped if the text ends with a cut.
    blanks: String,
    /// The blanks and commas since the last cut, or `None` once words have followed it.
    gap: Option<String>,
}

impl Text {
    pub fn keep(&mut self, piece: &str) {
        if let Some(gap) = self.gap.as_mut().filter(|_| piece.chars().all(is_separator)) {
            return gap.push_str(piece);
        }
        let words = piece.trim_end();
        if !words.is_empty() {
            let (gap, is_first) = (self.gap.take(), self.said.is_empty());
            self.said.extend([&std::mem::take(&mut self.blanks), gap.as_deref().unwrap_or_default(), words]);
            if is_first && gap.is_some() {
                self.said = self.said.trim_start().into();
            }
        }
        self.blanks.push_str(&piece[words.len()..]);
    }

    pub fn cut(&mut self) {
        self.gap = Some(String::new());
    }

    /// A start of what [`finish`](Self::finish) will give.
    pub fn so_far(&self) -> &str {
        &self.said
    }

    pub fn finish(self) -> String {
        if self.gap.is_some() { self.said } else { self.said + &self.blanks }
    }
}
