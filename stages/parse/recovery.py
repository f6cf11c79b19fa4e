"""Keeps a half-typed line from taking the declarations after it down too."""

from collections.abc import Callable, Iterator
from itertools import islice

from tree_sitter import Node, Tree

_OPENERS = frozenset({"(", "[", "{", '"', "'", "`", "string_start"})
_MOST_TRIES = 6
_MOST_BYTES = 1 << 20  # each try parses the whole file again


def widest_error(node: Node) -> Node | None:
    """The stretch of text that the grammar could not place, or the token that it had to make up."""
    widest, waiting = None, [node]
    while waiting:
        node = waiting.pop()
        if not (node.is_error or node.is_missing):
            waiting += [child for child in node.children if child.has_error]
        elif widest is None or _lines(node) >= _lines(widest):
            widest = node
    return widest


def without_broken_line(tree: Tree, data: bytes, parse: Callable[[bytes], Tree]) -> tuple[Tree, int] | None:
    """A tree free of errors, if blanking out the rest of one line gives one, and that line's number."""
    if len(data) <= _MOST_BYTES:
        for start in islice(dict.fromkeys(_suspects(tree.root_node, data)), _MOST_TRIES):
            end = data.find(b"\n", start) % (len(data) + 1)
            mended = parse(data[:start] + b" " * (end - start) + data[end:])
            if not mended.root_node.has_error:
                return mended, data.count(b"\n", 0, start) + 1
    return None


def _suspects(root: Node, data: bytes) -> Iterator[int]:
    """Where to start blanking: at a bracket or quote that was left open, then at the start of its line."""
    waiting, places = [root], []
    while waiting:
        node = waiting.pop()
        children = node.children
        if node.is_error or any(child.is_missing or child.is_error for child in children):
            places += [child.start_byte for child in children if child.type in _OPENERS or child.is_error][:_MOST_TRIES]
        waiting += [child for child in children if child.has_error]
    for place in sorted(places):
        yield from (place, data.rfind(b"\n", 0, place) + 1)


def _lines(node: Node) -> int:
    return node.end_point[0] - node.start_point[0]
