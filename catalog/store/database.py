"""The store's one SQLite file, shared by every process of a user, and the transactions on it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import folders, printable
from repolake.catalog.store.schema import migrate, refuse_newer

_WAIT_MS = 60_000

_local = threading.local()


def store_file() -> Path:
    return folders().data / "store.sqlite"


def now() -> str:
    return stamp(datetime.now(UTC))


def after(earlier: str) -> str:
    """Now, or just after a time that came from a clock that runs ahead."""
    if (present := now()) > earlier:
        return present
    with suppress(OverflowError):
        return stamp(datetime.fromisoformat(earlier) + timedelta(microseconds=1))
    return earlier


def stamp(moment: datetime) -> str:
    """A time as it is stored: in UTC and of one width, so that its text sorts. A time without a zone is in UTC."""
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return in_utc.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


@contextmanager
def reading() -> Iterator[sqlite3.Connection]:
    """One consistent state. It waits for no writer."""
    with _explained(), _transaction(_connection(), "BEGIN") as db:
        yield db


@contextmanager
def writing() -> Iterator[sqlite3.Connection]:
    """All or nothing, and on disk once the block is left. Writers take turns, so do slow work outside it."""
    with _explained(), _transaction(_connection(), "BEGIN IMMEDIATE") as db:
        yield db


def note(statement: str, *rows: tuple[object, ...]) -> None:
    """A write that may be lost, such as a count of uses: it waits neither for another writer nor for the disk."""
    with _explained():
        db = _connection()
        db.executescript("PRAGMA busy_timeout = 0; PRAGMA synchronous = NORMAL")
        try:
            with suppress(sqlite3.OperationalError), _transaction(db, "BEGIN IMMEDIATE"):
                db.executemany(statement, rows)
        finally:
            db.executescript(f"PRAGMA busy_timeout = {_WAIT_MS}; PRAGMA synchronous = FULL")


@contextmanager
def _transaction(db: sqlite3.Connection, begin: str) -> Iterator[sqlite3.Connection]:
    db.execute(begin)
    with db:
        # A newer repolake may have migrated the file since this process opened it.
        refuse_newer(db)
        yield db


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise RepolakeError(f"cannot use the store {printable(store_file())}: {error}") from None


def _connection() -> sqlite3.Connection:
    """Each thread keeps its own, for as long as the file stays the same."""
    file = store_file()
    try:
        if not file.exists():
            _create(file)
        identity = (file, file.stat().st_ino)
        if getattr(_local, "identity", None) != identity:
            _local.db, _local.identity = _open(file), identity
    except OSError as error:
        raise RepolakeError(f"cannot use the store {printable(file)}: {error.strerror}") from None
    db: sqlite3.Connection = _local.db
    return db


def _create(file: Path) -> None:
    """SQLite gives its log and shared memory the permissions of this file."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))


def _open(file: Path) -> sqlite3.Connection:
    if file.stat().st_mode & 0o077:  # as after a restore from a backup
        file.chmod(0o600)
    db = sqlite3.connect(file, timeout=_WAIT_MS / 1000, isolation_level=None)
    db.row_factory = sqlite3.Row
    migrate(db, file.with_suffix(".lock"))
    db.executescript("""
        PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
        PRAGMA mmap_size = 268435456; PRAGMA journal_size_limit = 16777216
    """)
    return db
