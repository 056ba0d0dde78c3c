"""Runs the tests of one version of a project, and reports on stderr."""

from __future__ import annotations

import json
import os

from .findings import Findings


def main(job_text: str, modules: list[list[str]]) -> None:
    findings = Findings(json.loads(job_text), os.dup(2))
    # Each of the two takes time to load.
    if findings.job["script"]:
        from .script import Script

        Script(findings).run()
    else:
        from .project import run

        run(findings, modules)
    # A runner gives back stderr only for a run that fails.
    os._exit(3)
