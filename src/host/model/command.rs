//! A model behind a shell command.

use std::process::Command;
use std::time::Duration;

use super::{LARGEST_ANSWER, hide_keys};
use crate::host::process::{self, End};
use crate::loops::Request;
use crate::loops::model::{Completion, Model};
use crate::support::BoxError;
use crate::support::text::{cause, clip_middle, decode};

/// A [`Model`] that runs a shell command for each prompt: the prompt on its stdin, the reply on its stdout.
#[derive(Debug, Clone)]
#[must_use]
pub struct CommandModel {
    command: String,
    timeout: Duration,
}

impl CommandModel {
    /// A call may take 10 minutes.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), timeout: Duration::from_secs(600) }
    }

    /// The time that one call may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    #[cfg(target_os = "linux")]
    process::die_with_parent(&mut command);
    command
}

/// `cmd` knows no backslash before a quote. With `/S` it drops the outer quotes and keeps all others.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/S /C \"{line}\""));
    command
}

impl Model for CommandModel {
    fn complete(&mut self, request: &Request) -> Result<Completion, BoxError> {
        let command = shell(&self.command);
        let ended = process::run(command, request.prompt.as_bytes(), self.timeout, LARGEST_ANSWER);
        let ended = ended.map_err(|error| format!("cannot start the model command: {}", cause(&error)))?;
        let fault = match ended.end {
            End::Exited(status) if status.success() => match decode(ended.stdout) {
                Ok(reply) => return Ok(reply.into()),
                Err(why) => format!("gave a reply that cannot be read: {why}"),
            },
            End::Exited(status) => {
                let key = std::env::var("OPENAI_API_KEY");
                let said = hide_keys(String::from_utf8_lossy(&ended.stderr).trim(), &key);
                let colon = if said.is_empty() { "" } else { ": " };
                format!("ended with {status}{colon}{}", clip_middle(&said, 600))
            }
            End::TimedOut => format!("timed out after {:?}", self.timeout),
            End::Flooded => format!("wrote more than {LARGEST_ANSWER} bytes"),
        };
        Err(format!("the model command {fault}").into())
    }
}
