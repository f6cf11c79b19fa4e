"""DuckDB connections that reach nothing but the tables they are given."""

import threading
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


def query_slice(statement: str, rows: pa.Table, **parameters: Any) -> list[tuple[Any, ...]]:
    """Run one of our own statements on a small table, which it calls `slice`."""
    if not hasattr(_local, "connection"):
        # On a small table, planning and waking threads cost more than they save.
        _local.connection = connect(threads=1)
        _local.connection.execute("PRAGMA disable_optimizer")
    connection: duckdb.DuckDBPyConnection = _local.connection
    connection.register("slice", rows)
    return connection.execute(statement, parameters).fetchall()
