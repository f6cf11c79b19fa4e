"""Whatever happens to a writer or to the files, the last snapshot answers or one scan repairs all."""

import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from repolake.catalog.home import index_folder
from repolake.pipelines import cache
from repolake.pipelines.update import indexer
from tests.pipelines.lakes import names, rows_done, snapshot_of, tables

FILES = {"lib.py": "def old(): pass\n", "app.py": "from lib import old, new\nold()\nnew()\n"}

# Scans and compacts, and dies just before its Nth operation on the index's files.
KILLED_AT_STEP = """
import itertools, os, signal, sys
from repolake.catalog.compaction import Limits, compact
from repolake.catalog.home import index_folder
from repolake.catalog.snapshot import SnapshotReader
from repolake.pipelines.scan import Settings, scan

root, fatal, steps = sys.argv[1], int(sys.argv[2]), itertools.count()
kinds = set()

def step(event, arguments):
    if event in ("open", "os.rename", "os.remove") and str(arguments[0]).endswith((".arrow", ".new")):
        file = str(arguments[0])
        # The files of one phase are alike, so two of them stand for all.
        kind = event, os.path.basename(os.path.dirname(file)), file.endswith(".new"), "/refs-" in file, phase
        if kind not in kinds:
            kinds.add(kind)
            if next(steps) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(step)
phase = "scan"
scan(root, Settings(), pipeline="code")
phase = "compact"
compact(SnapshotReader(index_folder(root)), Limits(0, 1, 0))
"""

ON_A_FULL_DISK = """
import os, sys
from repolake.pipelines.live import LiveIndex, Settings

def ask():
    snapshot, notice = LiveIndex(root, Settings(), "check").current()
    print(snapshot.symbols.all()["name"].to_pylist(), notice and (notice.state, notice.message.rpartition(": ")[2]))

root, filler = sys.argv[1], os.environ["REPOLAKE_HOME"] + "/filler"
ask()
with open(root + "/lib.py", "w") as file:
    file.write("def new(): pass")
with open(filler, "wb", buffering=0) as file:
    size = file.write(bytes(2**23))
for free in (0, 8192, 20480, size):
    os.truncate(filler, size - free)
    ask()
"""


def only_named_files(root):
    named = {stored.name for stored in snapshot_of(root).manifest.stored_files()}
    return named == set(os.listdir(index_folder(root) / "segments"))


def test_the_writer_is_killed_at_each_step(make_repo, update, fresh_tables):
    repo, published = make_repo(FILES), set()
    for step in itertools.count():
        repo.write(FILES)
        before = tables(update(repo.root, rebuild=True).snapshot)
        repo.write({"lib.py": "def new(): pass\n"})
        after = fresh_tables(repo.root)
        code = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, repo.root, str(step)]).returncode
        survived = tables(snapshot_of(repo.root))
        assert survived in (before, after)
        assert tables(update(repo.root).snapshot) == after
        assert only_named_files(repo.root)
        assert not (index_folder(repo.root) / "compacting").exists()
        if code == 0:
            break
        assert code == -signal.SIGKILL
        published.add(survived == after)
    assert published == {False, True}


def test_a_full_disk(make_repo, home):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', home]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"]).returncode:
        pytest.skip("a small file system cannot be mounted here")
    done = subprocess.run(
        [*mount, sys.executable, "-c", ON_A_FULL_DISK, make_repo(FILES).root], capture_output=True, text=True
    )
    stale = "['old'] ('stale', 'No space left on device')"
    assert (done.stdout.splitlines(), done.stderr) == (["['old'] None", stale, stale, stale, "['new'] None"], "")


def scramble(file):
    with open(file, "r+b") as opened:
        opened.seek(file.stat().st_size // 2)
        opened.write(b"\xaa" * 16)


def age_format(file):
    file.write_text(file.read_text().replace('"format":"', '"format":"0'))


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("manifest.json", lambda file: file.write_bytes(b"\xff{")),
        ("manifest.json", age_format),
        ("segments/symbols-*", os.unlink),
        ("segments/refs-*", lambda file: os.truncate(file, 100)),
        ("segments/symbols-*", scramble),
        ("segments/facts-*", scramble),
        ("segments", shutil.rmtree),
    ],
)
def test_a_damaged_index_is_refused_and_rebuilt(make_repo, update, pattern, harm):
    repo = make_repo(FILES)
    before = tables(update(repo.root).snapshot)
    harm(next(index_folder(repo.root).glob(pattern)))
    assert snapshot_of(repo.root) is None
    assert tables(update(repo.root).snapshot) == before
    assert only_named_files(repo.root)


def test_a_restored_cache_is_not_taken_for_damaged(make_repo, update):
    repo = make_repo(FILES)
    update(repo.root)
    for file in index_folder(repo.root).glob("segments/*"):
        os.utime(file, (1, 1))
    assert not any(rows_done(update(repo.root).run).values())


def test_new_code_rebuilds_the_index(make_repo, update, monkeypatch):
    repo = make_repo(FILES)
    update(repo.root)
    monkeypatch.setattr(indexer, "code_version", lambda: "next")
    assert rows_done(update(repo.root).run)["parse"] == 2


def test_collection_removes_the_indexes_of_folders_that_are_gone(make_repo, update):
    kept, gone = make_repo(FILES), make_repo({"x.py": "def doomed(): pass\n"})
    update(kept.root)
    held = update(gone.root).snapshot
    shutil.rmtree(gone.root)
    assert sorted(index.root_exists for index in cache.stats().indexes) == [False, True]
    freed = cache.collect()
    assert (freed.indexes, freed.bytes > 0) == (1, True)
    assert [index.root for index in cache.stats().indexes] == [str(kept.root)]
    assert (names(held), names(snapshot_of(kept.root))) == ({"doomed"}, {"old"})


def test_clearing_spares_other_indexes_and_the_users_data(make_repo, update, home):
    first, second = make_repo(FILES), make_repo({"x.py": ""})
    update(first.root)
    update(second.root)
    (home / "data").mkdir()
    (home / "data" / "kept").touch()
    assert cache.clear(first.root).indexes == 1
    assert (snapshot_of(first.root), bool(snapshot_of(second.root))) == (None, True)
    assert cache.clear(None).indexes == 1
    assert (cache.stats().bytes, (home / "data" / "kept").exists()) == (0, True)
