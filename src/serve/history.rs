//! Writes the history on one thread, so that a slow or locked database holds up no reply for long.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use tokio::sync::oneshot;

use super::log;
use crate::api::proxy::Record;
use crate::host::history::{self, Recorder};

const MOST_WAITING: usize = 256;
/// How long a reply waits for its record to be written.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct History {
    waiting: SyncSender<(Record, oneshot::Sender<()>)>,
}

fn write(path: &Path, record: &Record) -> Result<(), String> {
    let run = Recorder::begin(Some(path), "serve", None, &record.subject())?;
    record.attempts.iter().try_for_each(|attempt| run.add(attempt))?;
    run.end(record.status, None)
}

impl History {
    pub fn open(path: PathBuf) -> Result<Self, String> {
        history::prepare(&path)?;
        let (waiting, records) = sync_channel::<(Record, oneshot::Sender<()>)>(MOST_WAITING);
        let work = move || {
            for (record, _written) in records {
                write(&path, &record).unwrap_or_else(|why| log(format!("error: {why}")));
            }
        };
        std::thread::Builder::new().spawn(work).map_err(|error| format!("cannot start: {error}"))?;
        Ok(Self { waiting })
    }

    pub async fn add(&self, record: Record) {
        let (written, is_written) = oneshot::channel();
        match self.waiting.try_send((record, written)) {
            Ok(()) => _ = tokio::time::timeout(PATIENCE, is_written).await,
            Err(_) => log("error: the history is too slow, so a rejected reply was not recorded"),
        }
    }
}
