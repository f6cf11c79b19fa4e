"""Narrows a call's candidates by its argument labels, before the resolver weighs the types of the arguments."""

from msgspec.structs import replace

from repolake.stages.languages.swift import marks, packages
from repolake.stages.parse.facts import DECLARATION, FUNCTION_KINDS, STATIC, Definition
from repolake.stages.parse.keys import METHODS
from repolake.stages.parse.terms import ANY, FUNCTION, SPECIAL, Row, Term
from repolake.stages.resolve import ancestry, calls, members, overloads
from repolake.stages.resolve.evaluation import value_of
from repolake.stages.resolve.names import is_ours
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import OUTSIDE, Found, Instance, Likely, TypeVariable, Value, plain
from repolake.stages.resolve.world import World


def labels_of(definition: Definition) -> tuple[str, ...]:
    rows = definition.unit.terms
    return tuple([rows[parameter][1] for parameter in definition.parameters if rows[parameter][0] == SPECIAL])


def is_unlabelled(labels: str) -> bool:
    return set(labels.split(":")) <= {"", marks.UNLABELLED, marks.TRAILING}


def narrow(world: World, unit: Unit, found: Found, call: Row) -> Value:
    """The functions that take these labels, each as this call sees it: with one parameter for each argument."""
    _, labels, _, arguments, how = call
    functions = [d for d in found.definitions if d.kind in FUNCTION_KINDS]
    # A module that another re-exports is not known to be visible, so sight only decides between candidates.
    functions = packages.visible(world, unit, functions) or [d for d in functions if not d.flags & marks.PRIVATE]
    pairs = [(d, view) for d in functions if (view := world.remember(_view, d, labels))]
    pairs = [pair for pair in pairs if bool(pair[0].flags & STATIC) == (how == marks.CALLED_STATIC)] or pairs
    for position, argument in enumerate(arguments):
        operation, name, _, _, number = unit.terms[argument]
        if len(pairs) > 1 and (operation, number) == (SPECIAL, marks.IMPLICIT):
            pairs = [pair for pair in pairs if _has_static(world, unit, pair[1], position, name)] or pairs
    pairs.sort(key=lambda pair: (len(pair[0].parameters), pair[0].unit.is_prelude))
    if not pairs:
        return None
    views = Found(tuple([view for _, view in pairs]), found.receiver)
    if len(pairs) == 1:
        return views
    # The resolver takes the first of two that look alike for an override. In one type they differ by something else.
    chosen, _ = overloads.choose(world, views.definitions, [value_of(world, unit, each) for each in arguments])
    looks = {
        view: (owner_of(world, d), d.flags & DECLARATION, len(d.parameters), overloads.erased(world, view))
        for d, view in pairs
    }
    return Likely(views) if chosen is not None and list(looks.values()).count(looks[chosen]) > 1 else views


def _has_static(world: World, unit: Unit, function: Definition, position: int, name: str) -> bool:
    """Whether `.name` can be the argument at this position."""
    wanted = plain(calls.parameters(world, function)[position])
    wanted = wanted.bound if type(wanted) is TypeVariable else wanted
    return type(wanted) is Instance and is_ours(members.member(world, unit, Found((wanted.type,)), name, ANY))


def owner_of(world: World, definition: Definition) -> Definition | None:
    """The type that has this member, or None outside any type of the repository or the prelude."""
    parent = parent_of(definition)
    return ancestry.extended(world, world.touch(parent)) if parent else None


def as_case(found: Found, count: int | None) -> Found:
    """An enum's case with associated values, seen as the function that makes it."""
    case = found.definitions[0]
    return Found((replace(case, kind="function", parameters=case.parameters[:count]),), found.receiver)


def guess(world: World, unit: Unit, receiver: Value, name: str, labels: str) -> Value:
    """On a value of unknown type, the only method in sight with this name and these labels."""
    fitting = _fitting(world, unit, name, labels)
    if receiver is OUTSIDE and fitting == []:
        return OUTSIDE
    if not fitting or is_common(world, unit, name) or (receiver is OUTSIDE and is_unlabelled(labels)):
        return None
    required = [view for view in fitting if view.flags & DECLARATION]
    return Likely(Found(tuple(only))) if len(only := required or fitting) == 1 else None


def guess_extension(world: World, unit: Unit, name: str, labels: str) -> Value:
    """What a library's type inherits from is not known, so an extension of another library type may apply to it."""
    if is_common(world, unit, name):
        return None
    fitting = [view for view in _fitting(world, unit, name, labels) or () if extends_library(world, view)]
    return Likely(Found(tuple(fitting))) if fitting else None


def is_common(world: World, unit: Unit, name: str) -> bool:
    return name in unit.rules.library_methods or name in world.prelude(unit.rules).by_name


def extends_library(world: World, function: Definition) -> bool:
    parent, owner = parent_of(function), owner_of(world, function)
    in_extension = parent is not None and parent.kind == "extension" and not function.unit.is_prelude
    return in_extension and (owner is None or owner.unit.is_prelude)


def _fitting(world: World, unit: Unit, name: str, labels: str) -> list[Definition] | None:
    methods = world.census(unit.family, METHODS, name)
    if methods is None:
        return None
    return [
        view for method in packages.visible(world, unit, methods) if (view := world.remember(_view, method, labels))
    ]


def _view(function: Definition, written: str) -> Definition | None:
    rows, labels = function.unit.terms, written.split(":") if written else []
    taken: list[Term] = []
    for position, parameter in enumerate(function.parameters):
        _, label, _, _, how = rows[parameter]
        given = labels[len(taken)] if len(taken) < len(labels) else None
        if given == label or (given == marks.TRAILING and _takes_trailing(function, position, labels[-1] == given)):
            taken.append(parameter)
            while how == marks.REPEATED and labels[len(taken) : len(taken) + 1] == [marks.UNLABELLED]:
                taken.append(parameter)
        elif how == marks.REQUIRED:
            return None
    if len(taken) < len(labels):
        return None
    return function if tuple(taken) == function.parameters else replace(function, parameters=tuple(taken))


def _takes_trailing(function: Definition, position: int, is_last: bool) -> bool:
    """A trailing closure skips defaulted parameters that are no closures, and any that a required one follows."""
    rows = function.unit.terms
    this, *later = [rows[parameter] for parameter in function.parameters[position:]]
    if this[4] == marks.REQUIRED or not later:
        return True
    return rows[this[2]][0] == FUNCTION and not (is_last and any(row[4] == marks.REQUIRED for row in later))
