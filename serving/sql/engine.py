"""DuckDB connections that reach nothing but the tables they are given."""

import threading
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

_CLOSED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    # The default spills into the current folder, which is the user's repository.
    "temp_directory": "",
}

_local = threading.local()


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=_CLOSED | config)


def query_slice(statement: str, slice: pa.Table, **parameters: Any) -> list[tuple[Any, ...]]:
    """Run one of our own statements on a small table. DuckDB finds `slice` by the name of this argument.

    On a small table, registering it, parsing, optimising and waking threads each cost about as much as the work.
    """
    if not hasattr(_local, "cursor"):
        _local.cursor = _own_database().cursor()
        _local.cursor.execute("PRAGMA disable_optimizer")
    cursor: duckdb.DuckDBPyConnection = _local.cursor
    return cursor.execute(_parsed(statement), parameters).fetchall()


@cache
def _own_database() -> duckdb.DuckDBPyConnection:
    """Finding a table by a variable's name counts as external access. No user's SQL runs here."""
    return connect(threads=1, enable_external_access=True)


@cache
def _parsed(statement: str) -> duckdb.Statement:
    return _own_database().cursor().extract_statements(statement)[0]
