//! What a reply says, with its calls and its reasoning cut out. The result is the same however it is divided.

use super::is_separator;

#[derive(Default)]
pub(crate) struct Text {
    said: String,
    /// White space that counts only if more is said, or if nothing is cut after it.
    blanks: String,
    /// What has followed the last cut, as long as it only separates.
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
