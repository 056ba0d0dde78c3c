//! What the test files share. Each uses only a part.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rulemend::{Options, Pack, Report, Toolset};
use serde_json::Value;

pub const REPO: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_rulemend");

pub const STRATEGY: &str = "\
metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - name: ema_40
      type: EMA
      period: 40
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
";

pub const BROKEN_TOOL: &str = "\
def half(x: float) -> float:
    return x * 2


if __name__ == '__main__':
    assert half(8) == 4
    assert half(3) == 1.5
";

pub fn repairable_strategy() -> String {
    STRATEGY.replace("period:", "length:")
}

pub fn fixed_tool() -> String {
    BROKEN_TOOL.replace("x * 2", "x / 2")
}

pub fn fenced(label: &str, text: &str) -> String {
    format!("```{label}\n{text}```\n")
}

pub fn codes(report: &Report) -> Vec<&str> {
    report.problems.iter().map(|problem| problem.code.as_str()).collect()
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

pub fn repo_pack(name: &str) -> Pack {
    Pack::load(Path::new(REPO).join(format!("rules/{name}.toml"))).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// A scratch folder.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn call(&self, args: &[&str]) -> Call {
        rulemend(self.0.path(), args)
    }

    pub fn run(&self, args: &[&str]) -> Ended {
        self.call(args).run()
    }

    /// A shell script in which `rulemend` is the binary under test.
    pub fn shell(&self, script: &str) -> Call {
        let binaries = Path::new(BINARY).parent().unwrap().display();
        Call::new("bash", self.0.path(), &["-c", script])
            .env("PATH", &format!("{binaries}:{}", std::env::var("PATH").unwrap()))
    }
}

pub fn rulemend(folder: &Path, args: &[&str]) -> Call {
    Call::new(BINARY, folder, args)
}

pub struct Call {
    pub command: Command,
    stdin: Vec<u8>,
}

#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Call {
    fn new(program: &str, folder: &Path, args: &[&str]) -> Self {
        let mut command = Command::new(program);
        command.args(args).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in ["CI", "OPENAI_BASE_URL", "OPENAI_API_KEY", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        Self { command, stdin: Vec::new() }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { stdin: input.into(), ..self }
    }

    pub fn spawn(mut self) -> Child {
        self.command.spawn().unwrap()
    }

    pub fn run(mut self) -> Ended {
        let mut child = self.command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let feeder = std::thread::spawn(move || _ = stdin.write_all(&self.stdin));
        let output = child.wait_with_output().unwrap();
        feeder.join().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let ended = Ended {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(!ended.stderr.contains("panicked"), "{}", ended.stderr);
        ended
    }
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn greenhouse() -> Toolset {
    Toolset::new(&serde_json::from_str(include_str!("../tools.json")).unwrap()).unwrap()
}

pub fn allowing(codes: &[&str]) -> Options {
    let mut options = Options::default();
    options.allow = codes.iter().map(|code| code.to_string()).collect();
    options
}

/// The report with every doubt allowed. Without that, those doubts must reject the reply.
#[track_caller]
pub fn guess(pack: &Pack, reply: &str) -> Report {
    let (strict, report) = (pack.normalize(reply), pack.normalize_with(reply, &allowing(&["all"])));
    let doubts: Vec<_> = report.warnings.iter().filter(|warning| warning.doubt).cloned().collect();
    if report.document.is_some() {
        assert_eq!(strict.problems, doubts, "{reply}");
    }
    report
}
