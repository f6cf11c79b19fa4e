"""Evaluates Rust's special terms."""

from collections import defaultdict
from collections.abc import Callable

from repolake.stages.languages.rust import modules, vocabulary
from repolake.stages.languages.rust.methods import dereferenced, trait_argument
from repolake.stages.languages.rust.vocabulary import TUPLE
from repolake.stages.parse.facts import Definition
from repolake.stages.parse.terms import Row
from repolake.stages.resolve import calls, generics, overloads
from repolake.stages.resolve.evaluation import declared, evaluate, value_of
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import OUTSIDE, External, Found, Instance, Likely, Value, likely, plain
from repolake.stages.resolve.world import World

_Operator = Callable[[World, Unit, Value, Row], Value]
_MOST_CONVERSIONS = 32  # weighed for one call


def special(world: World, unit: Unit, term: Row) -> Value:
    _, name, first, _, number = term
    if name not in _OPERATORS:
        context = unit.definitions[unit.terms[first][4]] if first else None
        return world.remember(modules.name_in, world, unit, context, name, number)
    subject = value_of(world, unit, first)
    value = _OPERATORS[name](world, unit, plain(subject), term)
    is_settled = name in (vocabulary.CONVERSION, vocabulary.PAYLOAD)
    return likely(value) if type(subject) is Likely and not is_settled else value


def _argument(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    for step in dereferenced(world, unit, subject):
        if type(step) is Instance and step.type.unit.is_prelude and step.type.name in ("Option", "Result", "Poll"):
            return step.arguments[term[4]] if term[4] < len(step.arguments) else None
        if type(step) is External and step.name == TUPLE:
            return step.arguments[term[4]] if term[4] < len(step.arguments) else None
    return OUTSIDE if subject is OUTSIDE else None


def _through(*traits: str) -> _Operator:
    def operator(world: World, unit: Unit, subject: Value, term: Row) -> Value:
        found = (trait_argument(world, unit, step, t) for step in dereferenced(world, unit, subject) for t in traits)
        return next(filter(None, found), OUTSIDE if subject is OUTSIDE else None)

    return operator


def _awaited(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    """The call of an `async fn` stands for its result already."""
    return _through("Future")(world, unit, subject, term) or subject


def _payload(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    value = evaluate(world, unit, term[3][0])
    field = plain(value)
    if type(field) is not Found:
        return OUTSIDE if type(field) is External else field
    owner = parent_of(field.definitions[0])
    owner = parent_of(owner) if owner and owner.kind == "constructor" else owner
    steps = [step for step in dereferenced(world, unit, subject) if type(step) is Instance and step.type is owner]
    bindings = generics.arguments_of(steps[0] if steps else Instance(world.touch(owner))) if owner else {}
    content = generics.substitute(declared(world, field.definitions[0]), bindings)
    return content if field is value else likely(content)


def _conversion(world: World, unit: Unit, subject: Value, term: Row) -> Value:
    """Any type converts from itself and from what macros add, so only a parameter of the very type proves a choice."""
    if type(subject) is not Found or subject.definitions[0].unit.is_prelude:
        return subject
    argument = value_of(world, unit, term[3][0])
    alike = (world.remember(_by_source, world, subject.definitions) or {}).get(_identity(plain(argument)), [])
    if len(alike) == 1 and type(argument) is not Likely:
        return Found((alike[0],), subject.receiver)
    chosen = overloads.choose(world, (alike or subject.definitions)[:_MOST_CONVERSIONS], [argument])[0]
    return Likely(Found((chosen or subject.definitions[0],), subject.receiver))


def _by_source(world: World, conversions: tuple[Definition, ...]) -> dict[object, list[Definition]]:
    sources = defaultdict(list)
    for conversion in conversions:
        for parameter in calls.parameters(world, conversion)[:1]:
            if identity := _identity(plain(parameter)):
                sources[identity].append(conversion)
    return sources


def _identity(value: Value) -> object:
    return value.type if type(value) is Instance else value if type(value) is External else None


_OPERATORS: dict[str, _Operator] = {
    vocabulary.ARGUMENT: _argument,
    vocabulary.ITEM: _through("IntoIterator"),
    vocabulary.INDEXED: _through("Index"),
    vocabulary.AWAITED: _awaited,
    vocabulary.PAYLOAD: _payload,
    vocabulary.CONVERSION: _conversion,
}
