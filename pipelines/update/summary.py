"""The report that a scan ends with."""

import os
from collections import Counter

from repolake.catalog.snapshot import Snapshot
from repolake.pipelines.reports import ScanReport
from repolake.pipelines.update.indexer import Indexer, Update


def summarize(indexer: Indexer, update: Update) -> ScanReport:
    snapshot, run = update.snapshot, update.run
    files = snapshot.files.all(["status", "reason"])
    counts = Counter(zip(files["status"].to_pylist(), files["reason"].to_pylist(), strict=True))
    skipped, failed = (
        {why: n for (of, why), n in counts.most_common() if of == status} for status in ("skipped", "failed")
    )
    indexed = counts["indexed", None]
    return ScanReport(
        root=snapshot.manifest.root,
        pipeline=run.pipeline,
        executor=run.executor,
        generation=snapshot.manifest.generation,
        ms=run.ms,
        files=len(files),
        indexed=indexed,
        symbols=snapshot.symbols.count,
        refs=snapshot.refs.count,
        changed=run.changed,
        removed=run.removed,
        skipped=skipped,
        failed=failed,
        stages=run.stages,
        seeded_from=run.seeded_from,
        hint=None if indexed or failed else _why_nothing(indexer, snapshot, skipped),
    )


def _why_nothing(indexer: Indexer, snapshot: Snapshot, skipped: dict[str, int]) -> str:
    if "excluded" in skipped:
        return "no source file was indexed: see the settings `include` and `exclude`"
    known = indexer.known(snapshot)
    names = set(os.listdir(indexer.root)) - {".git"}
    if ignored := sorted(name for name in names if name.isprintable() and known.get(name, ("rule",))[0] == "rule"):
        listed = ", ".join(ignored[:5]) + (", ..." if len(ignored) > 5 else "")
        return f"no source file was indexed; git's rules ignore {listed}. `git check-ignore -v PATH` names the rule"
    return "no file is in a language that repolake parses" if names else "the folder is empty"
