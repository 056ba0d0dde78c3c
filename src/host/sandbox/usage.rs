//! Caps what the processes of a run use together. The kernel's own limits hold for each of them alone.

use std::fs;
use std::time::{Duration, Instant};

const MOST_PROCESSES: usize = 128;
const INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Usage {
    memory_bytes: u64,
    checked: Instant,
    /// The cap that the run went past.
    pub excess: Option<String>,
}

impl Usage {
    pub fn new(memory_bytes: u64) -> Self {
        Self { memory_bytes, checked: Instant::now(), excess: None }
    }

    pub fn is_within_caps(&mut self, group: u32) -> bool {
        if self.checked.elapsed() >= INTERVAL {
            let members = members_of(group);
            // Shared pages count in full at first, since sharing them out takes the kernel longer.
            let is_over = |file, key| {
                members.iter().filter_map(|id| kilobytes(id, file, key)).sum::<u64>() << 10
                    > self.memory_bytes
            };
            if members.len() > MOST_PROCESSES {
                self.excess = Some(format!("it had more than {MOST_PROCESSES} processes"));
            } else if is_over("status", "VmRSS:") && is_over("smaps_rollup", "Pss:") {
                self.excess = Some("its processes went past the memory limit".into());
            }
            self.checked = Instant::now();
        }
        self.excess.is_none()
    }
}

fn members_of(group: u32) -> Vec<libc::pid_t> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // SAFETY: `getpgid` takes no pointers.
    ids.filter(|id| unsafe { libc::getpgid(*id) } == group as libc::pid_t).collect()
}

fn kilobytes(id: &libc::pid_t, file: &str, key: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{id}/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}
