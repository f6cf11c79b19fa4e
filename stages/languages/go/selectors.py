"""Fields and methods: a type's own, those that embedding promotes, and the interfaces that they satisfy."""

from collections import defaultdict
from collections.abc import Iterator

from repolake.stages.languages.go.builds import note
from repolake.stages.languages.go.packages import folder_of, in_folder, seen_from
from repolake.stages.languages.go.vocabulary import PACKAGE, REQUIRED
from repolake.stages.parse.facts import HIDDEN, MEMBER, Definition
from repolake.stages.parse.keys import EXTENSIONS
from repolake.stages.resolve import ancestry, calls, generics
from repolake.stages.resolve.evaluation import declared
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Function,
    Instance,
    Likely,
    TypeVariable,
    Value,
    plain,
)
from repolake.stages.resolve.world import World

_MOST_RENAMINGS = 8
Members = dict[str, list[Definition]]


def underlying(world: World, value: Value) -> Value:
    """The struct, interface, slice, map, channel or function behind a named type or a type variable."""
    for _ in range(_MOST_RENAMINGS):
        value = plain(value)
        if type(value) is TypeVariable:
            value = value.bound
        elif type(value) is Instance and value.type.type:
            value = generics.substitute(declared(world, value.type), generics.arguments_of(value))
        else:
            return value
    return None


def select(world: World, unit: Unit, subject: Instance, name: str) -> Value:
    """The field or method that lies fewest embeddings deep. An unexported name belongs to its package."""
    incomplete: Value = None
    for holder in world.remember(_holders, world, subject.type) or ():
        if type(holder) is not Instance or holder.type.unit.is_prelude:
            incomplete = OUTSIDE
        if type(holder) is not Instance:
            continue
        candidates = (world.remember(_members, world, holder.type) or {}).get(name)
        if not candidates or not (name[0].isupper() or folder_of(candidates[0].unit) == folder_of(unit)):
            continue
        value = seen_from(world, unit, candidates)
        if type(found := plain(value)) is Found:
            receiver = subject if holder.type is subject.type else _within(subject, holder)
            if parent_of(found.definitions[0]) is not holder.type and found.definitions[0].kind != "method":
                receiver = underlying(world, receiver)
            reached = Found(found.definitions, receiver)
            return Likely(reached) if type(value) is Likely else reached
    return incomplete


def _within(outer: Instance, inner: Value) -> Value:
    return generics.substitute(inner, generics.arguments_of(outer))


def _holders(world: World, owner: Definition) -> list[Value]:
    """A type and all that it embeds, breadth first."""
    holders: list[Value] = [ancestry.own_instance(owner)]
    seen = {owner}
    for holder in holders:
        if type(holder) is not Instance:
            continue
        shape = underlying(world, holder) if holder.type.kind == "newtype" else holder
        if type(shape) is External and shape.name[:1].isupper():
            holders.append(shape)
        for base in map(plain, ancestry.bases(world, shape.type) if type(shape) is Instance else ()):
            if type(base) is Instance and type(shape) is Instance and base.type not in seen:
                seen.add(base.type)
                holders.append(_within(shape, base))
            elif type(base) is External:
                holders.append(base)
    return holders


def _members(world: World, owner: Definition) -> Members:
    """`type B A` has the fields of A, but methods of its own."""
    shape = underlying(world, Instance(owner)) if owner.kind == "newtype" else Instance(owner)
    blocks = [shape.type] if type(shape) is Instance else []
    if owner.parent < 0:
        package = note(world, owner.unit, PACKAGE)
        named = in_folder(world, folder_of(owner.unit), EXTENSIONS, owner.name)
        blocks += [block for block in named if note(world, block.unit, PACKAGE) == package]
    members = defaultdict(list)
    for block in blocks:
        for child in world.all_children(block):
            if child.flags & MEMBER:
                members[child.name].append(child)
    return members


def satisfied(world: World, owner: Definition) -> list[Definition]:
    """The repository's interfaces for which a type has every method. What they embed from a library is not checked."""
    methods = _method_set(world, owner)
    stated = [base.type for base in map(plain, ancestry.bases(world, owner)) if type(base) is Instance]
    names, tried, found = list(methods), set(), []
    for name in names:
        for interface in _requiring(world, name):
            if interface not in tried:
                tried.add(interface)
                required = world.remember(_method_set, world, interface)
                if required and all(_provides(world, methods.get(n), method) for n, method in required.items()):
                    found.append(interface)
                    names.append(interface.name)
    return [interface for interface in found if interface not in stated]


def _requiring(world: World, name: str) -> Iterator[Definition]:
    for requirement in world.published("go", REQUIRED, name):
        if interface := parent_of(requirement):
            yield world.touch(interface)


def _method_set(world: World, owner: Definition) -> dict[str, Definition]:
    nearest: dict[str, Definition] = {}
    for holder in world.remember(_holders, world, owner) or ():
        if type(holder) is Instance:
            for name, members in (world.remember(_members, world, holder.type) or {}).items():
                nearest.setdefault(name, members[0])
    return {name: member for name, member in nearest.items() if member.kind == "method" and not member.flags & HIDDEN}


def _provides(world: World, method: Definition | None, required: Definition) -> bool:
    if method is None or not (method.name[0].isupper() or folder_of(method.unit) == folder_of(required.unit)):
        return False
    if bool(method.type) != bool(required.type):
        return False
    return _same(*[Function(calls.parameters(world, d), declared(world, d)) for d in (method, required)])


def _same(one: Value, other: Value) -> bool:
    """Whether two types can be identical. A type variable, and a type that has no name here, can be any."""
    one, other = plain(one), plain(other)
    if not all(type(value) in (Instance, External, Function) for value in (one, other)):
        return True
    (head, parts), (other_head, other_parts) = _structure(one), _structure(other)
    return head == other_head and len(parts) == len(other_parts) and all(map(_same, parts, other_parts))


def _structure(value: Value) -> tuple[object, tuple[Value, ...]]:
    if type(value) is Instance:
        return value.type.kind if value.type.flags & HIDDEN else value.type, value.arguments
    if type(value) is External:
        return {"byte": "uint8", "rune": "int32"}.get(value.name, value.name), value.arguments
    return None, (value.result, *value.parameters) if type(value) is Function else ()
