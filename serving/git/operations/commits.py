"""Operations that the history tables answer by themselves."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.serving.answer import Answer, Item, Page, clipped, counted
from repolake.serving.arguments import FilePath, Limit, Offset
from repolake.serving.git.operations.rows import (
    COMMIT_COLUMNS,
    Author,
    Follow,
    Since,
    change_line,
    commit_line,
    seconds_of,
    with_gaps,
)
from repolake.serving.registry import operation
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.catalog.segment import Rows
    from repolake.serving.git.log import Log, Mask

_FILES_SHOWN, _FILES_LISTED = 5, 50  # of one commit, in text and in JSON
_MOST_WORDS = 20
_ID = re.compile(r"[0-9a-f]{7,64}")


@operation("git")
def recent_changes(
    call: Call, since: Since | None = None, author: Author | None = None, limit: Limit = 15, offset: Offset = 0
) -> Answer:
    """The latest commits, with their files. They are those that HEAD reaches, in the order of `git log`."""
    from repolake.serving.git.log import log_of

    log = log_of(call)
    rows = log.chosen(seconds_of(since), author).nonzero()[0]
    items = _with_files(log, rows[offset : offset + limit], None)
    page = Page(items, len(rows), offset, _draw_with_files, (*COMMIT_COLUMNS, "total_files", "files"))
    return with_gaps(
        Answer(counted(len(rows), "commit") if len(log.commits) else "no commits yet", page=page), log.gaps
    )


@operation("git")
def commits_touching(
    call: Call,
    path: FilePath,
    follow: Follow = False,
    since: Since | None = None,
    author: Author | None = None,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """The commits that changed a file or folder. It may be gone by now. Merges are not listed."""
    from repolake.serving.git.log import log_of

    log = log_of(call)
    paths = _paths_at(call, log, path)
    changes = log.touching(paths, follow=follow)
    answer = _touching(log, path, changes, log.chosen(seconds_of(since), author), limit, offset)
    if not follow and (others := log.other_names(paths)):
        notes = [*answer.notes, f"also committed as {', '.join(others[:3])}{', …' * (len(others) > 3)}: `follow=true`"]
        return replace(answer, notes=notes, facts={**answer.facts, "other_names": others[:_FILES_LISTED]})
    return answer


@operation("git")
def find_commits_by_path(
    call: Call,
    pattern: Annotated[str, Meta(min_length=1, description="A glob, or part of a path")],
    since: Since | None = None,
    author: Author | None = None,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """The commits that changed any matching path. Deleted files match too."""
    from repolake.serving.git.log import log_of

    log = log_of(call)
    changes = log.touching(log.paths_like(call.session.root, pattern, or_part=True))
    return _touching(log, f"paths like {pattern}", changes, log.chosen(seconds_of(since), author), limit, offset)


@operation("git")
def search_commits(
    call: Call,
    query: Annotated[str, Meta(min_length=1, description="Words of a message, or an id")],
    since: Since | None = None,
    author: Author | None = None,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """The commits whose message has all the words. Case is ignored, and the newest come first."""
    from repolake.serving.git.log import log_of

    words = list(dict.fromkeys(query.lower().split()))
    if not 0 < len(words) <= _MOST_WORDS:
        raise UsageError(f"query takes 1 to {_MOST_WORDS} words")
    log = log_of(call)
    chosen = log.chosen(seconds_of(since), author)
    for word in words:
        found = log.holding("subject", word) | log.holding("body", word)
        chosen = chosen & (found | log.starting("sha", word) if _ID.fullmatch(word) else found)
    rows = chosen.nonzero()[0]
    shown = rows[offset : offset + limit]
    items = log.commit_items(shown)
    for item, body in zip(items, log.commits["body"].take(shown).to_pylist(), strict=True):
        unseen = [word for word in words if word not in item["subject"].lower()]
        lines = (line.strip() for line in body.split("\n") if any(word in line.lower() for word in unseen))
        item["excerpt"] = clipped(next(lines, ""), 200) or None
    page = Page(items, len(rows), offset, _draw_with_excerpts, (*COMMIT_COLUMNS, "excerpt"))
    return with_gaps(Answer(f"{counted(len(rows), 'commit')} with {query!r}", page=page), log.gaps)


@operation("git")
def hot_files(
    call: Call,
    path: FilePath | None = None,
    follow: Follow = False,
    since: Since | None = None,
    author: Author | None = None,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """The files with the most commits. Each name counts apart, as in git; with `follow`, only the files in HEAD
    count, with the commits under their earlier names."""
    from repolake.serving.git.log import log_of

    log = log_of(call)
    scope = _paths_at(call, log, path) if path else None
    counts, newest = log.busiest(log.chosen(seconds_of(since), author), scope, follow=follow)
    items = log.file_items(counts[offset : offset + limit], newest[offset : offset + limit], follow=follow)
    page = Page(items, len(counts), offset, _draw_counts, ("path", "commits", "last_changed", "now"))
    has_old_names = any(item["now"] != item["path"] for item in items)
    notes = ["to count today's files, through their renames: `follow=true`"] if has_old_names else []
    return with_gaps(Answer(f"{counted(len(counts), 'file')}, by commits", page=page, notes=notes), log.gaps)


@operation("git")
def cochanges(call: Call, path: FilePath, limit: Limit = 15, offset: Offset = 0) -> Answer:
    """The files that usually change with a file. Those that no import explains come first."""
    from repolake.serving.git.log import log_of
    from repolake.serving.git.related import cochange_pairs

    log, settings = log_of(call), call.session.live.history.settings
    pairs = cochange_pairs(call, log.latest_names(_paths_at(call, log, path)))
    columns = ("path", "other", "support", "confidence", "imported")
    rule = f"{settings.cochange_min_support} commits and {settings.cochange_min_confidence:.0%} of its own"
    headline = f"{counted(len(pairs), 'file')} with which {path} shares at least {rule}"
    return with_gaps(Answer(headline, page=Page.of(pairs, limit, offset, _draw_pairs, columns)), log.gaps)


def _paths_at(call: Call, log: Log, typed: str) -> Mask:
    """A file that is not committed yet has no commits. One that never was at all is a mistake."""
    paths = log.paths_like(call.session.root, typed)
    if paths.any():
        return paths
    from repolake.serving.git.revisions import own_path

    path = own_path(call.session.root, typed)
    if log.gaps or os.path.lexists(call.session.root / path):
        return paths
    nearest = log.nearest(path)
    raise RepolakeError(f"no commit has {typed!r}{'; nearest: ' + ', '.join(nearest) if nearest else ''}")


def _touching(log: Log, subject: str, changes: Rows, chosen: Mask, limit: int, offset: int) -> Answer:
    rows = log.commits_of(changes[chosen[log.owners[changes]]])
    items = _with_files(log, rows[offset : offset + limit], changes)
    for item in items:
        only = item["files"][0] if item["total_files"] == 1 else {}
        item["path"], item["change"] = only.get("path"), only.get("change")

    def draw(items: Sequence[Item]) -> Iterator[str]:
        return _draw_with_files(items, obvious=f"modified {subject}")

    page = Page(items, len(rows), offset, draw, (*COMMIT_COLUMNS, "total_files", "files", "path", "change"))
    return with_gaps(Answer(f"{counted(len(rows), 'commit')} changed {subject}", page=page), log.gaps)


def _with_files(log: Log, rows: Rows, changes: Rows | None) -> list[Item]:
    """Each commit with those of `changes` that are its own, or with all of its own."""
    totals, listed = log.changes_of(rows, changes, _FILES_LISTED)
    items, files, at = log.commit_items(rows), log.change_items(listed), 0
    for item, total in zip(items, totals, strict=True):
        item["total_files"], item["files"] = total, files[at : at + min(total, _FILES_LISTED)]
        at += len(item["files"])
    return items


def _draw_with_files(items: Sequence[Item], obvious: str = "") -> Iterator[str]:
    for item in items:
        yield commit_line(item)
        if (lines := [change_line(file) for file in item["files"][:_FILES_SHOWN]]) != [obvious]:
            yield from (f"  {line}" for line in lines)
        if item["total_files"] > _FILES_SHOWN:
            yield f"  … {counted(item['total_files'] - _FILES_SHOWN, 'more file')}"


def _draw_with_excerpts(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        yield commit_line(item)
        if item["excerpt"]:
            yield f"  {item['excerpt']}"


def _draw_counts(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        fate = "" if item["now"] == item["path"] else f", now {item['now']}" if item["now"] else ", deleted"
        yield f"{item['commits']:,} {item['path']} (last {item['last_changed'][:10]}{fate})"


def _draw_pairs(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        why = "an import links them" if item["imported"] else "no import"
        yield f"{item['other']}: {item['support']:,} commits, {item['confidence']:.0%} of {item['path']}'s; {why}"
