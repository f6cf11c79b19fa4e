"""The process that `sandbox` runs SQL in."""

import os
import signal
import sys
import threading
from functools import cache, lru_cache
from multiprocessing.connection import Connection

import pyarrow as pa

from repolake.catalog.errors import RepolakeError
from repolake.catalog.snapshot import SnapshotReader
from repolake.serving.sql.sandbox import Request
from repolake.serving.sql.select import Selection, select
from repolake.serving.sql.views import open_views

_MOST_ANSWER_MB = 32

_reader_of = cache(SnapshotReader)
_views_of = lru_cache(maxsize=1)(open_views)


def serve(channel: Connection) -> None:
    while True:
        request: Request = channel.recv()
        # This is the snapshot that the server saw, or a newer one.
        snapshot = _reader_of(request.folder).latest()
        connection = None if snapshot is None else _views_of(snapshot, request.memory_mb)
        channel.send("ready")
        try:
            if connection is None:
                raise RepolakeError("the index is being rebuilt; retry shortly")
            with connection.cursor() as cursor:
                channel.send(
                    _compact(select(cursor, request.query, request.limit, request.offset, request.count_for_s))
                )
        except RepolakeError as error:
            channel.send(error)
            # Some failures leave a DuckDB database unusable.
            _views_of.cache_clear()


def _compact(selection: Selection) -> Selection:
    """A slice would be pickled with the whole batch that it was cut from."""
    if selection.rows.nbytes > _MOST_ANSWER_MB << 20:
        raise RepolakeError(f"the rows come to more than {_MOST_ANSWER_MB} MB; select fewer or shorter values")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, selection.rows.schema) as writer:
        writer.write_table(selection.rows)
    return Selection(pa.ipc.open_stream(sink.getvalue()).read_all(), selection.total, selection.were_counted)


def _exit_with_server() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
