"""Calls: which function runs, what it returns, and what it expects of its arguments."""

from collections.abc import Sequence
from functools import partial

from repolake.stages.parse import facts
from repolake.stages.parse.facts import DECLARATION, FUNCTION_KINDS, TYPE_KINDS, Definition
from repolake.stages.parse.terms import ANY
from repolake.stages.resolve import ancestry, evaluation, generics, members, overloads
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import (
    OUTSIDE,
    Bindings,
    External,
    Found,
    Function,
    Instance,
    Likely,
    Marker,
    TypeVariable,
    Value,
    likely,
    plain,
    through,
)
from repolake.stages.resolve.world import World

Arguments = Sequence[Value] | None


def is_typed(value: Value) -> bool:
    value = plain(value)
    return value is not None and type(value) is not Marker and (type(value) is not External or value.instance)


def parameters(world: World, definition: Definition) -> tuple[Value, ...]:
    return world.remember(_parameters, world, definition) or (None,) * len(definition.parameters)


def _parameters(world: World, definition: Definition) -> tuple[Value, ...]:
    return tuple([evaluation.value_of(world, definition.unit, term) for term in definition.parameters])


def spread(world: World, definition: Definition, count: int) -> tuple[Value, ...]:
    """The parameter that takes each of `count` arguments."""
    declared = parameters(world, definition)
    rest = declared[-1] if declared and definition.flags & facts.VARIADIC else None
    return (*declared, *[rest] * (count - len(declared)))[:count]


def signature(world: World, candidates: Sequence[Definition], arguments: Arguments) -> tuple[Definition | None, bool]:
    """The declaration that describes a call, and whether that is proved."""
    if candidates[0].unit.rules.overloads and arguments is not None:
        return overloads.choose(world, candidates, arguments)
    declarations = [candidate for candidate in candidates if candidate.flags & DECLARATION]
    if len(declarations) > 1 and arguments is not None:
        return overloads.choose(world, declarations, arguments)[0] or declarations[0], True
    return implementation(candidates), True


def implementation(definitions: Sequence[Definition]) -> Definition:
    """Of definitions that share one name and are no overloads: the last with a body, since it replaces the others."""
    if len(definitions) == 1:
        return definitions[0]
    ranked = max(reversed(definitions), key=lambda d: (bool(d.flags & facts.GETTER), not d.flags & DECLARATION))
    return definitions[0] if ranked.flags & DECLARATION else ranked


def result(world: World, unit: Unit, callee: Value, arguments: Arguments) -> Value:
    if type(callee) is Likely:
        return through(callee, partial(result, world, unit, arguments=arguments))
    if type(callee) is Found:
        kind = callee.definitions[0].kind
        if kind not in FUNCTION_KINDS:
            return _construct(world, unit, callee, arguments)
        chosen, sure, bindings = _apply(world, callee, arguments)
        if chosen is None:
            return None
        value = generics.substitute(evaluation.declared(world, chosen), bindings)
        if value is None and chosen.unit.is_prelude:
            return OUTSIDE
        return value if sure else likely(value)
    if type(callee) is External and not callee.instance:
        # By a convention that every language here follows, a capital names a type.
        if callee.name[:1].isupper() or evaluation.library_type(world, unit, callee.name):
            return _construct(world, unit, callee, arguments)
        return OUTSIDE
    function = as_function(world, callee)
    return function.result if function else OUTSIDE if callee is OUTSIDE else None


def expected(world: World, unit: Unit, callee: Value, arguments: Sequence[Value], position: int) -> Value:
    """The type of the parameter that takes one argument."""
    if type(callee) is Likely:
        return likely(expected(world, unit, callee.value, arguments, position))
    if type(callee) is External:
        callee = evaluation.instantiate(world, unit, callee, ())
    if type(callee) is Instance and (constructors := _constructors(world, callee.type)):
        callee = Found(constructors, callee)
    elif type(callee) is Found and callee.definitions[0].kind in TYPE_KINDS:
        constructors = _constructors(world, callee.definitions[0])
        callee = Found(constructors, Instance(callee.definitions[0])) if constructors else None
    if type(callee) is Found:
        chosen, sure, bindings = _apply(world, callee, arguments)
        value = generics.substitute(spread(world, chosen, position + 1)[position], bindings) if chosen else None
        return value if sure else likely(value)
    function = as_function(world, callee)
    return function.parameters[position] if function and position < len(function.parameters) else None


def as_function(world: World, value: Value) -> Function | None:
    """A value seen as a function: one itself, an instance that can be called, or an interface with one method."""
    value = plain(value)
    if type(value) is TypeVariable:
        value = value.bound
    if type(value) is Instance:
        method = world.remember(_only_method, world, value.type)
        value = Found((method,), value) if method else None
    if type(value) is Found and value.definitions[0].kind in FUNCTION_KINDS:
        method = value.definitions[0]
        function = Function(parameters(world, method), evaluation.declared(world, method))
        value = generics.substitute(function, generics.receiver_bindings(world, method, value.receiver))
    return value if type(value) is Function else None


def _only_method(world: World, owner: Definition) -> Definition | None:
    operator = plain(members.member(world, owner.unit, Instance(owner), facts.CALL_OPERATOR, ANY))
    if type(operator) is Found:
        return operator.definitions[0]
    if owner.kind != "interface":
        return None
    methods: dict[str, Definition] = {}
    for ancestor in ancestry.ancestry(world, owner):
        for child in world.all_children(ancestor.type) if type(ancestor) is Instance else ():
            if child.kind == "method":
                methods.setdefault(child.name, child)
    abstract = [method for method in methods.values() if method.flags & DECLARATION]
    return abstract[0] if len(abstract) == 1 else None


def _apply(world: World, callee: Found, arguments: Arguments) -> tuple[Definition | None, bool, Bindings]:
    chosen, sure = signature(world, callee.definitions, arguments)
    if chosen is None:
        return None, False, {}
    bindings = generics.receiver_bindings(world, chosen, callee.receiver)
    own: Bindings = dict.fromkeys(chosen.type_variables)
    own.update(zip(chosen.type_variables, callee.arguments, strict=False))
    if chosen.bases:  # what an extension function extends
        generics.infer(world, evaluation.value_of(world, chosen.unit, chosen.bases[0]), callee.receiver, own)
    return chosen, sure, bindings | _inferred(world, chosen, own, arguments)


def _inferred(world: World, function: Definition, bindings: Bindings, arguments: Arguments) -> Bindings:
    if bindings and arguments:
        for parameter, argument in zip(spread(world, function, len(arguments)), arguments, strict=True):
            generics.infer(world, parameter, argument, bindings)
    return bindings


def _constructors(world: World, owner: Definition) -> tuple[Definition, ...]:
    for ancestor in ancestry.ancestry(world, owner):
        if type(ancestor) is Instance and (own := world.children(ancestor.type.unit, ancestor.type, facts.CONSTRUCTOR)):
            return tuple(own)
    return ()


def _construct(world: World, unit: Unit, callee: Value, arguments: Arguments) -> Value:
    made = evaluation.instantiate(world, unit, callee, ())
    if type(made) is Instance and made.type.type_variables and not made.arguments and arguments:
        constructors = _constructors(world, made.type)
        chosen = signature(world, constructors, arguments)[0] if constructors else None
        if chosen is not None:
            inferred = _inferred(world, chosen, dict.fromkeys(made.type.type_variables), arguments)
            return Instance(made.type, tuple(inferred.values()))
    return made
