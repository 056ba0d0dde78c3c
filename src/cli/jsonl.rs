//! `--jsonl`: a report for each line, in order, on every core, without waiting for the next line.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::args::BatchArgs;
use super::{Exit, Stop};
use crate::report::Code;

const BATCH_BYTES: usize = 64 * 1024;

/// Reads lines in batches: one that it may have to wait for, and those that have arrived with it.
pub(super) struct Lines {
    source: BufReader<Box<dyn Read + Send>>,
    longest: usize,
    batches: usize,
}

impl Lines {
    /// `largest_text` is the most that a line's text may be before JSON escapes it.
    pub fn open(path: &Path, largest_text: usize) -> Result<Self, Stop> {
        let mut source = BufReader::with_capacity(BATCH_BYTES, super::io::open(path)?);
        let unreadable = |error| super::io::cannot("read", path, &error);
        match source.fill_buf().map_err(unreadable)? {
            [0xEF, 0xBB, 0xBF, ..] => source.consume(3),
            // UTF-16 is a file that someone saved, not a stream, so it may be read whole.
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
                let mut bytes = Vec::new();
                source.read_to_end(&mut bytes).map_err(unreadable)?;
                let text = crate::support::text::decode(bytes)
                    .map_err(|why| format!("cannot read {}: {why}", super::io::name_of(path)))?;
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

pub(super) fn lines_of(batch: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', batch).chain([batch.len()]);
    ends.map(move |end| &batch[std::mem::replace(&mut start, end + 1).min(end)..end])
        .filter(|line| !line.trim_ascii().is_empty())
}

/// What a command does with one line.
pub(super) trait Answerer: Sync {
    type Line<'l>: Deserialize<'l>;
    type Report: Serialize;

    /// The line's id, its report, and whether it is usable.
    fn answer<'l>(&self, line: Self::Line<'l>) -> (Option<&'l RawValue>, Self::Report, bool);

    fn refuse(&self, code: Code, message: String) -> Self::Report;
}

/// The id of a line that is at fault after it.
fn leading_id(line: &[u8]) -> Option<Box<RawValue>> {
    #[derive(Deserialize)]
    struct OnlyId {
        id: Option<Box<RawValue>>,
    }
    let first_member = || {
        let value = line
            .trim_ascii_start()
            .strip_prefix(b"{")?
            .trim_ascii_start()
            .strip_prefix(b"\"id\"")?
            .trim_ascii_start()
            .strip_prefix(b":")?;
        serde_json::Deserializer::from_slice(value).into_iter().next()?.ok()
    };
    serde_json::from_slice::<OnlyId>(line)
        .ok()
        .filter(|_| line.trim_ascii_start().starts_with(b"{"))
        .map_or_else(first_member, |line| line.id)
}

fn answer_line<A: Answerer>(answerer: &A, line: &[u8], is_overlong: bool, output: &mut Vec<u8>) -> bool {
    let parsed = match line.trim_ascii_start() {
        _ if is_overlong => Err((
            Code::Limit,
            "the line is far larger than the limit on its text (`reply_bytes`, `source_bytes`)".into(),
        )),
        [b'{', ..] => serde_json::from_slice(line)
            .map_err(|error| (Code::BadLine, format!("the line is not a valid request: {error}"))),
        _ => Err((Code::BadLine, "the line is not a JSON object".to_owned())),
    };
    let found_id = parsed.is_err().then(|| leading_id(line)).flatten();
    let (id, report, is_usable) = match parsed {
        Ok(line) => answerer.answer(line),
        Err((code, message)) => (found_id.as_deref(), answerer.refuse(code, message), false),
    };
    output.extend_from_slice(b"{\"id\":");
    output.extend_from_slice(id.map_or("null", RawValue::get).as_bytes());
    // The report's own opening brace becomes the comma after the id.
    let brace = output.len();
    if serde_json::to_writer(&mut *output, &report).is_ok() {
        output[brace] = b',';
    }
    output.push(b'\n');
    is_usable
}

/// Answers that are done before their turn.
#[derive(Default)]
struct Queue {
    next: usize,
    early: BTreeMap<usize, Vec<u8>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn run(
    path: &Path,
    args: &BatchArgs,
    largest_text: usize,
    answerer: &impl Answerer,
) -> Result<Exit, Stop> {
    let jobs =
        args.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, Into::into), usize::from);
    let (lines, queue, moved_on) =
        (Mutex::new(Lines::open(path, largest_text)?), Mutex::new(Queue::default()), Condvar::new());
    let work = || -> Result<Exit, Stop> {
        let (mut batch, mut exit) = (Vec::new(), Exit::Usable);
        loop {
            let mut source = locked(&lines);
            let is_overlong =
                source.next_batch(&mut batch).map_err(|error| super::io::cannot("read", path, &error))?;
            let number = source.batches;
            source.batches += 1;
            drop(source);
            if batch.is_empty() {
                return Ok(exit);
            }
            let mut output = Vec::with_capacity(batch.len().min(BATCH_BYTES) * 3);
            for line in lines_of(&batch) {
                exit = exit.max(Exit::usable_if(answer_line(answerer, line, is_overlong, &mut output)));
            }
            let is_too_far_ahead = |queue: &mut Queue| number >= queue.next + 4 * jobs;
            let mut queue =
                moved_on.wait_while(locked(&queue), is_too_far_ahead).unwrap_or_else(PoisonError::into_inner);
            let Queue { next, early } = &mut *queue;
            early.insert(number, output);
            while let Some(output) = early.remove(next) {
                super::io::stream(&output)?;
                *next += 1;
            }
            moved_on.notify_all();
        }
    };
    // Another thread may be waiting for input that never comes, so a fault ends the process from here.
    let work_or_exit = || work().unwrap_or_else(|stop| std::process::exit(stop.report() as i32));
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..jobs)
            .filter_map(|_| {
                std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work_or_exit).ok()
            })
            .collect();
        let own = work_or_exit();
        Ok(helpers.into_iter().map(|helper| helper.join().unwrap_or(Exit::Fault)).fold(own, Exit::max))
    })
}
