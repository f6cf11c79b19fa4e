import os

import pytest

from repolake.catalog.settings import load_settings
from repolake.pipelines.live import LiveIndex
from repolake.serving.registry import operations
from repolake.serving.session import Session, ask

CORE = """\
import os


def one():
    return 1


def two():
    return os.sep


class Base:
    def run(self):
        pass


class Child(Base):
    def run(self):
        pass
"""
PROJECT = {
    "app/__init__.py": "",
    "app/core.py": CORE,
    "app/use.py": "from app.core import one as first\n\n\ndef user():\n    return first()\n",
    "tests/test_app.py": """\
from app import core
from app.use import user


def test_one():
    user()


def test_two():
    core.two()


def test_run():
    core.Child().run()
""",
}


@pytest.fixture(scope="module")
def shared(open_repo):
    return open_repo(PROJECT)


@pytest.fixture
def project(shared):
    start = shared.repo.git("rev-parse", "HEAD").strip()
    yield shared
    shared.repo.git("reset", "-q", "--hard", start)
    shared.repo.git("clean", "-qfd")


def summary(project, **arguments):
    answer = project.json("diff_impact", **arguments)
    changed = {each["qualified_name"]: each["change"] for each in answer["changed"]}
    return changed, sorted(test["name"] for test in answer["tests"])


def test_staged_unstaged_and_untracked_changes(project):
    assert project.text("diff_impact") == "no changes against HEAD"
    project.repo.write({"app/core.py": CORE.replace("return 1", "return 11")})
    project.repo.git("add", "app/core.py")
    both = CORE.replace("return 1", "return 11").replace("os.sep", "os.name")
    project.repo.write({"app/core.py": f"# moved down\n{both}", "tests/test_new.py": "def test_new():\n    pass\n"})
    assert summary(project, staged=True) == ({"one": "modified"}, ["test_one"])
    everything = ({"one": "modified", "two": "modified", "test_new": "added"}, ["test_new", "test_one", "test_two"])
    assert summary(project) == everything
    project.repo.commit()
    assert summary(project, rev="HEAD~1..HEAD") == summary(project, rev="HEAD~1...") == everything


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def one():", "def uno():", ({"one": "removed", "uno": "added"}, ["test_one"])),
        ("import os", "import posixpath as os", ({"two": "modified"}, ["test_two"])),
        ("import os", "import os, sys  \n# why", ({}, [])),
        ("(Base):\n    def run(self):\n", "(Base):\n", ({"Child": "modified", "Child.run": "removed"}, ["test_run"])),
        ("import os", "import os\nprint()", ({"<top level>": "modified"}, ["test_one", "test_run", "test_two"])),
    ],
)
def test_an_edit_reaches_its_tests(project, old, new, expected):
    project.repo.write({"app/core.py": CORE.replace(old, new)})
    assert summary(project) == expected


def test_a_renamed_file_breaks_its_importers(project):
    (project.root / "app/use.py").rename(project.root / "app/moved.py")
    answer = project.json("diff_impact")
    assert answer["files"] == [{"path": "app/moved.py", "status": "renamed", "renamed_from": "app/use.py"}]
    assert (answer["tests"][0]["name"], answer["total_tests"]) == ("test_one", 3)


def test_a_deleted_file_reaches_its_former_callers(project):
    project.repo.write({"app/core.py": None, "data.json": "{}"})
    answer = project.json("diff_impact")
    assert ("app/use.py", "user") in [(item["path"], item["name"]) for item in answer["items"]]
    assert (answer["total_tests"], answer["unread"]) == (3, ["data.json"])


def test_removed_tests_are_not_run_but_the_users_of_a_removed_fixture_are(open_repo):
    fixture = "import pytest\n\n@pytest.fixture\ndef db():\n    pass\n"
    uses = "def test_db(db):\n    pass\n\ndef test_apart():\n    pass\n"
    opened = open_repo(
        {"tests/conftest.py": fixture, "tests/test_a.py": uses, "a.test.js": "test('gone', () => {});\n"}
    )
    opened.repo.write({"tests/conftest.py": "import pytest\n", "a.test.js": ""})
    assert summary(opened) == ({"db": "removed", "gone": "removed"}, ["test_db"])


@pytest.mark.parametrize("rev", ["--output=written", "-p", "HEAD\nHEAD", "nowhere", "HEAD..--all", "a commit 1"])
def test_a_revision_is_data(project, rev):
    assert "git knows no commit" in project.json("diff_impact", rev=rev)["error"]
    assert project.repo.git("status", "--porcelain") == ""


def test_git_writes_nothing_and_runs_nothing(open_repo, tmp_path):
    opened = open_repo(PROJECT | {".gitattributes": "*.py filter=mine diff=mine\n"})
    for key in ("diff.external", "diff.mine.textconv", "filter.mine.clean", "filter.mine.process", "core.fsmonitor"):
        opened.repo.git("config", key, f"touch {tmp_path}/ran; cat")
    opened.repo.write({"app/core.py": CORE.replace("return 1", "return 2"), "app/use.py": PROJECT["app/use.py"]})
    index = opened.root / ".git/index"
    os.utime(index, (1, 1))  # git then doubts every timestamp, and compares contents
    before = index.read_bytes()
    assert summary(opened) == ({"one": "modified"}, ["test_one"])
    assert (index.read_bytes(), index.stat().st_mtime, list(tmp_path.iterdir())) == (before, 1, [])


def asked_in(root):
    settings = load_settings(root, {})
    live = LiveIndex(root, settings, "check")
    try:
        return ask(Session(root, settings, live), operations()["diff_impact"], {}).render()
    finally:
        live.close()


def test_outside_git_before_the_first_commit_and_in_a_subfolder(make_repo):
    repo = make_repo({"sub/a.py": "def a():\n    pass\n", "b.py": ""}, git=False)
    assert "is not in a git repository" in asked_in(repo.root)
    repo.git("init", "-q")
    assert asked_in(repo.root / "sub").startswith("1 file and 1 symbol changed, against HEAD\n  added a.py\n")
