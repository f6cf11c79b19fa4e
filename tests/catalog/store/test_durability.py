import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store import schema
from repolake.catalog.store.database import reading, store_file, writing
from repolake.catalog.store.memory import keywords, memories
from repolake.catalog.store.memory.records import Scope
from repolake.catalog.store.repositories import remote_name

DUMP = Path(__file__).parents[2] / "fixtures/store/version-1.sql"
SCOPE = Scope("example.invalid/shop", "ada")
WRITER = """
import os, sys
from repolake.catalog.store import rooms, rooms_messages
from repolake.catalog.store.database import writing
from repolake.catalog.store.memory import memories, records

me = rooms.Member(name=sys.argv[1], client="test", session="", root="/r", repository="/r")
with writing() as db:
    rooms.create(db, me, "room", rooms.Scope(), "")
for number in range(500):
    name = f"{me.name}-{number}"
    with writing() as db:
        memories.put(db, records.Scope("/r", me.name), records.Memory(key=name, value=name))
    os.write(1, f"memory {name}\\n".encode())
    with writing() as db:
        rooms_messages.post(db, me, "room", name, name)
    os.write(1, f"message {name}\\n".encode())
"""


def restore(version=1):
    """A store as version 1 wrote it."""
    store_file().parent.mkdir()
    with closing(sqlite3.connect(store_file())) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; {DUMP.read_text()} PRAGMA user_version = {version};")


def layout():
    with reading() as db:
        rows = db.execute("SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'memory_words_%'")
        return dict(rows)


def test_version_1_is_read_and_becomes_what_a_new_store_is(home, tmp_path, monkeypatch):
    restore()
    restored = layout()
    with reading() as db:
        id, memory = memories.find(db, SCOPE, "retries")
        assert (memory.value, memories.versions(db, id)[0].value) == ("Retry three times", "Retry once")
        assert keywords.ranked(db, memories.Filter(SCOPE), ["three"], 5) == [id]
    monkeypatch.setenv("REPOLAKE_HOME", str(tmp_path))
    assert layout() == restored


def test_a_migration_happens_whole_or_not_at_all(home, tmp_path, monkeypatch):
    restore()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, tmp_path])
    (tmp_path / "a.sql").write_text("ALTER TABLE memories ADD pinned INTEGER DEFAULT 7; DROP TABLE missing;")
    with pytest.raises(RepolakeError, match="missing"):
        layout()
    (tmp_path / "a.sql").write_text("ALTER TABLE memories ADD pinned INTEGER DEFAULT 7;")
    with reading() as db:
        assert db.execute("SELECT pinned FROM memories WHERE key = 'retries'").fetchone()[0] == 7


def test_a_newer_format_is_refused_untouched(home):
    restore(version=99)
    before = store_file().read_bytes()
    with pytest.raises(RepolakeError, match=r"format 99.*upgrade"), writing():
        pass
    assert store_file().read_bytes() == before


def test_only_the_owner_can_read_it(home):
    layout()
    assert not any(path.stat().st_mode & 0o077 for path in (store_file().parent, *store_file().parent.iterdir()))


def test_killed_writers_lose_and_repeat_nothing(home):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, f"w{n}"], stdout=subprocess.PIPE) for n in range(8)]
    acknowledged = []
    for writer, lines in zip(writers, (50, 201, 400), strict=False):
        acknowledged += [writer.stdout.readline() for _ in range(lines)]
        writer.kill()
    for writer in writers:
        acknowledged += writer.stdout.readlines()
        writer.communicate()
    assert [writer.returncode for writer in writers[3:]] == [0] * 5
    with reading() as db:
        both = "SELECT 'memory ' || key FROM memories UNION ALL SELECT 'message ' || subject FROM messages"
        stored = [name for (name,) in db.execute(both)]
        assert db.execute("SELECT count(*) = max(sequence) FROM messages").fetchone()[0]
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    assert {line.decode().strip() for line in acknowledged} <= set(stored)
    assert 5000 < len(set(stored)) == len(stored) <= len(acknowledged) + 3


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Org/App.git",
        "https://token@www.github.com/org/app/",
        "https://me:p@ss/w#rd@GitHub.com:443/org/app.git?key=1",
        "ssh://git@ssh.github.com:443/org/app",
    ],
)
def test_a_remote_has_one_name_without_credentials(url):
    assert remote_name(url) == "github.com/org/app"
