"""Spellings that the grammar misreads, replaced by others of the same length. Names are still read from the file."""

import re
from typing import NamedTuple, cast

from tree_sitter import Node

# `f<A>(x)` and `f<A> { }` are taken for comparisons, unless the last argument can only be a type.
_TYPE_ARGUMENTS = re.compile(
    rb"\b(?:(?:class|interface) +\w+<|fun<)|(?<=\w)<(?:[\w., <>?*]{0,120}[., <])?([A-Z]\w*)>+(?= *[({])"
)
# A primary constructor on a line of its own is taken for a new statement.
_GAP = re.compile(rb"\s|//[^\n]*|/\*(?s:.{0,4000}?)\*/")
_FLAT = rb'[^()"]|"(?:[^"\\]|\\.)*+"'
_ANNOTATION = rb"@[\w.]++(?:\((?:%b|\((?:%b|\((?:%b)*+\))*+\))*+\))?" % (_FLAT, _FLAT, _FLAT)
_CONSTRUCTOR = re.compile(
    rb"\bclass +\w+(?:<[^\n{(]*>)?(?:%b|%b|private|internal|protected|public|actual)++constructor\b"
    % (_GAP.pattern, _ANNOTATION)
)
# An annotation at the top of a file can swallow its declaration as an expression. Without `@` it is a statement.
_TOP_ANNOTATION = re.compile(rb"^%b(?=[ \t\r]*(?://.*)?$)" % _ANNOTATION, re.MULTILINE)
# Soft keywords in places where they can only be names.
_SOFT_KEYWORD = re.compile(
    rb"\b(?:(?:set|get)(?=\.| +[-+]?= )"
    rb"|(?:open|data|inner|value|annotation|enum|operator|actual|expect)(?=\(| += )|in(?=[\d_]))"
)
# An annotation keeps a setter from being read as one.
_BEFORE_SETTER = re.compile(rb"@\w+(?= set\()")
# The last member of a body needs a line end after it. Lines are counted in the file, so this one moves nothing.
_ONE_LINE_BODY = re.compile(
    rb"^(.{0,200}?\b(?:class|interface|object)\b.{0,300}\{.{1,300}) \}(?=[ \t]*(?://.*)?$)", re.MULTILINE
)


class _Token(NamedTuple):
    start_byte: int
    end_byte: int


def token(start: int, end: int) -> Node:
    """A name that has no node of its own. The walker asks a name only for its place."""
    return cast("Node", _Token(start, end))


def respell(data: bytes) -> bytes:
    data = _TYPE_ARGUMENTS.sub(_as_type, data)
    data = _SOFT_KEYWORD.sub(lambda match: b"_" + match[0][1:], data)
    data = _ONE_LINE_BODY.sub(rb"\1\n}", data)
    data = _BEFORE_SETTER.sub(_blank, data)
    if b"constructor" in data:
        data = _CONSTRUCTOR.sub(lambda header: _GAP.sub(_blank, header[0]), data)
    return _TOP_ANNOTATION.sub(lambda match: b" " + match[0][1:], data)


def _blank(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


def _as_type(match: re.Match[bytes]) -> bytes:
    """`<Name>` becomes `<Nam?>`, and `<T>` becomes `<*>`."""
    if match[1] is None:
        return match[0]
    last = match.end(1) - match.start() - 1
    return match[0][:last] + (b"?" if len(match[1]) > 1 else b"*") + match[0][last + 1 :]
