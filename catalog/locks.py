"""Locks that the kernel releases when their holder dies, so none is ever left behind."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from repolake.catalog.errors import RepolakeError

_POLL_S = 0.005
_POLLS_BETWEEN_LOOKS = 50


@contextmanager
def hold(file: Path, *, wait: bool) -> Iterator[int | None]:
    """Give the locked file's descriptor, or None if another holds it and `wait` is false."""
    while True:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if not _acquire(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)):
                yield None
                return
            if os.fstat(descriptor).st_nlink:  # else its index was cleared meanwhile, and it locks nothing
                yield descriptor
                return
        finally:
            # Unlocked outright: a process that is being spawned shares the descriptor for a moment.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)


def read_if_held(file: Path) -> bytes | None:
    """What the holder of a lock has written into it; None if nobody holds it."""
    try:
        with open(file, "rb", buffering=0) as opened:
            return None if _acquire(opened.fileno(), fcntl.LOCK_SH | fcntl.LOCK_NB) else opened.readall()
    except OSError:
        return None


@contextmanager
def write_lock(folder: Path, name: str = "write") -> Iterator[None]:
    """Held for one update of an index, or of a later part. Waits for a writer at work, not for a suspended one."""
    file = folder / f"{name}.lock"
    polls = 0
    while True:
        with hold(file, wait=False) as descriptor:
            if descriptor is not None:
                os.pwrite(descriptor, f"{os.getpid():<12}".encode(), 0)
                yield
                return
        time.sleep(_POLL_S)
        polls += 1
        if polls % _POLLS_BETWEEN_LOOKS == 0:
            _refuse_suspended(read_if_held(file))


def _acquire(descriptor: int, operation: int) -> bool:
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    return True


def _refuse_suspended(holder: bytes | None) -> None:
    import psutil

    try:
        process = psutil.Process(int(holder or b""))
        suspended = process.status() == psutil.STATUS_STOPPED
    except (psutil.Error, ValueError):
        return
    if suspended:
        raise RepolakeError(f"process {process.pid} was suspended while updating this index; resume or end it")
