import contextlib

import pytest

from repolake.catalog.settings import load_settings
from repolake.catalog.snapshot import SnapshotReader
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.executors.local import LocalPool
from repolake.pipelines.update.indexer import Indexer, Request
from tests.pipelines.lakes import tables


@pytest.fixture(autouse=True)
def no_siblings(home):
    """Similar test repositories would start from each other's indexes."""


@pytest.fixture(scope="session")
def pool():
    with contextlib.closing(LocalPool(load_pipeline("code"), workers=2)) as warm:
        yield warm


@pytest.fixture
def update(pool):
    """A scan with workers that are already warm."""

    def run(root, **request):
        return Indexer(root, load_pipeline("code"), pool).update(Request(load_settings(root), **request))

    return run


@pytest.fixture
def fresh_tables(pool, tmp_path_factory):
    """The tables of a scan from nothing, made apart from the index under test."""

    def run(root):
        indexer = Indexer(root, load_pipeline("code"), pool)
        indexer.reader = SnapshotReader(tmp_path_factory.mktemp("fresh"))
        return tables(indexer.update(Request(load_settings(root), rebuild=True)).snapshot)

    return run
