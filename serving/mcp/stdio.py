"""The two ends of the wire, in the shape that the SDK's stdio transport reads and writes.

The SDK's own ends pass through a worker thread three times a request, which costs as much as a lookup, and its
reader cannot be left behind at exit.
"""

import asyncio
import os
import selectors
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress


def new_loop() -> asyncio.AbstractEventLoop:
    """The default selectors refuse a standard input that is a file."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


class Wire:
    """Takes over standard input and output: nothing else in this process, or in a child, reaches the client."""

    def __init__(self, on_write: Callable[[], None], before_end: Callable[[], Awaitable[None]]) -> None:
        self._source, self._sink = os.dup(0), os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._on_write = on_write
        self._before_end = before_end

    async def __aiter__(self) -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)

        def read() -> None:
            with suppress(OSError):
                if data := os.read(self._source, 1 << 16):
                    lines.feed_data(data)
                    return
            loop.remove_reader(self._source)
            lines.feed_eof()

        loop.add_reader(self._source, read)
        while line := await lines.readline():
            yield line.decode(errors="replace")
        await self._before_end()

    async def write(self, text: str) -> None:
        # This blocks only while the client does not read, and then there is nobody to answer.
        self._sink.write(text.encode())
        self._sink.flush()
        self._on_write()

    async def flush(self) -> None:
        """Each write is flushed."""
