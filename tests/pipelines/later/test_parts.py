"""The later parts as scans make them. No model runs here: vectors come from the test's own endpoint."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import index_folder
from repolake.catalog.later import draft, lance
from repolake.catalog.settings import Settings
from repolake.catalog.store import pages
from repolake.pipelines import cache
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.executors import ray_session as ray_sessions
from repolake.pipelines.executors.ray_session import ray_session
from repolake.pipelines.identity import repository_of
from repolake.pipelines.later.backlog import Backlog, Shelf
from repolake.pipelines.later.live import LiveParts
from repolake.pipelines.later.update import optimise
from repolake.pipelines.recipe import PIPELINES
from repolake.pipelines.scan import scan
from tests.pipelines.lakes import found, lake_of, later_tables, page, rows_done, snapshot_of
from tests.pipelines.random_repository import RandomRepository

FILES = {
    "a.py": 'def rotate_token():\n    """Turns it."""\n',
    "b.py": "def helper(): pass\n",
    "zoo.html": page("zebras"),
}
NO_MODELS = Settings(models=False)


def crawl(root, words, url="https://docs.example/a"):
    pages.save(repository_of(root), [(url, "docs.example", "webpage", page(words).encode())])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 1))))
def test_any_history_gives_the_parts_of_a_fresh_scan(make_repo, run, endpoint, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(draft, "_LEAST_FOLDED_BYTES", 2000)
    chance = random.Random(seed)
    repository = RandomRepository(make_repo({}), chance)
    root, settings = repository.repo.root, endpoint.settings()
    for step in range(6):
        done = [repository.change() for _ in range(chance.randint(1, 3))]
        words = chance.choice(["zebras", "yaks", "newts"])
        document = root / chance.choice(["one.html", "two.html", "one.pdf"])
        document.unlink() if document.exists() and chance.random() < 0.4 else document.write_text(page(words))
        if chance.random() < 0.5:
            crawl(root, words, f"https://docs.example/{chance.randrange(2)}")
        elif chance.random() < 0.3:
            pages.forget(repository_of(root), "docs.example")
        report, backlog = run(root, settings)
        if chance.random() < 0.3:
            optimise(backlog, chance.choice(["chunks", "vectors"]), (1, 0))
        assert report.pending == {}
        if step % 2:
            _, fresh = run(root, settings, folder=tmp_path / str(step), rebuild=True)
            assert later_tables(backlog) == later_tables(fresh), f"step {step}: {done}"
    assert later_tables(backlog)["vectors"]


def test_what_is_renamed_or_copied_is_neither_extracted_nor_embedded_again(make_repo, run, endpoint):
    repo = make_repo(FILES)
    report, _ = run(repo.root, endpoint.settings())
    assert rows_done(report).keys() >= {"extract", "chunk", "embed", "history", "cochange"}
    repo.write({"zoo.html": None, "moved/animals.html": FILES["zoo.html"], "copy.py": FILES["a.py"]})
    report, backlog = run(repo.root, endpoint.settings())
    assert rows_done(report).keys().isdisjoint({"extract", "embed", "history"})
    assert found(lake_of(backlog), "zebra") == {"moved/animals.html"}
    assert len(endpoint.texts) == len(set(endpoint.texts))


def test_a_scan_with_no_change_writes_nothing_and_loads_no_lancedb(make_repo, run):
    repo = make_repo(FILES)
    run(repo.root, NO_MODELS)
    manifests = {file: file.stat().st_mtime_ns for file in index_folder(repo.root).glob("*.json")}
    script = f"from repolake.pipelines.scan import *; scan({str(repo.root)!r}, Settings(models=False))"
    command = [sys.executable, "-c", f"{script}; import sys; print('lancedb' in sys.modules)"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
    assert manifests == {file: file.stat().st_mtime_ns for file in manifests}
    repo.commit("no file changes")
    assert {name for name, rows in rows_done(run(repo.root, NO_MODELS)[0]).items() if rows} >= {"history"}


def test_a_worktree_starts_from_its_sibling_and_leaves_it_alone(make_repo, run, endpoint, tmp_path):
    repo = make_repo(FILES)
    before = later_tables(run(repo.root, endpoint.settings())[1])
    files = {file: file.read_bytes() for file in index_folder(repo.root).rglob("*.lance/**/*") if file.is_file()}
    repo.git("worktree", "add", tmp_path / "tree")
    (tmp_path / "tree" / "b.py").write_text("def newt(): pass\n")
    report, backlog = run(tmp_path / "tree", endpoint.settings())
    assert {name: rows_done(report).get(name) for name in ("extract", "chunk", "embed")} == {
        "extract": None,
        "chunk": 1,
        "embed": 1,
    }
    assert (found(lake_of(backlog), "newt"), found(lake_of(backlog), "zebra")) == ({"b.py"}, {"zoo.html"})
    assert files == {file: file.read_bytes() for file in files}
    assert later_tables(run(repo.root, endpoint.settings())[1]) == before


def test_vectors_of_two_models_never_mix(make_repo, run, endpoint):
    repo = make_repo(FILES)
    first = later_tables(run(repo.root, endpoint.settings("one"))[1])["vectors"]
    report, backlog = run(repo.root, endpoint.settings("longer"), "default")
    assert lake_of(backlog).vectors() is None
    assert "await embedding" in report.pending["vectors"]
    second = later_tables(run(repo.root, endpoint.settings("longer"))[1])["vectors"]
    assert [len(row["vector"]) for row in second] == [len("longer")] * len(first)


def test_a_model_that_cannot_be_had_is_said_and_the_next_full_scan_tries_again(make_repo, run, endpoint):
    repo, endpoint.refuses = make_repo(FILES), True
    report, backlog = run(repo.root, endpoint.settings())
    assert "It cannot be done" in report.pending["vectors"]
    assert found(lake_of(backlog), "rotate") == {"a.py"}
    endpoint.refuses = False
    assert run(repo.root, endpoint.settings())[0].pending == {}


def test_parts_that_are_behind_give_no_text_that_is_gone(make_repo, run):
    repo = make_repo(FILES)
    crawl(repo.root, "zebras")
    lake = lake_of(run(repo.root, NO_MODELS)[1])
    assert found(lake, "zebra") == {"zoo.html", "https://docs.example/a"}
    repo.write({"a.py": "def renamed(): pass\n", "zoo.html": None})
    crawl(repo.root, "yaks")
    run(repo.root, NO_MODELS, "code")
    lake, notice = LiveParts(repo.root, frozen=True).lake(snapshot_of(repo.root), NO_MODELS, ["chunks"])
    assert notice.state == "pending"
    assert (found(lake, "zebra"), found(lake, "rotate"), found(lake, "helper")) == (set(), set(), {"b.py"})
    assert (len(lake.documents()), len(lake.pages("zoo.html"))) == (0, 0)


def test_crawled_pages_survive_a_cleared_cache(make_repo, run):
    repo = make_repo({"a.py": ""})
    crawl(repo.root, "yaks")
    run(repo.root, NO_MODELS)
    cache.clear(None)
    lake = lake_of(run(repo.root, NO_MODELS)[1])
    assert found(lake, "yak") == {"https://docs.example/a"}
    assert lake.all_chunks()["scope"].unique().to_pylist() == ["web:docs.example"]


def test_a_write_that_was_never_published_leaves_no_trace(make_repo, run, tmp_path, monkeypatch):
    repo = make_repo(FILES)
    run(repo.root, NO_MODELS)
    repo.write({"a.py": "def newt(): pass\n"})
    change = lance.change

    def fail_after(*arguments):
        change(*arguments)
        raise OSError(28, "full")

    with monkeypatch.context() as patch, pytest.raises(RepolakeError, match="No space left"):
        patch.setattr(lance, "change", fail_after)
        run(repo.root, NO_MODELS)
    repo.write({"a.py": FILES["a.py"], "b.py": "def yak(): pass\n"})
    fresh = run(repo.root, NO_MODELS, folder=tmp_path, rebuild=True)[1]
    assert later_tables(run(repo.root, NO_MODELS)[1]) == later_tables(fresh)


@pytest.mark.parametrize("harmed", ["chunks/chunks-*", "chunks/*.lance", "chunks/*.lance/data/*", "documents.json"])
def test_a_damaged_part_is_made_again(make_repo, run, harmed):
    repo = make_repo(FILES)
    before = later_tables(run(repo.root, NO_MODELS)[1])
    for file in index_folder(repo.root).glob(harmed):
        shutil.rmtree(file) if file.is_dir() else file.write_bytes(b"{")
    assert later_tables(run(repo.root, NO_MODELS)[1]) == before


def test_both_executors_guard_the_later_stages_and_give_equal_tables(make_repo, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    default = (PIPELINES / "default.toml").read_text().replace("2048", "400", 1)
    stages = default + (PIPELINES / "full.toml").read_text().partition('extends = "default"')[2]
    stages = stages.replace("repolake.stages.extract.stage:extract_documents", "faulty_later_stages:extract")
    (tmp_path / "own.toml").write_text(
        stages.replace("repolake.stages.ocr.stage:read_scans", "faulty_later_stages:ocr")
    )
    repo = make_repo({"a.py": FILES["a.py"], **{f"{name}.pdf": f"\0{name}" for name in ("good", "crashes", "swells")}})
    settings, pipeline = endpoint.settings(ocr="rapidocr", workers=1), str(tmp_path / "own.toml")

    def scanned(settings, **options):
        report = scan(repo.root, settings, pipeline=pipeline, **options)
        shelf = Shelf(repo.root, index_folder(repo.root), load_pipeline(pipeline))
        return report, Backlog(shelf, snapshot_of(repo.root), settings)

    local = later_tables(scanned(settings)[1])
    assert local["failures"] == [
        ("crashes.pdf", "extract crashed"),
        ("swells.pdf", "extract took more than 400 MB of memory"),
    ]
    assert any("giraffe" in text for text in endpoint.texts)
    with ray_session("", cpus=1):
        report, backlog = scanned(settings, executor="ray", rebuild=True)
    assert report.executor == "ray"
    assert later_tables(backlog) == local
    report, backlog = scanned(msgspec.structs.replace(settings, ocr_languages="deu"))
    assert "extract" not in rows_done(report)
    assert lake_of(backlog).pages("good.pdf")["text"].to_pylist() == ["giraffe in deu"]


def test_an_edit_that_meets_vectors_of_another_length_embeds_everything_again(make_repo, run, endpoint):
    repo = make_repo(FILES)
    run(repo.root, endpoint.settings())
    endpoint.more_dimensions = 5
    repo.write({"c.py": 'def later():\n    """Comes after."""\n'})
    report, backlog = run(repo.root, endpoint.settings())
    assert not report.pending and backlog.part("vectors").dimensions == 8


def test_a_scan_on_ray_starts_it_once_and_records_all_its_stages(make_repo, monkeypatch):
    starts, start = [], ray_sessions._start
    monkeypatch.setattr(ray_sessions, "_start", lambda *arguments: starts.append(start(*arguments)))
    repo = make_repo(FILES)
    report = scan(repo.root, Settings(models=False, workers=1), executor="ray")
    assert len(starts) == 1
    runs = snapshot_of(repo.root).runs()
    assert runs["stage"].to_pylist() == list(rows_done(report))
    assert {"walk", "extract", "chunk", "keyword", "history"} <= set(rows_done(report))
    assert set(runs["executor"].to_pylist()) == {"ray"}
