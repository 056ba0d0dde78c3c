//! The kernel's part: resource limits, Landlock for files, and seccomp for everything else.
//!
//! All is prepared in the parent. Between `fork` and `exec` the child makes only system calls.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};

use super::interpreter::Interpreter;

const LARGEST_FILE: u64 = 64 << 20;
/// The system's programs, and what they, the C library and common packages read. None of it is the user's.
const SYSTEM_FILES: &[&str] = &[
    "/bin",
    "/usr/bin",
    "/usr/libexec",
    "/usr/local/bin",
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share",
    "/etc/mime.types",
    "/etc/httpd/mime.types",
    "/etc/httpd/conf/mime.types",
    "/etc/apache/mime.types",
    "/etc/apache2/mime.types",
    "/usr/local/etc/mime.types",
    "/etc/os-release",
    "/etc/ssl/certs",
    "/etc/timezone",
    "/dev/random",
    "/dev/zero",
    "/proc/meminfo",
    "/proc/stat",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
];

fn checked(result: libc::c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub(super) fn limit(command: &mut Command, memory_bytes: u64, timeout: Duration) {
    let caps = [
        (libc::RLIMIT_AS, memory_bytes),
        (libc::RLIMIT_CPU, timeout.as_secs().saturating_mul(4).saturating_add(5)),
        (libc::RLIMIT_FSIZE, LARGEST_FILE),
        (libc::RLIMIT_NOFILE, 1024),
        (libc::RLIMIT_CORE, 0),
    ];
    let apply = move || {
        caps.into_iter().try_for_each(|(resource, cap)| {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: both calls get a pointer to a live `rlimit`.
            checked(unsafe { libc::getrlimit(resource, &mut limit) }.into())?;
            let cap = limit.rlim_max.min(cap as libc::rlim_t);
            checked(
                unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: cap, rlim_max: cap }) }.into(),
            )
        })
    };
    // SAFETY: `apply` neither allocates nor locks.
    unsafe { command.pre_exec(apply) };
}

fn file_rules(interpreter: &Interpreter, scratch: &Path) -> Result<Option<OwnedFd>, RulesetError> {
    let required = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?;
    let all = AccessFs::from_all(ABI::V5);
    let rules = required
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::Signal)?
        .create()?;
    let rules = rules.add_rules(path_beneath_rules(
        interpreter.readable.iter().map(PathBuf::as_path).chain(SYSTEM_FILES.iter().map(Path::new)),
        AccessFs::from_read(ABI::V5),
    ))?;
    let rules = rules.add_rules(path_beneath_rules(&interpreter.listable, AccessFs::ReadDir))?;
    let in_scratch = all & !(AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSock);
    Ok(rules.add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], in_scratch))?.into())
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) fn confine(
    command: &mut Command,
    interpreter: &Interpreter,
    scratch: &Path,
) -> Result<(), String> {
    let rules = file_rules(interpreter, scratch)
        .ok()
        .flatten()
        .ok_or("the kernel has no Landlock (Linux 5.13 or later), or it is turned off")?;
    let is_scoped =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok();
    let filters = super::syscalls::filters(is_scoped)
        .map_err(|error| format!("cannot build the seccomp filter: {error}"))?;
    let apply = move || {
        // Version 3 of `capset`, for this process, with every set empty: root keeps no privilege.
        let (header, sets) = ([0x2008_0522_u32, 0], [0_u32; 6]);
        // SAFETY: the arrays have the layouts that `capset` reads, and `rules` is an open ruleset.
        unsafe {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0).into())?;
            checked(libc::syscall(libc::SYS_capset, header.as_ptr(), sets.as_ptr()))?;
            checked(libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0))?;
        }
        filters
            .iter()
            .try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
    };
    // SAFETY: `apply` neither allocates nor locks.
    unsafe { command.pre_exec(apply) };
    Ok(())
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) fn confine(_: &mut Command, _: &Interpreter, _: &Path) -> Result<(), String> {
    Err("it needs an x86-64 or ARM64 processor".into())
}
