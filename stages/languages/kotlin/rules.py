"""Kotlin's members: companions, extensions and Java's getters. Packages and primitives are Java's."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from repolake.stages.languages.java.rules import JavaRules
from repolake.stages.languages.kotlin.receivers import OPERATIONS, is_for_java
from repolake.stages.parse.facts import CONSTRUCTOR, DECLARATION, HIDDEN, STAR, TYPE_KINDS, Definition
from repolake.stages.parse.keys import METHODS
from repolake.stages.parse.terms import INDEX, ITERATE, METHOD, VARIABLE, Row
from repolake.stages.resolve import calls, members, names
from repolake.stages.resolve.evaluation import declared
from repolake.stages.resolve.extension_functions import are_rivals, missing_member, receiver_type, with_extensions
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import External, Found, Likely, Namespace, Super, TypeVariable, Value, plain
from repolake.stages.resolve.world import World

COMPANION = "<companion>"  # the alias under which a class keeps its companion object
ACTUAL = 1 << 16  # the flag of a platform's version of an `expect` declaration


class KotlinRules(JavaRules):
    language = "kotlin"
    prelude = Path(__file__).with_name("prelude.stub")
    protocols: ClassVar = {ITERATE: "iterator", INDEX: "get"}

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        """What is called is a function if there is one, and else a class or a property."""
        if space not in (METHOD, VARIABLE) or type(subject) is Likely:
            return members.member(world, unit, subject, name, space)
        value = _member(world, unit, subject, name, space)
        if names.is_ours(value):
            return value
        if space == METHOD:
            other = _member(world, unit, subject, name, VARIABLE)
        else:
            other = _java_getter(world, unit, subject, name)
        if type(plain(other)) is Found:
            return other
        return value or (missing_member(world, unit, subject, name) if space == METHOD else None)

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        declarations = world.published(unit.family, namespace.name, name)
        if any(d.flags & ACTUAL for d in declarations):
            seen = [d for d in _for_platform(unit, declarations) if names.in_space(d, space)]
            return names.nearest(world, unit, seen, space) or External(name)
        return super().namespace_member(world, unit, namespace, name, space)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        operation = OPERATIONS.get(term[1])
        return operation(world, unit, term) if operation else super().special(world, unit, term)

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        """A primary constructor leads to its class, and so does any that was chosen over a factory function."""
        if chosen.name == CONSTRUCTOR and (chosen.flags & HIDDEN or found.definitions[-1].name != CONSTRUCTOR):
            chosen = world.touch(parent_of(chosen) or chosen)
        return super().target(world, unit, found, chosen)

    def are_rivals(self, world: World, one: Definition, other: Definition) -> bool:
        return one.name != other.name or are_rivals(world, one, other)


def _member(world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
    if type(subject) is Found and subject.definitions[0].kind in TYPE_KINDS:
        owner = subject.definitions[0]
        for companion in world.children(owner.unit, owner, COMPANION):
            if type(plain(value := _member(world, unit, declared(world, companion), name, space))) is Found:
                return value
    own = members.member(world, unit, subject, name, space)
    if type(subject) in (Namespace, Found, Super):
        return own
    if type(own) is Found:
        # An extension that a class declares is for other receivers than that class.
        ordinary = tuple([d for d in own.definitions if not _is_extension(d) and not is_for_java(d)])
        own = Found(ordinary, own.receiver) if ordinary else None
    visible = world.remember(_visible_extensions, world, unit, name, space)
    if not visible:
        return own
    if not calls.is_typed(subject):
        # Scope functions take any receiver, and no method of the repository takes their place.
        universal = [d for d in visible if d.unit.is_prelude and type(receiver_type(world, d)) is TypeVariable]
        if universal and (universal[0].parameters or world.census(unit.family, METHODS, name) == []):
            return Found(tuple(universal))
        subject = External("", True) if type(subject) is External else subject
    value = with_extensions(world, unit, subject, own, visible)
    found = plain(value)
    if space == VARIABLE and type(found) is Found and len(found.definitions) > 1:
        best = Found(found.definitions[:1], found.receiver)
        return best if found is value else Likely(best)
    return value


def _for_platform(unit: Unit, declarations: Sequence[Definition]) -> Sequence[Definition]:
    """Common code means an `expect` declaration, and the code beside an `actual` one means that."""
    common = [d for d in declarations if not d.flags & ACTUAL]
    reach = max((names.closeness(d.unit.path, unit.path) for d in common), default=-1)
    nearer = [d for d in declarations if d.flags & ACTUAL and names.closeness(d.unit.path, unit.path) > reach]
    return [*nearer, *[d for d in common if not (nearer and d.flags & DECLARATION)]]


def _is_extension(definition: Definition) -> bool:
    return bool(definition.bases) and definition.kind not in TYPE_KINDS


def _visible_extensions(world: World, unit: Unit, name: str, space: int) -> Sequence[Definition]:
    """Those that the file declares or imports, then those of its package and its stars, then the library's."""
    found = list(unit.by_name.get(name, ()))
    for alias in world.children(unit, None, name):
        imported = plain(declared(world, alias)) if alias.kind == "alias" else None
        found += imported.definitions if type(imported) is Found else ()
    for star in world.children(unit, None, STAR):
        if type(source := declared(world, star)) is Namespace:
            found += _for_platform(unit, world.published(unit.family, source.name, name))
    found += world.prelude(unit.rules).by_name.get(name, ())
    return [d for d in dict.fromkeys(found) if _is_extension(d) and names.in_space(d, space)]


def _java_getter(world: World, unit: Unit, subject: Value, name: str) -> Value:
    """Kotlin reads `getName()` and `isOpen()` as the properties `name` and `isOpen`."""
    if type(subject) in (Namespace, Found):
        return None
    spelt = name if name.startswith("is") and name[2:3].isupper() else f"get{name[:1].upper()}{name[1:]}"
    value = members.member(world, unit, subject, spelt, METHOD)
    if type(value) is not Found:
        return None
    getters = tuple([d for d in value.definitions if not d.parameters and d.unit.rules is not unit.rules])
    return Found(getters, value.receiver) if getters else None
