"""The later parts behind queries and servers."""

import contextlib
import math
import subprocess
import sys

import psutil
import pytest

from repolake.catalog.home import index_folder
from repolake.catalog.settings import Settings
from repolake.pipelines import cache
from repolake.pipelines.live import LiveIndex
from tests.pipelines.lakes import eventually, found, page

FILES = {"a.py": 'def rotate_token():\n    """Turns it."""\n', "zoo.html": page("zebras")}
CODE_QUERY = """
import sys
from repolake.pipelines.live import LiveIndex, Settings
index = LiveIndex(sys.argv[1], Settings(), "check")
print(sorted(index.pending(index.current()[0])), "lancedb" in sys.modules)
"""


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:

        def start(root, settings):
            index = servers.enter_context(contextlib.closing(LiveIndex(root, settings, "watch")))
            index.start()
            return index

        yield start


def ask(index, *parts):
    return index.lake(eventually(lambda: index.current()[0]), parts, wait_s=math.inf)


def test_the_code_map_and_status_start_no_later_part(make_repo):
    repo = make_repo(FILES)
    done = subprocess.run([sys.executable, "-c", CODE_QUERY, repo.root], capture_output=True, text=True)
    assert done.stdout == "['chunks', 'documents', 'history'] False\n", done.stderr
    assert [file.name for file in index_folder(repo.root).glob("*.json")] == ["manifest.json"]


@pytest.mark.parametrize("mode", ["check", "watch"])
def test_the_next_search_shows_an_edit(make_repo, mode):
    repo = make_repo(FILES)
    with contextlib.closing(LiveIndex(repo.root, Settings(models=False, background=False), mode)) as index:
        assert ask(index, "documents")[0].document("zoo.html")["title"] == "Notes"
        assert "chunks" in index.pending(index.current()[0])
        for word in ("newt", "yak", "vole"):
            repo.write({"a.py": f"def {word}(): pass\n"})
            lake, notice = ask(index, "chunks", "vectors")
            assert (notice, found(lake, word), found(lake, "rotate")) == (None, {"a.py"}, set())
        cache.clear(None)
        assert found(ask(index, "chunks")[0], "zebra") == {"zoo.html"}


def test_one_of_three_servers_embeds_and_another_goes_on_when_it_ends(make_repo, serve, endpoint):
    functions = "".join(f'def task_{n}():\n    """Does step {n}."""\n' for n in range(12))
    repo, settings = (
        make_repo({"a.py": functions}),
        endpoint.settings(embed_budget=10),
    )
    endpoint.open.clear()
    first = serve(repo.root, settings)
    eventually(lambda: endpoint.requests)
    others = [serve(repo.root, settings), serve(repo.root, settings)]
    for index in (first, *others):
        lake, notice = ask(index, "chunks", "vectors")
        assert (found(lake, "step"), notice.state, lake.vectors()) == ({"a.py"}, "pending", None)
    assert endpoint.requests == 1
    assert [child.nice() for child in psutil.Process().children(recursive=True)].count(19) == 1
    first.close()
    endpoint.open.set()
    for index in others:
        assert eventually(lambda index=index: ask(index, "vectors")[0].vectors()).count_rows() == 10
    assert "2 are beyond a server's budget" in others[0].pending(others[0].current()[0])["vectors"]
    repo.write({"a.py": functions.replace("task_", "job_")})
    for index in others:
        lake = ask(index, "chunks", "vectors")[0]
        assert (found(lake, "job"), found(lake, "task")) == ({"a.py"}, set())
        assert len(lake.vectors().search([1.0, 1.0, 1.0]).limit(3).to_arrow()) == 3


def test_a_server_records_a_missing_model_once_and_takes_up_another(make_repo, serve, endpoint, home):
    repo, endpoint.refuses = make_repo({"a.py": FILES["a.py"]}), True
    (home / "config").mkdir()
    (config := home / "config" / "config.toml").write_text('embed_model = "openai:one"')
    index = serve(repo.root, endpoint.settings())
    eventually(lambda: "It cannot be done" in ask(index, "chunks", "vectors")[1].message)
    repo.write({"b.py": "def newt(): pass\n"})
    eventually(lambda: "chunks" not in index.pending(index.current()[0]))
    assert endpoint.requests == 1
    endpoint.refuses = False
    config.write_text('embed_model = "openai:other"')
    eventually(lambda: ask(index, "chunks", "vectors")[1] is None)
