"""What a bare name can mean where the walk stands: a local, or a member of one of the receivers in reach."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from repolake.stages.languages.kotlin.receivers import BARE
from repolake.stages.languages.kotlin.types import declared_name, declared_type
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_MOST_RECEIVERS = 12


@contextmanager
def receiving(walker: Walker, receiver: Term, label: str) -> Iterator[None]:
    """Put a receiver before those in reach. The present scope knows it as `this@label`."""
    outer = walker.notes["receivers"]
    walker.notes["receivers"] = (receiver, *outer[:_MOST_RECEIVERS])
    walker.bind(f"this@{label}", receiver)
    try:
        yield
    finally:
        walker.notes["receivers"] = outer


def bare(walker: Walker, name: str, space: int, count: int = 0) -> Term:
    """A name that no local binds. If it is called, `count` is the number of arguments."""
    return walker.terms.special(
        BARE, walker.terms.name(name, walker.scope.context, space), walker.notes["receivers"], count
    )


def declare(walker: Walker, node: Node, value: Term = UNKNOWN) -> None:
    """Bind `name`, `name: Type` or `(a, b)`, which receives `value`."""
    if node.type == "multi_variable_declaration":
        for position, part in enumerate(walker.operands(node)):
            declare(walker, part, walker.terms.element(value, position))
    else:
        written = declared_type(node)
        walker.bind(walker.text(declared_name(node)).strip("`"), walker.visit(written) if written else value)
