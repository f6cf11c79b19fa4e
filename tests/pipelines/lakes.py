"""Ways to look at an index from a test."""

import time

from repolake.catalog.home import index_folder
from repolake.catalog.schemas import STORED
from repolake.catalog.snapshot import SnapshotReader


def snapshot_of(root):
    return SnapshotReader(index_folder(root)).latest()


def tables(snapshot):
    """All that the files decide. The sort is stable, so the order of one path's rows counts too."""
    rows = {name: snapshot.tables[name].all().to_pylist() for name in STORED if name != "stamps"}
    return {name: sorted(found, key=lambda row: row["path"]) for name, found in rows.items()}


def names(snapshot):
    return set(snapshot.symbols.all(["name"])["name"].to_pylist())


def statuses(snapshot):
    return {row["path"]: row["reason"] or row["status"] for row in snapshot.files.all().to_pylist()}


def call_targets(snapshot, path):
    """For each name called in a file, the file of its target."""
    homes = {row["id"]: row["path"] for row in snapshot.symbols.all().to_pylist()}
    calls = [row for row in snapshot.refs.of_path(path).to_pylist() if row["kind"] == "call"]
    return {row["name"]: homes.get(row["target_id"]) for row in calls}


def rows_done(run):
    return {stage.name: stage.rows for stage in run.stages}


def eventually(condition, within_s=60):
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
