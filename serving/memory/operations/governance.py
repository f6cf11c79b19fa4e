"""Memories proposed from files that change together. Nothing becomes a memory until somebody accepts it."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.database import after, now, reading, writing
from repolake.catalog.store.memory import memories, proposals
from repolake.catalog.store.memory.records import Decision, Memory, Proposal, Scope
from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.memory.citations import from_root, from_top
from repolake.serving.memory.meaning import embed_soon
from repolake.serving.memory.verdicts import recalled, scope_of, verdict_mark
from repolake.serving.registry import operation
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.serving.git.log import Log

Id = Annotated[str, Meta(min_length=1, description="A proposal's id")]

_COMMITS_CITED = 10


@operation("governance", command="mine", effect="writes")
def proposals_mine(call: Call, limit: Limit = 20) -> Answer:
    """Propose memories from files that change together. Pairs that no import explains come first, and a pair that was
    decided is not proposed again."""
    from repolake.serving.git.log import log_of
    from repolake.serving.git.related import cochange_pairs

    log, scope = log_of(call), scope_of(call)
    settled = _decided_ids(log, scope)
    mined: dict[str, Proposal] = {}
    for pair in cochange_pairs(call):
        files = [from_top(scope, pair["path"]), from_top(scope, pair["other"])]
        measures = {name: pair[name] for name in ("support", "confidence", "imported")}
        id = proposals.id_of(files)
        mined.setdefault(id, Proposal(id=id, files=files, updated_at=now(), **measures))
    with writing() as db:
        proposals.replace_pending(db, scope, [each for each in mined.values() if each.id not in settled])
        pending = proposals.every(db, scope, "pending")
    decided, settings = len(mined.keys() - {each.id for each in pending}), call.session.settings
    headline = counted(len(pending), "proposal") + (f"; {decided:,} more were decided before" if decided else "")
    notes = ["proposals_list shows the rest"] if len(pending) > limit else []
    if not mined:
        least = f"{settings.cochange_min_support} commits and {settings.cochange_min_confidence:.0%} of the time"
        notes = [f"no two files change together in {least}"]
    return Answer(headline, {"already_decided": decided}, _page(pending, limit, 0), notes)


@operation("governance", command="proposals")
def proposals_list(
    call: Call,
    decision: Annotated[Decision, Meta(description="Which proposals")] = "pending",
    limit: Limit = 20,
    offset: Offset = 0,
) -> Answer:
    """Proposed memories."""
    scope = scope_of(call)
    with reading() as db:
        found = proposals.every(db, scope, decision)
    return Answer(counted(len(found), f"{decision} proposal"), page=_page(found, limit, offset))


@operation("governance", command="accept", effect="writes")
def proposal_accept(call: Call, id: Id) -> Answer:
    """Make a proposal a memory. Its files and their latest commits together are its provenance."""
    from repolake.serving.git.log import log_of
    from repolake.serving.git.related import commits_together

    scope = scope_of(call)
    with reading() as db:
        files = _proposal_at(db, scope, id).files
    log_of(call)
    here = [from_root(scope, path) for path in files]
    commits = [commit["sha"] for commit in commits_together(call, here, _COMMITS_CITED)]
    with writing() as db:
        proposal = replace(_proposal_at(db, scope, id), commits=commits)
        _decide(db, scope, proposal, "accepted", None)
        memory = Memory(key=_key(id), value=_claim(proposal), kind="pattern", files=files, commits=commits)
        stored = memories.find(db, scope, memory.key, "group") or memories.put(db, scope, memory)
    embed_soon(call.session, scope)
    (item,) = recalled(call, scope, [stored.memory])
    return Answer(f"accepted as the memory {memory.key} {verdict_mark(item)} {item['value']}", item | {"id": id})


@operation("governance", command="reject", effect="writes")
def proposal_reject(call: Call, id: Id, reason: Annotated[str, Meta(description="Why")] | None = None) -> Answer:
    """Reject a proposal for good."""
    scope = scope_of(call)
    with writing() as db:
        proposal = _proposal_at(db, scope, id)
        if memories.find(db, scope, _key(id), "group"):
            raise RepolakeError(f"{id} was accepted; delete the memory {_key(id)} first")
        _decide(db, scope, proposal, "rejected", reason)
    return Answer(f"rejected {id}; it will not be proposed again", {"id": id, "status": "rejected"})


def _decided_ids(log: "Log", scope: Scope) -> set[str]:
    """The ids that decided pairs have under the names that their files bear now."""
    with reading() as db:
        decided = [each for each in proposals.every(db, scope) if each.status != "pending"]

    def names(path: str) -> set[str]:
        return {path, *(from_top(scope, each) for each in log.successors(from_root(scope, path)))}

    return {proposals.id_of(pair) for each in decided for pair in product(*map(names, each.files))}


def _proposal_at(db: sqlite3.Connection, scope: Scope, id: str) -> Proposal:
    if found := proposals.find(db, scope, id):
        return found
    raise RepolakeError(f"no proposal {id!r}; proposals_mine makes them")


def _decide(db: sqlite3.Connection, scope: Scope, proposal: Proposal, status: Decision, reason: str | None) -> None:
    proposals.save(
        db,
        scope,
        replace(proposal, status=status, decided_by=scope.agent, reason=reason, updated_at=after(proposal.updated_at)),
    )


def _key(id: str) -> str:
    return f"cochange/{id}"


def _claim(proposal: Proposal) -> str:
    path, other = proposal.files
    link = "one imports the other" if proposal.imported else "no import links them"
    share = f"{proposal.confidence:.0%} of its commits, {proposal.support:,} in all"
    return f"When {path} changes, {other} usually changes too ({share}; {link})."


def _page(found: Sequence[Proposal], limit: int, offset: int) -> Page:
    items = [asdict(each) | {"value": _claim(each)} for each in found[offset : offset + limit]]
    return Page(items, len(found), offset, _draw, (*Proposal.__struct_fields__, "value"))


def _draw(items: Sequence[Item]) -> Iterator[str]:
    return (
        f"{item['id']} {item['value']}" + (f" Reason: {item['reason']}" if item["reason"] else "") for item in items
    )
