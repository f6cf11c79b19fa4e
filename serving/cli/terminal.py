"""Writing to standard output and error: always UTF-8, and never a repository's control codes to a terminal."""

import sys
from typing import TextIO

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"}


def show(text: str) -> None:
    """Data."""
    _write(sys.stdout, text)


def tell(text: str) -> None:
    """A message."""
    _write(sys.stderr, text)


def complain(reason: str) -> None:
    tell(f"repolake: {' '.join(reason.splitlines())}")


def as_flag(name: str, value: str) -> str:
    flag = f"--{name.replace('_', '-')}"
    return flag if value == "true" else f"{flag} {value}"


def _write(stream: TextIO, text: str) -> None:
    safe = text.translate(_CONTROLS) if stream.isatty() else text
    stream.buffer.write(f"{safe}\n".encode(errors="backslashreplace"))
    stream.flush()
