"""Kotlin's own terms: implicit receivers, `it`, and the values that names and calls stand for."""

from collections.abc import Callable, Iterator

from repolake.stages.parse.facts import CONSTRUCTOR, FUNCTION_KINDS, HIDDEN, MEMBER, TYPE_KINDS, Definition
from repolake.stages.parse.keys import METHODS
from repolake.stages.parse.terms import METHOD, TYPE, VARIABLE, Row
from repolake.stages.resolve import calls, generics, names, overloads
from repolake.stages.resolve.evaluation import evaluate, held, instantiate, value_of
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import NULL, OUTSIDE, External, Found, Instance, Likely, Value, likely, plain
from repolake.stages.resolve.world import World

RECEIVER = "<receiver>"  # marks the parameter of a function type that is its receiver
ARITHMETIC, BARE, CONSTRUCTED, DELEGATED, FIRST_PARAMETER = "arithmetic", "bare", "constructed", "by", "it"
LAMBDA_RECEIVER, NARROWED, ONLY_FUNCTION, READ, THIS, TRAILING = (
    "receiver",
    "is",
    "function",
    "read",
    "this",
    "trailing",
)


def _lambda_receiver(world: World, unit: Unit, term: Row) -> Value:
    """NULL for a lambda that has none, and OUTSIDE for one that may have one."""
    expected = value_of(world, unit, term[2])
    function = calls.as_function(world, expected)
    if function is None:
        return OUTSIDE
    last = function.parameters[-1] if function.parameters else None
    if type(last) is not External or last.name != RECEIVER:
        return NULL
    receiver = last.arguments[0] if calls.is_typed(last.arguments[0]) else None
    return likely(receiver) if type(expected) is Likely else receiver


def _first_parameter(world: World, unit: Unit, term: Row) -> Value:
    """In a lambda that takes no parameter, `it` is still that of the lambda around it."""
    expected = value_of(world, unit, term[2])
    function = calls.as_function(world, expected)
    if function is None:
        return None
    own = [p for p in function.parameters if type(p) is not External or p.name != RECEIVER]
    if not own:
        return value_of(world, unit, term[3][0])
    return likely(own[0]) if type(expected) is Likely else own[0]


def _this(world: World, unit: Unit, term: Row) -> Value:
    sure = True
    for receiver in (value_of(world, unit, operand) for operand in term[3]):
        if receiver is OUTSIDE:
            sure = False
        elif receiver is not NULL:
            return receiver if sure else likely(receiver)
    return None


def _bare(world: World, unit: Unit, term: Row) -> Value:
    """A member of the innermost receiver that has it, else what the file sees. Functions come before other callees."""
    _, name, context, _, space = unit.terms[term[2]]
    receivers = [r for operand in term[3] if (r := value_of(world, unit, operand)) is not NULL]
    around = unit.definitions[unit.terms[context][4]] if context else None

    def levels(space: int) -> Iterator[Value]:
        hidden = False  # whether a receiver on the way may have the name too
        for receiver in receivers:
            if receiver is not OUTSIDE:
                value = unit.rules.member(world, unit, receiver, name, space) if receiver else None
                yield likely(value) if hidden and not name[:1].isupper() else value
                hidden = hidden or receiver is None or (value is OUTSIDE and space == METHOD)
        yield _without_extensions(world.remember(names.lexical, world, unit, around, name, space))
        # A function that does not take the arguments hides nothing.
        yield _without_extensions(world.remember(names.lexical, world, unit, None, name, space))
        if space == METHOD:
            yield _without_extensions(names.bound(world, world.prelude(unit.rules).children.get((-1, name), ()), space))

    misfit: Value = None
    for wanted in (METHOD, VARIABLE) if space == METHOD else (space,):
        for value in levels(wanted):
            if names.is_ours(plain(value)):
                if _takes(value, term[4]) and (wanted == VARIABLE or _is_function(value)):
                    return _with_constructors(world, unit, around, value) if wanted == METHOD else value
                misfit = misfit or value
    if misfit is not None:
        return misfit
    unsure = any(receiver is None or receiver is OUTSIDE for receiver in receivers)
    ours = unsure and name not in world.prelude(unit.rules).by_name and world.census(unit.family, METHODS, name) != []
    return None if ours else External(name) if value is None and space == METHOD else value


