"""Files that an import reads and an export writes. An agent is kept to the repository and to its transcripts."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from json import detect_encoding
from pathlib import Path

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import printable
from repolake.serving.session import Call

MOST_MB = 512


def transcript_folders() -> list[Path]:
    """Not the clients' whole folders, which hold their credentials too."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [claude / "projects", codex / "sessions", codex / "archived_sessions"]


def read(call: Call, typed: str, also_under: Sequence[Path] = ()) -> bytes:
    file = _located(call, typed, also_under)
    try:
        status = file.stat()
        # A person may pipe a file in. A server would hang on a pipe.
        if not stat.S_ISREG(status.st_mode) and (call.session.limited or stat.S_ISDIR(status.st_mode)):
            raise RepolakeError(f"{typed!r} is not a file")
        if call.session.limited:
            _refuse_secret(call, file, status)
        with file.open("rb") as opened:
            data = b"" if status.st_size > MOST_MB << 20 else opened.read((MOST_MB << 20) + 1)
    except OSError as error:
        raise RepolakeError(f"cannot read {typed!r}: {error.strerror}") from None
    if max(len(data), status.st_size) > MOST_MB << 20:
        raise RepolakeError(f"{typed!r} is larger than {MOST_MB} MB")
    return data


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. JSON is in UTF-8, or in UTF-16 where PowerShell redirected it."""
    encoding = detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise RepolakeError(f"line {line}: not valid {encoding.removesuffix('-sig').upper()}") from None
    # Files that were joined have a byte order mark each.
    lines = (line.strip("\ufeff \t\r") for line in text.split("\n" if "\n" in text else "\r"))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def write_new(call: Call, typed: str, lines: Iterable[str]) -> Path:
    """For its owner alone, since it may hold individual memories. Nothing is overwritten."""
    file = _located(call, typed)
    if call.session.limited and file.suffix != ".jsonl":
        raise RepolakeError(f"{typed!r} must end in .jsonl")
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with open(descriptor, "w", encoding="utf-8") as opened:
                opened.writelines(f"{line}\n" for line in lines)
        except BaseException:
            file.unlink()
            raise
    except OSError as error:
        raise RepolakeError(f"cannot write {typed!r}: {error.strerror}") from None
    return file


def _located(call: Call, typed: str, also_under: Sequence[Path] = ()) -> Path:
    if "\0" in typed:
        raise UsageError("a path cannot hold a NUL character")
    if not call.session.limited:
        return Path(os.path.expanduser(typed))
    root = Path(os.path.realpath(call.session.root))
    file = Path(os.path.realpath(root / os.path.expanduser(typed)))
    if any(file.is_relative_to(os.path.realpath(folder)) for folder in also_under):
        return file
    if not file.is_relative_to(root) or ".git" in map(str.lower, file.relative_to(root).parts):
        also = " and the clients' transcript folders" if also_under else ""
        raise RepolakeError(f"{typed!r} is outside the repository's files{also}; the command line takes any path")
    return file


def _refuse_secret(call: Call, file: Path, status: os.stat_result) -> None:
    from repolake.stages.walk.reasons import FileFilter

    reason = FileFilter(call.session.settings).reason(os.path.relpath(file, call.session.root), status)
    if reason == "secret" or (reason == "excluded" and file.suffix != ".jsonl"):
        raise RepolakeError(f"{printable(file.name)} is kept out of the index ({reason}), and out of memory")
