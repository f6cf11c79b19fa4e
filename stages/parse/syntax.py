"""A language's handlers, by node type.

Handlers rather than tree-sitter queries: on Django a walk from Python costs what one query does (1.0 against 0.9
CPU seconds), and it has scopes and expressions in hand, which would have to be rebuilt from a query's captures.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from tree_sitter import Language, Node

from repolake.stages.parse.terms import NULL, UNKNOWN, Term, library_row

if TYPE_CHECKING:
    from repolake.stages.parse.walker import Walker

Handler = Callable[["Walker", Node], Term | None]
_Handler = TypeVar("_Handler", bound=Handler)


@dataclass
class Syntax:
    """A handler records what its node declares and refers to, and returns the node's term if it has one.

    A node type without a handler has its named children visited.
    """

    comments: frozenset[str] = frozenset({"comment"})
    # Skipped between a declaration and the comment that documents it.
    annotations: frozenset[str] = frozenset()
    # For each node type that is a lambda, how many parameters such a node has.
    lambdas: dict[str, Callable[[Node], int]] = field(default_factory=dict)
    handlers: dict[str, Handler] = field(default_factory=dict)

    def on(self, *node_types: str) -> Callable[[_Handler], _Handler]:
        def register(handler: _Handler) -> _Handler:
            self.handlers.update(dict.fromkeys(node_types, handler))
            return handler

        return register

    def ignore(self, *node_types: str) -> None:
        self.on(*node_types)(_ignored)

    def nulls(self, *node_types: str) -> None:
        self.on(*node_types)(lambda walker, node: NULL)

    def literals(self, type_name: str, *node_types: str) -> None:
        row = library_row(type_name)
        self.on(*node_types)(lambda walker, node: walker.terms.add(row))

    def transparent(self, *node_types: str) -> None:
        """Nodes that stand for their last child, like parentheses."""
        self.on(*node_types)(_last_child)

    def blocks(self, *node_types: str) -> None:
        """Nodes whose locals end with them."""
        self.on(*node_types)(_block)

    def branches(self, *node_types: str) -> None:
        """Nodes whose assignments may not run, so that a variable may keep its earlier value."""
        self.on(*node_types)(_branch)

    def table(self, grammar: Language) -> list[Handler]:
        """The handlers by node kind id, which is much cheaper to read than a node's type."""
        named = {**dict.fromkeys(self.comments, _ignored), **self.handlers}
        table: list[Handler] = [_children] * 2**16
        for kind in range(grammar.node_kind_count):
            table[kind] = named.get(grammar.node_kind_for_id(kind) or "", _children)
        return table


def _ignored(walker: "Walker", node: Node) -> Term:
    return UNKNOWN


def _children(walker: "Walker", node: Node) -> Term:
    handlers = walker.handlers
    for child in node.named_children:
        handlers[child.kind_id](walker, child)
    return UNKNOWN


def _last_child(walker: "Walker", node: Node) -> Term:
    term = UNKNOWN
    for child in walker.operands(node):
        term = walker.visit(child)
    return term


def _block(walker: "Walker", node: Node) -> None:
    with walker.block():
        _children(walker, node)


def _branch(walker: "Walker", node: Node) -> None:
    walker.branching += 1
    _children(walker, node)
    walker.branching -= 1
