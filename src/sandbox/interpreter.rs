//! Asks a Python where it lives, since a venv or a pyenv shim is not the interpreter itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::process::{self, End};
use crate::support::text::{cause, clip};

// `os` and `site` are loaded before any script, so no file in the working directory can stand in for them.
const PROBE: &str = r#"
import os, site, sys
roots = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
libraries = [os.path.join(root, name) for root in roots for name in ("lib", "lib64", "pyvenv.cfg", "share/zoneinfo")]
packages = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages", "lib-dynload")]
try:
    mapped = [os.path.dirname(line.split(None, 5)[-1]) for line in open("/proc/self/maps") if ".so" in line]
except OSError:
    mapped = []
user_base = site.getuserbase() if site.ENABLE_USER_SITE and site.getusersitepackages() in sys.path else ""
paths = [sys.executable, user_base, sys.executable, os.path.dirname(os.__file__), *libraries, *packages, *set(mapped)]
sys.stdout.buffer.write(b"\0" + "\0".join(paths).encode("utf-8", "replace"))
"#;

#[derive(Debug, Clone)]
pub(super) struct Interpreter {
    pub executable: PathBuf,
    /// What it needs to find its packages.
    pub environment: Vec<(&'static str, String)>,
    /// Never a whole prefix, which may be a project or a home folder.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub readable: Vec<PathBuf>,
}

impl Interpreter {
    pub fn probe(python: &Path) -> Result<Self, String> {
        let fault = |why: String| format!("cannot run the interpreter `{}`: {why}", python.display());
        let mut command = Command::new(python);
        command.args(["-E", "-c", PROBE]);
        let ended = process::run(command, b"", Duration::from_secs(60), 1 << 20)
            .map_err(|error| fault(cause(&error)))?;
        let stdout = String::from_utf8_lossy(&ended.stdout);
        let mut paths = stdout.split('\0').skip(1);
        match (ended.end, paths.next(), paths.next()) {
            (End::Exited(status), Some(executable), Some(user_base))
                if status.success() && !executable.is_empty() =>
            {
                Ok(Self {
                    executable: executable.into(),
                    environment: (!user_base.is_empty())
                        .then(|| ("PYTHONUSERBASE", user_base.into()))
                        .into_iter()
                        .collect(),
                    readable: paths.map(Into::into).collect(),
                })
            }
            _ => Err(fault(format!(
                "it does not answer as Python 3 does. {}",
                clip(String::from_utf8_lossy(&ended.stderr).trim(), 300)
            ))),
        }
    }
}
