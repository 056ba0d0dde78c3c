//! Converts the parser's positions, which count characters, to byte offsets.

use saphyr_parser::Marker;

pub(super) struct Offsets<'y> {
    pub yaml: &'y str,
    /// Empty for ASCII, where a character is a byte.
    line_starts: Vec<usize>,
    /// The line, the column and the offset of the latest marker.
    last: (usize, usize, usize),
}

impl<'y> Offsets<'y> {
    pub fn new(yaml: &'y str) -> Self {
        let starts = || [0].into_iter().chain(memchr::memchr_iter(b'\n', yaml.as_bytes()).map(|at| at + 1));
        let line_starts = if yaml.is_ascii() { Vec::new() } else { starts().collect() };
        Self { yaml, line_starts, last: (1, 0, 0) }
    }

    #[inline]
    pub fn of(&mut self, marker: Marker) -> usize {
        if self.line_starts.is_empty() { marker.index().min(self.yaml.len()) } else { self.seek(marker) }
    }

    #[inline(never)]
    fn seek(&mut self, marker: Marker) -> usize {
        let (line, column, offset) = match self.line_starts.get(marker.line().saturating_sub(1)) {
            _ if self.last.0 == marker.line() => self.last,
            Some(start) => (marker.line(), 0, *start),
            None => return self.yaml.len(),
        };
        let (before, after) = self.yaml.split_at(offset);
        let offset = match marker.col().checked_sub(column) {
            Some(ahead) => offset + after.char_indices().nth(ahead).map_or(after.len(), |(at, _)| at),
            None => before.char_indices().nth_back(column - marker.col() - 1).map_or(0, |(at, _)| at),
        };
        self.last = (line, marker.col(), offset);
        offset
    }
}
