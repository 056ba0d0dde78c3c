"""Reads the sandbox's log of what it has refused. With another runner there is none."""

from __future__ import annotations

import os
import sys
from os import read

# How a program other than Python says that it was refused something.
COMPLAINTS = ("Permission denied", "not permitted", "not implemented", "not resolve", "name resolution")


class Refusals:
    def __init__(self) -> None:
        sandbox = sys.modules.get("_rulemend_refusals")
        self.is_confined = bool(sandbox and sandbox.IS_CONFINED)
        self.log = os.open(sandbox.LOG, os.O_RDONLY | os.O_CREAT, 0o600) if sandbox else None
        self.recent: dict[str, None] = {}

    def lines(self) -> list[str]:
        while self.log is not None and (more := read(self.log, 1 << 20)):
            self.recent.update(dict.fromkeys(more.decode(errors="replace").splitlines()))
        return list(self.recent)

    def flush(self) -> list[str]:
        refused = [line for line in self.lines() if not line.startswith("process ")]
        self.recent = {}
        return refused

    def process(self) -> str | None:
        started = [line[len("process ") :] for line in self.lines() if line.startswith("process ")]
        return started[-1] if started else None

    def cause(self, said: str = "") -> str | None:
        """What was refused since the last flush, if anything. `said` is all that the failure printed."""
        refused = [line for line in self.lines() if not line.startswith("process ")]
        if not refused and self.is_confined and self.process() and any(text in said for text in COMPLAINTS):
            return f"sandbox something that `{self.process()}` needs"
        return refused[-1] if refused else None

    def of_memory(self) -> str | None:
        """Code that runs away uses up the cap. A request that fails with most of it free may be in order."""
        if self.log is None or sys.platform != "linux":
            return None
        import resource

        cap = resource.getrlimit(resource.RLIMIT_AS)[0]
        peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return f"memory {cap >> 20}" if peak < cap / 4 else None
