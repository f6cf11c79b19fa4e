"""Types that TypeScript computes: members of unions and intersections, narrowing, and what `await` gives."""

from repolake.stages.languages.typescript.state import GUARD, INDEXER
from repolake.stages.parse.facts import FUNCTION_KINDS
from repolake.stages.parse.terms import ANY
from repolake.stages.resolve import ancestry, calls, generics, members, names
from repolake.stages.resolve.evaluation import declared, library_type
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import (
    OUTSIDE,
    Bindings,
    Found,
    Instance,
    Likely,
    TypeVariable,
    Value,
    likely,
    one_of,
    plain,
)
from repolake.stages.resolve.world import World


def _parts(world: World, instance: Instance) -> list[Value]:
    bindings = generics.arguments_of(instance)
    return [generics.substitute(base, bindings) for base in ancestry.bases(world, instance.type)]


def member_of_union(world: World, union: Instance, name: str, space: int) -> Value:
    """Code that compiles has narrowed the value to the types with this member. Proved if they share its definition."""
    unit = union.type.unit
    values = [unit.rules.member(world, unit, part, name, space) if part else OUTSIDE for part in _parts(world, union)]
    found = [(value, sure) for value in values if type(sure := plain(value)) is Found]
    if not found:
        return next(filter(None, values), None) if all(_parts(world, union)) else None
    value, first = min(found, key=lambda pair: pair[1].definitions[0].unit.is_prelude)
    agree = all(other.definitions == first.definitions for _, other in found)
    return value if agree and OUTSIDE not in values else one_of([value, *[other for other, _ in found]])


def has_union_part(world: World, instance: Instance) -> bool:
    ancestors = () if instance.type.name or not instance.type.bases else ancestry.ancestry(world, instance.type)
    return any(type(ancestor) is Instance and ancestor.type.kind == "union" for ancestor in ancestors)


def member_of_parts(world: World, instance: Instance, name: str, space: int) -> Value:
    """A member of `A & B`, or of `{...a, ...b}`, through the parts that no fixed list of ancestors can hold."""
    if instance.type.name:
        return None
    return world.remember(_first_member, world, instance, name, space)


def _first_member(world: World, instance: Instance, name: str, space: int) -> Value:
    unit = instance.type.unit
    if world.children(unit, instance.type, name):
        return None
    values = (unit.rules.member(world, unit, part, name, space) for part in _parts(world, instance))
    return next(filter(names.is_ours, values), None)


def member_by_index(world: World, instance: Instance) -> Value:
    """What an index signature, as in `Record<string, T>`, gives for any name."""
    unit = instance.type.unit
    indexer = members.member(world, unit, instance, INDEXER, ANY)
    found = plain(indexer)
    if type(found) is not Found or found.definitions[0].address.startswith("Array."):
        return None
    entry = calls.result(world, unit, indexer, None)
    return None if type(plain(entry)) is Found else entry


def awaited(world: World, unit: Unit, value: Value) -> Value:
    if type(value) is Likely:
        return likely(awaited(world, unit, value.value))
    promise = library_type(world, unit, "PromiseLike")
    seen = generics.as_ancestor(world, value, promise) if promise else None
    if seen is None:
        return value
    return seen.arguments[0] if seen.arguments else None


def yielding(world: World, callee: Value, expected: Value) -> Value:
    """A generic function, with the type arguments that make its result the one expected."""
    if type(callee) is not Found or len(callee.definitions) > 1 or callee.definitions[0].kind not in FUNCTION_KINDS:
        return callee
    function = callee.definitions[0]
    bindings: Bindings = dict.fromkeys(function.type_variables)
    generics.infer(world, declared(world, function), expected, bindings)
    return Found(callee.definitions, callee.receiver, tuple(bindings.values()))


def guarded(world: World, guard: Value) -> Value:
    """The type that a function proves its first argument to have."""
    function = guard.definitions[0] if type(guard) is Found else None
    proofs = world.children(function.unit, function, GUARD) if function else ()
    if function is None or not proofs:
        return None
    proved = generics.substitute(declared(world, proofs[0]), dict.fromkeys(function.type_variables))
    return proved if type(plain(proved)) is Instance else None


def narrowed(world: World, value: Value, proved: Value) -> Value:
    """A value keeps its type where that says more than the proof."""
    own, other = plain(value), plain(proved)
    own = own.bound if type(own) is TypeVariable else own
    if type(own) is not Instance or type(other) is not Instance:
        return proved or value
    if own.type.kind == "union":
        return generics.as_ancestor(world, own, other.type) or proved
    if own.type is other.type:
        return own if type(value) is Likely else value
    is_shape = own.type.kind == "class" and not other.type.name
    return value if is_shape or ancestry.inherits(world, own.type, other.type) else proved
