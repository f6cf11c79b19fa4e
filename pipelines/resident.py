"""A child process that works for a server, so that the server's threads and memory are left to its queries."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from repolake.catalog.errors import RepolakeError
from repolake.pipelines.child import Child, ChildDiedError, ChildRaisedError

T = TypeVar("T")


class Resident:
    """The process starts on first use, and again if it has died. Each time it first runs `on_start`."""

    def __init__(self, on_start: Callable[[], None] | None) -> None:
        self._on_start = on_start
        self._calls = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._closed = False

    def revive(self) -> None:
        """Returns at once."""
        if not (self._child and self._child.is_alive):
            self._submit(self._running)

    def call(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Calls run one after another."""
        return self._submit(self._call, function, *arguments)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child:
                self._child.close()
        self._calls.shutdown()

    def _submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        with self._lock:
            self._refuse_if_closed()
            return self._calls.submit(function, *arguments)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            with contextlib.suppress(ChildDiedError):  # killed from outside, most likely
                return self._running().call(function, *arguments)
            return self._running().call(function, *arguments)
        except ChildDiedError:
            raise RepolakeError("the indexing process ended unexpectedly") from None
        except ChildRaisedError as error:
            raise RepolakeError(f"indexing failed: {error}") from None

    def _running(self) -> Child:
        with self._lock:
            self._refuse_if_closed()
            if self._child and self._child.is_alive:
                return self._child
            if self._child:
                self._child.close()
            child = self._child = Child(own_session=True)
        if self._on_start:
            child.call(self._on_start)
        return child

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise RepolakeError("the index was closed")
