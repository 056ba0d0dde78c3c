"""Patches the scratch copy of a project, and runs `python -m pytest` there as its user would."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time

from .findings import ROOT, TIMED_OUT, Findings

INSTALLED = ("site-packages", "dist-packages")
# So that every test has an outcome, under the same name wherever the copy is.
OPTIONS = ["--rootdir=.", "--confcutdir=.", "--maxfail=0", "--continue-on-collection-errors", "--tb=no"]


def write_patch(files: dict[str, str]) -> None:
    for path, text in files.items():
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(text.encode("latin-1"))


def search_path(root: str, named: list[str]) -> list[str]:
    """An editable install or PYTHONPATH leads to the project itself, and must lead to its copy."""
    copy, given = os.getcwd(), os.environ.get("PYTHONPATH", "").split(os.pathsep)

    def moved(path: str) -> str:
        is_inside = (path + os.sep).startswith(root + os.sep) and os.path.basename(path) not in INSTALLED
        return copy + path[len(root) :] if is_inside and os.path.isdir(copy + path[len(root) :]) else path

    def top(file: str) -> str:
        folder = os.path.dirname(os.path.abspath(file))
        while folder != copy and os.path.exists(os.path.join(folder, "__init__.py")):
            folder = os.path.dirname(folder)
        return folder

    inside = [moved(path) for path in sys.path if moved(path) != path]
    # An installed release of the project would hide the patch.
    source = [os.path.join(copy, "src")] * (os.path.isdir("src") and not os.path.exists("src/__init__.py"))
    return [*filter(None, map(moved, given)), *inside, *source, *map(top, named)]


def failure_of(error: str, message: str, **more: object) -> dict[str, object]:
    return {"exception": {"class": error, "message": message}, **more}


def crash_in(output: str) -> dict[str, object] | None:
    """The failure in pytest's output, if the project's code crashed pytest itself, as a plug-in can."""
    frames = re.findall(rf'File "{re.escape(ROOT)}(.+)", line (\d+)', output)
    if "while loading plugin" in output:
        # pytest prints that traceback in its own short form.
        frames += re.findall(r"(?m)^(\w.*):(\d+): in ", output)
    error = re.search(r"(?m)^(?:E   )?[\w.]*?(\w+)(?:: (.*))?\s*\Z", output)
    if not frames or not error:
        return None
    places = [(path, int(line)) for path, line in reversed(frames)]
    text = output.replace(ROOT, "")
    start = text.rfind("\n", 0, text.find(frames[0][0])) + 1
    return failure_of(error[1], (error[2] or "").replace(ROOT, ""), places=places, traceback=text[start:])


def run(findings: Findings, modules: list[list[str]]) -> None:
    job, root = findings.job, os.environ.get("RULEMEND_PROJECT")
    if root is None:
        return findings.report("fault", "pytest needs a sandbox with a project")
    if importlib.util.find_spec("pytest") is None:
        missing = f"pytest is not installed for {sys.executable}; install it, or name another with --python"
        return findings.report("fault", missing)
    write_patch(job["pytest"]["files"])
    folder, seconds = tempfile.mkdtemp(), float(os.environ["RULEMEND_SECONDS"])
    for name, text in [["__init__", ""], *modules]:
        write_patch({os.path.join(folder, "_rulemend", f"{name}.py"): text.encode().decode("latin-1")})
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as progress:
        test_limit = min(findings.test_limit or seconds, seconds * 0.6)
        limits = {"test_limit": test_limit, "seconds": seconds}
        descriptors = {"channel": findings.channel, "progress": progress.fileno()}
        write_patch({os.path.join(folder, "job.json"): json.dumps({**job, **descriptors, **limits})})
        paths = os.pathsep.join([*search_path(root, job["pytest"]["named"]), folder])
        child = subprocess.Popen(
            [sys.executable, "-m", "pytest", "-p", "_rulemend.plugin", *OPTIONS, *job["pytest"]["tests"]],
            env={**os.environ, "PYTHONPATH": paths, "RULEMEND_JOB": os.path.join(folder, "job.json")},
            stdout=output,
            stderr=output,
            pass_fds=(findings.channel, progress.fileno()),
        )
        try:
            status: int | None = child.wait(seconds * 0.95 - 0.2)
        except subprocess.TimeoutExpired:
            status = None
        progress.seek(0)
        test = progress.read().split(b"\0")[0].decode(errors="replace")
        is_stuck = status is None and time.time() - os.stat(progress.fileno()).st_mtime > seconds * 0.4
        output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
        said = output.read().decode(errors="replace")
    failure = {"test": test, "is_file": not test}
    if is_stuck:
        findings.report("failed", failure_of("TimeLimitExceeded", TIMED_OUT, **failure))
    elif status is not None and status < 0:
        message = f"Python crashed with signal {-status}"
        findings.report("failed", failure_of("SystemError", message, **failure))
    elif status and not test and (crash := crash_in(said)):
        findings.report("failed", {**failure, **crash})
    findings.report("ended", {"status": status, "output": said.replace(ROOT, "")})
