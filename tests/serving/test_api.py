import json

import pytest

from repolake.catalog.errors import UsageError
from repolake.serving.answer import AmbiguousSymbol, UnknownSymbol
from repolake.serving.api import Repository


def test_operations_return_arrow_tables(shop):
    with Repository(shop.root) as repo:
        callers = repo.find_callers("slugify", limit=3)
        assert callers["line"].to_pylist() == [9, 10, 13]
        assert json.loads(callers.schema.metadata[b"total"]) == 4
        assert repo.outline(shop.root / "shop" / "text.py")["name"].to_pylist() == ["slugify", "clean"]
        assert repo.find_callers("unknown").column_names == callers.column_names
        assert repo.status()["files"].to_pylist() == [7]
        assert repo.sql("FROM range(20000)").num_rows == 20000


def test_lists_come_whole_and_follow_edits(make_repo):
    folder = make_repo({"a.txt": "x\n" * 40})
    with Repository(folder.root) as repo, Repository(folder.root, refresh=False) as frozen:
        assert repo.workspace_grep("x").num_rows == 40
        folder.write({"a.txt": "x\n"})
        assert frozen.workspace_grep("x").num_rows == 40
        assert repo.workspace_grep("x").num_rows == 1


def test_failures_are_exceptions(shop):
    with Repository(shop.root) as repo:
        with pytest.raises(AmbiguousSymbol) as ambiguous:
            repo.expand("save")
        assert len(ambiguous.value.candidates) == 3
        with pytest.raises(UnknownSymbol, match="slugify"):
            repo.expand("slugfy")
        with pytest.raises(UsageError, match="'limt'"):
            repo.expand("clean", limt=1)
        with pytest.raises(AttributeError, match="callers"):
            repo.callers("clean")
