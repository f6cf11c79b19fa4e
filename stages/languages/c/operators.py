"""The types that C++ operators give: built in for pointers, and for a class whatever its operator returns."""

from repolake.stages.languages.c import vocabulary
from repolake.stages.parse.facts import ARRAY
from repolake.stages.parse.terms import ANY, INDEX, ITERATE, UNWRAP
from repolake.stages.resolve import calls, evaluation, members
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Function,
    Instance,
    Likely,
    Value,
    likely,
    plain,
)
from repolake.stages.resolve.world import World

NUMBER = "number"  # of some arithmetic type
_LONGEST_CHAIN = 4  # of `operator->`


def is_pointer(value: Value) -> bool:
    return type(value) is Instance and value.type.name == ARRAY


def pointed_at(value: Value) -> Value:
    while type(value) is Instance and is_pointer(value):
        value = value.arguments[0] if value.arguments else None
    return value


def apply(world: World, unit: Unit, operator: str, subject: Value, number: int) -> Value:
    if type(subject) is Likely:
        return likely(apply(world, unit, operator, subject.value, number))
    if operator == vocabulary.ARROW:
        return _arrow(world, unit, subject)
    if operator == vocabulary.POINTEE:
        return _pointee(world, unit, subject, number)
    if operator == vocabulary.FIELD:
        return _field(world, subject, number)
    if type(subject) is External and subject.name in unit.rules.primitives:
        return subject if subject.name.endswith("*") else External(NUMBER, True)
    return subject if type(subject) is Instance and subject.type.unit.is_prelude else None


def _result(world: World, unit: Unit, subject: Value, method: str) -> tuple[Value, bool]:
    """What a method returns, and whether there is such a method."""
    found = members.member(world, unit, subject, method, ANY)
    return (calls.result(world, unit, found, None), True) if type(plain(found)) is Found else (None, False)


def _arrow(world: World, unit: Unit, subject: Value) -> Value:
    for _ in range(_LONGEST_CHAIN):
        if is_pointer(plain(subject)):
            break
        if type(subject) is External and subject.arguments:
            return likely(subject.arguments[0])  # some library's smart pointer
        result, overloaded = _result(world, unit, subject, "operator->")
        if not overloaded:
            break
        subject = result
    return subject


def _pointee(world: World, unit: Unit, subject: Value, how: int) -> Value:
    if type(subject) is Instance and is_pointer(subject):
        return subject.arguments[0] if subject.arguments else None
    if type(subject) is External:
        return External("char", True) if subject.name == "char*" else OUTSIDE
    method = {ITERATE: "begin", INDEX: "operator[]", UNWRAP: "operator*"}[how]
    result, overloaded = _result(world, unit, subject, method)
    if overloaded:
        return apply(world, unit, vocabulary.POINTEE, result, UNWRAP) if how == ITERATE else result
    # What a C header declares stands for a pointer to it as well.
    from_c = type(subject) is Instance and not subject.type.unit.rules.overloads
    return subject if from_c or subject is OUTSIDE or type(subject) is Function else None


def _field(world: World, subject: Value, position: int) -> Value:
    if type(subject) is Instance:
        fields = [child for child in world.all_children(subject.type) if child.kind == "field"]
        return evaluation.held(world, Found((fields[position],), subject)) if position < len(fields) else None
    parts = subject.arguments if type(subject) is External and subject.name == "tuple" else ()
    return parts[position] if position < len(parts) else None
