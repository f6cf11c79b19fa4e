"""Modules and their exports, globals, and the few types that TypeScript computes."""

import posixpath
from pathlib import Path
from typing import ClassVar

from repolake.stages.languages.detect import is_test
from repolake.stages.languages.typescript import state
from repolake.stages.languages.typescript.modules import find_module
from repolake.stages.languages.typescript.state import GLOBALS, GUARD, INDEXER, WHOLE_EXPORT
from repolake.stages.parse.facts import FUNCTION_KINDS, MEMBER
from repolake.stages.parse.terms import ANY, INDEX, ITERATE, Row
from repolake.stages.resolve import ancestry, calls, generics, members, names
from repolake.stages.resolve.evaluation import declared, held, library_type, value_of
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Instance,
    Known,
    Likely,
    Module,
    TypeVariable,
    Value,
    likely,
    plain,
)
from repolake.stages.resolve.world import World

_BUILTINS = """
    describe it test expect context suite specify before after beforeEach afterEach beforeAll afterAll jest vi
    window document console process global globalThis self navigator location module require exports arguments
    fetch setTimeout clearTimeout setInterval clearInterval parseInt parseFloat isNaN Math JSON Symbol Date Buffer
"""
_LIBRARY_METHODS = """
    on once off emit addListener removeListener addEventListener removeEventListener dispatchEvent preventDefault
    stopPropagation getAttribute setAttribute appendChild removeChild querySelector querySelectorAll focus blur click
    remove contains append open close send abort read write end pipe destroy json text log warn error info debug now
    getTime parse stringify call apply bind
"""


class TypeScriptRules(Rules):
    language = "typescript"
    prelude = Path(__file__).with_name("prelude.stub")
    root_type = "Object_"
    builtins = frozenset(_BUILTINS.split())
    library_methods = frozenset(_LIBRARY_METHODS.split())
    transparent = frozenset({"Partial", "Required", "Readonly", "NonNullable", "Pick", "Omit", "Exclude", "NoInfer"})
    primitives: ClassVar = dict.fromkeys(("String", "Number", "Boolean"), frozenset[str]())
    protocols: ClassVar = {ITERATE: "[Symbol.iterator]", INDEX: INDEXER}
    separate_statics = True

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        """An empty `spec` is the file itself."""
        if not spec:
            return Module(unit.path)
        return world.remember(find_module, world, posixpath.dirname(unit.path), spec.partition("?")[0])

    def module_member(self, world: World, module: Module, name: str, space: int) -> Value:
        unit = world.unit(module.path)
        if unit is None:
            return OUTSIDE  # data or a style sheet
        own = names.in_scope(world, unit, None, name, space, MEMBER)
        if names.is_ours(own):
            return own
        whole = _whole(world, module)
        if name == "default":
            # The default export of a CommonJS module is all of it.
            return own if world.children(unit, None, name) else whole
        return own if whole is module else self.member(world, unit, held(world, whole), name, space) or own

    def star_member(self, world: World, unit: Unit, source: Known, name: str, space: int) -> Value:
        return None if name == "default" else super().star_member(world, unit, source, name, space)

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        value = members.member(world, unit, subject, name, space)
        if (value is None or value is OUTSIDE) and type(subject) is Instance:
            indexer = plain(members.member(world, unit, subject, INDEXER, ANY))
            if type(indexer) is Found and subject.type.name != "Array":
                entry = calls.result(world, unit, indexer, None)
                return value if type(plain(entry)) is Found else entry or value
        return value

    def unbound(self, world: World, unit: Unit, name: str, space: int) -> Value:
        """A module's names are never global. A script's are, but nothing proves that it is loaded beside this file."""
        if name in self.builtins:
            return External(name)
        published = world.published(unit.family, GLOBALS, name)
        reachable = [d for d in published if d.unit is unit or is_test(unit.path) or not is_test(d.unit.path)]
        return likely(names.nearest(world, unit, reachable, space)) or External(name)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        _, operation, subject, operands, _ = term
        if operation == state.APPLIED:
            callee, *arguments = [value_of(world, unit, operand) for operand in operands]
            return _applied(world, callee, arguments) or value_of(world, unit, subject)
        value = value_of(world, unit, subject)
        if operation == state.AWAITED:
            return _awaited(world, unit, value)
        if operation == state.REQUIRED:
            module = plain(value)
            whole = _whole(world, module) if type(module) is Module else module
            return whole if module is value else likely(whole)
        if operation in (state.NARROWED, state.GUARDED):
            proof = value_of(world, unit, operands[0])
            return _narrowed(world, value, proof if operation == state.NARROWED else _guarded(world, proof))
        return None


def _whole(world: World, module: Module) -> Value:
    """What `require` gives."""
    unit = world.unit(module.path)
    replaced = world.children(unit, None, WHOLE_EXPORT) if unit else ()
    if not replaced:
        return module
    value = names.bound(world, replaced, ANY)
    return value if len(replaced) == 1 else likely(value)


def _awaited(world: World, unit: Unit, value: Value) -> Value:
    if type(value) is Likely:
        return likely(_awaited(world, unit, value.value))
    promise = library_type(world, unit, "PromiseLike")
    seen = generics.as_ancestor(world, value, promise) if promise else None
    return value if seen is None else _awaited(world, unit, seen.arguments[0]) if seen.arguments else None


def _applied(world: World, callee: Value, arguments: list[Value]) -> Value:
    """The result of a call whose type arguments are written out."""
    if type(callee) is not Found:
        return None
    generic = [d for d in callee.definitions if d.kind in FUNCTION_KINDS and len(d.type_variables) >= len(arguments)]
    if not generic:
        return None
    bindings = generics.receiver_bindings(world, generic[0], callee.receiver)
    bindings |= generics.arguments_of(Instance(generic[0], tuple(arguments)))
    return generics.substitute(declared(world, generic[0]), bindings)


def _guarded(world: World, guard: Value) -> Value:
    """The type that a function proves its first argument to have."""
    function = guard.definitions[0] if type(guard) is Found else None
    proofs = world.children(function.unit, function, GUARD) if function else ()
    if function is None or not proofs:
        return None
    proved = generics.substitute(declared(world, proofs[0]), dict.fromkeys(function.type_variables))
    return proved if type(plain(proved)) is Instance else None


def _narrowed(world: World, value: Value, proved: Value) -> Value:
    """A value keeps its type where that says more than the proof."""
    own, other = plain(value), plain(proved)
    own = own.bound if type(own) is TypeVariable else own
    if type(own) is Instance and type(other) is Instance and ancestry.inherits(world, own.type, other.type):
        return value if type(value) is not Likely or own.type is not other.type else own
    return proved or value
