"""Types, as terms for a value of the type."""

from tree_sitter import Node

from repolake.stages.parse.facts import ARRAY, USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax(comments=frozenset({"comment", "documentation_comment"}))
syntax.ignore("implicit_type", "modifier", "discard", "extern_alias_directive")
syntax.transparent("ref_type", "scoped_type", "pointer_type")

_CLASS_NAMES = {"string": "String", "object": "Object"}


def with_arity(name: str, arity: int) -> str:
    """The name under which a type is found. As in the runtime, `Result` and `Result<T>` have different ones."""
    return f"{name}`{arity}" if arity and name != ARRAY else name


def written_type(walker: Walker, node: Node | None, kind: int = USE_SITE) -> Term:
    """A value of the type that `node` spells, whose last name is a site of this kind."""
    if node is None:
        return UNKNOWN
    if node.type in ("identifier", "generic_name", "qualified_name", "alias_qualified_name"):
        return walker.terms.instance(*type_name(walker, node, kind))
    return walker.visit(node)


def type_name(walker: Walker, node: Node, kind: int = USE_SITE) -> tuple[Term, tuple[Term, ...]]:
    """The type or namespace that a name refers to, and its type arguments."""
    qualifier = subject = None
    if node.type.endswith("qualified_name"):
        qualifier = node.child_by_field_name("qualifier")
        subject = walker.terms.namespace("") if qualifier is None else type_name(walker, qualifier)[0]
        node = node.child_by_field_name("name") or node
    token, arguments = split_generic(walker, node)
    name = with_arity(walker.text(token), len(arguments))
    term, local = walker.lookup(name, TYPE) if subject is None else (walker.terms.member(subject, name, TYPE), False)
    if not local:
        walker.site(token, kind, term, qualifier)
    return term, arguments


def split_generic(walker: Walker, node: Node) -> tuple[Node, tuple[Term, ...]]:
    """The identifier of `Name` or `Name<A, B>`, and the type arguments."""
    if node.type != "generic_name":
        return node, ()
    token, listed = node.children[0], node.children[-1]
    arguments = tuple([written_type(walker, argument) for argument in walker.operands(listed)])
    return token, arguments or (UNKNOWN,) * (walker.text(listed).count(",") + 1)


@syntax.on("generic_name", "qualified_name", "alias_qualified_name")
def qualified_or_generic(walker: Walker, node: Node) -> Term:
    named, arguments = type_name(walker, node)
    return walker.terms.instance(named, arguments) if arguments else named


@syntax.on("predefined_type")
def predefined_type(walker: Walker, node: Node) -> Term:
    name = walker.text(node)
    return UNKNOWN if name == "void" else walker.terms.library(_CLASS_NAMES.get(name, name))


@syntax.on("nullable_type")
def nullable_type(walker: Walker, node: Node) -> Term:
    inner = node.child_by_field_name("type")
    if inner is not None and inner.type == "predefined_type" and walker.text(inner) not in _CLASS_NAMES:
        return walker.terms.library(f"{walker.text(inner)}?")
    return written_type(walker, inner)


@syntax.on("array_type")
def array_type(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("rank"))
    return walker.terms.library(ARRAY, written_type(walker, node.child_by_field_name("type")))


@syntax.on("tuple_type")
def tuple_type(walker: Walker, node: Node) -> Term:
    elements = [written_type(walker, element.child_by_field_name("type")) for element in walker.operands(node)]
    return walker.terms.library("ValueTuple", *elements)


def type_parameters(walker: Walker, parts: list[Node]) -> tuple[str, ...]:
    """The type parameters among the parts of a declaration."""
    lists = [part for part in parts if part.type == "type_parameter_list"]
    return tuple([walker.text(p.child_by_field_name("name")) for listed in lists for p in walker.operands(listed)])


def bind_type_parameters(walker: Walker, names: tuple[str, ...], parts: list[Node]) -> None:
    for name in names:
        walker.bind(name, walker.terms.type_variable(name))
    for clause in parts if names else ():
        if clause.type == "type_parameter_constraints_clause":
            constrained, *constraints = walker.operands(clause) or [clause]
            bounds = [written_type(walker, constraint.child_by_field_name("type")) for constraint in constraints]
            name = walker.text(constrained)
            walker.bind(name, walker.terms.type_variable(name, next(filter(None, bounds), UNKNOWN)))
