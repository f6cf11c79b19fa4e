"""Patterns, which take a value apart into locals."""

from tree_sitter import Node

from repolake.stages.languages.rust.paths import path
from repolake.stages.languages.rust.vocabulary import ARGUMENT, DOT_FIELD, ITEM, PAYLOAD, VALUE
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import ANY, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_LIBRARY_VARIANTS = {"Some": 0, "Ok": 0, "Err": 1, "Poll::Ready": 0}  # which argument of its enum each holds
_WRAPPERS = frozenset({"or_pattern", "captured_pattern", "ref_pattern", "mut_pattern", "reference_pattern"})


def destructure(walker: Walker, node: Node | None, value: Term) -> None:
    if node is None:
        return
    shape = node.type
    if shape in ("identifier", "self"):
        # Whether a name is new or a constant depends on what is in scope, but the compiler insists on the case.
        if (name := walker.text(node))[:1].isupper():
            path(walker, node, USE_SITE, VALUE)
        else:
            walker.bind(name, value)
    elif shape == "tuple_struct_pattern":
        _tuple_struct(walker, node, value)
    elif shape == "tuple_pattern":
        elements = _elements(node)
        for position, element in elements:
            part = walker.terms.special(ARGUMENT, value, number=position) if position >= 0 else UNKNOWN
            destructure(walker, element, value if len(elements) == 1 and "," not in walker.text(node) else part)
    elif shape == "struct_pattern":
        _struct(walker, node, value)
    elif shape == "slice_pattern":
        for element in walker.operands(node):
            destructure(walker, element, value if ".." in walker.text(element) else walker.terms.special(ITEM, value))
    elif shape in _WRAPPERS:
        for inner in walker.operands(node):
            destructure(walker, inner, value)
    else:
        walker.visit(node)


def _elements(node: Node) -> list[tuple[int, Node]]:
    """The patterns between parentheses with their positions, which are -1 after `..`."""
    elements, position, opened = [], 0, False
    for child in node.children:
        shape = child.type
        if shape == "(":
            opened = True
        elif shape == "remaining_field_pattern":
            position = -1
        elif shape == ",":
            position += position >= 0
        elif opened and child.is_named and not child.is_extra:
            elements.append((position, child))
    return elements


def _tuple_struct(walker: Walker, node: Node, value: Term) -> None:
    written = node.child_by_field_name("type")
    maker, argument = path(walker, written, USE_SITE, VALUE), _LIBRARY_VARIANTS.get(walker.text(written))
    for position, element in _elements(node):
        if argument is None:
            part = walker.terms.special(PAYLOAD, value, (walker.terms.member(maker, str(position), DOT_FIELD),))
        else:
            part = walker.terms.special(ARGUMENT, value, number=argument)
        destructure(walker, element, part)


def _struct(walker: Walker, node: Node, value: Term) -> None:
    maker = path(walker, node.child_by_field_name("type"), USE_SITE, ANY)
    for field in walker.operands(node):
        if field.type == "field_pattern":
            name, inner = field.child_by_field_name("name"), field.child_by_field_name("pattern")
            part = walker.terms.special(PAYLOAD, value, (walker.member(maker, name, None, USE_SITE, DOT_FIELD),))
            if name is not None and name.type == "shorthand_field_identifier":
                walker.bind(walker.text(name), part)
            destructure(walker, inner, part)
