"""Operations on the indexes kept on this machine. All of it can be rebuilt."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.operations.status import duration
from repolake.serving.registry import operation
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.pipelines.cache import Freed


@operation("cache", command="stats")
def cache_stats(call: Call, limit: Limit = 50, offset: Offset = 0) -> Answer:
    """The indexes on this machine and their sizes, largest first."""
    from repolake.pipelines.cache import stats

    found = stats()
    items = msgspec.to_builtins(sorted(found.indexes, key=lambda index: -index.bytes))
    headline = f"{counted(len(items), 'index', 'indexes')}, {_size(found.bytes)}, in {found.folder}"
    page = Page.of(items, limit, offset, _draw, ("root", "folder", "bytes", "generation", "age_s", "root_exists"))
    return Answer(headline, {"folder": found.folder, "bytes": found.bytes}, page)


@operation("cache", command="gc", effect="deletes")
def cache_gc(call: Call) -> Answer:
    """Delete old snapshots, and the indexes of folders that are gone."""
    from repolake.pipelines.cache import collect

    return _freed(collect())


@operation("cache", command="clear", effect="deletes")
def cache_clear(call: Call, all: Annotated[bool, Meta(description="Of every repository")] = False) -> Answer:
    """Delete this repository's index. The next query builds it again."""
    from repolake.pipelines.cache import clear

    return _freed(clear(None if all else call.session.root))


def _freed(freed: Freed) -> Answer:
    headline = f"deleted {counted(freed.indexes, 'index', 'indexes')}; freed {_size(freed.bytes)}"
    return Answer(headline, msgspec.to_builtins(freed))


def _draw(indexes: Sequence[Item]) -> Iterator[str]:
    for index in indexes:
        age = "" if index["age_s"] is None else f", {duration(index['age_s'] * 1000)} old"
        gone = "" if index["root_exists"] else ", folder is gone"
        yield f"{index['root'] or index['folder']}: {_size(index['bytes'])}{age}{gone}"


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e5 else f"{count / 1e3:.0f} kB"
