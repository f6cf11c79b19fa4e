"""The name under which a repository's rows are kept: `host/path` of its origin, or else `folder#checkout`."""

import re
import sqlite3
from urllib.parse import unquote

_HOST = r"(?P<host>\[[^\]]+\]|[^/:@]+)"
# A password may hold an unescaped slash, so all up to the last @ goes if a colon shows that there is one.
_URL = re.compile(rf"[a-z][\w+.-]*://(?:[^/@:\[]*:(?!\d+/).*@|[^/]*@)?{_HOST}(?::\d*)?(?P<path>/[^?#]*)?", re.I)
_SCP = re.compile(rf"(?:[^/]*@)?{_HOST}:(?P<path>[^?#]*)")
_HELPER = re.compile(r"^[\w-]+::")
# Hosts that serve one repository under another name over SSH.
_SAME_HOST = (
    (re.compile(r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/"), r"\1/"),
    (re.compile(r"^ssh\.dev\.azure\.com/v3/([^/]+/[^/]+)/"), r"dev.azure.com/\1/_git/"),
)


def remote_name(url: str) -> str | None:
    """One spelling for a remote's URLs, without scheme, credentials, port, `.git` or capitals. None for a folder."""
    url = _HELPER.sub("", url.strip())
    found = None if url.startswith("file://") else (_URL if "://" in url else _SCP).match(url)
    if not found:
        return None
    parts = filter(None, [found["host"], *unquote(found["path"] or "").split("/")])
    name = "/".join(parts).lower().removesuffix(".git").removesuffix("/")
    for pattern, usual in _SAME_HOST:
        name = pattern.sub(usual, name)
    return name


def rename(db: sqlite3.Connection, old: str, new: str) -> None:
    """Move the rows of every table with a `repository` column, merging them with those that `new` already has."""
    tables = _tables_with(db, old) if old != new else []
    if not tables:
        return
    from repolake.catalog.store.memory.merging import merge_namesakes

    for table in tables:
        db.execute(f"UPDATE OR IGNORE {table} SET repository = ? WHERE repository = ?", (new, old))
    merge_namesakes(db, old, new)
    for table in _tables_with(db, old):
        db.execute(f"DELETE FROM {table} WHERE repository = ?", [old])


def _tables_with(db: sqlite3.Connection, repository: str) -> list[str]:
    tables = db.execute("""
        SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
        WHERE t.type = 'table' AND c.name = 'repository'
    """).fetchall()
    return [
        name for (name,) in tables if db.execute(f"SELECT 1 FROM {name} WHERE repository = ?", [repository]).fetchone()
    ]
