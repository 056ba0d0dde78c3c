"""Runs the tests of one version of a project, and reports on stderr."""

from __future__ import annotations

import json
import os

from .findings import LEAST_TEST_LIMIT, Findings


def main(job_text: str, modules: list[list[str]]) -> None:
    job, seconds = json.loads(job_text), os.environ.get("RULEMEND_SECONDS")
    if job["limit_kind"] == "short":
        job["test_limit"] = float(seconds) / 4 if seconds and job["script"] else LEAST_TEST_LIMIT
    findings = Findings(job, os.dup(2))
    # Each of the two takes time to load.
    if job["script"]:
        from .script import Script

        Script(findings).run()
    else:
        from .project import run

        run(findings, modules)
    # A runner gives back stderr only for a run that fails.
    os._exit(3)
