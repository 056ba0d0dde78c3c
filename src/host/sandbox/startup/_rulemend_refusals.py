"""Logs each file, connection or module that the sandbox denies and the user's own run would have.

The kernel does the refusing. This only explains a failure, so that it is not blamed on the code.
"""

from __future__ import annotations

import os
import sys

# Importing `typing` would slow the start of every process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

START_UP = os.path.dirname(__file__)
SCRATCH = os.path.dirname(START_UP) + os.sep
IS_CONFINED = os.environ.get("RULEMEND_CONFINED") == "1"
# The working directory, and the user's folder of which it is a copy.
COPY, ORIGIN = os.environ.get("RULEMEND_COPY", SCRATCH) + os.sep, os.environ.get("RULEMEND_ORIGIN")
LOG = os.path.join(START_UP, "refused")
STANDARD = (os.path.dirname(os.__file__), START_UP, "<frozen")
NETWORK = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
WRITES = ("os.mkdir", "os.remove", "os.rmdir", "os.rename")
# Tests may replace these.
OPEN, WRITE, CLOSE, ACCESS = os.open, os.write, os.close, os.access


def is_asked_by_the_code(through_packages: bool) -> bool:
    """Libraries probe the machine for themselves, above all as they load, and do without what is refused."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        file = frame.f_code.co_filename
        if file.startswith(COPY) or file == "<tool>":
            return True
        is_package = "-packages" in file or not file.startswith(STANDARD)
        if frame.f_code.co_name == "<module>" or (is_package and not through_packages):
            return False
        frame = frame.f_back
    return through_packages


def log(kind: str, what: str, through_packages: bool = True) -> None:
    if is_asked_by_the_code(through_packages):
        file = OPEN(LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        WRITE(file, f"{kind} {what.splitlines()[0]}\n".encode(errors="replace"))
        CLOSE(file)


def is_refused(path: str) -> bool:
    try:
        CLOSE(OPEN(path, os.O_RDONLY | os.O_NONBLOCK))
    except PermissionError:
        return ACCESS(path, os.R_OK)
    return False


def is_left_behind(path: str) -> bool:
    original = os.path.join(ORIGIN or "", path[len(COPY) :])
    is_needed = bool(ORIGIN) and path.startswith(COPY) and "__pycache__" not in path
    return is_needed and not ACCESS(path, 0) and ACCESS(original, 0)


def check_file(name: Any, writes: bool) -> None:
    path = os.path.realpath(os.fsdecode(name))
    if not writes and is_left_behind(path):
        log("copy", f"`{path[len(COPY) :]}`")
    elif IS_CONFINED and not (path + os.sep).startswith(SCRATCH) and path != os.devnull:
        if writes and ACCESS(os.path.dirname(path), os.W_OK):
            log("sandbox", f"writing {path}")
        elif is_refused(path):
            log("sandbox", f"reading {path}", not path.startswith(("/proc/", "/sys/", "/etc/", "/dev/")))


def check_command(words: list[str], folder: str) -> None:
    """Other programs have no audit hook. But git, run in the copy, needs the `.git` that the copy lacks."""
    is_elsewhere = any(SCRATCH in word and COPY not in word + os.sep for word in words[1:])
    for program in {"git", "hg", "svn"}.intersection(map(os.path.basename, words)):
        above = [os.sep.join((ORIGIN or "").split(os.sep)[:depth]) for depth in range(1, 64)]
        has_history = any(ACCESS(f"{path}/.{program}", 0) for path in above)
        if has_history and (folder + os.sep).startswith(COPY) and not is_elsewhere:
            log("copy", f"`.{program}`")


def check(event: str, details: tuple[Any, ...], caller: FrameType) -> None:
    if event == "open":
        check_file(details[0], bool(details[2] & (os.O_WRONLY | os.O_RDWR)))
    elif event in ("os.listdir", "os.scandir", "sqlite3.connect", *WRITES):
        check_file(details[0], event in WRITES and not (event == "os.mkdir" and ACCESS(details[0], 0)))
    elif event == "import":
        if any(is_left_behind(COPY + details[0] + end) for end in (".py", "/__init__.py")):
            log("copy", f"the module `{details[0]}`")
    elif event == "subprocess.Popen":
        log("process", os.fsdecode(details[0] or details[1][0]))
        check_command(" ".join(map(os.fsdecode, details[1])).split(), os.path.abspath(details[2] or "."))
    # `socketpair`, which is allowed, raises this event too, but with a `fileno`.
    elif IS_CONFINED and (event in NETWORK or caller.f_locals.get("fileno") is None):
        log("sandbox", "the network")


def watch() -> None:
    events = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "import", "subprocess.Popen"}
    events |= {"socket.__new__", *NETWORK, *WRITES}
    busy: list[None] = []

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event in events and not busy:
            busy.append(None)
            try:
                check(event, details, sys._getframe(1))
            except Exception:
                # A descriptor for a path, or a file that is not there: the call itself deals with that.
                return
            finally:
                busy.pop()

    if hasattr(sys, "addaudithook"):
        sys.addaudithook(hook)
