//! A model behind a shell command.

use std::process::Command;
use std::time::Duration;

use super::{Completion, LARGEST_ANSWER, Model, without_key};
use crate::support::BoxError;
use crate::support::process::{self, End};
use crate::support::text::{cause, clip_middle};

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

impl Model for CommandModel {
    fn complete(&mut self, prompt: &str) -> Result<Completion, BoxError> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut command = Command::new(shell);
        command.args([flag, &self.command]);
        #[cfg(target_os = "linux")]
        process::die_with_parent(&mut command);
        let ended = process::run(command, prompt.as_bytes(), self.timeout, LARGEST_ANSWER);
        let ended = ended.map_err(|error| format!("cannot start the model command: {}", cause(&error)))?;
        let key = std::env::var("OPENAI_API_KEY").ok();
        let fault = match ended.end {
            End::Exited(status) if status.success() => match crate::support::text::decode(ended.stdout) {
                Ok(reply) => return Ok(without_key(&reply, key.as_deref()).into()),
                Err(why) => format!("gave a reply that cannot be read: {why}"),
            },
            End::Exited(status) => {
                let said = without_key(String::from_utf8_lossy(&ended.stderr).trim(), key.as_deref());
                format!(
                    "ended with {status}{}{}",
                    if said.is_empty() { "" } else { ": " },
                    clip_middle(&said, 600)
                )
            }
            End::TimedOut => format!("timed out after {:?}", self.timeout),
            End::Flooded => format!("wrote more than {LARGEST_ANSWER} bytes"),
        };
        Err(format!("the model command {fault}").into())
    }
}
