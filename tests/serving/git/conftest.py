import json

import pytest

from repolake.catalog.settings import load_settings
from repolake.pipelines.live import LiveIndex
from repolake.serving.registry import operations
from repolake.serving.session import Session, ask


@pytest.fixture
def asker():
    """`asker(root)` gives a function that asks an operation there, for JSON."""
    indexes = []

    def at(root, mode="check"):
        settings = load_settings(root, {})
        indexes.append(LiveIndex(root, settings, mode))
        session = Session(root, settings, indexes[-1])
        return lambda name, **given: json.loads(ask(session, operations()[name], {"format": "json", **given}).render())

    yield at
    for each in indexes:
        each.close()
