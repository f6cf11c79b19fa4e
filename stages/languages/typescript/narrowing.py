"""What a condition proves about a variable or a property: `x instanceof A`, and `isA(x)` where that is a guard."""

from collections.abc import Iterator

from tree_sitter import Node

from repolake.stages.languages.typescript.state import GUARDED, NARROWED, file_of, unwrapped
from repolake.stages.parse.scope import Scope
from repolake.stages.parse.terms import RUNTIME, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_MOST_CLAUSES = 4  # of a long chain, whose every link would otherwise read all the links before it


def assuming(walker: Walker, condition: Node | None, holds: bool) -> Scope:
    """A scope for the code that runs only if `condition` came out as `holds`."""
    scope = walker.block()
    narrow(walker, scope, condition, holds)
    return scope


def narrow(walker: Walker, scope: Scope, condition: Node | None, holds: bool) -> None:
    for subject, how, proof in _tests(walker, condition, holds, _MOST_CLAUSES):
        path = walker.text(subject)
        if subject.type == "identifier":
            term, local = walker.lookup(path, RUNTIME)
            if not local or term == file_of(walker).pending:
                continue
            scope.declared += (path,) if file_of(walker).typed and how == GUARDED else ()
        elif term := _path(walker, subject):
            file_of(walker).narrowed_properties.add(path.rpartition(".")[2])
        else:
            continue
        scope.names[path] = walker.terms.special(how, term, (proof,))


def _tests(walker: Walker, node: Node | None, holds: bool, depth: int) -> Iterator[tuple[Node, str, Term]]:
    node = unwrapped(node)
    if node is None or not depth:
        return
    kind = node.type
    if kind == "unary_expression" and walker.text(node.child(0)) == "!":
        yield from _tests(walker, node.child_by_field_name("argument"), not holds, depth)
    elif kind == "binary_expression":
        operator, left = walker.text(node.child_by_field_name("operator")), node.child_by_field_name("left")
        if operator == ("&&" if holds else "||"):
            yield from _tests(walker, left, holds, depth - 1)
            yield from _tests(walker, node.child_by_field_name("right"), holds, depth - 1)
        elif operator == "instanceof" and holds and left is not None:
            yield left, NARROWED, walker.terms.instance(_path(walker, node.child_by_field_name("right")))
    elif kind == "call_expression" and holds and file_of(walker).typed:
        arguments = walker.operands(node.child_by_field_name("arguments"))
        if arguments and (guard := _path(walker, node.child_by_field_name("function"))):
            yield arguments[0], GUARDED, guard


def _path(walker: Walker, node: Node | None) -> Term:
    """The term for a chain of plain names, which has been visited already."""
    kind = node and node.type
    if node is not None and kind == "member_expression":
        subject, name = _path(walker, node.child_by_field_name("object")), node.child_by_field_name("property")
        return subject and walker.terms.member(subject, walker.text(name), RUNTIME)
    if kind == "identifier":
        return walker.lookup(walker.text(node), RUNTIME)[0]
    return walker.scope.this if kind == "this" else UNKNOWN
