"""Evaluates Go's special terms."""

from collections.abc import Callable

from repolake.stages.languages.go import vocabulary
from repolake.stages.languages.go.selectors import underlying
from repolake.stages.languages.go.vocabulary import CHANNEL, MAP, RESULTS, SLICE
from repolake.stages.parse.facts import FUNCTION_KINDS
from repolake.stages.parse.terms import Row
from repolake.stages.resolve import calls
from repolake.stages.resolve.evaluation import evaluate, instantiate, value_of
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import OUTSIDE, External, Found, Function, Instance, Likely, Value, likely, plain
from repolake.stages.resolve.world import World


def special(world: World, unit: Unit, term: Row) -> Value:
    subject = value_of(world, unit, term[2])
    value = _OPERATORS[term[1]](world, unit, plain(subject), term)
    return likely(value) if type(subject) is Likely else value


def _indexed(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    if type(subject) is not Found:
        shape = underlying(world, subject)
        if type(shape) is External and shape.name in (SLICE, MAP):
            return shape.arguments[-1]
        return shape and OUTSIDE
    arguments = tuple([instantiate(world, unit, evaluate(world, unit, argument), ()) for argument in term[3]])
    applied = instantiate(world, unit, subject, arguments)
    # Calling a type converts to it.
    return applied if subject.definitions[0].kind in FUNCTION_KINDS else Function((), applied)


def _ranged(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    shape = underlying(world, subject)
    variables: tuple[Value, ...] = ()
    if type(shape) is External and shape.name in (SLICE, MAP, CHANNEL):
        variables = (OUTSIDE, *shape.arguments) if shape.name == SLICE else shape.arguments
    elif type(shape) is Function and shape.parameters and (body := calls.as_function(world, shape.parameters[0])):
        variables = body.parameters
    return variables[term[4]] if term[4] < len(variables) else shape and OUTSIDE


def _result(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    results = subject.arguments if type(subject) is External and subject.name == RESULTS else (subject,)
    return results[term[4]] if term[4] < len(results) else subject and OUTSIDE


def _key(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    """A library's type may be a struct or a map, but has no field that this package could name in lower case."""
    field, value = term[3]
    shape = underlying(world, subject)
    if type(shape) is External and (shape.name in (SLICE, MAP) or not unit.terms[field][1][:1].isupper()):
        return evaluate(world, unit, value)
    return evaluate(world, unit, field)


def _operation(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    left, right = [value_of(world, unit, operand) for operand in term[3]]
    return right if left is OUTSIDE or type(plain(right)) is Instance else left


def _constraint(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    constraints = calls.parameters(world, subject.definitions[0]) if type(subject) is Found else ()
    return constraints[term[4]] if term[4] < len(constraints) else None


_OPERATORS: dict[str, Callable[[World, Unit, Value, Row], Value]] = {
    vocabulary.INDEXED: _indexed,
    vocabulary.RANGED: _ranged,
    vocabulary.RESULT: _result,
    vocabulary.KEY: _key,
    vocabulary.OPERATION: _operation,
    vocabulary.CONSTRAINT: _constraint,
}
