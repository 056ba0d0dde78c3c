//! Runs a child within a time and an amount of output, and leaves none of its processes behind.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub(crate) enum End {
    Exited(ExitStatus),
    TimedOut,
    /// It wrote too much.
    Flooded,
}

pub(crate) struct Ended {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What a pipe has given so far.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>, most: usize) -> io::Result<Self> {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let (shared, mut pipe) =
            (Arc::clone(&bytes), pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(most as u64 + 1));
        let reader = thread::Builder::new().spawn(move || {
            let mut chunk = [0; 16 * 1024];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                shared.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(&chunk[..length]);
            }
        })?;
        Ok(Self { bytes, reader })
    }

    fn len(&self) -> usize {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// A process that left the group may hold the pipe open for ever, so the wait is short.
    fn finish(self) -> Vec<u8> {
        let start = Instant::now();
        while !self.reader.is_finished() && start.elapsed() < Duration::from_secs(2) {
            thread::sleep(Duration::from_millis(1));
        }
        std::mem::take(&mut self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A child and all that it starts, which end when this is dropped.
struct Group {
    child: Child,
    /// Ends the group should this process die first: Ctrl-C does not reach another group.
    keeper: Option<Child>,
}

impl Group {
    fn id(&self) -> u32 {
        self.keeper.as_ref().unwrap_or(&self.child).id()
    }

    #[cfg(unix)]
    fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        // Its input closes with this process, however that ends.
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", "read _; kill -s KILL 0"]).env_clear().process_group(0);
        let mut keeper =
            keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let child = command.process_group(keeper.as_ref().map_or(0, |keeper| keeper.id() as i32)).spawn();
        if let (Err(_), Some(keeper)) = (&child, &mut keeper) {
            _ = keeper.wait();
        }
        Ok(Self { child: child?, keeper })
    }

    #[cfg(not(unix))]
    fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()?, keeper: None })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `killpg` takes no pointers, and the first of these leads a group of its own.
        #[cfg(unix)]
        unsafe {
            libc::killpg(self.id() as libc::pid_t, libc::SIGKILL)
        };
        for process in self.keeper.iter_mut().chain([&mut self.child]) {
            _ = process.kill();
            _ = process.wait();
        }
    }
}

/// Must come before any filter that forbids it.
#[cfg(target_os = "linux")]
pub(crate) fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `prctl` is a plain system call, which a forked child may make.
    unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))) };
}

pub(crate) fn run(
    command: Command,
    stdin: &[u8],
    timeout: Duration,
    most_output: usize,
) -> io::Result<Ended> {
    run_while(command, stdin, timeout, most_output, &mut |_| true)
}

/// `is_wanted` is given the id of the process group. Once it says no, the run ends as if its time were up.
pub(crate) fn run_while(
    mut command: Command,
    stdin: &[u8],
    timeout: Duration,
    most_output: usize,
    is_wanted: &mut dyn FnMut(u32) -> bool,
) -> io::Result<Ended> {
    let mut group =
        Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (pipe, input) = (group.child.stdin.take(), stdin.to_vec());
    // A child need not read its input.
    thread::Builder::new().spawn(move || pipe.map(|mut pipe| pipe.write_all(&input)))?;
    let (stdout, stderr) = (
        Capture::start(group.child.stdout.take(), most_output)?,
        Capture::start(group.child.stderr.take(), most_output)?,
    );
    let start = Instant::now();
    let end = loop {
        match group.child.try_wait()? {
            Some(status) => break End::Exited(status),
            None if stdout.len().max(stderr.len()) > most_output => break End::Flooded,
            None if start.elapsed() >= timeout || !is_wanted(group.id()) => break End::TimedOut,
            None => thread::sleep(
                (start.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(20)),
            ),
        }
    };
    drop(group);
    let (stdout, stderr) = (stdout.finish(), stderr.finish());
    Ok(Ended {
        end: if stdout.len().max(stderr.len()) > most_output { End::Flooded } else { end },
        stdout,
        stderr,
    })
}
