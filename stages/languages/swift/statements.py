"""Statements that bind locals: conditions, loops, `switch` and `catch`, and their patterns."""

from collections.abc import Sequence

from tree_sitter import Node

from repolake.stages.languages.swift.expressions import expected_of, identifier, visit_as
from repolake.stages.languages.swift.marks import ANY_LABELS, CALLED
from repolake.stages.languages.swift.types import name_of, named, syntax
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import ITERATE, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.blocks("statements")


def bind_pattern(walker: Walker, parts: Sequence[Node], value: Term, *, binding: bool) -> None:
    """Match the tokens of one pattern against a value. With `binding`, a bare name declares a local."""
    terms, parts = walker.terms, [part for part in parts if not part.is_extra and part.type not in ("case", "?")]
    if parts and parts[0].type == "value_binding_pattern":
        parts, binding = parts[1:], True
    kinds = [part.type for part in parts]
    if "as" in kinds:
        at = kinds.index("as")
        bind_pattern(walker, parts[:at], walker.visit(parts[-1]), binding=binding)
        return
    opening = kinds.index("(") if "(" in kinds else len(parts)
    head, inner = parts[:opening], [part for part in parts[opening:] if part.type == "pattern"]
    if (head and inner) or "." in kinds[:opening]:
        owner = walker.visit(head[0]) if head[0].is_named and len(head) > 1 else value
        case = walker.member(terms.instance(owner), head[-1], None, USE_SITE, VARIABLE)
        payload = terms.special(ANY_LABELS, case, (), CALLED)
        for position, part in enumerate(inner):
            bind_pattern(walker, part.children, terms.parameter(payload, position), binding=binding)
    elif inner:
        for position, part in enumerate(inner):
            bind_pattern(walker, part.children, terms.element(value, position) if inner[1:] else value, binding=binding)
    else:
        for part in head:
            if part.type == "pattern":
                bind_pattern(walker, part.children, value, binding=binding)
            elif part.type == "simple_identifier" and binding:
                walker.bind(name_of(walker, part), value)
            elif part.is_named:
                visit_as(walker, part, value)


def _conditions(walker: Walker, tokens: Sequence[Node]) -> None:
    """The grammar leaves a list of conditions as one flat run of tokens."""
    start = depth = 0
    for at, token in enumerate(tokens):
        kind = token.type
        depth += (kind == "(") - (kind == ")")
        if kind == "," and not depth:
            _condition(walker, tokens[start:at])
            start = at + 1
    _condition(walker, tokens[start:])


def _condition(walker: Walker, tokens: Sequence[Node]) -> None:
    kinds = [token.type for token in tokens]
    if "=" in kinds:
        pattern, expressions = tokens[: kinds.index("=")], tokens[kinds.index("=") + 1 :]
        declared = walker.visit(next((token for token in pattern if token.type == "type_annotation"), None))
        values = [visit_as(walker, each, declared) for each in expressions if each.is_named]
        pattern = [token for token in pattern if token.type != "type_annotation"]
        bind_pattern(walker, pattern, declared or (values[0] if values else UNKNOWN), binding=False)
    elif kinds == ["value_binding_pattern", "simple_identifier"]:
        if (name := walker.text(tokens[1])) != "self":
            walker.bind(name, identifier(walker, tokens[1]))
    else:
        for token in tokens:
            if token.is_named:
                walker.visit(token)


def _header(node: Node, *ends: str) -> tuple[list[Node], list[Node]]:
    """The tokens between a statement's keyword and its body, and the named nodes from there on."""
    children = [child for child in node.children[1:] if not child.is_extra]
    end = next((at for at, child in enumerate(children) if child.type in ends), len(children))
    return children[:end], [child for child in children[end:] if child.is_named]


@syntax.on("if_statement", "while_statement")
def if_statement(walker: Walker, node: Node) -> None:
    conditions, rest = _header(node, "{")
    with walker.block():
        _conditions(walker, conditions)
        if rest and rest[0].type == "statements":
            walker.visit(rest.pop(0))
    for part in rest:
        walker.visit(part)


@syntax.on("guard_statement")
def guard(walker: Walker, node: Node) -> None:
    conditions, rest = _header(node, "else")
    for part in rest:
        walker.visit(part)
    _conditions(walker, conditions)


@syntax.on("for_statement")
def for_statement(walker: Walker, node: Node) -> None:
    item, collection = node.child_by_field_name("item"), node.child_by_field_name("collection")
    value = walker.terms.element(walker.visit(collection), ITERATE)
    with walker.block():
        declared = [walker.visit(annotation) for annotation in named(walker, node, "type_annotation")]
        bind_pattern(walker, item.children if item else (), declared[0] if declared else value, binding=True)
        for part in node.named_children:
            if part.type in ("where_clause", "statements"):
                walker.visit(part)


@syntax.on("switch_statement")
def switch(walker: Walker, node: Node) -> None:
    expected, value = expected_of(walker, node), walker.visit(node.child_by_field_name("expr"))
    for entry in named(walker, node, "switch_entry"):
        with walker.block():
            for part in entry.named_children:
                if part.type == "switch_pattern":
                    bind_pattern(walker, part.children, value, binding=False)
                elif part.type == "statements" and part.named_child_count == 1:
                    visit_as(walker, part.named_children[0], expected)
                else:
                    walker.visit(part)


@syntax.on("catch_block")
def catch(walker: Walker, node: Node) -> None:
    with walker.block():
        error = walker.terms.library("Error")
        if node.child_by_field_name("error") is None:
            walker.bind("error", error)
        for part in node.named_children:
            bind_pattern(walker, part.children, error, binding=False) if part.type == "pattern" else walker.visit(part)


@syntax.on("control_transfer_statement")
def control_transfer(walker: Walker, node: Node) -> None:
    keyword, parts = walker.text(node.child(0)), walker.operands(node)
    if keyword == "return" and parts:
        value = visit_as(walker, parts[-1], walker.notes.get("returns") or UNKNOWN)
        if walker.scope.results is not None:
            walker.scope.results.append(value)
    elif keyword not in ("break", "continue"):
        walker.visit_children(node)
