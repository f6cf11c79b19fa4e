"""A scan's progress, as a bar for each stage."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from time import monotonic
from typing import Any

from repolake.pipelines.reports import OnProgress, Progress

# A scan that ends sooner shows no bars, and does not pay for loading them.
_QUIET_S = 0.4


@contextmanager
def progress_bars() -> Iterator[OnProgress | None]:
    """None unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    started = monotonic()
    with ExitStack() as stack:

        @cache
        def display() -> Any:
            from rich import progress
            from rich.console import Console

            columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
            return stack.enter_context(progress.Progress(*columns, console=Console(stderr=True), transient=True))

        @cache
        def bar(stage: str) -> Any:
            return display().add_task(stage)

        def on_progress(step: Progress) -> None:
            if monotonic() - started > _QUIET_S:
                display().update(bar(step.stage), completed=step.done, total=step.total or None)

        yield on_progress
