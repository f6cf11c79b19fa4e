"""Locals, and the patterns that take values apart."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from repolake.stages.languages.typescript.state import file_of, key_of
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.scope import Scope
from repolake.stages.parse.terms import NULL, RUNTIME, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

Bind = Callable[[Node, Term], object]

_NAMES = frozenset({"identifier", "shorthand_property_identifier_pattern"})
_DEFAULTED = frozenset({"assignment_pattern", "object_assignment_pattern"})


def names_in(pattern: Node | None) -> Iterator[Node]:
    if pattern is None:
        return
    kind = pattern.type
    if kind in _NAMES:
        yield pattern
    elif kind in _DEFAULTED or kind == "pair_pattern":
        yield from names_in(pattern.child_by_field_name("left" if kind in _DEFAULTED else "value"))
    else:
        for part in pattern.named_children:
            yield from names_in(part)


def destructure(walker: Walker, pattern: Node | None, value: Term, bind: Bind, kind: int = USE_SITE) -> None:
    """Give each name in `pattern` its part of `value`. The keys of an object pattern are sites of this kind."""
    if pattern is None:
        return
    shape = pattern.type
    if shape in _DEFAULTED:
        default = walker.visit_as(pattern.child_by_field_name("right"), value)
        destructure(walker, pattern.child_by_field_name("left"), value or walker.terms.inferred(default), bind)
    elif shape == "object_pattern":
        for part in walker.operands(pattern):
            key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
            inner = value if part.type == "rest_pattern" else _property(walker, key, value, kind)
            destructure(walker, part.child_by_field_name("value") or part, inner, bind)
    elif shape == "array_pattern":
        position = 0
        for part in pattern.children:
            position += part.type == ","
            if part.is_named and not part.is_extra:
                inner = value if part.type == "rest_pattern" else walker.terms.element(value, position)
                destructure(walker, part, inner, bind)
    elif shape == "rest_pattern":
        destructure(walker, pattern.named_child(0), value, bind)
    elif shape in _NAMES:
        bind(pattern, value)
    else:
        walker.visit(pattern)


def _property(walker: Walker, key: Node, value: Term, kind: int) -> Term:
    if key.type == "computed_property_name":
        walker.visit(key)
        return UNKNOWN
    if key.type in ("string", "number"):
        return walker.terms.member(value, key_of(walker, key), RUNTIME)
    return walker.member(value, key, None, kind, RUNTIME)


def open_variable(walker: Walker, scope: Scope, name: str) -> Term:
    """Keep a local in a hidden definition, so that code walked before an assignment can see what it assigns."""
    variable = walker.hidden("", "variable", 0, NULL)
    term = scope.names[name] = variable.term(walker.terms)
    file_of(walker).open_variables[term] = variable
    return term


def declare_local(walker: Walker, scope: Scope, name: str, value: Term, *, declared: bool = False) -> None:
    early = file_of(walker).open_variables.get(scope.names.get(name, UNKNOWN))
    if early is not None:
        early.type = walker.terms.either((early.type, value))
    if declared:
        scope.declared += (name,)
    if value != NULL or declared:
        scope.names[name] = value
    elif early is None:
        open_variable(walker, scope, name)


def assign(walker: Walker, name: Node, value: Term) -> None:
    """Code may run in any order, so a variable without a declared type keeps its earlier values too."""
    file, text = file_of(walker), walker.text(name)
    term = walker.use(name, USE_SITE, RUNTIME)
    scope = walker.scope.holding(text)
    if scope is not None and term == file.pending:
        term = open_variable(walker, scope, text)
    if variable := file.open_variables.get(term):
        variable.type = walker.terms.either((variable.type, value))
    elif scope is not None and scope.names[text] >= 0 and text not in scope.declared and term != file.exports:
        scope.names[text] = walker.terms.either((term, value))
