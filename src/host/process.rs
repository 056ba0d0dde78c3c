//! Runs a child within a time and an amount of output, and leaves none of its processes behind.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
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
    bytes: Vec<u8>,
    chunks: Receiver<Vec<u8>>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>, most: usize) -> io::Result<Self> {
        let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(most as u64 + 1);
        let (sender, chunks) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut chunk = [0; 16 * 1024];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                _ = sender.send(chunk[..length].to_vec());
            }
        })?;
        Ok(Self { bytes: Vec::new(), chunks })
    }

    /// Takes in what comes until the pipe closes or `wait` is over, and returns the size of all so far.
    fn receive(&mut self, wait: Duration) -> usize {
        let start = Instant::now();
        while let Ok(chunk) = self.chunks.recv_timeout(wait.saturating_sub(start.elapsed())) {
            self.bytes.extend(chunk);
        }
        self.bytes.len()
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

pub(crate) fn run(command: Command, stdin: &[u8], timeout: Duration, most_bytes: usize) -> io::Result<Ended> {
    run_while(command, stdin, timeout, most_bytes, &mut |_| true)
}

/// `is_wanted` is given the id of the process group. Once it says no, the run ends as if its time were up.
pub(crate) fn run_while(
    mut command: Command,
    stdin: &[u8],
    timeout: Duration,
    most_bytes: usize,
    is_wanted: &mut dyn FnMut(u32) -> bool,
) -> io::Result<Ended> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(&mut command)?;
    let (pipe, input) = (group.child.stdin.take(), stdin.to_vec());
    // A child need not read its input.
    thread::Builder::new().spawn(move || pipe.map(|mut pipe| pipe.write_all(&input)))?;
    let mut stdout = Capture::start(group.child.stdout.take(), most_bytes)?;
    let mut stderr = Capture::start(group.child.stderr.take(), most_bytes)?;
    let mut is_flooded = |wait| stdout.receive(wait).max(stderr.receive(wait)) > most_bytes;
    let start = Instant::now();
    let end = loop {
        let pause = (start.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(20));
        match group.child.try_wait()? {
            Some(status) => break End::Exited(status),
            None if is_flooded(Duration::ZERO) => break End::Flooded,
            None if start.elapsed() >= timeout || !is_wanted(group.id()) => break End::TimedOut,
            None => thread::sleep(pause),
        }
    };
    drop(group);
    // A process that left the group may hold a pipe open for ever, so the wait is short.
    let end = if is_flooded(Duration::from_secs(2)) { End::Flooded } else { end };
    Ok(Ended { end, stdout: stdout.bytes, stderr: stderr.bytes })
}
