"""A hash of a declaration's syntax that ignores names, comments and layout."""

from collections.abc import Sequence
from typing import NamedTuple

import xxhash
from tree_sitter import Node

from repolake.stages.parse.extract import parse_tree

_SEPARATORS = {",", ";", "\n"}
_QUOTES = {'"', "'", "string_start", "string_end"}
_MODIFIERS = {"modifier", "modifiers", "visibility_modifier", "accessibility_modifier", "storage_class_specifier"}
_IGNORED = frozenset(_SEPARATORS | _QUOTES | _MODIFIERS)
_NAMES = frozenset({"name", "constant", "instance_variable"})


class Shape(NamedTuple):
    """Copies agree in `structure`. They also agree in `literals` if only names differ, and in `names` if none do."""

    structure: int
    literals: int
    names: int


def shapes(language: str, data: bytes, spans: Sequence[tuple[int, int]]) -> list[Shape]:
    """The shape of each byte range of a source text. Like any parse it may hang or crash: call it in a child."""
    root = parse_tree(language, data).root_node
    return [_shape(root.descendant_for_byte_range(start, end) or root, data, start, end) for start, end in spans]


def _shape(top: Node, data: bytes, start: int, end: int) -> Shape:
    structure, literals, names = xxhash.xxh3_64(), xxhash.xxh3_64(), xxhash.xxh3_64()
    if top.type == "export_statement":
        top = top.child_by_field_name("declaration") or top
    # A declaration with its attributes may be several nodes, among neighbours that are no part of it.
    is_whole = top.start_byte >= start and top.end_byte <= end
    parts = [top] if is_whole else [each for each in top.children if each.start_byte < end and each.end_byte > start]
    stack = [(part, 0) for part in reversed(parts)]
    while stack:
        node, depth = stack.pop()
        kind = node.type
        if kind in _IGNORED or "comment" in kind or _is_docstring(node):
            continue
        if children := node.children:
            stack += ((child, depth + 1) for child in reversed(children))
        elif node.is_named:
            is_name = "identifier" in kind or kind in _NAMES
            (names if is_name else literals).update(data[node.start_byte : node.end_byte] + b"\0")
        structure.update(f"{depth} {kind}\0".encode())
    return Shape(structure.intdigest(), literals.intdigest(), names.intdigest())


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
