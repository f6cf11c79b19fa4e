"""The history stage: the commits that HEAD reaches and what they changed. Git is asked only about new commits."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.history_schemas import CHANGES, COMMITS
from repolake.catalog.settings import Settings
from repolake.stages.history.checkout import Checkout, checkout_at
from repolake.stages.history.log import OWN_CHANGES, read_commits
from repolake.stages.history.renames import latest_paths

Tables = Mapping[str, pa.Table]


def read_history(root: Path, settings: Settings, inputs: Tables, previous: Tables | None) -> Tables:
    checkout = checkout_at(root)
    nothing = {"commits": COMMITS.empty_table(), "changes": CHANGES.empty_table()}
    head, known = checkout.find("HEAD"), previous or nothing
    if head is None:
        return nothing
    wanted = _lineages(checkout, head, known["commits"])
    rows = pc.index_in(wanted, value_set=_reusable(known["commits"]))
    new = [line.partition(" ")[0] for line in wanted.filter(pc.is_null(rows)).to_pylist()]
    added_commits, added_changes = read_commits(checkout, new)

    order = rows.fill_null(-1).to_numpy().copy()
    order[order < 0] = len(known["commits"]) + np.arange(len(new))
    commits = pa.concat_tables([known["commits"], added_commits])
    changes = pa.concat_tables([known["changes"].select(OWN_CHANGES.names), added_changes])
    # What a rebase or a reset has left behind is not in `order`, and so drops out here.
    sizes = commits["files"].to_numpy()
    owners = np.repeat(np.arange(len(order), dtype=np.int32), sizes[order])
    stops = sizes.cumsum()[order]
    changes = changes.take((stops - sizes[order].cumsum())[owners] + np.arange(len(owners)))

    present = _files_in(checkout, head) if len(changes) else pa.array([], pa.large_string())
    latest = latest_paths(changes, present)
    columns = [owners, *changes.columns, latest, pc.is_in(latest, value_set=present)]
    return {"commits": commits.take(order), "changes": pa.table(columns, schema=CHANGES)}


def _lineages(checkout: Checkout, head: str, known: pa.Table) -> pa.Array:
    """Each commit with its parents, in the order of `git log`. A line of new commits on the last tip is not walked
    past it; anything else, such as a merge, can change the order of the old ones."""
    if len(known) and known["gap"].null_count == len(known) and not checkout.cut_off:
        tip = known["sha"][0].as_py()
        lines = _walk(checkout, "--ignore-missing", head, f"^{tip}")
        chain = [line.split() for line in lines]
        if lines and [head, *(" ".join(each[1:]) for each in chain)] == [*(each[0] for each in chain), tip]:
            return pa.concat_arrays([pa.array(lines, pa.string()), _with_parents(known)])
    return pa.array(_walk(checkout, head), pa.string())


def _walk(checkout: Checkout, *revisions: str) -> list[str]:
    return checkout.read("rev-list", "--parents", *revisions, "--").decode().splitlines()


def _with_parents(commits: pa.Table) -> pa.Array:
    return pc.ascii_rtrim_whitespace(
        pc.binary_join_element_wise(commits["sha"], commits["parents"], " ")
    ).combine_chunks()


def _reusable(commits: pa.Table) -> pa.Array:
    """A commit is known by its parents too, since deepening or cutting a clone changes those. One with a gap may
    have lost it."""
    return pc.if_else(pc.is_null(commits["gap"]).combine_chunks(), _with_parents(commits), "")


def _files_in(checkout: Checkout, head: str) -> pa.Array:
    listed = checkout.read("ls-tree", "-r", "-z", "--name-only", head, "--", checkout.prefix or ".")
    names = listed.decode(errors="backslashreplace").split("\0")[:-1]
    return pa.array([name.removeprefix(checkout.prefix) for name in names], pa.large_string())
