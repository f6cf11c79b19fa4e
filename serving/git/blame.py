"""Which commit last changed each line. Git names the commits only: the text is the caller's, with no secret in it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from repolake.serving.answer import Item
from repolake.stages.hash.private_keys import blank_keys
from repolake.stages.history.checkout import Checkout
from repolake.stages.history.log import seconds_in

# The file of revisions to ignore is named by the repository's configuration, and git's error would quote from it.
_OPTIONS = ("--incremental", "--root", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8")
_UNCOMMITTED = dict.fromkeys(("sha", "author", "time", "subject"))


def blame(checkout: Checkout, path: str, rev: str | None, ranges: Sequence[tuple[int, int]]) -> list[Item]:
    """The runs of lines within `ranges`, each with its commit: none if it is not committed. `rev` is an id."""
    full = checkout.prefix + path
    if not ranges or (not rev and not (checkout.find("HEAD") and checkout.run("ls-files", "-z", "--", full))):
        return [{"path": path, "line": first, "end_line": last, **_UNCOMMITTED} for first, last in ranges]
    limits = (f"-L{first},{last}" for first, last in ranges)
    output = checkout.run("blame", *_OPTIONS, *limits, *filter(None, [rev]), "--", full)
    runs: list[Item] = []
    for line, count, commit in sorted(_entries(output), key=lambda entry: entry[0]):
        if runs and (runs[-1]["sha"], runs[-1]["end_line"]) == (commit["sha"], line - 1):
            runs[-1]["end_line"] += count
        else:
            runs.append({"path": path, "line": line, "end_line": line + count - 1, **commit})
    return runs


def _entries(output: bytes) -> list[tuple[int, int, Item]]:
    """An entry ends with its `filename` line, and describes its commit only the first time."""
    commits: dict[str, Item] = {}
    entries, lines = [], list[str]()
    for line in output.decode(errors="backslashreplace").split("\n"):
        if not line.startswith("filename "):
            lines.append(line)
            continue
        sha, _, first, count = lines[0].split()
        if sha not in commits:
            commits[sha] = _commit(sha, dict(each.partition(" ")[::2] for each in lines[1:]))
        entries.append((int(first), int(count), commits[sha]))
        lines = []
    return entries


def _commit(sha: str, said: dict[str, str]) -> Item:
    if not sha.strip("0"):
        return _UNCOMMITTED
    time = datetime.fromtimestamp(seconds_in(said["committer-time"]), UTC)
    return {"sha": sha, "author": said["author"], "time": f"{time:%FT%TZ}", "subject": blank_keys(said["summary"])}
