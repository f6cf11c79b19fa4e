"""The store's format. Each numbered folder of `migrations` holds the SQL that leads to that version.

A released migration is never edited: a change to the tables is a new folder.
"""

import sqlite3
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.locks import hold

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("[0-9]*"))


def migrate(db: sqlite3.Connection, lock: Path) -> None:
    """Each step is one transaction, so a failed or killed one leaves the version before it."""
    if refuse_newer(db) == len(MIGRATIONS):
        return
    with hold(lock, wait=True):
        db.execute("PRAGMA journal_mode = WAL")
        for done in range(refuse_newer(db), len(MIGRATIONS)):
            script = "\n".join(file.read_text("utf-8") for file in sorted(MIGRATIONS[done].glob("*.sql")))
            with db:
                db.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {done + 1};")


def refuse_newer(db: sqlite3.Connection) -> int:
    """The store's version, if this repolake can read it."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise RepolakeError(
            f"the store of memories and messages has format {version}, newer than the {len(MIGRATIONS)} that this"
            " repolake knows; it was left untouched: upgrade repolake"
        )
    return version
