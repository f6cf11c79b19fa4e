import json
from dataclasses import replace

import pytest

from repolake.catalog.errors import UsageError
from repolake.serving.registry import operations
from repolake.serving.session import ask

ALIVE_AND_DEAD = {
    "app.py": """\
import threading
from library import route

__all__ = ["offered"]
UNUSED = 1

def offered(): pass
def passed(): pass
def decorator(function): return function
def by_name(): pass
def in_template(): pass
def lonely(): helper()
def helper(): pass
def ping(): pong()
def pong(): ping()
def recursive(): recursive()

@route("/")
def view(): pass

@decorator
def wrapped(): pass

class Made:
    def __init__(self): self.prepare()
    def prepare(self): pass
    def maybe(self): pass
    def visit_leaf(self): pass
    def idle(self): pass

class Never:
    def __init__(self): pass

class Worker(threading.Thread):
    def run(self): pass

def main(thing, kind):
    def chosen(): pass
    if kind:
        chosen = print
    sorted([Made(), Worker(), chosen], key=passed)
    thing.maybe
    getattr(thing, "by_name"), getattr(thing, f"visit_{kind}")
""",
    "lib.ts": "export function shared() {}\n",
    "page.html": "{{ in_template }}",
    "README.md": "Nothing calls lonely.",
    "tests/test_app.py": "def helper_of_tests(): pass\n",
    "Main.java": "class Main {\n  public static void main(String[] a) { f(1); }\n  static void f(int x) {}\n"
    "  static void f(String x) {}\n}\n",
    "c/a.h": "void in_c(void);\n",
    "c/a.c": '#include "a.h"\nvoid in_c(void) {}\nstatic void unused_in_c(void) {}\nint main(void) { in_c(); }\n',
}


def test_dead_code_spares_whatever_may_run(open_repo):
    opened = open_repo(ALIVE_AND_DEAD)
    assert dict(opened.rows("dead_code", "qualified_name", "reason")) == {
        **dict.fromkeys(["lonely", "recursive", "Made.idle", "Never", "Main.f", "unused_in_c"], "unreferenced"),
        **dict.fromkeys(["helper", "ping", "pong"], "only_dead_users"),
    }
    assert opened.rows("dead_code", "name", kind="constant") == [("UNUSED",)]
    assert ("shared",) in opened.rows("dead_code", "name", include_exported=True)
    assert opened.rows("dead_code", "line", path="*.java") == [(4,)]
    with pytest.raises(UsageError, match="did you mean 'method'"):
        opened.text("dead_code", kind="methods")


def test_import_cycles(open_repo):
    files = {"a.py": "import b\n", "b.py": "\nimport c\n", "c.py": "import a\n", "d.py": "import a, e\n"}
    files |= {"e.py": "def f():\n    import d\n"}
    files |= {"p/__init__.py": "from . import x\n", "p/x.py": "from . import y\n", "p/y.py": ""}
    opened = open_repo(files)
    assert opened.text("cycles").splitlines() == [
        "2 import cycles",
        "3 files: a.py:1 -> b.py:2 -> c.py:1 -> a.py",
        "2 files: d.py:1 -> e.py:2 (in a function) -> d.py",
    ]
    assert opened.rows("cycles", "size", top_level_only=True) == [(3,)]


def test_the_map_puts_what_is_depended_on_first_and_keeps_to_a_budget(shop):
    first, *_, last = shop.json("repo_map")["items"]
    assert (first["path"], first["symbols"][0]["name"], last["path"]) == (
        "shop/text.py",
        "slugify",
        "tests/test_text.py",
    )
    text = shop.text("repo_map", max_tokens=60)
    assert len(text.encode()) <= 180
    assert "slugify" in text
    assert "cut by max_tokens" in text


@pytest.mark.parametrize("files", [{"notes.md": "text"}, {"a.py": "x = 1\n"}])
def test_a_repository_without_a_graph(open_repo, files):
    opened = open_repo(files)
    for name, arguments in [("dead_code", {}), ("cycles", {}), ("cycles", {"level": "symbols"})]:
        assert opened.json(name, **arguments)["total"] == 0
    assert opened.json("listeners", event="e")["total"] == 0
    assert opened.json("repo_map")["total"] == ("a.py" in files)
    assert opened.json("export_graph", to="json", level="symbols")["nodes"] == []


def test_the_graph_as_json(shop):
    graph = json.loads(shop.text("export_graph", to="json"))
    assert {"source": "shop/models.py", "target": "shop/text.py", "weight": 3} in graph["edges"]
    calls = shop.json("export_graph", to="json", symbol="slugify", depth=1)["edges"]
    assert {"source": "shop/views.py::create", "target": "shop/text.py::slugify", "weight": 2} in calls
    assert {"source": "shop/text.py::slugify", "target": "shop/text.py::clean", "weight": 1} in calls
    assert "%% 2 of 5 nodes" in shop.text("export_graph", limit=2)


def test_names_stay_text_in_each_format(open_repo, tmp_path):
    opened = open_repo({'a"] --> x["<b>[[c]]#1;&lt;.py': "import end\n", "end.py": "", "x/y.py": "", "x-y.py": ""})
    assert '  n0["a#34;#93; --#62; x#91;#34;#60;b#62;#91;#91;c#93;#93;#35;1#59;#38;lt#59;.py"]' in opened.text(
        "export_graph"
    )
    assert r'  n0 [label="a\"] --> x[\"<b>[[c]]#1;&amp;lt;.py"];' in opened.text("export_graph", to="dot")
    opened.text("export_graph", to="obsidian", output=str(tmp_path / "vault"))
    notes = [note.read_text() for note in (tmp_path / "vault").iterdir()]
    assert (len(notes), "".join(notes).count("[["), "<" in "".join(notes)) == (4, 1, False)
    assert "is not empty" in opened.text("export_graph", to="obsidian", output=str(tmp_path / "vault"))


def test_no_files_are_written_for_an_agent(shop, tmp_path):
    with pytest.raises(UsageError, match="over MCP"):
        ask(
            replace(shop.session, limited=True),
            operations()["export_graph"],
            {"to": "obsidian", "output": str(tmp_path)},
        )
    assert list(tmp_path.iterdir()) == []
