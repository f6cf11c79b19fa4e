"""The methods that declare things: `require`, mixins and attributes."""

import re
from dataclasses import replace

from tree_sitter import Node

from repolake.stages.languages.ruby.calls import block, macro
from repolake.stages.languages.ruby.declarations import alias_method, define_method, method_scope, name_in, run_body
from repolake.stages.languages.ruby.place import (
    BASE,
    EXTENDS,
    PREPENDS,
    SPEC_HELPERS,
    as_member,
    constant,
    entering,
    place_of,
    static_flag,
)
from repolake.stages.parse.facts import DECLARATION, INHERIT_SITE, MEMBER, USE_SITE
from repolake.stages.parse.terms import Term
from repolake.stages.parse.walker import Walker

LOAD_PATH, BESIDE = range(2)  # where a required path starts
_LONGEST_CONFIGURATION = 20_000  # bytes
_PLAIN_STRING = re.compile(r"""(['"])([^'"#\n]+)\1""")
_EXPANDED = re.compile(r"""File\.expand_path\(\s*['"]([^'"#\n]+)['"],\s*(__dir__|__FILE__)\s*\)""")


def is_name(walker: Walker, node: Node) -> bool:
    return node.type == "simple_symbol" or (node.type == "string" and bool(_PLAIN_STRING.fullmatch(walker.text(node))))


def in_class_body(walker: Walker) -> bool:
    return place_of(walker).block is not None and walker.scope.function is None


@macro("require", "require_relative", "load", "autoload")
def require(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    text, method = walker.text(arguments[-1]) if arguments else "", walker.text(node.child(0))
    if plain := _PLAIN_STRING.fullmatch(text):
        spec, style = plain[2], BESIDE if method == "require_relative" else LOAD_PATH
    elif expanded := _EXPANDED.fullmatch(text):
        spec, style = "../" * (expanded[2] == "__FILE__") + expanded[1], BESIDE
    else:
        return False
    if method == "load" and not spec.endswith((".rb", ".rake")):
        return False
    walker.imported(node, spec, walker.terms.module(spec, style))
    return True


@macro("include", "extend", "prepend")
def mixin(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    place, how = place_of(walker), walker.text(node.child_by_field_name("method"))
    modules = [argument for argument in arguments if argument.type in ("constant", "scope_resolution", "self")]
    if node.child_by_field_name("receiver"):
        start = node.start_byte
        configures = walker.source.data.rfind(b"RSpec.configure", max(start - _LONGEST_CONFIGURATION, 0), start) >= 0
        for module in modules if configures else ():
            walker.alias(SPEC_HELPERS, constant(walker, module), 0).home = SPEC_HELPERS
        return configures and bool(modules) and modules == arguments
    if place.block is None or not in_class_body(walker) or not modules or modules != arguments:
        return False
    with as_member(walker):
        for module in reversed(modules):
            if how == "extend" or place.static:
                _mix(walker, EXTENDS, constant(walker, module, USE_SITE, BASE))
                continue
            term = constant(walker, module, INHERIT_SITE, BASE)
            place.block.bases = (term, *place.block.bases)
            if how == "prepend":
                _mix(walker, PREPENDS, term)
    return True


def _mix(walker: Walker, how: str, module: Term) -> None:
    walker.hidden(how, "field", 0, walker.terms.instance(module))


@macro("module_function")
def module_function(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    """Calling the module's methods on the module itself is what `extend self` allows too."""
    if in_class_body(walker):
        with as_member(walker):
            _mix(walker, EXTENDS, walker.scope.this)
    return False


@macro("class_methods")
def class_methods(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    written = node.child_by_field_name("block")
    if written is None or not in_class_body(walker):
        return False
    with entering(walker, replace(place_of(walker), static=True), walker.block()):
        block(walker, written)
    return True


@macro("attr", "attr_reader", "attr_writer", "attr_accessor")
def attributes(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    if not in_class_body(walker):
        return False
    how = walker.text(node.child(0))
    for argument in arguments:
        if is_name(walker, argument):
            attribute(
                walker, node, argument, reads=how != "attr_writer", writes=how in ("attr_writer", "attr_accessor")
            )
        else:
            walker.visit(argument)
    return True


def attribute(walker: Walker, statement: Node, name: Node, *, reads: bool, writes: bool) -> None:
    """A reader and its writer are one symbol."""
    terms = walker.terms
    method = define_method(walker, statement, name, "" if reads else "=")
    method.flags |= DECLARATION  # a `def` of the same name replaces it
    held = terms.member(method_scope(walker, method).this, f"@{name_in(walker, name)}")
    method.type = terms.inferred(held) if writes else held
    if reads and writes:
        with as_member(walker):
            walker.alias(f"{method.name}=", method.term(terms), MEMBER | static_flag(walker))


@macro("alias_method")
def alias(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    if len(arguments) != 2 or not in_class_body(walker) or not all(is_name(walker, each) for each in arguments):
        return False
    alias_method(walker, node, *arguments)
    return True


@macro("define_method")
def block_method(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    """A method whose body is a block."""
    written = node.child_by_field_name("block")
    if written is None or not in_class_body(walker):
        return False
    if len(arguments) == 1 and is_name(walker, arguments[0]):
        method = define_method(walker, node, arguments[0])
        with method_scope(walker, method):
            run_body(walker, method, written.child_by_field_name("parameters"), written.child_by_field_name("body"))
    else:
        walker.visit(node.child_by_field_name("arguments"))
        block(walker, written, this=None if place_of(walker).static else place_of(walker).instance)
    return True


@macro("delegate", "def_delegators", "def_delegator")
def delegate(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    how, names = walker.text(node.child(0)), [argument for argument in arguments if is_name(walker, argument)]
    if in_class_body(walker) and "prefix" not in walker.text(node):
        for name in names if how == "delegate" else names[1:] if how == "def_delegators" else names[1:][-1:]:
            define_method(walker, node, name)
    return False
