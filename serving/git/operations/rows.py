"""How commits are asked for and shown."""

import re
import time
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

from repolake.catalog.errors import UsageError
from repolake.serving.answer import Answer, Item, clipped

Since = Annotated[str, Meta(description="A date, or an age: 30d")]
Author = Annotated[str, Meta(min_length=1, description="Part of a name or email")]
Revision = Annotated[str, Meta(min_length=1, description="A commit, branch or tag")]
Follow = Annotated[bool, Meta(description="Follow renames")]

COMMIT_COLUMNS = ("sha", "author", "time", "subject")
SHORT = 10  # digits of an id that are shown

_AGE = re.compile(r"(\d{1,6})[ .]?(h|hours?|d|days?|w|weeks?|months?|y|years?)(?:[ .]ago)?")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_GAPS = {
    "shallow": "a shallow clone: older commits are missing, and every file looks added in its first one",
    "partial": "a partial clone that lacks the trees of some commits: what those changed is missing",
}


def seconds_of(since: str | None) -> float | None:
    """A time without a zone is in UTC, as those in answers are."""
    if since is None:
        return None
    if age := _AGE.fullmatch(since.strip().lower()):
        return time.time() - int(age[1]) * _HOURS[age[2][0]] * 3600
    try:
        moment = datetime.fromisoformat(since.strip())
    except ValueError:
        raise UsageError(f"since takes a date like 2026-01-31 or an age like 12h, 30d, 2w, 1y; not {since!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def commit_line(item: Item) -> str:
    return f"{item['sha'][:SHORT]} {item['time'][:10]} {item['author']}: {clipped(item['subject'], 120)}"


def change_line(item: Item) -> str:
    return f"{item['change']} {item['old_path'] + ' -> ' if item['old_path'] else ''}{item['path']}"


def with_gaps(answer: Answer, gaps: Collection[str]) -> Answer:
    """Say what a clone lacks."""
    if not gaps:
        return answer
    notes = [*answer.notes, *(_GAPS[gap] for gap in sorted(gaps))]
    return replace(answer, facts={**answer.facts, "incomplete": sorted(gaps)}, notes=notes)
