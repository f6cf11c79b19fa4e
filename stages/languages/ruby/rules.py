"""Ruby's load path, and the parts of method lookup that plain inheritance does not cover."""

import posixpath
from collections.abc import Iterator
from typing import ClassVar

from repolake.stages.languages.detect import is_test
from repolake.stages.languages.ruby import constants, place
from repolake.stages.languages.ruby.library import COMMON_METHODS, OBJECT_METHODS
from repolake.stages.languages.ruby.macros import BESIDE
from repolake.stages.languages.ruby.place import EXTENDS, GROUP, ON_SELF, PREPENDS, SPEC_HELPERS
from repolake.stages.parse.facts import FUNCTION_KINDS, STATIC, TYPE_KINDS, Definition
from repolake.stages.parse.keys import METHODS
from repolake.stages.parse.terms import INDEX, METHOD, Row
from repolake.stages.resolve import ancestry, members, names
from repolake.stages.resolve.evaluation import declared, instantiate, value_of
from repolake.stages.resolve.names import closeness, is_ours
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Instance,
    Likely,
    Module,
    Super,
    TypeVariable,
    Value,
    likely,
)
from repolake.stages.resolve.world import World

_LOAD_PATH_FOLDERS = ("lib", "test", "spec")


class RubyRules(Rules):
    language = "ruby"
    library_methods = OBJECT_METHODS | COMMON_METHODS
    protocols: ClassVar = {INDEX: "[]"}
    shown_kinds: ClassVar = {"trait": "module"}
    extensions = True
    separate_statics = True

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        file = spec if spec.endswith((".rb", ".rake")) else f"{spec}.rb"
        if style == BESIDE or spec.startswith("."):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(unit.path) if style == BESIDE else "", file))
            return Module(path) if world.is_file(path) else None
        ending = [path for path in world.named(posixpath.basename(file)) if f"/{path}".endswith(f"/{file}")]
        paths = [path for path in ending if posixpath.basename(path[: -len(file) - 1]) in _LOAD_PATH_FOLDERS]
        # The library of a gem among a test's fixtures is not on the path of other code.
        paths = [path for path in paths if is_test(unit.path) or not is_test(path)]
        if not paths:
            return External(spec)
        best = Module(max(paths, key=lambda path: closeness(path, unit.path)))
        return best if len(paths) == 1 else Likely(best)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        _, name, subject, _, how = term
        if how == place.SCOPED:
            return constants.scoped(world, unit, value_of(world, unit, subject), name)
        if how == place.TOP:
            return constants.inside(world, unit, "", name) or External(name)
        opening = world.touch(unit.definitions[unit.terms[subject][4]]) if subject else None
        if how == place.REOPENED and opening is not None:
            return constants.reopened(world, opening)
        return constants.bare(world, unit, opening, name, is_base=how == place.BASE)

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        if type(subject) is Likely:
            return likely(self.member(world, unit, subject.value, name, space))
        on_self, space = space == ON_SELF, METHOD if space == ON_SELF else space
        value = members.member(world, unit, subject, name, space)
        receiver = subject.bound if type(subject) is TypeVariable else subject
        if type(receiver) is Instance and is_ours(value):
            return _mixed_in(world, unit, receiver.type, PREPENDS, name, space) or value
        if is_ours(value):
            return value
        if type(receiver) is Found and receiver.definitions[0].kind in TYPE_KINDS:
            value = _mixed_in(world, unit, receiver.definitions[0], EXTENDS, name, space) or value
        if is_ours(value) or space != METHOD:
            return value
        if type(subject) is Super and _ends_in_object(world, subject.this):
            return OUTSIDE
        if on_self and (shared := _shared(world, unit, receiver, name)):
            return shared
        if name in OBJECT_METHODS or (on_self and world.census(unit.family, METHODS, name) == []):
            return OUTSIDE
        return value

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        """Where several files define one method of a class, the order in which they are loaded decides."""
        rivals = world.remember(_redefinitions, world, chosen) if chosen.kind in FUNCTION_KINDS else None
        if not rivals or len({rival.unit for rival in rivals}) < 2:
            return Found((chosen,))
        best = max(reversed(rivals), key=lambda d: (d.unit is unit, not is_test(d.unit.path), d is chosen))
        return Found((best,)) if best.unit is unit else Likely(Found((best,)))


def _ends_in_object(world: World, this: Value) -> bool:
    """Whether all that lies above `self` is known. In a module it is not: any class may include it."""
    this = this.bound if type(this) is TypeVariable else this
    return type(this) is Instance and this.type.kind == "class" and None not in ancestry.ancestry(world, this.type)


def _redefinitions(world: World, method: Definition) -> list[Definition]:
    block = parent_of(method)
    owner = ancestry.extended(world, world.touch(block)) if block else None
    same = (
        [d for part in ancestry.parts(world, owner) for d in world.children(part.unit, part, method.name)]
        if owner
        else []
    )
    return [d for d in same if d.kind in FUNCTION_KINDS and d.flags & STATIC == method.flags & STATIC]


def _mixed_in(world: World, unit: Unit, owner: Definition, how: str, name: str, space: int) -> Value:
    """A method of a module that the class extends or prepends."""
    for module in world.remember(_mixins, world, owner, how) or ():
        if is_ours(value := members.member(world, unit, module, name, space)):
            return value
    return None


def _mixins(world: World, owner: Definition, how: str) -> list[Value]:
    types = [ancestor.type for ancestor in ancestry.ancestry(world, owner) if type(ancestor) is Instance]
    if how == PREPENDS:
        types = ancestry.parts(world, owner)
    return [module for holder in types for module in _named_mixins(world, holder, how, holder is not owner)]


def _named_mixins(world: World, holder: Definition, how: str, inherited: bool) -> Iterator[Value]:
    for mixin in reversed(world.children(holder.unit, holder, how)):
        yield declared(world, mixin)
    if inherited and how == EXTENDS and holder.kind == "trait":
        # By convention a module extends whatever includes it with its `ClassMethods`.
        nested = constants.inside(world, holder.unit, constants.full_name(world, holder), "ClassMethods")
        if nested:
            yield likely(instantiate(world, holder.unit, nested, ()))


def _shared(world: World, unit: Unit, receiver: Value, name: str) -> Value:
    """A method that is defined outside any class, or in a helper that RSpec's configuration includes."""
    in_example = type(receiver) is Instance and receiver.type.name == GROUP
    if in_example and (helper := world.remember(_spec_helper, world, unit.family, name)):
        return helper
    functions = world.remember(_functions, world, unit.family, name) or []
    own = [function for function in functions if function.unit is unit]
    if own or name in OBJECT_METHODS:
        return names.bound(world, own, METHOD)
    # Only if that file is loaded, which a test is not by other code.
    functions = [function for function in functions if is_test(unit.path) or not is_test(function.unit.path)]
    return likely(names.nearest(world, unit, functions, METHOD))


def _spec_helper(world: World, family: str, name: str) -> Value:
    for helper in world.published(family, SPEC_HELPERS, SPEC_HELPERS):
        module = instantiate(world, helper.unit, declared(world, helper), ())
        if is_ours(value := members.member(world, helper.unit, module, name, METHOD)):
            return value
    return None


def _functions(world: World, family: str, name: str) -> list[Definition]:
    return [definition for definition in world.published(family, "", name) if definition.kind in FUNCTION_KINDS]
