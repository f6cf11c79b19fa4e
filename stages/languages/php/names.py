"""Namespaces and `use`. A file's own text settles the full name of every class in it."""

from dataclasses import dataclass, field

from tree_sitter import Node

from repolake.stages.parse.facts import IMPORT_SITE, USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import METHOD, NULL, TYPE, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax()

NAMES = frozenset({"name", "qualified_name", "relative_name"})
_SPACES = {"function": METHOD, "const": VARIABLE}
_OWN_CLASS = frozenset({"self", "static", "parent"})


@dataclass
class Names:
    namespace: str = ""  # dotted
    imported: dict[tuple[int, str], str] = field(default_factory=dict)  # by space and lower-case alias
    classes: list[tuple[Term, Term]] = field(default_factory=list)  # each enclosing class, and its parent


def names_of(walker: Walker) -> Names:
    names: Names = walker.notes["names"]
    return names


def program(walker: Walker, root: Node) -> None:
    walker.notes["names"] = Names()
    walker.visit_children(root)


@syntax.on("namespace_definition")
def namespace_definition(walker: Walker, node: Node) -> None:
    walker.notes["names"] = names = Names(walker.text(node.child_by_field_name("name")).replace("\\", "."))
    walker.declare_namespace(names.namespace)
    walker.visit_children(node.child_by_field_name("body"))


@syntax.on("namespace_use_declaration")
def use_declaration(walker: Walker, node: Node) -> None:
    group, parts = node.child_by_field_name("body"), walker.operands(node)
    prefix = f"{walker.text(parts[0])}\\" if group else ""
    clauses = [clause for clause in (walker.operands(group) or parts) if clause.named_child_count]
    # `use function a, b` says `function` once for all; in a group each clause may say its own.
    shared = node.child_by_field_name("type") or (
        clauses[0].child_by_field_name("type") if clauses and not group else None
    )
    for clause in clauses:
        path = clause.named_children[0]
        space = _SPACES.get(walker.text(clause.child_by_field_name("type") or shared).lower(), TYPE)
        spec = (prefix + walker.text(path)).lstrip("\\")
        alias = walker.text(clause.child_by_field_name("alias")) or spec.rpartition("\\")[2]
        dotted = names_of(walker).imported[space, alias.lower()] = spec.replace("\\", ".")
        term = _absolute(walker, dotted, space)
        walker.site(last_name(path), IMPORT_SITE, term)
        walker.imported(clause, spec, term)


def last_name(node: Node) -> Node:
    return node.child(node.child_count - 1) or node if node.child_count else node


def meaning(walker: Walker, written: str, space: int) -> Term:
    """The class, function or constant that a name stands for here."""
    names = names_of(walker)
    head, qualified, rest = written.replace("\\", ".").partition(".")
    if not head:
        return _absolute(walker, rest, space)
    if imported := names.imported.get((TYPE if qualified else space, head.lower())):
        return _absolute(walker, imported + qualified + rest, space)
    relative = rest if head == "namespace" else head + qualified + rest
    term = _absolute(walker, f"{names.namespace}.{relative}".lstrip("."), space)
    falls_back = names.namespace and not qualified and space != TYPE
    return walker.terms.first(term, _absolute(walker, head, space)) if falls_back else term


def class_value(walker: Walker, written: str, arguments: tuple[Term, ...] = ()) -> Term:
    """A value of the class that is written so."""
    if written not in _OWN_CLASS:
        return walker.terms.instance(meaning(walker, written, TYPE), arguments)
    own, parent = (names_of(walker).classes or [(UNKNOWN, UNKNOWN)])[-1]
    return walker.scope.this if written == "static" else own if written == "self" else parent


def class_reference(walker: Walker, node: Node | None, kind: int = USE_SITE) -> Term:
    """A value of the class that a name, or the value of an expression, stands for."""
    if node is None or (node.type not in NAMES and node.type != "relative_scope"):
        return walker.terms.instance(walker.visit(node))
    written = walker.text(node)
    value = class_value(walker, written)
    if written not in _OWN_CLASS:
        walker.site(last_name(node), kind, meaning(walker, written, TYPE))
    elif kind != USE_SITE:
        walker.site(node, kind, walker.terms.type_of(value))
    return value


syntax.transparent("optional_type")


@syntax.on("named_type")
def named_type(walker: Walker, node: Node) -> Term:
    return class_reference(walker, node.child(0))


@syntax.on("primitive_type")
def primitive_type(walker: Walker, node: Node) -> Term:
    return builtin_type(walker, walker.text(node))


def builtin_type(walker: Walker, name: str) -> Term:
    """`false` stands for failure in a union, so it is dropped like `null`."""
    if name in ("null", "false", "void", "never"):
        return NULL
    return UNKNOWN if name in ("mixed", "object", "callable", "iterable") else walker.terms.library(name)


@syntax.on("union_type", "intersection_type", "disjunctive_normal_form_type", "type_list")
def union_type(walker: Walker, node: Node) -> Term:
    return walker.terms.either([walker.visit(part) for part in walker.operands(node)])


def _absolute(walker: Walker, dotted: str, space: int) -> Term:
    namespace, _, name = dotted.rpartition(".")
    return walker.terms.member(walker.terms.namespace(namespace), name, space)
