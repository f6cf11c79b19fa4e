import itertools
import random
from collections import Counter

import pytest

from repolake.catalog.history import HistoryReader
from repolake.catalog.home import index_folder
from repolake.catalog.settings import Settings
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.history import update_history
from repolake.stages.cochange.stage import mine_cochanges
from repolake.stages.history import stage
from repolake.stages.history.stage import read_history

STAGES = load_pipeline("default").of_kind("git")
SETTINGS = Settings(cochange_min_support=2, cochange_min_confidence=0.5, cochange_max_files=3)


def updated(root, settings=SETTINGS):
    update_history(root, settings, STAGES)
    return HistoryReader(index_folder(root)).latest()


def text(seed):
    return "".join(f"{seed} line {number}\n" for number in range(20))


def random_step(repo, chance, number):
    files = sorted(repo.git("ls-files").split())
    step = chance.choice(["edit"] * 4 + ["rename", "delete", "amend", "reset", "merge", "pack", "detach"])
    if step == "rename" and files:
        repo.git("mv", chance.choice(files), f"moved{number}")
    elif step == "delete" and files:
        repo.write({chance.choice(files): None})
    elif step == "amend":
        return repo.git("commit", "-q", "--amend", "--allow-empty", "-m", f"amended {number}")
    elif step == "reset":
        return repo.git("reset", "-q", "--hard", chance.choice(repo.git("rev-list", "-3", "HEAD").split()))
    elif step == "merge":
        tip = repo.git("rev-parse", "HEAD").strip()
        repo.git("reset", "-q", "--hard", chance.choice(repo.git("rev-list", "-4", "HEAD").split()))
        repo.write({f"side{number}": text(number)})
        repo.commit()
        return repo.git("merge", "-q", "--no-edit", tip)
    elif step == "pack":
        return repo.git("pack-refs", "--all")
    elif step == "detach":
        repo.git("checkout", "-q", "--detach")
    else:
        repo.write({name: text(name) + f"{number}\n" for name in chance.sample("abcde", chance.randint(1, 4))})
    return repo.commit(f"step {number}")


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_updates_gives_a_fresh_read_and_agrees_with_git(make_repo, monkeypatch, seed):
    repo, chance = make_repo({"a": text("a")}), random.Random(seed)
    for number in range(20):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{1_700_000_000 + number * 10 + chance.randint(-30, 0)} +0000")
        random_step(repo, chance, number)
        history, fresh = updated(repo.root), read_history(repo.root, SETTINGS, {}, None)
        assert history.commits.equals(fresh["commits"]) and history.changes.equals(fresh["changes"])
    assert history.commits["sha"].to_pylist() == repo.git("rev-list", "HEAD").split()
    assert history.changes["path"].to_pylist() == repo.git("log", "--format=", "--name-only").split()

    rows = [row for row in history.changes.to_pylist() if history.commits["files"][row["commit"]].as_py() <= 3]
    commits = [
        {r["latest_path"] for r in run if r["in_head"]} for _, run in itertools.groupby(rows, lambda r: r["commit"])
    ]
    counts = Counter(path for paths in commits for path in paths)
    pairs = Counter(pair for paths in commits for pair in itertools.permutations(paths, 2))
    expected = {(a, b, n, n / counts[a]) for (a, b), n in pairs.items() if n >= 2 and n / counts[a] >= 0.5}
    assert {tuple(row.values()) for row in history.cochanges.to_pylist()} == expected


def test_only_new_commits_are_read_even_when_the_old_tip_is_gone(make_repo, monkeypatch):
    repo, asked, read = make_repo({"a": "1"}), [], stage.read_commits
    monkeypatch.setattr(stage, "read_commits", lambda checkout, shas: asked.append(len(shas)) or read(checkout, shas))
    repo.commit()
    updated(repo.root)
    repo.commit()
    updated(repo.root)
    assert update_history(repo.root, SETTINGS, STAGES) == []
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "rewritten")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("prune")
    assert updated(repo.root).commits["subject"].to_pylist() == ["rewritten", "change", "first"]
    assert asked == [2, 1, 1]


def test_a_damaged_history_is_read_again(make_repo):
    repo = make_repo({"a": "1"})
    updated(repo.root)
    for file in (index_folder(repo.root) / "history").glob("*.arrow"):
        file.write_bytes(b"torn")
    assert len(updated(repo.root).commits) == 1


def test_files_are_followed_through_renames_and_reused_names(make_repo):
    repo = make_repo({"a": text(1)})
    repo.git("mv", "a", "b")
    repo.commit()
    repo.write({"a": text(2)})
    repo.commit()
    repo.git("mv", "b", "c")
    repo.commit()
    changes = updated(repo.root).changes
    assert list(zip(*changes.select(["path", "latest_path"]).to_pydict().values(), strict=True)) == [
        ("c", "c"),
        ("a", "a"),
        ("b", "c"),
        ("a", "c"),
    ]


def test_the_default_thresholds(make_repo):
    repo = make_repo({"z": ""})

    def pairs_after(times, paths):
        for _ in range(times):
            repo.write({path: repo.git("rev-parse", "HEAD") for path in paths})
            repo.commit()
        tables = mine_cochanges(repo.root, Settings(), read_history(repo.root, Settings(), {}, None), None)
        return [(row["path"], row["other"], row["support"]) for row in tables["cochanges"].to_pylist()]

    assert pairs_after(4, "ab") == []
    assert pairs_after(1, ["a", "b", *map(str, range(24))]) == []
    assert pairs_after(1, ["a", "b", *map(str, range(23))]) == [("a", "b", 5), ("b", "a", 5)]
    assert pairs_after(4, "a") == [("b", "a", 5)]
