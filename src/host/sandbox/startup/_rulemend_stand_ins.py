"""Does in the scratch folder what the standard library would do with rights that the sandbox withholds."""

from __future__ import annotations

import os
import sys

from _rulemend_refusals import SCRATCH, START_UP, log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What backs the semaphores, which must outlive them.
MEMORY: list[object] = []


class SkippedInScratch:
    """The kernel cannot tell a scratch file from another for these calls, and `shutil.copy` makes them.

    A function would not do: Python 3.9's pathlib keeps `os.chmod` in a class, where it would be bound.
    """

    def __init__(self, name: str) -> None:
        self.__name__, self.refused = name, getattr(os, name)

    def __call__(self, path: int | str, *args: object, **options: object) -> None:
        if isinstance(path, int) or os.fsdecode(os.path.realpath(path)).startswith(SCRATCH):
            is_same = self.__name__ == "chmod" and args[:1] == (os.stat(path).st_mode & 0o7777,)
            if os.stat(path) and not is_same and sys._getframe(1).f_code.co_filename.startswith(SCRATCH):
                log("sandbox", "changing a file's mode or times")
        else:
            self.refused(path, *args, **options)


def share_semaphores_in_scratch() -> None:
    """Pools and queues need semaphores. The C library keeps them in /dev/shm, with other programs' memory."""
    import _multiprocessing  # type: ignore[import-not-found]

    native: Any = _multiprocessing.SemLock

    def mapped(name: str) -> Any:
        import ctypes
        import mmap

        with open(START_UP + name, "ab+") as file:
            file.truncate(mmap.PAGESIZE)
            shared = mmap.mmap(file.fileno(), 0)
        MEMORY.append(shared)
        return ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(shared)))

    class SemLock(native):  # type: ignore[misc]
        name = None

        def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
            import ctypes

            ctypes.CDLL(None).sem_init(mapped(name), 1, value)
            return cls._rebuild(0, kind, most, name, unlink)

        @classmethod
        def _rebuild(cls, _: int, kind: int, most: int, name: str, unlink: bool = False) -> Any:
            lock = super()._rebuild(mapped(name).value, kind, most, None)
            lock.name = None if unlink else name
            return lock

    vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=lambda name: None)


def know_own_account(user: str) -> None:
    """Answers `pwd` look-ups for the current user, since /etc/passwd cannot be read."""
    import pwd

    own = pwd.struct_passwd((user, "x", os.getuid(), os.getgid(), "", SCRATCH[:-1], "/bin/sh"))
    by_id, by_name = pwd.getpwuid, pwd.getpwnam
    vars(pwd)["getpwuid"] = lambda uid: own if uid == own.pw_uid else by_id(uid)
    vars(pwd)["getpwnam"] = lambda name: own if name == user else by_name(name)


def install(user: str) -> None:
    vars(os).update(chmod=SkippedInScratch("chmod"), utime=SkippedInScratch("utime"))
    # The kernel refuses extended attributes too, which `shutil.copy2` asks for.
    vars(os)["listxattr"] = lambda *args, **options: []
    know_own_account(user)
    share_semaphores_in_scratch()
