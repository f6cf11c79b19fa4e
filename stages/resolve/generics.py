"""Type variables: what a receiver and a call's arguments bind them to."""

from functools import partial

from repolake.stages.parse.facts import Definition
from repolake.stages.parse.terms import SELF
from repolake.stages.resolve import ancestry, calls
from repolake.stages.resolve.unit import parent_of
from repolake.stages.resolve.values import (
    Bindings,
    External,
    Found,
    Function,
    Instance,
    Likely,
    TypeVariable,
    Value,
    plain,
    through,
)
from repolake.stages.resolve.world import World


def arguments_of(instance: Instance) -> Bindings:
    """Variables that are given no argument become unknown."""
    names = instance.type.type_variables
    return dict(zip(names, (*instance.arguments, *[None] * len(names)), strict=False))


def substitute(value: Value, bindings: Bindings) -> Value:
    if type(value) is TypeVariable:
        return bindings[value.name] or value.bound if value.name in bindings else value
    if type(value) is Instance and value.arguments:
        return Instance(value.type, _each(value.arguments, bindings))
    if type(value) is External and value.arguments:
        return External(value.name, value.instance, _each(value.arguments, bindings))
    if type(value) is Function:
        return Function(_each(value.parameters, bindings), substitute(value.result, bindings))
    if type(value) is Likely:
        return through(value, partial(substitute, bindings=bindings))
    if type(value) is Found and value.receiver is not None:
        return Found(value.definitions, substitute(value.receiver, bindings))
    return value


def _each(values: tuple[Value, ...], bindings: Bindings) -> tuple[Value, ...]:
    return tuple([substitute(value, bindings) for value in values])


def as_ancestor(world: World, value: Value, wanted: Definition) -> Instance | None:
    """An instance seen as its base `wanted`, with the arguments that this gives the base."""
    instance = value.bound if type(value) is TypeVariable else value
    if type(instance) is not Instance:
        return None
    if instance.type is wanted:
        return instance
    for ancestor in ancestry.ancestry(world, instance.type):
        if type(ancestor) is Instance and ancestor.type is wanted:
            return Instance(wanted, _each(ancestor.arguments, arguments_of(instance)))
    return None


def receiver_bindings(world: World, definition: Definition, receiver: Value) -> Bindings:
    """What the variables of a member's type stand for, when it is reached on `receiver`."""
    if receiver is None:
        return {}
    owner = parent_of(definition)
    if owner is not None and owner.kind == "extension" and not world.touch(owner).type_variables:
        owner = ancestry.extended(world, owner)
    seen = as_ancestor(world, receiver, world.touch(owner)) if owner is not None and owner.type_variables else None
    bindings = {} if seen is None else arguments_of(seen)
    if type(receiver) is TypeVariable:
        # Inside its own type a variable stays itself, and so keeps its bound.
        bindings = {n: v for n, v in bindings.items() if not (type(v) is TypeVariable and v.name == n)}
    return {**bindings, SELF: receiver}


def infer(world: World, parameter: Value, argument: Value, bindings: Bindings) -> None:
    """Bind the still open variables of `bindings` by matching a parameter's type with an argument's."""
    if type(parameter) is TypeVariable:
        if parameter.name in bindings and bindings[parameter.name] is None and calls.is_typed(argument):
            bindings[parameter.name] = argument
        return
    argument = plain(argument)
    pairs: tuple[tuple[Value, ...], tuple[Value, ...]] = (), ()
    if type(argument) is Function and (expected := calls.as_function(world, parameter)):
        pairs = (expected.result, *expected.parameters), (argument.result, *argument.parameters)
    elif type(parameter) is Instance and parameter.arguments:
        seen = as_ancestor(world, argument, parameter.type)
        pairs = parameter.arguments, seen.arguments if seen else ()
    elif type(parameter) is External and type(argument) is External and parameter.name == argument.name:
        pairs = parameter.arguments, argument.arguments
    for inner, given in zip(*pairs, strict=False):
        if inner is not parameter:
            infer(world, inner, given, bindings)
