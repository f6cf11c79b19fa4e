"""Every kind of repository works, or says what it lacks."""

import subprocess

import pytest

from repolake.serving.registry import operations_of

ASKED = {
    "working_tree_status": {},
    "recent_changes": {},
    "commits_touching": {"path": "a.py"},
    "find_commits_by_path": {"pattern": "*.py"},
    "search_commits": {"query": "step"},
    "hot_files": {},
    "cochanges": {"path": "a.py"},
    "diff_file": {"path": "a.py", "old": "HEAD~1", "new": "."},
    "diff_outline": {"path": "a.py", "rev": "HEAD~1"},
    "blame_file": {"path": "a.py"},
    "blame_symbol": {"symbol": "a"},
    "symbol_history": {"symbol": "a"},
}
WHOLE = dict(zip(ASKED, [0, 3, 3, 3, 3, 2, 0, 4, 1, 2, 2, 3], strict=True))


def fill(repo, folder=""):
    for number in range(3):
        repo.write({f"{folder}a.py": f"def a():\n    return {number}\n", f"{folder}far/b.txt": f"{number}\n"})
        repo.commit(f"step {number}")
    return repo


def totals(ask):
    return {name: (body := ask(name, **given)).get("error") or body["total"] for name, given in ASKED.items()}


@pytest.fixture(scope="module")
def origin(make_repo):
    repo = make_repo({}, git=False)
    repo.git("init", "-q")
    repo.git("config", "uploadpack.allowFilter", "true")
    return fill(repo)


@pytest.fixture
def clone(origin, make_repo):
    def cloned(*options):
        repo = make_repo({}, git=False)
        repo.git("clone", "-q", *options, origin.root.as_uri(), ".")
        return repo

    return cloned


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_formats(make_repo, asker, option):
    repo = make_repo({}, git=False)
    if subprocess.run(["git", "init", "-q", option], cwd=repo.root, capture_output=True).returncode:
        pytest.skip(f"this git is too old for {option}")
    ask = asker(fill(repo).root)
    assert totals(ask) == WHOLE
    repo.commit()
    assert ask("recent_changes")["total"] == 4
    repo.git("checkout", "-q", "HEAD~2")
    assert (ask("recent_changes")["total"], ask("working_tree_status")["branch"]) == (2, None)


def test_a_second_worktree_follows_its_own_head(clone, asker, tmp_path):
    repo = clone()
    repo.git("worktree", "add", "-q", "-b", "other", tmp_path / "other", "HEAD~1")
    ask = asker(tmp_path / "other")
    assert ask("recent_changes")["total"] == 2
    repo.git("-C", tmp_path / "other", "commit", "-q", "--allow-empty", "-m", "there")
    assert ask("recent_changes")["items"][0]["subject"] == "there"


def test_a_shallow_clone_says_so_until_it_is_deepened(clone, asker):
    repo = clone("--depth=2")
    ask = asker(repo.root)
    for name in ("recent_changes", "hot_files", "blame_file", "symbol_history"):
        assert ask(name, **ASKED[name])["incomplete"] == ["shallow"]
    repo.git("fetch", "-q", "--unshallow")
    touching = ask("commits_touching", path="a.py")
    assert [item["change"] for item in touching["items"]] == ["modified", "modified", "added"]
    assert "incomplete" not in touching


@pytest.mark.parametrize("without", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing(clone, asker, without):
    repo = clone(f"--filter={without}")
    before, ask = sorted((repo.root / ".git").rglob("*")), asker(repo.root)
    found = totals(ask)
    assert (found["recent_changes"], found["working_tree_status"]) == (3, 0)
    for name in ("diff_file", "diff_outline", "blame_file", "blame_symbol"):
        assert "partial clone" in found[name]
    if without == "blob:none":
        assert (found["commits_touching"], ask("symbol_history", symbol="a")["unread"]) == (3, 3)
    else:
        assert ask("commits_touching", path="a.py")["incomplete"] == ["partial"]
        assert ask("symbol_history", symbol="a")["incomplete"] == ["partial"]
    assert sorted((repo.root / ".git").rglob("*")) == before


def test_a_sparse_partial_clone(clone, asker):
    repo = clone("--filter=blob:none", "--sparse")
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    ask = asker(repo.root)
    assert (ask("working_tree_status")["clean"], ask("commits_touching", path="far")["total"]) == (True, 3)
    assert "partial clone" in ask("blame_file", path="far/b.txt")["error"]


def test_a_sparse_checkout_has_deleted_nothing(clone, asker):
    repo = clone()
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    ask = asker(repo.root)
    assert totals(ask) == WHOLE
    assert ask("diff_file", path="far/b.txt", old="HEAD", new=".")["status"] == "unchanged"
    assert "not in the working tree" in ask("blame_file", path="far/b.txt")["error"]
    assert ask("blame_file", path="far/b.txt", rev="HEAD")["total"] == 1


def test_a_root_below_the_top_sees_only_itself(make_repo, asker):
    repo = fill(make_repo({"outside.py": "1"}), "sub/")
    repo.write({"outside.py": "2"})
    ask = asker(repo.root / "sub")
    assert totals(ask) == WHOLE
    assert [item["path"] for item in ask("hot_files")["items"]] == ["a.py", "far/b.txt"]
    assert ask("sql", query="SELECT * FROM commits")["total"] == 3
    assert "outside the repository" in ask("diff_file", path="../outside.py", old="HEAD", new=".")["error"]


def test_outside_git_and_before_the_first_commit(make_repo, asker):
    repo = make_repo({"a.py": "def a():\n    pass\n"}, git=False)
    ask = asker(repo.root)
    assert set(ASKED) == {each.name for each in operations_of("git")}
    assert all("is not in a git repository" in said for said in totals(ask).values())
    assert ask("sql", query="SELECT * FROM commits, changes, cochanges")["total"] == 0
    repo.git("init", "-q")
    found = totals(ask)
    assert {name for name, said in found.items() if isinstance(said, str)} == {"diff_file", "diff_outline"}
    assert (found["recent_changes"], found["working_tree_status"], found["blame_symbol"]) == (0, 1, 1)
    repo.commit()
    assert ask("recent_changes")["total"] == 1


def test_a_nested_repository_is_not_taken_for_uncommitted_files(make_repo, asker):
    repo = make_repo({"a.txt": ""})
    repo.write({"inner/b.txt": "1\n"})
    repo.git("init", "-q", "inner")
    for name in ("blame_file", "commits_touching"):
        assert "belongs to the repository in inner" in asker(repo.root)(name, path="inner/b.txt")["error"]


def test_without_the_git_program(clone, asker, monkeypatch):
    ask = asker(clone().root)
    monkeypatch.setenv("PATH", "")
    assert all("cannot run git" in said for said in totals(ask).values())
