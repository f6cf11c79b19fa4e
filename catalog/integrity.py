"""Telling a stored file that is as it was written from one that is not."""

import os
from pathlib import Path

import pyarrow as pa
import xxhash

from repolake.catalog.manifest import StoredFile


def seal(file: Path) -> StoredFile:
    """Force a finished file to disk, and describe it for a manifest."""
    with open(file, "rb") as opened:
        os.fsync(opened.fileno())
        status = os.fstat(opened.fileno())
    return StoredFile(file.name, status.st_size, status.st_mtime_ns, _checksum(file))


def is_intact(file: Path, stored: StoredFile) -> bool:
    """The file is read only if something has touched it, as restoring a cache from an archive does."""
    status = os.stat(file)
    return status.st_size == stored.size and (
        status.st_mtime_ns == stored.mtime_ns or _checksum(file) == stored.checksum
    )


def _checksum(file: Path) -> str:
    with pa.memory_map(str(file)) as source:
        return xxhash.xxh3_64_hexdigest(source.read_buffer())
