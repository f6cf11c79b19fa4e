"""Chooses among functions of one name, by the number of arguments and by the types that are evident."""

from collections.abc import Sequence

from repolake.stages.parse.facts import ARRAY, VARIADIC, Definition
from repolake.stages.resolve import ancestry, calls
from repolake.stages.resolve.values import NULL, External, Found, Function, Instance, TypeVariable, Value, plain
from repolake.stages.resolve.world import World

# How well an argument fits a parameter. Up to UNTOLD, the fit is not proved.
NEVER, DOUBTFUL, UNTOLD, ANYTHING, CONVERTS, SAME = 0, 1, 2, 3, 4, 6


def takes(definition: Definition, count: int) -> bool:
    return definition.required <= count and (count <= len(definition.parameters) or bool(definition.flags & VARIADIC))


def choose(
    world: World, candidates: Sequence[Definition], arguments: Sequence[Value]
) -> tuple[Definition | None, bool]:
    """The best candidate, and whether it is proved to be. Of two alike, the first, which overrides the other."""
    distinct: dict[object, Definition] = {}
    for candidate in candidates:
        if takes(candidate, len(arguments)):
            first = distinct.setdefault(erased(world, candidate), candidate)
            if first is not candidate and candidate.unit.rules.are_rivals(world, first, candidate):
                distinct[candidate] = candidate
    if len(distinct) < 2:
        return next(iter(distinct.values()), None), True
    fits = {candidate: _fits(world, candidate, arguments) for candidate in distinct.values()}
    possible = [candidate for candidate, scores in fits.items() if NEVER not in scores]
    if len(possible) < 2:
        return (possible[0], True) if possible else (next(iter(fits)), False)
    best = max(possible, key=lambda c: (sum(fits[c]), not c.flags & VARIADIC, _narrower_than(world, c, possible)))
    # A fixed list of parameters that fits is taken before any variadic one is looked at.
    fixed = not best.flags & VARIADIC and min(fits[best], default=SAME) > UNTOLD
    rivals = [fits[other] for other in possible if other is not best and not (fixed and other.flags & VARIADIC)]
    return best, all(_beats(fits[best], rival) for rival in rivals)


def erased(world: World, definition: Definition) -> tuple[object, ...]:
    """A function's parameter types without their arguments: what an override has in common with its base."""
    return tuple([erase(value) for value in calls.parameters(world, definition)])


def erase(value: Value) -> object:
    value = plain(value)
    if type(value) is Instance:
        return (value.type, erase(value.arguments[0])) if value.type.name == ARRAY and value.arguments else value.type
    if type(value) is External:
        return value.name
    return len(value.parameters) if type(value) is Function else None


def _beats(scores: list[int], rival: list[int]) -> bool:
    return scores != rival and all(
        own == other or own > max(other, UNTOLD) for own, other in zip(scores, rival, strict=True)
    )


def _narrower_than(world: World, candidate: Definition, others: Sequence[Definition]) -> int:
    own = calls.parameters(world, candidate)
    return sum(min(_fits(world, other, own), default=0) > UNTOLD for other in others if takes(other, len(own)))


def _fits(world: World, candidate: Definition, arguments: Sequence[Value]) -> list[int]:
    parameters = calls.spread(world, candidate, len(arguments))
    last = plain(arguments[-1]) if arguments and len(arguments) == len(candidate.parameters) else None
    items = last.arguments if candidate.flags & VARIADIC and type(last) is Instance and last.type.name == ARRAY else ()
    if items and _library_name(items[0]) not in candidate.unit.rules.primitives:
        arguments = [*arguments[:-1], items[0]]  # an array of objects stands for the repeated arguments
    pairs = zip(map(plain, parameters), map(plain, arguments), strict=True)
    converts = candidate.unit.rules.converts
    return [fit(world, candidate, p, a) or (DOUBTFUL if converts(world, p, a) else NEVER) for p, a in pairs]


def fit(world: World, candidate: Definition, parameter: Value, argument: Value) -> int:
    rules = candidate.unit.rules
    if type(parameter) is TypeVariable and parameter.bound is None:
        return ANYTHING if calls.is_typed(argument) else UNTOLD
    parameter, argument = (v.bound if type(v) is TypeVariable else v for v in (parameter, argument))
    wanted, given = _library_name(parameter), _library_name(argument)
    if argument is NULL:
        return NEVER if wanted in rules.primitives else UNTOLD
    if parameter is None or not calls.is_typed(argument):
        return UNTOLD
    if type(argument) in (Function, Found):
        return _fit_function(world, parameter, argument, wanted in rules.primitives)
    if erase(parameter) == erase(argument):
        return SAME
    if wanted is not None and wanted == rules.root_type:
        return ANYTHING
    if given in rules.primitives:
        return CONVERTS if wanted in rules.primitives[given] else NEVER
    if wanted in rules.primitives:
        return CONVERTS if given in rules.primitives[wanted] else DOUBTFUL if given else NEVER
    if type(argument) is not Instance:
        return DOUBTFUL if wanted else NEVER
    line = ancestry.ancestry(world, argument.type)
    if erase(parameter) in map(erase, line):
        return CONVERTS
    # Only a library's type can hide among the bases of another, and anything behind an unknown base.
    return DOUBTFUL if None in line or (wanted and any(map(_library_name, line))) else NEVER


def _fit_function(world: World, parameter: Value, argument: Value, primitive: bool) -> int:
    expected = calls.as_function(world, parameter)
    if expected is None:
        return DOUBTFUL if _library_name(parameter) and not primitive else NEVER
    if type(argument) is not Function:
        return CONVERTS
    spare = len(expected.parameters) - len(argument.parameters)
    return SAME if spare == 0 else DOUBTFUL if spare > 0 else NEVER


def _library_name(value: Value) -> str | None:
    if type(value) is Instance and value.type.unit.is_prelude:
        return value.type.name
    return value.name if type(value) is External else None
