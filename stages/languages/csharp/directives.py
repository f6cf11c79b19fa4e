"""Conditional compilation. The grammar skips every `#else` branch, though most hold whole statements or members."""

import re

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*([a-z]+)[^\n]*", re.MULTILINE)
_COMMENT = re.compile(rb"//[^\n]*")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def without_directives(data: bytes) -> bytes:
    """Blank the directives, and those later branches that cannot stand after the first."""
    if b"#" not in data:
        return data
    text = bytearray(data)
    branches: list[tuple[int, bool]] = []  # for each open `#if`: where its branch starts, and whether that is kept
    for directive in _DIRECTIVE.finditer(data):
        start, end = directive.span()
        if directive[1] == b"if":
            branches.append((end, True))
        elif directive[1] in (b"elif", b"else", b"endif") and branches:
            opened, kept = branches.pop()
            if directive[1] != b"endif":
                branches.append((end, kept and _is_whole(data[opened:start])))
            if not kept:
                start = opened
        text[start:end] = data[start:end].translate(_BLANKS)
    return bytes(text)


def _is_whole(branch: bytes) -> bool:
    code = _COMMENT.sub(b"", _DIRECTIVE.sub(b"", branch)).strip()
    if code.startswith((b"=>", b"{", b".")):
        return False
    return code[-1:] in b";}]" and code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
