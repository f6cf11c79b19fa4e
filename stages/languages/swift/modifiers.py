"""Attributes and access levels, as the flags of a definition."""

from tree_sitter import Node

from repolake.stages.languages.swift.marks import PRIVATE
from repolake.stages.parse import facts
from repolake.stages.parse.facts import Definition
from repolake.stages.parse.walker import Walker

# Attributes that only inform the compiler. Any other may wrap or register what it is on.
_PASSIVE = frozenset(
    {"available", "discardableResult", "inlinable", "inline", "usableFromInline", "frozen", "MainActor", "Sendable"}
    | {"escaping", "preconcurrency", "testable", "unchecked", "nonobjc", "propertyWrapper", "resultBuilder"}
    | {"dynamicMemberLookup", "warn_unqualified_access", "retroactive", "unknown"}
)


class Modifiers:
    def __init__(self, walker: Walker, declaration: Node) -> None:
        first = declaration.child(0)
        self.node = first if first is not None and first.type == "modifiers" else None
        parts = walker.operands(self.node)
        self.attributes = {attribute_name(walker, part) for part in parts if part.type == "attribute"}
        self.keywords = {walker.text(part) for part in parts if part.type != "attribute"}
        owner = walker.scope.owner
        # The members of a protocol or an extension have its access level, unless they state their own.
        self.flags = (
            owner.flags & (facts.EXPORTED | PRIVATE) if owner and owner.kind in ("interface", "extension") else 0
        )
        if self.keywords & {"public", "open"}:
            self.flags = facts.EXPORTED
        elif self.keywords & {"private", "fileprivate", "internal"}:
            self.flags = 0 if "internal" in self.keywords else PRIVATE
        self.is_static = bool(self.keywords & {"static", "class"}) or (first is not None and first.type == "class")
        if any(name not in _PASSIVE and not name.startswith("_") for name in self.attributes):
            self.flags |= facts.DECORATED


def publish(walker: Walker, definition: Definition) -> None:
    """Make a new definition known: as a member, as a local, within its file, or to its whole module."""
    if walker.scope.results is not None:
        walker.bind_symbol(definition.name, definition.term(walker.terms))
    elif walker.scope.owner is not None:
        definition.flags |= facts.VISIBLE
    elif definition.flags & PRIVATE:
        definition.flags |= facts.LEXICAL
    else:
        definition.home = ""


def attribute_name(walker: Walker, node: Node) -> str:
    return walker.text(node.child(1)).rpartition(".")[2]
