"""The two ends of the wire, in the shape that the SDK's stdio transport reads and writes.

The SDK's own ends pass through a worker thread three times a request, which costs as much as a lookup, and its
reader cannot be left behind at exit.
"""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress


class Wire:
    """Takes over standard input and output: nothing else in this process, or in a child, reaches the client."""

    def __init__(self, on_write: Callable[[], None], before_end: Callable[[], Awaitable[None]]) -> None:
        self._source, self._sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._on_write = on_write
        self._before_end = before_end

    async def __aiter__(self) -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()

        def read() -> None:
            # After a signal, the loop closes before the input does.
            with suppress(RuntimeError):
                with suppress(OSError):
                    for line in self._source:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
                loop.call_soon_threadsafe(lines.put_nowait, None)

        threading.Thread(target=read, name="stdin", daemon=True).start()
        while (line := await lines.get()) is not None:
            yield line.decode(errors="replace")
        await self._before_end()

    async def write(self, text: str) -> None:
        # This blocks only while the client does not read, and then there is nobody to answer.
        self._sink.write(text.encode())
        self._sink.flush()
        self._on_write()

    async def flush(self) -> None:
        """Each write is flushed."""
