"""Where the walk stands in Ruby's terms, and the constants that are named there.

Any `class` or `module` statement may reopen an earlier one. So each is an *opening*, which is a symbol and holds
constants, together with an extension that holds its methods and mixins. The resolver picks one opening for all.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from repolake.stages.parse.facts import STATIC, USE_SITE, Definition
from repolake.stages.parse.keys import EXTENSIONS
from repolake.stages.parse.scope import Scope
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax()

# A special term is a constant, written as `X`, as `X` where it names a base, as `A::X` or as `::X`; or it is the
# class that an opening reopens.
BARE, BASE, SCOPED, TOP, REOPENED = range(5)
# Hidden members: the modules that `extend` and `prepend` name, and those that every RSpec example includes.
EXTENDS, PREPENDS, SPEC_HELPERS = "<extends>", "<prepends>", "<spec helpers>"
RELATIVE = "<relative>"  # the home of `class A::B` inside a module, where only other files can say which `A` it is
GROUP = "<example group>"  # the name of a `describe` block, and of the library's class behind it
ON_SELF = 100  # the space of a method that is called without a receiver


@dataclass
class Place:
    opening: Definition | None = None  # holds new constants
    block: Definition | None = None  # holds new methods
    instance: Term = UNKNOWN  # `self` in those methods
    static: bool = False  # inside `class << self`
    fields: dict[tuple[str, bool], Definition] = field(default_factory=dict)


def place_of(walker: Walker) -> Place:
    place: Place = walker.notes["place"]
    return place


@contextmanager
def entering(walker: Walker, place: Place, scope: Scope) -> Iterator[None]:
    outer, walker.notes["place"] = place_of(walker), place
    try:
        with scope:
            yield
    finally:
        walker.notes["place"] = outer


def program(walker: Walker, root: Node) -> None:
    walker.scope.this = walker.terms.library("Object")
    walker.notes["place"] = Place(instance=walker.scope.this)
    walker.visit_children(root)


def as_member(walker: Walker) -> Scope:
    """The scope in which to define a member. Only blocks with members are published: most just hold constants."""
    scope, block = walker.block(), place_of(walker).block
    scope.owner = block
    if block is not None and block.kind == "extension":
        block.home = EXTENSIONS
    return scope


def static_flag(walker: Walker) -> int:
    return STATIC if place_of(walker).static else 0


@syntax.on("constant", "scope_resolution")
def constant(walker: Walker, node: Node | None, kind: int = USE_SITE, how: int = BARE) -> Term:
    terms = walker.terms
    if node is not None and node.type == "constant":
        opening = place_of(walker).opening
        term = terms.special(walker.text(node), opening.term(terms) if opening else UNKNOWN, (), how)
        walker.site(node, kind, term)
        return term
    if node is None or node.type != "scope_resolution":
        return walker.visit(node)
    scope, name = node.child_by_field_name("scope"), node.child_by_field_name("name")
    if scope is None:
        term = terms.special(walker.text(name), number=TOP)
    else:
        term = terms.special(walker.text(name), constant(walker, scope, USE_SITE, how), number=SCOPED)
    walker.site(name or node, kind, term, scope)
    return term
