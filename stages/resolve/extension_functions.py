"""Functions that are declared outside a type and called like its members. The receiver's type is their one base."""

from collections.abc import Sequence

from repolake.stages.parse.facts import FUNCTION_KINDS, Definition
from repolake.stages.parse.keys import METHODS
from repolake.stages.resolve import calls, evaluation, overloads
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import OUTSIDE, Found, Likely, Value, plain
from repolake.stages.resolve.world import World


def receiver_type(world: World, definition: Definition) -> Value:
    return plain(evaluation.value_of(world, definition.unit, definition.bases[0]))


def with_extensions(world: World, unit: Unit, subject: Value, own: Value, visible: Sequence[Definition]) -> Value:
    """Add to `own`, a member of `subject`, those of the `visible` extensions of its name that take `subject`."""
    found = plain(own)
    members = found.definitions if type(found) is Found else ()
    if members and members[0].kind not in FUNCTION_KINDS:
        return own
    if not calls.is_typed(subject):
        name = visible[0].name
        in_library = name in unit.rules.library_methods or name in world.prelude(unit.rules).by_name
        methods = world.census(unit.family, METHODS, name)
        if in_library or methods is None or (subject is not OUTSIDE and any(not _extends(m) for m in methods)):
            return own
        return Likely(Found(tuple(visible)))
    fits = {d: overloads.fit(world, d, receiver_type(world, d), subject) for d in visible}
    ranked = sorted(visible, key=lambda d: -fits[d])
    if proved := [d for d in ranked if fits[d] > overloads.UNTOLD]:
        both = Found((*members, *proved), subject)
        return Likely(both) if type(own) is Likely else both
    possible = tuple([d for d in ranked if fits[d] != overloads.NEVER])
    return Likely(Found(possible, subject)) if possible and not members else own


def are_rivals(world: World, one: Definition, other: Definition) -> bool:
    """Whether neither of two functions can override or hide the other."""
    if one.bases and other.bases:
        return overloads.erase(receiver_type(world, one)) == overloads.erase(receiver_type(world, other))
    if one.bases or other.bases:
        return False
    return (one.unit is other.unit and one.parent == other.parent) or (one.home is not None and one.home == other.home)


def missing_member(world: World, unit: Unit, subject: Value, name: str) -> Value:
    """What a known type lacks is a library's extension, unless the repository has such a method somewhere."""
    return OUTSIDE if calls.is_typed(subject) and world.census(unit.family, METHODS, name) == [] else None


def _extends(method: Definition) -> bool:
    """Whether a method is an extension, or has one beside it that stands for it."""
    return any(d.bases and d.parent == method.parent for d in method.unit.by_name[method.name])
