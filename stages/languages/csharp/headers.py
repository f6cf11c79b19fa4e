"""What stands before a declaration's body: attributes, modifiers and parameters."""

import re

from tree_sitter import Node

from repolake.stages.languages.csharp.rules import FILE_ONLY
from repolake.stages.languages.csharp.types import syntax, type_name, written_type
from repolake.stages.parse import facts
from repolake.stages.parse.facts import USE_SITE, Definition
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_PASSIVE_ATTRIBUTES = frozenset(
    {"Obsolete", "MethodImpl", "SuppressMessage", "ExcludeFromCodeCoverage", "DebuggerStepThrough", "Pure", "Flags"}
    | {"DebuggerDisplay", "EditorBrowsable", "Conditional", "Serializable"}
)
_DOC_MARKUP = re.compile(r'</?(?:summary|remarks|para|c)>|<\w+ (?:cref|name|langword)="([^"]*)" ?/>|<inheritdoc ?/>')


class Header:
    def __init__(self, walker: Walker, node: Node) -> None:
        self._walker = walker
        self.node = node
        self.parts = walker.operands(node)
        self.keywords = {walker.text(part) for part in self.parts if part.type == "modifier"}
        lists = [part for part in self.parts if part.type == "attribute_list"]
        self._attributes = [attribute for listed in lists for attribute in listed.named_children]
        names = [walker.text(attribute.child_by_field_name("name")) for attribute in self._attributes]
        self.attributes = {name.rpartition(".")[2].removesuffix("Attribute") for name in names}

    def part(self, *node_types: str) -> Node | None:
        return next((part for part in self.parts if part.type in node_types), None)

    def define(
        self, name: Node, kind: str, body: Node | None = None, role: str | None = None, called: str | None = None
    ) -> Definition:
        walker = self._walker
        definition = walker.define(name, kind, self.node, self._flags(), body=body, role=role, called=called)
        symbol = walker.symbol(definition)
        if symbol.doc:
            symbol.doc = _DOC_MARKUP.sub(r"\1", symbol.doc).strip() or None
        return definition

    def visit_attributes(self) -> None:
        for attribute in self._attributes:
            self._walker.visit(attribute)

    def _flags(self) -> int:
        owner = self._walker.scope.owner
        in_part = owner is not None and owner.kind == "extension"
        if owner is not None and in_part:
            owner = self._walker.definitions[owner.index - 1]  # the partial type that opened it
        nested = owner is not None and owner.kind != "module"
        by_default = owner is not None and owner.kind in ("interface", "enum") and "private" not in self.keywords
        public = by_default or bool(self.keywords & {"public", "protected"})
        flags = facts.VISIBLE
        flags |= facts.EXPORTED if public and (not nested or (owner and owner.flags & facts.EXPORTED)) else 0
        flags |= FILE_ONLY if nested and not (public or in_part or "internal" in self.keywords) else 0
        flags |= facts.STATIC if "static" in self.keywords else 0
        return flags | (facts.DECORATED if self.attributes - _PASSIVE_ATTRIBUTES - {""} else 0)


@syntax.on("attribute")
def attribute(walker: Walker, node: Node) -> None:
    """`[Retry]` names the class `RetryAttribute`, if there is one."""
    name, *arguments = walker.operands(node) or [node]
    if name.type == "identifier":
        spellings = (f"{walker.text(name)}Attribute", walker.text(name))
        walker.site(name, USE_SITE, walker.terms.first(*[walker.lookup(spelt, TYPE)[0] for spelt in spellings]))
    elif (qualifier := name.child_by_field_name("qualifier")) and (last := name.child_by_field_name("name")):
        subject, spellings = type_name(walker, qualifier)[0], (f"{walker.text(last)}Attribute", walker.text(last))
        term = walker.terms.first(*[walker.terms.member(subject, spelt, TYPE) for spelt in spellings])
        walker.site(last, USE_SITE, term, qualifier)
    else:
        written_type(walker, name)
    for listed in arguments:
        for argument in walker.operands(listed):
            walker.visit(next(reversed(walker.operands(argument)), None))


def declare_parameters(walker: Walker, definition: Definition, listed: Node | None) -> None:
    """Bind the parameters in the present scope, and record them in `definition`."""
    parameters = [part for part in walker.operands(listed) if part.type == "parameter"]
    types = [parameter(walker, part) for part in parameters]
    definition.required = sum(all(child.type != "=" for child in part.children) for part in parameters)
    # The grammar gives `params T[] rest` no node of its own.
    if listed is not None and (rest := listed.child_by_field_name("name")):
        declared = written_type(walker, listed.child_by_field_name("type"))
        walker.bind(walker.text(rest), declared)
        types.append((*walker.terms.rows[declared][3], UNKNOWN)[0])
        definition.flags |= facts.VARIADIC
    definition.parameters = tuple(types)


def parameter(walker: Walker, node: Node) -> Term:
    name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
    if node.named_child_count > 2:
        for part in walker.operands(node):
            if part not in (name, written):
                walker.visit(part)
    declared = written_type(walker, written)
    walker.bind(walker.text(name), declared)
    return declared
