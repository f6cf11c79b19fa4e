import os

import pytest

from repolake.serving.git.structure import _declarations

FILLER = "".join(f"\n\ndef filler{number}():\n    return {number}\n" for number in range(10))
CART = """\
class Cart:
    def total(self, tax):
        return sum(self.items) * tax

    def clear(self):
        self.items = []
"""
REFORMATTED = CART.replace("(self, tax):", '(\n        self,\n        tax,\n    ):\n        """Doc."""  # why')
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "hunter2A" * 8 + "\n-----END RSA PRIVATE KEY-----\n"


@pytest.fixture(scope="module")
def project(open_repo):
    opened = open_repo({"old.py": FILLER})
    for subject, files in {
        "add": {"old.py": CART + FILLER},
        "reformat": {"old.py": REFORMATTED + FILLER},
        "neighbour": {"old.py": REFORMATTED.replace("[]", "list()") + FILLER},
        "round": {"old.py": CART.replace("* tax", "* tax + 1") + FILLER},
        "rename": {"old.py": None, "cart.py": CART.replace("* tax", "* tax + 1") + FILLER},
        "append": {"cart.py": CART.replace("* tax", "* tax + 1\n        unreached()") + FILLER},
    }.items():
        opened.repo.write(files)
        opened.repo.commit(subject)
    return opened


@pytest.fixture
def edited(project):
    text = CART.replace("clear(self)", "empty(self)").replace("tax):", "tax=1):") + FILLER
    project.repo.write({"cart.py": text, "-new.py": "def fresh():\n    pass\n"})
    yield project
    project.repo.git("reset", "-q", "--hard")
    project.repo.git("clean", "-qf")


def test_symbol_history_follows_the_file_and_ignores_layout(project):
    assert project.rows("symbol_history", "subject", "change", "path", symbol="Cart.total") == [
        ("append", "changed", "cart.py"),
        ("round", "changed", "old.py"),
        ("add", "added", "old.py"),
    ]
    assert project.rows("symbol_history", "subject", symbol="Cart") == [
        ("append",),
        ("round",),
        ("neighbour",),
        ("add",),
    ]
    first = project.json("symbol_history", symbol="Cart.total", limit=1)
    assert (first["total_is_lower_bound"], first["next_offset"], first["uncommitted"]) == (True, 1, False)


@pytest.mark.parametrize(
    ("language", "one", "another", "is_same"),
    [
        ("python", "def f(a):\n  return g('x', a)", 'def f(a,):\n    return (\n  g("x",\n a,)\n    )\n', True),
        ("python", "def f(a):\n  return (a + 1) * 2", "def f(a):\n  return a + 1 * 2", False),
        ("python", "def f(a):\n  if a:\n    g()\n    h()", "def f(a):\n  if a:\n    g()\n  h()", False),
        ("python", "def f():\n  return 'a\\n'", "def f():\n  return 'b\\n'", False),
        ("python", "def f():\n  return 'a  b'", "def f():\n  return 'a b'", False),
        ("python", "def f():\n  return 'a'", "def f():\n  return b'a'", False),
        ("python", "def f():\n  pass", "@cache\ndef f():\n  pass", False),
        ("javascript", "function f(a){return 'x'}", 'function f(a) {\n  // why\n  return "x";\n}', True),
        ("javascript", "function f(a){return `a ${a}`}", "function f(a){return `b ${a}`}", False),
        ("java", "class f { public int g(){return 1;} }", "class f { private int g(){return 1;} }", False),
        ("go", 'package p\nfunc f(){g("a\\n")}', 'package p\n\nfunc f() {\n\tg("a\\n")\n}\n', True),
        ("rust", 'fn f(){g("a\\n")}', 'fn f(){g("b\\n")}', False),
        ("c", "int f(){return 1;}", "int\nf ()\n{ /* one */\n  return (1);\n}", True),
    ],
)
def test_what_counts_as_structure(language, one, another, is_same):
    first, second = (_declarations(language, text.encode(), "f")["f"][0].syntax for text in (one, another))
    assert (first == second) == is_same


def test_diff_outline(edited):
    assert set(edited.rows("diff_outline", "qualified_name", "change", path="cart.py", rev="HEAD~2")) == {
        ("Cart.total", "changed"),
        ("Cart.empty", "added"),
        ("Cart.clear", "removed"),
    }
    assert "- def total(self, tax)" in edited.text("diff_outline", path="cart.py", rev="HEAD")
    assert edited.json("diff_outline", path="old.py", rev="HEAD~5..HEAD~4")["total"] == 0
    assert edited.rows("diff_outline", "name", "change", path="-new.py", rev="HEAD") == [("fresh", "added")]
    assert edited.json("symbol_history", symbol="Cart.total")["uncommitted"]


def test_diff_file_agrees_with_git(edited):
    for new, ends in (("HEAD", ["HEAD~1", "HEAD"]), (".", ["HEAD~1"])):
        theirs = edited.repo.git("diff", *ends, "--", "cart.py").split("\n")[5:-1]
        ours = edited.rows("diff_file", "content", path="cart.py", old="HEAD~1", new=new)
        assert [line for (line,) in ours[1:]] == theirs
    moved = edited.json("diff_file", path="cart.py", old="HEAD~2", new="HEAD")
    assert (moved["status"], moved["old_path"], moved["added"], moved["removed"]) == ("renamed", "old.py", 1, 0)
    assert "neither side" in edited.json("diff_file", path="*.py", old="HEAD", new=".")["error"]


