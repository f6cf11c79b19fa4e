"""What the steps of one update share."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from repolake.catalog.draft import Draft
from repolake.catalog.schemas import SCHEMAS
from repolake.catalog.settings import Settings
from repolake.pipelines.dag import Pipeline
from repolake.pipelines.executors.job import Executor, Inputs, Job
from repolake.pipelines.executors.local import LocalPool
from repolake.pipelines.update.batches import Submissions
from repolake.pipelines.update.meter import Meter
from repolake.stages.stage import Stage


@dataclass(frozen=True)
class Work:
    root: Path
    settings: Settings
    pipeline: Pipeline
    draft: Draft
    meter: Meter
    executor: Executor
    pool: LocalPool  # also plans for Ray: a plan is one small task
    cleanup: contextlib.ExitStack

    def submissions(self, stage: Stage, inputs: Inputs = ()) -> Submissions:
        submissions = Submissions(self.executor, Job(stage, self.settings.file_timeout_s, inputs), self.meter)
        self.cleanup.callback(submissions.cancel)
        return submissions


def joined(name: str, tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables) if tables else SCHEMAS[name].empty_table()


def with_failures(files: pa.Table, reasons: list[str | None]) -> pa.Table:
    """Mark as failed each row of FILES that has a reason here."""
    if not any(reasons):
        return files
    rows = [
        row | {"status": "failed", "reason": reason} if reason else row
        for row, reason in zip(files.to_pylist(), reasons, strict=True)
    ]
    return pa.Table.from_pylist(rows, files.schema)
