"""Running a stage so that a file which hangs it, crashes it or makes it raise costs only that file."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from repolake.catalog.errors import RepolakeError
from repolake.pipelines.child import Child, ChildDiedError, ChildRaisedError
from repolake.pipelines.executors.job import Inputs, Job, Outcome

if TYPE_CHECKING:
    import pyarrow as pa

_WORKER = "repolake.pipelines.executors.worker"
_BYTES_PER_TIMEOUT = 2 * 2**20  # each of these earns a batch the time-out once more
_WALL_PER_CPU = 6  # limits are in CPU time; this bounds a stage that hangs without using any
_WALL_PER_CPU_IN_BACKGROUND = 100  # on a busy machine the lowest priority gets a hundredth of a core
_START_TIMEOUT_S = 600


class Guard:
    """One worker process, replaced whenever it dies. For one thread at a time, except for `close`."""

    def __init__(self, preload: Sequence[str] = (), home: str | None = None) -> None:
        self._start = partial(Child, (_WORKER, *preload), home=home)
        self._lock = threading.Lock()
        self._child: Child | None = self._start()
        self._prepared: Job | None = None

    def run(self, job: Job, batch: pa.Table) -> Outcome:
        try:
            return Outcome([self._attempt(job, batch)])
        except (ChildRaisedError, ChildDiedError) as error:
            # A lone file gets a second try unless it timed out: the worker may have been killed from outside, or
            # the memory may have been what earlier batches left in it.
            if len(batch) == 1 and isinstance(error, ChildDiedError) and error.timed_out:
                return Outcome(failures={0: _reason(job, error)})
        # One by one, not by halves: halving would sit through the time-out at every level.
        outcome = Outcome()
        for row in range(len(batch)):
            try:
                outcome.outputs.append(self._attempt(job, batch.take([row])))
            except (ChildRaisedError, ChildDiedError) as error:
                outcome.failures[row] = _reason(job, error)
        return outcome

    def changed_keys(self, job: Job, before: Inputs, paths: Sequence[str]) -> set[int] | None:
        """None if the stage failed to tell."""
        from repolake.pipelines.executors import worker

        cpu_s = job.timeout_s * (1 + len(paths) / 500)
        try:
            return self._live().call(worker.changed_keys, job, before, paths, cpu_s, timeout_s=cpu_s * _WALL_PER_CPU)
        except (ChildRaisedError, ChildDiedError):
            return None

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.close()
            self._child = None

    def _attempt(self, job: Job, batch: pa.Table) -> dict[str, pa.Table]:
        from repolake.pipelines.executors import worker

        child = self._live()
        if self._prepared != job:
            try:
                child.call(worker.prepare, job, timeout_s=_START_TIMEOUT_S)
            except (ChildRaisedError, ChildDiedError) as error:
                raise RepolakeError(f"a worker could not start: {_reason(job, error)}") from None
            self._prepared = job
        size = sum(batch["size"].to_pylist()) if job.stage.kind == "corpus" else batch.nbytes
        cpu_s = job.timeout_s * (1 + size / _BYTES_PER_TIMEOUT)
        wall_s = cpu_s * (_WALL_PER_CPU_IN_BACKGROUND if job.in_background else _WALL_PER_CPU)
        return child.call(worker.run, job, batch, cpu_s, timeout_s=wall_s, memory_mb=job.stage.resources.memory_mb)

    def _live(self) -> Child:
        with self._lock:
            if self._child is None:
                raise RepolakeError("the scan was stopped")
            if not self._child.is_alive:
                self._child.close()
                self._child, self._prepared = self._start(), None
            return self._child


def _reason(job: Job, error: ChildRaisedError | ChildDiedError) -> str:
    if isinstance(error, ChildRaisedError):
        return f"{job.stage.name} raised {error}"
    if error.too_large:
        return f"{job.stage.name} took more than {job.stage.resources.memory_mb} MB of memory"
    return f"{job.stage.name} {'timed out' if error.timed_out else 'crashed'}"
