"""Crawled pages, as they were fetched. An index is made from them, so they outlive it."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import xxhash

from repolake.catalog.store.database import now, reading, store_file, writing

_HOLDS = "SELECT 1 FROM pages WHERE repository = ? AND url = ? AND format = ? AND content_id = ?"
_PUT = "REPLACE INTO pages (repository, url, format, content_id, host, changed_at, body) VALUES (?, ?, ?, ?, ?, ?, ?)"


class Listed(NamedTuple):
    url: str
    host: str
    format: str
    content_id: str
    size: int


def save(repository: str, pages: Iterable[tuple[str, str, str, bytes]], gone: Iterable[str] = ()) -> int:
    """Keep each (url, host, format, body), and return how many of `gone` there were to drop."""
    with writing() as db:
        drops = [(repository, url) for url in gone]
        dropped = db.executemany("DELETE FROM pages WHERE repository = ? AND url = ?", drops).rowcount
        for url, host, format_, data in pages:
            key = (repository, url, format_, xxhash.xxh3_128_hexdigest(data))
            if not db.execute(_HOLDS, key).fetchone():
                db.execute(_PUT, (*key, host, now(), data))
    return dropped


def forget(repository: str, host: str) -> int:
    with writing() as db:
        return db.execute("DELETE FROM pages WHERE repository = ? AND host = ?", (repository, host)).rowcount


def listed(repository: str) -> list[Listed]:
    query = "SELECT url, host, format, content_id, length(body) FROM pages WHERE repository = ? ORDER BY url"
    return [Listed(*row) for row in _select(query, repository)]


def body(repository: str, url: str) -> bytes | None:
    rows = _select("SELECT body FROM pages WHERE repository = ? AND url = ?", repository, url)
    return rows[0]["body"] if rows else None


def version(repository: str) -> str:
    """Changes whenever `listed` does. Empty if there are no pages."""
    rows = _select("SELECT count(*) || ':' || max(id) FROM pages WHERE repository = ? GROUP BY repository", repository)
    return rows[0][0] if rows else ""


def _select(query: str, *values: str) -> list[sqlite3.Row]:
    """Reading creates no store."""
    if not store_file().exists():
        return []
    with reading() as db:
        return db.execute(query, values).fetchall()
