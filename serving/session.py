"""Runs operations against one repository, for whichever interface asks."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.pipelines.reports import Notice
from repolake.serving.agent import Agent, identify
from repolake.serving.answer import AmbiguousSymbol, Answer, UnknownSymbol
from repolake.serving.registry import Operation
from repolake.serving.render import Spell, as_keyword, render_json, render_text

if TYPE_CHECKING:
    from repolake.catalog.lake import Lake
    from repolake.catalog.settings import Settings
    from repolake.catalog.snapshot import Snapshot
    from repolake.pipelines.live import LiveIndex

_CANDIDATES_SHOWN = 20


@dataclass(frozen=True)
class Session:
    """`limited` is set in a server, whose caller is an agent: SQL then runs under the limits in the settings."""

    root: Path
    settings: Settings
    live: LiveIndex
    limited: bool = False
    client: str = "cli"
    began: float = field(default_factory=time.time)

    @cached_property
    def agent(self) -> Agent:
        return identify(self.root, self.client, is_live=self.limited)


class NotReady(RepolakeError):
    """There is no snapshot to answer from yet."""


class Call:
    """What an operation is given. It sees one snapshot throughout, and asks for none unless it reads it.

    `cancelled` is set once nobody waits for the answer: an operation that blocks must then return.
    """

    def __init__(self, session: Session, cancelled: threading.Event | None = None) -> None:
        self.session = session
        self.cancelled = cancelled or threading.Event()
        self.notice: Notice | None = None

    @cached_property
    def _current(self) -> Snapshot | None:
        snapshot, notice = self.session.live.current()
        self.note(notice)
        return snapshot

    def pending(self, message: str) -> None:
        """Say that the answer lacks a part of the index that is still to come."""
        self.note(Notice("pending", message, retry=False))

    def note(self, notice: Notice | None) -> None:
        """An answer has one notice, the gravest. Of two alike, the messages add up."""
        if notice and self.notice and _gravity(notice) == _gravity(self.notice):
            if notice.message not in self.notice.message:
                self.notice = Notice(self.notice.state, f"{self.notice.message} {notice.message}", notice.retry)
        else:
            self.notice = max(filter(None, [self.notice, notice]), key=_gravity, default=None)

    @property
    def snapshot(self) -> Snapshot:
        if self._current is None:
            raise NotReady("the index is not ready")
        return self._current

    def lake(self, *parts: str, wait_s: float | None = None) -> Lake:
        """The later parts of the index, of which those named are brought up to date or said to be pending."""
        lake, notice = self.session.live.lake(self.snapshot, parts, wait_s)
        self.note(notice)
        return lake


@dataclass(frozen=True)
class Reply:
    """An answer with how it was asked for. A failed one has its reason as the headline."""

    answer: Answer
    notice: Notice | None
    is_json: bool
    max_tokens: int | None
    failed: bool = False

    def render(self, spell: Spell = as_keyword) -> str:
        if self.is_json:
            return render_json(self.answer, self.notice, self.max_tokens)
        return render_text(self.answer, self.notice, self.max_tokens, spell)


def ask(
    session: Session, operation: Operation, given: Mapping[str, Any], cancelled: threading.Event | None = None
) -> Reply:
    """Run an operation. Only a `UsageError` is raised: other failures are replies, since they too need the notice."""
    arguments = operation.check(given)
    is_json = arguments.pop("format", "text") == "json"
    max_tokens = arguments.pop("max_tokens", operation.budget)
    if operation.budget:
        arguments["max_tokens"] = max_tokens
    call, failed = Call(session, cancelled), False
    try:
        answer = operation.function(call, **arguments)
    except NotReady:
        answer = Answer("")
    except AmbiguousSymbol as ambiguity:
        answer = _candidates(ambiguity, arguments.get("limit", _CANDIDATES_SHOWN), arguments.get("offset", 0))
    except UsageError:
        raise
    except RepolakeError as error:
        nearest = {"nearest": error.nearest} if isinstance(error, UnknownSymbol) else {}
        answer, failed = Answer(str(error), {"error": str(error), **nearest}), True
    return Reply(answer, call.notice, is_json, max_tokens, failed)


def _gravity(notice: Notice) -> tuple[bool, bool, bool]:
    return notice.retry, notice.state == "stale", notice.state != "pending"


def _candidates(ambiguity: AmbiguousSymbol, limit: int, offset: int) -> Answer:
    """Candidates are not `items`: a script must not take them for the rows that it asked for."""
    total, shown = len(ambiguity.candidates), ambiguity.candidates[offset : offset + limit]
    lines = [f"{ambiguity.address!r} names {total:,} symbols; ask again with one of:"]
    lines += (f"  {each['symbol']} ({each['kind']}, line {each['line']})" for each in shown)
    more = total - offset - len(shown)
    notes = [f"… {more:,} more: qualify the name, or list them with search_symbols"] if more > 0 else []
    return Answer("\n".join(lines), {"ambiguous": True, "total_candidates": total, "candidates": shown}, notes=notes)
