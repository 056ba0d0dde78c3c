"""Runs the tests of one version of a file, and reports on stderr."""

from __future__ import annotations

import builtins
import faulthandler
import json
import os
import sys

from .findings import Findings
from .nearby import SECONDS, compare
from .project import Project
from .script import Script
from .watch import HOOK, Watcher


def main(job_text: str) -> None:
    findings, watcher = Findings(json.loads(job_text)), Watcher()
    tests = (Project if findings.job["project"] else Script)(findings, watcher)
    setattr(builtins, HOOK, tests)
    # The watcher doubles the depth of a recursion.
    sys.setrecursionlimit(2 * sys.getrecursionlimit() + 50)
    fault = tests.run()
    seen: dict[str, object] = {"fault": fault, "results": watcher.results, "wildcard": watcher.wildcard}
    seen["is_imported"] = not isinstance(tests, Project) or tests.is_imported or tests.module is not None
    seen["unrun"] = sorted(watcher.unrun)
    findings.tell(**seen)
    if findings.job["original"] is not None and not findings.failures:
        # Nothing else can stop a call that is stuck outside Python. The first report then stands.
        faulthandler.dump_traceback_later(2 * SECONDS, file=findings.stderr, exit=True)
        findings.tell(**seen, nearby=compare(findings.job, watcher.calls, tests.module))
    # A runner gives back stderr only for a run that fails.
    os._exit(3)
