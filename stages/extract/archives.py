"""The members of zip, tar, compressed and mail files, one at a time and within a budget.

xberg can open these too, but it leaves out source code and keeps no member's bytes for OCR, and it unpacks a member
before its name can be checked.
"""

import bz2
import email.policy
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from repolake.stages.extract.document import UnreadableError

MOST_BYTES = 128 * 2**20
MOST_MEMBERS = 10_000
_HARMLESS_BYTES = 8 * 2**20
_MOST_RATIO = 200

_ERRORS = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_STREAMS: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    b"\x1f\x8b": ("application/gzip", gzip.open),
    b"BZ": ("application/x-bzip2", bz2.open),
    b"\xfd7": ("application/x-xz", lzma.open),
}

Members = Iterator[tuple[str | None, Callable[[], bytes]]]


class BombError(Exception):
    """Ends the reading of the outermost archive, too."""


@dataclass
class Budget:
    """What one file may unpack to, with all the archives inside it."""

    size: int
    members: int = MOST_MEMBERS

    @classmethod
    def of(cls, data: bytes) -> "Budget":
        return cls(min(MOST_BYTES, max(_HARMLESS_BYTES, _MOST_RATIO * len(data))))

    def read(self, open_stream: Callable[[], Any]) -> bytes:
        try:
            with open_stream() as stream:
                data: bytes = stream.read(self.size + 1)
        except NotImplementedError as error:
            raise UnreadableError(f"unsupported: {error}") from None
        except RuntimeError:
            raise UnreadableError("encrypted") from None
        except _ERRORS as error:
            raise UnreadableError(f"damaged or truncated: {error}") from None
        self.size -= len(data)
        if self.size < 0:
            raise BombError(f"over {MOST_BYTES >> 20} MB or {_MOST_RATIO} times its size")
        return data

    def count_member(self) -> None:
        self.members -= 1
        if self.members < 0:
            raise BombError(f"over {MOST_MEMBERS:,} members")


def open_archive(data: bytes, budget: Budget) -> tuple[str, Members]:
    """Its MIME type and its members, told from its bytes. The one member of a compressed file has no name."""
    if data.startswith(b"PK"):
        return "application/zip", _checked(_zip_members(data, budget), budget)
    if data[:2] not in _STREAMS or _is_tar(data):
        return "application/x-tar", _checked(_tar_members(data, budget), budget)
    mime, open_stream = _STREAMS[data[:2]]
    inner = budget.read(partial(open_stream, io.BytesIO(data)))
    if _is_tar(inner):
        budget.size += len(inner)  # its members are counted as they are read
        return mime, _checked(_tar_members(inner, budget), budget)
    return mime, iter([(_gzip_name(data), lambda: inner)])


def attachments_of(data: bytes, budget: Budget) -> Members:
    """Those of a mail in the Internet's format."""
    return _checked(_attachments(email.message_from_bytes(data, policy=email.policy.default)), budget)


def _attachments(part: Any) -> Members:
    if part.get_content_type() == "message/rfc822":
        yield f"{part.get_filename('message').removesuffix('.eml')}.eml", part.get_payload(0).as_bytes
    elif part.is_multipart():
        for inner in part.get_payload():
            yield from _attachments(inner)
    elif name := part.get_filename():
        yield name, partial(part.get_payload, decode=True)


def _is_tar(data: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(data[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _gzip_name(data: bytes) -> str | None:
    """The gzip module skips the name in the header."""
    if not data.startswith(b"\x1f\x8b") or data[3] & 0b1100 != 0b1000:
        return None
    return data[10 : data.index(b"\0", 10)].decode(errors="replace")


def _checked(members: Members, budget: Budget) -> Members:
    try:
        for member in members:
            budget.count_member()
            yield member
    except (*_ERRORS, NotImplementedError) as error:
        raise UnreadableError(f"damaged or truncated: {error}") from None


def _zip_members(data: bytes, budget: Budget) -> Members:
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.infolist():
        if not member.is_dir():
            yield member.filename, partial(budget.read, partial(archive.open, member))


def _tar_members(data: bytes, budget: Budget) -> Members:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="replace") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, partial(budget.read, partial(archive.extractfile, member))
