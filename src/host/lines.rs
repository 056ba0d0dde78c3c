//! Reads a file of JSON lines, or a stream of them, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::files::{cannot, open};
use crate::report::Error;
use crate::support::text::decode;

pub(crate) const BATCH_BYTES: usize = 64 * 1024;

/// Reads lines in batches: one that it may have to wait for, and those that have arrived with it.
pub(crate) struct Lines {
    source: BufReader<Box<dyn Read + Send>>,
    longest: usize,
    pub batches: usize,
}

impl Lines {
    /// `largest_text` is the most that a line's text may be before JSON escapes it.
    pub fn open(path: &Path, largest_text: usize) -> Result<Self, Error> {
        let mut source = BufReader::with_capacity(BATCH_BYTES, open(path)?);
        let unreadable = |error| cannot("read", path, &error);
        match source.fill_buf().map_err(unreadable)? {
            [0xEF, 0xBB, 0xBF, ..] => source.consume(3),
            // UTF-16 is a file that someone saved, not a stream, so it may be read whole.
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
                let mut bytes = Vec::new();
                source.read_to_end(&mut bytes).map_err(unreadable)?;
                let text = decode(bytes).map_err(|why| unreadable(io::Error::other(why)))?;
                source = BufReader::with_capacity(BATCH_BYTES, Box::new(io::Cursor::new(text)));
            }
            _ => {}
        }
        Ok(Self { source, longest: largest_text.saturating_mul(6).saturating_add(BATCH_BYTES), batches: 0 })
    }

    /// Fills `batch`; it is empty at the end. Returns whether it is only the start of one overlong line.
    pub fn next_batch(&mut self, batch: &mut Vec<u8>) -> io::Result<bool> {
        batch.clear();
        batch.shrink_to(4 * BATCH_BYTES);
        if self.source.by_ref().take(self.longest as u64).read_until(b'\n', batch)? == self.longest
            && !batch.ends_with(b"\n")
        {
            batch.truncate(BATCH_BYTES);
            return self.source.skip_until(b'\n').map(|_| true);
        }
        let whole_lines = memchr::memrchr(b'\n', self.source.buffer()).map_or(0, |last| last + 1);
        batch.extend_from_slice(&self.source.buffer()[..whole_lines]);
        self.source.consume(whole_lines);
        Ok(false)
    }
}

pub(crate) fn lines_of(batch: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', batch).chain([batch.len()]);
    ends.map(move |end| &batch[std::mem::replace(&mut start, end + 1).min(end)..end])
        .filter(|line| !line.trim_ascii().is_empty())
}
