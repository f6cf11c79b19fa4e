"""Which sessions are alive. Each server holds a lock on a file that describes it, so one that dies is gone at once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from repolake.catalog.home import folders, printable
from repolake.catalog.locks import hold, read_if_held
from repolake.serving.session import Session

# Programs that stand between a client and the server or hook that it starts.
_LAUNCHERS = frozenset(("sh", "bash", "dash", "zsh", "fish", "env", "uv", "uvx", "pipx"))


class LiveSession(msgspec.Struct, frozen=True):
    id: str
    name: str
    client: str
    root: str
    started_at: float
    pid: int


@contextmanager
def present(session: Session) -> Iterator[None]:
    """Be listed as alive."""
    agent = session.agent
    me = LiveSession(agent.session_id, agent.name, agent.client, printable(session.root), session.began, os.getpid())
    folders().data.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in _folder().glob("*"):
        with hold(file, wait=False) as abandoned:
            if abandoned is not None:
                file.unlink()
    with hold(_folder() / me.id, wait=True) as descriptor:
        assert descriptor is not None
        os.write(descriptor, msgspec.json.encode(me))
        yield


def live_sessions() -> list[LiveSession]:
    """Newest first."""
    found = []
    for file in _folder().glob("*"):
        # A file is empty for a moment after it is locked.
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(read_if_held(file) or b"", type=LiveSession))
    return sorted(found, key=lambda each: -each.started_at)


def session_above(sessions: Sequence[LiveSession]) -> LiveSession | None:
    """The session whose client started this process, as it does a hook or a shell command."""
    if not sessions:
        return None
    import psutil

    by_client: dict[int, LiveSession] = {}
    for each in sessions:
        with suppress(psutil.Error, StopIteration):
            client = next(parent for parent in psutil.Process(each.pid).parents() if parent.name() not in _LAUNCHERS)
            by_client.setdefault(client.pid, each)
    return next((by_client[parent.pid] for parent in psutil.Process().parents() if parent.pid in by_client), None)


def _folder() -> Path:
    return folders().data / "sessions"