def test_blame(project):
    runs = project.rows("blame_symbol", "line", "end_line", "subject", symbol="Cart.total")
    assert runs == [(2, 3, "round"), (4, 4, "append")]
    theirs = [line.split()[0] for line in project.repo.git("blame", "-l", "--root", "cart.py").splitlines()]
    runs = project.rows("blame_file", "line", "end_line", "sha", path="cart.py")
    assert [sha for first, last, sha in runs for _ in range(first, last + 1)] == theirs
    old = project.rows("blame_file", "subject", "content", path="old.py", rev="HEAD~5", lines="1", include_content=True)
    assert old == [("add", "class Cart:")]


def test_what_is_not_committed(edited):
    assert edited.rows("blame_symbol", "line", "sha", symbol="Cart.total") == [(2, None)]
    assert edited.rows("blame_file", "end_line", "sha", path="-new.py") == [(2, None)]
    edited.repo.git("mv", "cart.py", "basket.py")
    assert edited.rows("working_tree_status", "state", "change", "path", "old_path") == [
        ("staged", "renamed", "basket.py", "cart.py"),
        ("unstaged", "modified", "basket.py", None),
        ("untracked", "added", "-new.py", None),
    ]
    assert edited.json("symbol_history", symbol="Cart.total")["total"] == 3


@pytest.mark.parametrize("text", ["--output=written", "-p", ":(top)x", "HEAD\nHEAD", "HEAD:cart.py"])
def test_revisions_and_paths_stay_data(project, text):
    for name, given in (
        ("diff_file", {"path": "cart.py", "old": text, "new": "."}),
        ("diff_file", {"path": "cart.py", "old": "HEAD", "new": text}),
        ("diff_file", {"path": text, "old": "HEAD~1", "new": "HEAD"}),
        ("diff_outline", {"path": "cart.py", "rev": text}),
        ("blame_file", {"path": "cart.py", "rev": text}),
        ("blame_file", {"path": text}),
        ("commits_touching", {"path": text}),
    ):
        assert "git cannot" not in project.json(name, **given)["error"]
    assert project.repo.git("status", "--porcelain") == ""


def test_secrets_stay_in(open_repo):
    settings = "".join(f"A{number}=hunter2\n" for number in range(9))
    files = {".env": settings, "deploy": KEY, "private/a.py": "hunter2 = 1\n", "code.py": f"KEY = '''{KEY}'''\n"}
    opened = open_repo(files | {".gitignore": "local\n", "local": "hunter2"}, exclude=["private"])
    opened.repo.write(dict.fromkeys(files) | {"moved.txt": settings.replace("A0=hunter2", "A0=")[:-11] + "\n"})
    opened.repo.commit(f"Remove\n\n{KEY}")
    for path in [*files, "local"]:
        for name, given in (
            ("diff_file", {"old": "HEAD~1", "new": "HEAD"}),
            ("diff_file", {"old": "HEAD~1", "new": "."}),
            ("diff_outline", {"rev": "HEAD~1"}),
            ("blame_file", {"rev": "HEAD~1", "include_content": True}),
            ("blame_file", {"include_content": True}),
        ):
            assert "hunter2" not in opened.text(name, path=path, **given)
    assert opened.json("diff_file", path="moved.txt", old="HEAD~1", new="HEAD")["error"].endswith(
        ".env is not shown: secret"
    )
    assert "-KEY = " in opened.text("diff_file", path="code.py", old="HEAD~1", new="HEAD")
    assert opened.json("search_commits", query="hunter2")["total"] == 0


def test_git_writes_nothing_and_runs_nothing(open_repo, tmp_path):
    opened = open_repo({"cart.py": CART, "same.py": FILLER, ".gitattributes": "* filter=mine diff=mine\n"})
    commands = [
        "diff.external",
        "diff.mine.textconv",
        "diff.mine.command",
        "core.fsmonitor",
        "core.pager",
        "gpg.program",
    ]
    for key in (*commands, "filter.mine.clean", "filter.mine.smudge", "filter.mine.process"):
        opened.repo.git("config", key, f"touch {tmp_path}/ran; cat")
    opened.repo.git("config", "log.showSignature", "true")
    opened.repo.git("config", "blame.ignoreRevsFile", "missing")
    opened.repo.write({"cart.py": CART.replace("tax", "fee"), "same.py": FILLER, "new.py": ""})
    os.utime(opened.root / ".git/index", (1, 1))  # git then doubts every timestamp, and compares contents

    def stamps():
        return {file: file.stat().st_mtime_ns for file in (opened.root / ".git").rglob("*")}

    before = stamps()
    for name, given in (
        ("working_tree_status", {}),
        ("recent_changes", {}),
        ("diff_file", {"path": "new.py", "old": "HEAD", "new": "."}),
        ("diff_outline", {"path": "cart.py", "rev": "HEAD"}),
        ("blame_file", {"path": "cart.py"}),
        ("symbol_history", {"symbol": "Cart"}),
    ):
        assert "error" not in opened.json(name, **given)
    assert (stamps(), list(tmp_path.iterdir())) == (before, [])
