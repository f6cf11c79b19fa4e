import contextlib
import sys
from types import SimpleNamespace

import psutil
import pytest

from repolake.pipelines.freshness.events import CannotWatchError, open_events
from repolake.pipelines.freshness.tree_events import TreeEvents
from tests.pipelines.lakes import eventually


@pytest.mark.parametrize("opener", [open_events, TreeEvents] if sys.platform == "linux" else [open_events])
def test_only_followed_folders_are_reported(make_repo, opener):
    repo = make_repo({"src/a.py": "", "ignored/b.py": ""}, git=False)
    with contextlib.closing(opener(repo.root)) as events:
        assert events.follow({"": 5, "src": 5}) == {"", "src"}
        assert events.follow({"": 5, "src": 6}) == set()
        repo.write({"ignored/b.py": "x", "src/a.py": "x"})
        assert {event.path for event in eventually(events.read)} == {"src/a.py"}


def test_a_network_drive_is_not_watched(tmp_path, monkeypatch):
    mounts = [SimpleNamespace(mountpoint="/", fstype="ext4"), SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(CannotWatchError, match="nfs4"):
        open_events(tmp_path / "project")
