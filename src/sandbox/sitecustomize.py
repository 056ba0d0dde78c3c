"""Runs first in the sandbox, where the kernel refuses to change any file's mode or times.

It cannot tell a scratch file from another for those calls, and `shutil.copy` makes them. So for scratch
files they do nothing here, and for the rest they still fail.
"""

from __future__ import annotations

import os

SCRATCH = os.path.dirname(os.path.dirname(__file__)) + os.sep


def skip_in_scratch(name: str) -> None:
    refused = getattr(os, name)

    def call(path: int | str, *args: object, **options: object) -> None:
        if isinstance(path, int) or os.fsdecode(os.path.realpath(path)).startswith(SCRATCH):
            os.stat(path)
        else:
            refused(path, *args, **options)

    setattr(os, name, call)


skip_in_scratch("chmod")
skip_in_scratch("utime")
# It refuses extended attributes too, which `shutil.copy2` asks for.
vars(os)["listxattr"] = lambda *args, **options: []
