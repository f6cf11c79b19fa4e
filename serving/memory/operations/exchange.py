"""Export and import, as JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import find_root, printable
from repolake.catalog.store.database import reading, stamp, writing
from repolake.catalog.store.memory import merging
from repolake.catalog.store.memory.records import Link, Memory, Proposal, Record, Topic, TopicLink, as_json
from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import EVERYTHING, Offset
from repolake.serving.memory import files
from repolake.serving.memory.meaning import embed_soon
from repolake.serving.memory.operations.arguments import Tier
from repolake.serving.memory.verdicts import scope_of
from repolake.serving.registry import operation
from repolake.serving.session import Call

File = Annotated[str, Meta(min_length=1, description="A JSON Lines file")]

_ORDER = (Topic, Memory, Link, TopicLink, Proposal)


@operation("memory", command="export", effect="writes", positional="path")
def memory_export(call: Call, path: File | None = None, tier: Tier | None = None, offset: Offset = 0) -> Answer:
    """Export as JSON Lines. It has all that you can see here: memories with their earlier values, links, topics and
    proposals. `path` must be a new file; without it, the lines are the answer."""
    scope = scope_of(call)
    with reading() as db:
        lines = list(map(as_json, merging.records(db, scope, tier)))
    if path is None:
        return Answer("", page=Page.of([{"record": line} for line in lines], EVERYTHING, offset, _draw, ["record"]))
    file = printable(files.write_new(call, path, lines))
    return Answer(f"wrote {counted(len(lines), 'record')} to {file}", {"path": file, "records": len(lines)})


@operation("memory", command="import", effect="writes")
def memory_import(call: Call, path: File) -> Answer:
    """Merge an export in. A line needs only a key and a value. One bad line refuses the whole file."""
    data, scope, outcomes = files.read(call, path), scope_of(call), Counter[str]()
    top = find_root(call.session.root)
    with refused_whole(path):
        records = []
        for number, line in files.numbered_lines(data):
            with _at_line(number):
                records.append((number, _record(line, top)))
        with writing() as db:
            for number, record in sorted(records, key=lambda each: _ORDER.index(type(each[1]))):
                with _at_line(number):
                    outcomes[merging.merge(db, scope, record)] += 1
    embed_soon(call.session, scope)
    counts = {name: outcomes[name] for name in ("added", "merged", "unchanged")}
    return Answer(
        f"{counted(len(records), 'record')}: {', '.join(f'{n:,} {name}' for name, n in counts.items())}", counts
    )


@contextmanager
def refused_whole(path: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except RepolakeError as error:
        raise RepolakeError(f"nothing was imported from {path}: {error}") from None


@contextmanager
def _at_line(number: int) -> Iterator[None]:
    try:
        yield
    except (RepolakeError, msgspec.MsgspecError, ValueError, OverflowError, RecursionError) as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')}" if isinstance(error, json.JSONDecodeError) else error
        raise RepolakeError(f"line {number}: {str(cause).replace('`', '')}") from None


def _record(line: str, root: Path) -> Record:
    fields = json.loads(line)
    if not isinstance(fields, dict):
        raise RepolakeError("not a JSON object; JSON Lines has one on each line")
    record: Record = msgspec.convert({"type": "memory"} | fields, Record)
    as_json(record)  # refuses half a surrogate pair
    record.check()
    _restamp(record)
    if isinstance(record, Topic):
        record.changed = {key: time and stamp(datetime.fromisoformat(time)) for key, time in record.changed.items()}
    if isinstance(record, Memory):
        for version in record.earlier:
            _restamp(version)
        if record.files:
            from repolake.serving.lookup.paths import relative_path

            record.files = [relative_path(root, path) or "." for path in record.files]
    return record


def _restamp(record: Any) -> None:
    for name in ("created_at", "updated_at", "compacted_at"):
        if time := getattr(record, name, ""):
            setattr(record, name, stamp(datetime.fromisoformat(time)))


def _draw(items: Sequence[Item]) -> Iterator[str]:
    return (item["record"] for item in items)
