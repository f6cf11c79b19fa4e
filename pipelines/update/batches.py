"""Cutting work into batches, and collecting what an executor makes of them."""

from collections.abc import Iterator
from concurrent.futures import Future

import numpy as np
import pyarrow as pa

from repolake.pipelines.executors.job import Executor, Job, Outcome
from repolake.pipelines.update.meter import Meter

# About a tenth of a second of parsing: long enough to hide a batch's overhead, short enough to end evenly.
_BATCH_BYTES = 384 * 1024
_BYTES_PER_FILE = 1024  # what a file costs even when it is empty


def by_size(files: pa.Table) -> Iterator[pa.Table]:
    """Runs of rows whose `size` adds up to about the same. They are copies: a pickled slice carries its whole table."""
    filled = np.cumsum(files["size"].to_numpy() + _BYTES_PER_FILE) // _BATCH_BYTES
    for rows in np.split(np.arange(len(files)), np.flatnonzero(np.diff(filled)) + 1):
        if len(rows):
            yield files.take(rows)


class Submissions:
    """The batches of one job that are with an executor."""

    def __init__(self, executor: Executor, job: Job, meter: Meter) -> None:
        self.job = job
        self.rows = 0
        self._executor = executor
        self._meter = meter
        self._waiting: list[tuple[pa.Table, Future[Outcome]]] = []

    def add(self, batch: pa.Table, remember: list[str]) -> None:
        self._meter.begin(self.job.stage.name)
        self._waiting.append((batch.select(remember), self._executor.submit(self.job, batch)))
        self.rows += len(batch)

    def results(self) -> Iterator[tuple[pa.Table, Outcome]]:
        """Each batch's remembered columns and its outcome, in the order of adding."""
        while self._waiting:
            batch, future = self._waiting.pop(0)
            outcome = future.result()
            self._meter.advance(self.job.stage.name, len(batch), self.rows)
            yield batch, outcome

    def cancel(self) -> None:
        for _, future in self._waiting:
            future.cancel()
