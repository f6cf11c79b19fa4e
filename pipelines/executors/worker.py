"""The functions that run inside a guarded worker process."""

import gc
import itertools
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pyarrow as pa

from repolake.catalog.contents import map_plain
from repolake.catalog.schemas import SCHEMAS
from repolake.pipelines.executors.job import Inputs, Job
from repolake.stages.stage import Stage, load

_OPENINGS_PER_COLLECTION = 12
_openings = itertools.count(1)


def prepare(job: Job) -> None:
    """Done apart from `run`: a stage that cannot start is no file's fault."""
    _opened(job)


def run(job: Job, batch: pa.Table, cpu_s: float) -> dict[str, pa.Table]:
    call = _opened(job)
    try:
        with _cpu_limit(cpu_s):
            if job.stage.kind == "corpus":
                outputs = call(batch["path"].to_pylist())
            else:
                outputs = {job.stage.outputs[0]: call(batch)}
                if not outputs[job.stage.outputs[0]]["content_id"].equals(batch["content_id"]):
                    raise ValueError("it must give one row for each row, in order")
    except Exception:
        _opened.cache_clear()  # it may have been left halfway through remembering something
        raise
    return {name: _as_declared(name, outputs[name]) for name in job.stage.outputs}


def changed_keys(job: Job, before: Inputs, paths: Sequence[str], cpu_s: float) -> set[int]:
    with _cpu_limit(cpu_s):
        return set(load(job.stage.changes)(_context(job.stage, before), _context(job.stage, job.inputs), paths))


@lru_cache(maxsize=1)
def _opened(job: Job) -> Callable[[Any], Any]:
    if next(_openings) % _OPENINGS_PER_COLLECTION == 0:
        gc.collect()  # steady edits leave no quiet moment in which the earlier ones' contexts would be freed
    call: Callable[[Any], Any] = load(job.stage.call)
    return call(_context(job.stage, job.inputs)) if job.stage.kind == "corpus" else call


@lru_cache(maxsize=2)  # one edit's `after` is the next one's `before`
def _context(stage: Stage, inputs: Inputs) -> Any:
    return load(stage.context)(*(map_plain(files) for files in inputs))


def _as_declared(name: str, table: pa.Table) -> pa.Table:
    return table if table.schema == SCHEMAS[name] else table.cast(SCHEMAS[name])


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """The kernel ends the process: that works inside C code, after the parent's death, and under any load."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
