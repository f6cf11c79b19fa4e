"""Types, as terms for a value of the type."""

from itertools import pairwise

from tree_sitter import Node

from repolake.stages.languages.kotlin.receivers import RECEIVER
from repolake.stages.languages.kotlin.respelling import token
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax(comments=frozenset({"line_comment", "block_comment"}))
syntax.ignore("type_modifiers", "variance_modifier", "label", "use_site_target", "shebang")
syntax.transparent("parenthesized_type")

TYPE_NODES = frozenset({"user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type"})
_PRIMITIVES = {name: name.lower() for name in ("Int", "Long", "Short", "Byte", "Char", "Double", "Float", "Boolean")}
_BOXES = {name: name for name in _PRIMITIVES} | {"Int": "Integer", "Char": "Character"}


def unquoted(walker: Walker, name: Node) -> Node:
    """A name without its backticks."""
    quoted = walker.source.data.startswith(b"`", name.start_byte)
    return token(name.start_byte + 1, name.end_byte - 1) if quoted else name


@syntax.on("user_type")
def user_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a named type, whose last name is a site of this kind."""
    parts = walker.operands(node)
    names = [part for part in parts if part.type == "identifier"]
    if not names:
        return UNKNOWN
    end = names[-1].end_byte
    if walker.source.data[end : end + 1].isalnum():  # `respell` took its last letter
        names[-1] = token(names[-1].start_byte, end + 1)
    named = walker.use(names[0], kind if len(names) == 1 else USE_SITE, TYPE)
    if len(parts) == 1 and (primitive := _PRIMITIVES.get(walker.text(names[0]))):
        return walker.terms.library(primitive)
    for before, name in pairwise(names):
        named = walker.member(named, name, before, kind if name is names[-1] else USE_SITE, TYPE)
    return walker.terms.instance(named, type_arguments(walker, parts[-1]))


def type_arguments(walker: Walker, node: Node) -> tuple[Term, ...]:
    return tuple([walker.visit(part) for part in walker.operands(node)]) if node.type == "type_arguments" else ()


@syntax.on("type_projection")
def type_projection(walker: Walker, node: Node) -> Term:
    if parts := walker.operands(node):
        return walker.visit(parts[-1])
    respelt = walker.text(node).isalpha()
    return walker.terms.instance(walker.use(node, USE_SITE, TYPE)) if respelt else UNKNOWN


@syntax.on("nullable_type", "non_nullable_type")
def nullable_type(walker: Walker, node: Node) -> Term:
    inner = next((part for part in walker.operands(node) if part.type in TYPE_NODES), None)
    term, spelt = walker.visit(inner), walker.text(node)
    box = _BOXES.get(spelt[:-1]) if spelt.endswith("?") else None
    return walker.terms.library(box) if box else term


@syntax.on("function_type")
def function_type(walker: Walker, node: Node) -> Term:
    """A receiver is kept as a marked last parameter."""
    parameters: list[Term] = []
    receiver = result = None
    for part in walker.operands(node):
        if part.type == "function_type_parameters":
            receiver, result = result, None
            parameters = [walker.visit(p if p.type != "parameter" else declared_type(p)) for p in walker.operands(part)]
        elif part.type in TYPE_NODES:
            result = walker.visit(part)
    if receiver is not None:
        parameters.append(walker.terms.library(RECEIVER, receiver))
    return walker.terms.function(tuple(parameters), result or UNKNOWN)


def declared_type(node: Node) -> Node | None:
    """The type in `name: Type`."""
    return next((part for part in node.named_children if part.type in TYPE_NODES), None)


def declared_name(node: Node) -> Node | None:
    return next((part for part in node.named_children if part.type == "identifier"), None)


def declare_type_parameters(walker: Walker, parts: list[Node]) -> tuple[str, ...]:
    """Bind the type parameters among the parts of a declaration, with their bounds."""
    lists = [part for part in parts if part.type in ("type_parameters", "type_constraints")]
    entries = [(walker.text(declared_name(entry)), entry) for listed in lists for entry in walker.operands(listed)]
    for name, _ in entries:
        walker.bind(name, walker.terms.type_variable(name))
    for name, entry in reversed(entries):
        if (bound := declared_type(entry)) and walker.text(bound) not in ("Any", "Any?"):
            walker.bind(name, walker.terms.type_variable(name, walker.visit(bound)))
    return tuple(dict.fromkeys(name for name, _ in entries))
