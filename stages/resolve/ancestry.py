"""The order in which a type's members are sought."""

from repolake.stages.parse.facts import TYPE_KINDS, Definition
from repolake.stages.parse.keys import EXTENSIONS
from repolake.stages.resolve import evaluation, generics
from repolake.stages.resolve.values import Bindings, External, Instance, TypeVariable, Value, plain
from repolake.stages.resolve.world import World

# A type of the repository or the prelude with its arguments, a library's type, or None for a base that is unknown.
Ancestor = Instance | External | None

_MOST_ANCESTORS = 200


def ancestry(world: World, definition: Definition) -> tuple[Ancestor, ...]:
    """The type and its extensions, then its bases in C3 order, in terms of the type's own variables."""
    return world.remember(_linearise, world, definition) or ()


def own_instance(definition: Definition) -> Instance:
    return Instance(definition, tuple([TypeVariable(name, None) for name in definition.type_variables]))


def parts(world: World, definition: Definition) -> list[Definition]:
    """A type, and the blocks that extend it."""
    if not definition.unit.rules.extensions:
        return [definition]
    blocks = world.published(definition.unit.family, EXTENSIONS, definition.name)
    return [definition, *[block for block in blocks if extended(world, block) is definition]]


def extended(world: World, definition: Definition) -> Definition | None:
    """The type to which the members of a type or an extension belong, if it is known."""
    if definition.kind != "extension":
        return definition
    value = plain(evaluation.instantiate(world, definition.unit, evaluation.declared(world, definition), ()))
    return value.type if type(value) is Instance and value.type.kind != "extension" else None


def bases(world: World, definition: Definition) -> list[Value]:
    """The bases that one type or extension names, each as an instance."""
    unit = definition.unit
    return [
        evaluation.instantiate(world, unit, evaluation.evaluate(world, unit, base), ()) for base in definition.bases
    ]


def inherits(world: World, definition: Definition, base: Definition) -> bool:
    return any(type(ancestor) is Instance and ancestor.type is base for ancestor in ancestry(world, definition))


def _linearise(world: World, definition: Definition) -> tuple[Ancestor, ...]:
    own = own_instance(definition)
    blocks = parts(world, definition) if definition.kind in TYPE_KINDS else [definition]
    lines: list[list[Ancestor]] = []
    for block in blocks:
        renamed = {} if block is definition else generics.arguments_of(Instance(block, own.arguments))
        for base in [plain(generics.substitute(base, renamed)) for base in bases(world, block)]:
            if type(base) is Instance:
                given = generics.arguments_of(base)
                lines.append([_applied(ancestor, given) for ancestor in ancestry(world, base.type)])
            else:
                lines.append([base if type(base) is External else None])
    inherited = [ancestor for ancestor in _merge(lines) if _identity(ancestor) is not definition]
    return (*[Instance(block, own.arguments) for block in blocks], *inherited)[:_MOST_ANCESTORS]


def _applied(ancestor: Ancestor, given: Bindings) -> Ancestor:
    applied = generics.substitute(ancestor, given) if given else ancestor
    return applied if isinstance(applied, Instance | External) else None


def _identity(ancestor: Ancestor) -> object:
    return ancestor.type if type(ancestor) is Instance else ancestor


def _merge(lines: list[list[Ancestor]]) -> list[Ancestor]:
    """C3: take the first head that waits in no other line; where there is none, just the first head."""
    if len(lines) == 1:
        return lines[0]
    merged: list[Ancestor] = []
    while (lines := [line for line in lines if line]) and len(merged) < _MOST_ANCESTORS:
        waiting = {_identity(ancestor) for line in lines for ancestor in line[1:]}
        head = next((line[0] for line in lines if _identity(line[0]) not in waiting), lines[0][0])
        merged.append(head)
        taken = _identity(head)
        lines = [[ancestor for ancestor in line if _identity(ancestor) != taken] for line in lines]
    return merged
