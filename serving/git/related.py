"""What history adds to other answers: files that change together, and the commits behind some files.

Outside git there is none of either. While the history is still being read, the call gets the notice `pending`.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item
from repolake.serving.git.log import log_if_any
from repolake.serving.session import Call

_TASK_WORD = re.compile(r"\w{4,}")


def with_imports(snapshot: Snapshot, pairs: pa.Table) -> pa.Table:
    """Add `imported`: whether either file imports the other. Pairs that nothing explains come first."""
    files = pc.unique(pa.chunked_array([*pairs["path"].chunks, *pairs["other"].chunks], pa.string()))
    imports = snapshot.imports.of_paths(files, ["path", "target_path"])
    edges = pc.binary_join_element_wise(*imports.columns, "\0").combine_chunks()
    forth, back = (
        pc.is_in(pc.binary_join_element_wise(pairs[one], pairs[another], "\0"), value_set=edges)
        for one, another in (("path", "other"), ("other", "path"))
    )
    order = {"imported": "ascending", "confidence": "descending", "support": "descending"}
    marked = pairs.append_column("imported", pc.or_(forth, back))
    return marked.sort_by([*order.items(), ("path", "ascending"), ("other", "ascending")])


def cochange_pairs(call: Call, paths: Collection[str] | None = None, wait_s: float | None = None) -> list[Item]:
    """The mined pairs, or those that start at `paths`, as path, other, support, confidence and imported."""
    log = log_if_any(call, wait_s)
    if log is None:
        return []
    pairs = log.cochanges
    if paths is not None:
        pairs = pairs.filter(pc.is_in(pairs["path"], value_set=pa.array(list(paths), pa.string())))
    items: list[Item] = with_imports(call.snapshot, pairs).to_pylist()
    return [item | {"confidence": round(item["confidence"], 3)} for item in items]


def usual_companions(call: Call, paths: Collection[str], changed: Collection[str] = ()) -> list[Item]:
    """The files that usually change with `paths` and are neither among them nor `changed`: one pair for each."""
    companions: dict[str, Item] = {}
    for pair in cochange_pairs(call, paths, wait_s=1) if paths else ():
        if pair["other"] not in paths and pair["other"] not in changed:
            companions.setdefault(pair["other"], pair)
    return list(companions.values())


def companion_line(pair: Item) -> str:
    return f"{pair['other']} (in {pair['confidence']:.0%} of the commits of {pair['path']})"


def commits_together(call: Call, paths: Sequence[str], limit: int = 10) -> list[Item]:
    """The latest commits that changed all of `paths` and count for co-change, as sha, author, time and subject."""
    from repolake.stages.cochange.stage import is_telling

    log = log_if_any(call, None)
    if log is None:
        return []
    rows = np.flatnonzero(is_telling(log.commits, call.session.live.history.settings).to_numpy())
    for path in paths:
        rows = np.intersect1d(rows, log.owners[log.of_files([path])])
    return log.commit_items(rows[:limit])


def related_commits(call: Call, paths: Sequence[str], task: str = "", limit: int = 5) -> list[Item]:
    """Commits to `paths`: first those whose subject shares most words with `task`, then the latest. Sweeping ones
    come last."""
    log = log_if_any(call) if paths else None
    if log is None:
        return []
    rows = np.unique(log.owners[log.of_files(paths)])
    subjects, shared = log.commits["subject"].take(rows), np.zeros(len(rows), int)
    for word in list(dict.fromkeys(_TASK_WORD.findall(task.lower())))[:20]:
        shared += pc.match_substring(subjects, word, ignore_case=True).to_numpy()
    is_sweeping = log.sizes[rows] > call.session.live.history.settings.cochange_max_files
    return log.commit_items(rows[np.lexsort((rows, -shared, is_sweeping))[:limit]])
