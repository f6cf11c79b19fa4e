"""Names and paths. Rust keeps types, values and macros apart, and a module does not see into its parent."""

from tree_sitter import Node

from repolake.stages.languages.rust.vocabulary import CRATE, MACRO, VALUE
from repolake.stages.parse.facts import CALL_SITE, USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax(comments=frozenset({"line_comment", "block_comment"}), annotations=frozenset({"attribute_item"}))

KEYWORDS = frozenset({"self", "super", "crate", "$crate"})
_SCOPED = frozenset({"scoped_identifier", "scoped_type_identifier"})
_GENERIC = frozenset({"generic_type", "generic_type_with_turbofish"})


def bind_type(walker: Walker, name: str, term: Term) -> None:
    """Type parameters lie among the locals, under names that no variable can have."""
    walker.bind(f"<{name}>", term)


def lookup(walker: Walker, name: str, space: int) -> tuple[Term, bool]:
    """The term for a bare name, and whether it is a variable or a type parameter."""
    key = name if space == VALUE and name != "Self" else f"<{name}>"
    holder = walker.scope.holding(key) if space != MACRO else None
    if holder is not None:
        return holder.names[key], True
    return walker.terms.special(name.removeprefix("$"), walker.scope.context, number=space), False


def bare_name(walker: Walker, node: Node, kind: int, space: int) -> Term:
    name = walker.text(node)
    term, local = lookup(walker, name, space)
    if local and kind == CALL_SITE:
        walker.site(node, kind, walker.terms.type_of(term) if name == "Self" else walker.terms.local(term))
    elif not local and name not in KEYWORDS:
        walker.site(node, kind, term)
    return term


def path(walker: Walker, node: Node | None, kind: int = USE_SITE, space: int = TYPE) -> Term:
    """What a path refers to. Its last name is a site of this kind."""
    if node is None:
        return UNKNOWN
    shape = node.type
    if shape in _SCOPED:
        prefix, name = node.child_by_field_name("path"), node.child_by_field_name("name")
        if prefix is None:
            return walker.terms.module(walker.text(name), CRATE)
        subject = path(walker, prefix)
        if name is not None and name.type == "super":
            return walker.terms.member(subject, "super", TYPE)
        return walker.member(subject, name, prefix, kind, space)
    if shape in _GENERIC:
        named = path(walker, node.child_by_field_name("type"), kind, space)
        return walker.terms.instance(named, type_arguments(walker, node))
    return walker.visit(node) if node.child_count else bare_name(walker, node, kind, space)


def type_arguments(walker: Walker, node: Node) -> tuple[Term, ...]:
    """A binding such as `Item = T` counts as one more argument."""
    arguments = walker.operands(node.child_by_field_name("type_arguments"))
    return tuple([walker.visit(argument) for argument in arguments if argument.type != "lifetime"])


def last_name(walker: Walker, node: Node | None) -> str:
    """The `T` of `&dyn a::T<U>`."""
    while node is not None:
        inner = node.child_by_field_name("name") or node.child_by_field_name("type")
        inner = inner or node.child_by_field_name("trait")
        if inner is None:
            break
        node = inner
    return walker.text(node)
