//! `--jsonl`: a report for each line, in order, on every core, without waiting for the next line.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::flags::BatchArgs;
use super::{Exit, Stop};
use crate::Problem;
use crate::api::Code;
use crate::host::files::cannot;
use crate::host::lines::{BATCH_BYTES, Lines, lines_of};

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
    let members = line.trim_ascii_start().strip_prefix(b"{")?.trim_ascii_start();
    if let Ok(OnlyId { id }) = serde_json::from_slice(line) {
        return id;
    }
    let value = members.strip_prefix(b"\"id\"")?.trim_ascii_start().strip_prefix(b":")?;
    serde_json::Deserializer::from_slice(value).into_iter().next()?.ok()
}

fn record(id: Option<&RawValue>, report: &impl Serialize, output: &mut Vec<u8>) {
    output.extend_from_slice(b"{\"id\":");
    output.extend_from_slice(id.map_or("null", RawValue::get).as_bytes());
    // The report's own opening brace becomes the comma after the id.
    let brace = output.len();
    if serde_json::to_writer(&mut *output, report).is_ok() {
        output[brace] = b',';
    }
    output.push(b'\n');
}

fn answer_line<A: Answerer>(answerer: &A, line: &[u8], is_overlong: bool, output: &mut Vec<u8>) -> Exit {
    const TOO_LONG: &str =
        "the line is far larger than the limit on its text (`reply_bytes`, `source_bytes`)";
    let parsed = match line.trim_ascii_start() {
        _ if is_overlong => Err((Code::Limit, TOO_LONG.into())),
        [b'{', ..] => serde_json::from_slice(line)
            .map_err(|error| (Code::BadLine, format!("the line is not a valid request: {error}"))),
        _ => Err((Code::BadLine, "the line is not a JSON object".to_owned())),
    };
    let found_id = parsed.is_err().then(|| leading_id(line)).flatten();
    let (id, report, is_usable) = match parsed {
        Ok(line) => answerer.answer(line),
        Err((code, message)) => (found_id.as_deref(), answerer.refuse(code, message), false),
    };
    record(id, &report, output);
    Exit::usable_if(is_usable)
}

/// Every later line waits for this one's record, so a panic must leave one too.
fn answer_safely(answerer: &impl Answerer, line: &[u8], is_overlong: bool, output: &mut Vec<u8>) -> Exit {
    const FAILED: &str = "rulemend itself failed on this line, which is a bug; stderr says where";
    let start = output.len();
    catch_unwind(AssertUnwindSafe(|| answer_line(answerer, line, is_overlong, output))).unwrap_or_else(|_| {
        output.truncate(start);
        let (id, problem) = (leading_id(line), Problem::new(Code::Internal, "", FAILED));
        match catch_unwind(AssertUnwindSafe(|| answerer.refuse(Code::Internal, FAILED.into()))) {
            Ok(report) => record(id.as_deref(), &report, output),
            Err(_) => record(id.as_deref(), &json!({"problems": [problem]}), output),
        }
        Exit::Fault
    })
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
    answer_all(path, largest_text, jobs, answerer, super::io::stream)
}

fn answer_all(
    path: &Path,
    largest_text: usize,
    jobs: usize,
    answerer: &impl Answerer,
    write: impl Fn(&[u8]) -> Result<(), Stop> + Sync,
) -> Result<Exit, Stop> {
    let (lines, queue, moved_on) =
        (Mutex::new(Lines::open(path, largest_text)?), Mutex::new(Queue::default()), Condvar::new());
    let work = || -> Result<Exit, Stop> {
        let (mut batch, mut exit) = (Vec::new(), Exit::Usable);
        loop {
            let mut source = locked(&lines);
            let is_overlong = source.next_batch(&mut batch).map_err(|error| cannot("read", path, &error))?;
            let number = source.batches;
            source.batches += 1;
            drop(source);
            if batch.is_empty() {
                return Ok(exit);
            }
            let mut output = Vec::with_capacity(batch.len().min(BATCH_BYTES) * 3);
            for line in lines_of(&batch) {
                exit = exit.max(answer_safely(answerer, line, is_overlong, &mut output));
            }
            let is_too_far_ahead = |queue: &mut Queue| number >= queue.next + 4 * jobs;
            let mut queue =
                moved_on.wait_while(locked(&queue), is_too_far_ahead).unwrap_or_else(PoisonError::into_inner);
            let Queue { next, early } = &mut *queue;
            early.insert(number, output);
            while let Some(output) = early.remove(next) {
                write(&output)?;
                *next += 1;
            }
            moved_on.notify_all();
        }
    };
    // Another thread may be waiting for input that never comes, so a fault ends the process from here.
    let work_or_exit = || work().unwrap_or_else(|stop| std::process::exit(stop.report() as i32));
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work_or_exit);
        let helpers: Vec<_> = (1..jobs).flat_map(spawn).collect();
        let own = work_or_exit();
        Ok(helpers.into_iter().map(|helper| helper.join().unwrap_or(Exit::Fault)).fold(own, Exit::max))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Panics on the line 700, and with `even_refusing`, again when it is asked for that line's record.
    struct Fragile {
        even_refusing: bool,
    }

    #[derive(Deserialize)]
    struct Numbered<'l> {
        #[serde(borrow)]
        id: &'l RawValue,
    }

    impl Answerer for Fragile {
        type Line<'l> = Numbered<'l>;
        type Report = Value;

        fn answer<'l>(&self, Numbered { id }: Self::Line<'l>) -> (Option<&'l RawValue>, Value, bool) {
            assert_ne!(id.get(), "700");
            (Some(id), json!({"problems": []}), true)
        }

        fn refuse(&self, code: Code, message: String) -> Value {
            assert!(!self.even_refusing);
            json!({"problems": [Problem::new(code, "", message)]})
        }
    }

    #[test]
    fn a_panic_costs_only_its_own_line() {
        // Far more batches follow it than the workers may run ahead.
        let (file, padding) = (tempfile::NamedTempFile::new().unwrap(), "x".repeat(900));
        let lines: String = (0..3000).map(|id| format!("{}\n", json!({"text": padding, "id": id}))).collect();
        std::fs::write(&file, lines).unwrap();
        for (jobs, even_refusing) in [(1, false), (3, false), (3, true)] {
            let written = Mutex::new(Vec::new());
            let write = |bytes: &[u8]| {
                locked(&written).extend_from_slice(bytes);
                Ok(())
            };
            let exit = answer_all(file.path(), 1000, jobs, &Fragile { even_refusing }, write).unwrap();
            let records: Vec<Value> =
                lines_of(&locked(&written)).map(|line| serde_json::from_slice(line).unwrap()).collect();
            assert!(records.iter().map(|record| record["id"].as_u64().unwrap()).eq(0..3000));
            let failed: Vec<_> = records.iter().filter(|record| record["problems"] != json!([])).collect();
            assert_eq!((exit, failed.len(), &failed[0]["id"]), (Exit::Fault, 1, &json!(700)));
            assert_eq!(failed[0]["problems"][0]["code"], "internal");
        }
    }
}
