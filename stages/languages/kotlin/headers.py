"""What stands before a declaration's body: annotations, modifiers and parameters."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from repolake.stages.languages.kotlin.rules import ACTUAL
from repolake.stages.languages.kotlin.types import declared_name, declared_type, unquoted
from repolake.stages.parse import facts
from repolake.stages.parse.facts import ARRAY, Definition
from repolake.stages.parse.walker import Walker

_ANNOTATION = re.compile(r"@?(?:\w+:)?(?:\w+\.)*(\w+)")
_PASSIVE_ANNOTATIONS = frozenset(
    {"Suppress", "SuppressWarnings", "Deprecated", "OptIn", "Throws", "Volatile", "Synchronized", "PublishedApi"}
    | {"JvmStatic", "JvmField", "JvmName", "JvmOverloads", "JvmInline", "JvmSynthetic"}
)


class Header:
    """`strays` are the annotations before the declaration that `respell` made statements of."""

    def __init__(self, walker: Walker, node: Node, strays: Sequence[Node] = ()) -> None:
        self._walker = walker
        self.node = node
        self.parts = walker.operands(node)
        modifiers = walker.operands(self.part("modifiers"))
        self.keywords = {walker.text(modifier) for modifier in modifiers if modifier.type != "annotation"}
        self._annotations = [*strays, *[modifier for modifier in modifiers if modifier.type == "annotation"]]
        self._documented = strays[0] if strays else node
        self.annotations = {name[1] for part in self._annotations if (name := _ANNOTATION.match(walker.text(part)))}

    def part(self, *node_types: str) -> Node | None:
        return next((part for part in self.parts if part.type in node_types), None)

    def define(
        self, name: Node, kind: str, body: Node | None = None, role: str | None = None, called: str | None = None
    ) -> Definition:
        walker = self._walker
        owner, is_local = walker.scope.owner, walker.scope.results is not None
        private = is_local or bool(self.keywords & {"private", "internal"})
        flags = 0 if is_local else facts.VISIBLE
        flags |= facts.EXPORTED if not private and (owner is None or owner.flags & facts.EXPORTED) else 0
        flags |= facts.DECORATED if self.annotations - _PASSIVE_ANNOTATIONS else 0
        flags |= facts.DECLARATION if "expect" in self.keywords else 0
        if "actual" in self.keywords:
            flags, role = flags | ACTUAL, role or "implicit"
        definition = walker.define(
            unquoted(walker, name), kind, self.node, flags, body=body, doc=self._documented, role=role, called=called
        )
        if is_local:
            walker.bind_symbol(definition.name, definition.term(walker.terms))
        elif owner is None and "private" not in self.keywords:
            definition.home = walker.notes["package"]
            if kind == "function":
                definition.flags &= ~facts.LEXICAL  # found through the package, with its overloads in other files
        return definition

    def visit_annotations(self) -> None:
        for annotation in self._annotations:
            for part in annotation.named_children if annotation.type == "call_expression" else [annotation]:
                self._walker.visit(part)


def declare_parameters(walker: Walker, definition: Definition, listed: Node | None) -> None:
    """Bind the parameters in the present scope, and record them in `definition`."""
    types, repeats, optional = [], False, 0
    for part in walker.operands(listed):
        if part.type == "parameter_modifiers":
            repeats = "vararg" in walker.text(part).split()
            walker.visit(part)
        elif part.type in ("parameter", "class_parameter"):
            written = declared_type(part)
            types.append(declared := walker.visit(written))
            if part.type == "class_parameter":
                header = Header(walker, part)
                header.visit_annotations()
                repeats = "vararg" in header.keywords
                if written is not None and header.parts[-1] != written:
                    walker.visit_as(header.parts[-1], declared)
                    optional += 1
            name = walker.text(declared_name(part)).strip("`")
            walker.bind(name, walker.terms.library(ARRAY, declared) if repeats else declared)
            definition.flags |= facts.VARIADIC if repeats else 0
            optional, repeats = optional + repeats, False
        elif types:  # the default of the parameter before
            walker.visit_as(part, types[-1])
            optional += 1
    definition.parameters, definition.required = tuple(types), max(len(types) - optional, 0)