def _with_constructors(world: World, unit: Unit, around: Definition | None, value: Value) -> Value:
    """A factory function that is named after a class is an overload of its constructors."""
    found = plain(value)
    if type(found) is not Found or found.definitions[0].parent >= 0 or not found.definitions[0].name[:1].isupper():
        return value
    named = world.remember(names.lexical, world, unit, around, found.definitions[0].name, TYPE)
    made = plain(named)
    if type(made) is not Found:
        return value
    constructors = world.children(made.definitions[0].unit, made.definitions[0], CONSTRUCTOR)
    both = Found((*constructors, *found.definitions))
    return both if found is value and made is named else Likely(both)


def is_for_java(definition: Definition) -> bool:
    """Whether this is the getter or setter that a property has only for Java code."""
    return definition.flags == MEMBER | HIDDEN and definition.kind == "method"


def _without_extensions(value: Value) -> Value:
    """No receiver in reach is known to take an extension that is found only by its name."""
    if type(value) is not Found:
        return value
    if all(map(is_for_java, value.definitions)):
        return None
    ordinary = tuple([d for d in value.definitions if d.kind in TYPE_KINDS or not d.bases])
    return Found(ordinary, value.receiver) if ordinary else Likely(value)


def _is_function(value: Value) -> bool:
    found = plain(value)
    return type(found) is Found and found.definitions[0].kind in FUNCTION_KINDS


def _takes(value: Value, count: int) -> bool:
    found = plain(value)
    if count < 0 or type(found) is not Found or not _is_function(found):
        return True
    return any(overloads.takes(definition, count) for definition in found.definitions)


def _only_function(world: World, unit: Unit, term: Row) -> Value:
    value = evaluate(world, unit, term[2])
    return value if _is_function(value) and _takes(value, unit.terms[term[2]][4]) else None


def _read(world: World, unit: Unit, term: Row) -> Value:
    """The value of a name: an object is its own instance, and a Java getter is called."""
    value = value_of(world, unit, term[2])
    found, named = plain(value), plain(evaluate(world, unit, term[2]))
    if type(found) is Found and found.definitions[0].kind == "object":
        return instantiate(world, unit, value, ())
    return calls.result(world, unit, value, ()) if _is_function(named) else value


def _trailing(world: World, unit: Unit, term: Row) -> Value:
    callee = value_of(world, unit, term[2])
    arguments, found = [value_of(world, unit, operand) for operand in term[3]], plain(callee)
    position = len(arguments) - 1
    if type(found) is Found and found.definitions[0].kind == "interface":
        return instantiate(world, unit, callee, ())
    if type(found) is Found and _is_function(found):
        chosen = calls.signature(world, found.definitions, arguments)[0]
        position = max(len(chosen.parameters) - 1, 0) if chosen else position
    return calls.expected(world, unit, callee, arguments, position)


def _constructed(world: World, unit: Unit, term: Row) -> Value:
    """A call with type arguments, which have made an instance already if it names a type."""
    callee = value_of(world, unit, term[2])
    made = plain(callee)
    if type(made) is External:
        return callee if made.name[:1].isupper() else OUTSIDE
    if type(made) is Instance:
        return callee
    return calls.result(world, unit, callee, [value_of(world, unit, operand) for operand in term[3]])


def _narrowed(world: World, unit: Unit, term: Row) -> Value:
    """A smart cast to a base of the declared type tells nothing new."""
    declared, tested = value_of(world, unit, term[2]), value_of(world, unit, term[3][0])
    return declared if type(tested) is Instance and generics.as_ancestor(world, declared, tested.type) else tested


def _delegated(world: World, unit: Unit, term: Row) -> Value:
    """`by lazy { value }`, or any delegate that has `getValue`."""
    getter = unit.rules.member(world, unit, value_of(world, unit, term[2]), "getValue", METHOD)
    return calls.result(world, unit, held(world, getter), None)


OPERATIONS: dict[str, Callable[[World, Unit, Row], Value]] = {
    BARE: _bare,
    CONSTRUCTED: _constructed,
    DELEGATED: _delegated,
    FIRST_PARAMETER: _first_parameter,
    LAMBDA_RECEIVER: _lambda_receiver,
    NARROWED: _narrowed,
    ONLY_FUNCTION: _only_function,
    READ: _read,
    THIS: _this,
    TRAILING: _trailing,
}
