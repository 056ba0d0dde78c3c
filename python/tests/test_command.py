"""The command that the wheel carries."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rulemend

SCRIPT = [Path(sys.executable).with_name("rulemend")]


@pytest.mark.parametrize(
    "words",
    [["normalize", "examples/reply.md"], ["normalize", "Cargo.toml"], ["serve", "--help"], ["nonsense"]],
)
def test_it_does_what_the_binary_does(repo, words):
    ours, binary = (
        subprocess.run([*each, *words], cwd=repo, capture_output=True)
        for each in (SCRIPT, [repo / "target/debug/rulemend"])
    )
    assert (ours.returncode, ours.stdout, ours.stderr) == (binary.returncode, binary.stdout, binary.stderr)


def test_ctrl_c_ends_it_while_it_waits():
    with subprocess.Popen(
        [*SCRIPT, "normalize", "--jsonl"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b'{"text": ""}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["status"] == "rejected"
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT


def test_the_packages_have_one_version(repo):
    assert json.loads((repo / "js/package.json").read_text())["version"] == rulemend.__version__
