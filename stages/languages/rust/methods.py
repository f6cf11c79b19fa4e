"""Fields, methods and associated items: through impls, traits, bounds and `Deref`."""

from collections.abc import Iterator

from repolake.stages.languages.rust.vocabulary import ALL_OF, BLANKET, DOT_CALL, DOT_FIELD, TUPLE, VALUE
from repolake.stages.parse.facts import STAR, STATIC, Definition
from repolake.stages.parse.keys import EXTENSIONS, METHODS
from repolake.stages.parse.terms import TYPE
from repolake.stages.resolve import ancestry, generics
from repolake.stages.resolve.evaluation import declared, library_type
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Function,
    Instance,
    Likely,
    TypeVariable,
    Value,
    plain,
)
from repolake.stages.resolve.world import World

_MOST_DEREFS = 6
_POINTERS = frozenset({"Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "Guard_"})
# A library's method that has no sketch. Its result may well be a type of the repository.
_UNSKETCHED = Function((), None)
Candidates = tuple[tuple[Definition, ...], bool]  # and whether they are proved


def facets(value: Value) -> Iterator[Instance | External]:
    """The type of a value, or each trait that it is known by."""
    value = plain(value)
    if type(value) is TypeVariable:
        yield from facets(value.bound)
    elif type(value) is External and value.name == ALL_OF:
        for part in value.arguments:
            yield from facets(part)
    elif isinstance(value, Instance | External):
        yield value


def trait_argument(world: World, unit: Unit, value: Value, trait: str) -> Value:
    """The last argument with which a value implements one of the prelude's traits."""
    wanted = library_type(world, unit, trait)
    for facet in facets(value) if wanted else ():
        if wanted and (seen := generics.as_ancestor(world, facet, wanted)):
            return seen.arguments[-1] if seen.arguments else None
    return None


def dereferenced(world: World, unit: Unit, value: Value) -> Iterator[Value]:
    """A value, and each that `Deref` leads on to."""
    for _ in range(_MOST_DEREFS):
        yield value
        if (value := plain(trait_argument(world, unit, value, "Deref"))) is None:
            return


def member(world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
    for step in dereferenced(world, unit, subject) if space in (DOT_CALL, DOT_FIELD) else [subject]:
        if found := _directly_on(world, unit, step, name, space):
            return found
    blankets = world.remember(_blanket, world, name, space) if space in (DOT_CALL, VALUE) else None
    for bound, definition in blankets or ():
        if _may_meet(world, step, bound) and _may_be_imported(world, unit, definition):
            return Likely(Found((definition,), subject))
    last = next(facets(step), None)
    if space == DOT_FIELD:
        return OUTSIDE if type(last) is External or step is OUTSIDE else None
    is_sketched = type(last) is Instance and last.type.unit.is_prelude and not (space == DOT_CALL and _wraps(last))
    is_library = is_sketched or type(last) is External
    if is_library or (space != TYPE and world.census(unit.family, METHODS, name) == []):
        return OUTSIDE if step is OUTSIDE or (type(last) is External and not last.arguments) else _UNSKETCHED
    return None


def _wraps(instance: Instance) -> bool:
    """Whether the search ended at a pointer because its target is unknown."""
    return instance.type.name in _POINTERS and not any(instance.arguments)


def _directly_on(world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
    for facet in facets(subject):
        if type(facet) is Instance:
            definitions, proved = world.remember(_of_type, world, facet.type, name, space) or ((), False)
        elif type(facet) is External and facet.name == TUPLE and name.isdigit():
            return facet.arguments[int(name)] if int(name) < len(facet.arguments) else None
        elif type(facet) is External:
            definitions, proved = world.remember(_of_library_type, world, facet.name, name, space) or (), False
        is_ours = type(facet) is Instance and not facet.type.unit.is_prelude
        if definitions and (is_ours or _may_be_imported(world, unit, definitions[0])):
            is_generic = type(subject) is TypeVariable and facet is subject.bound
            found = Found(definitions, subject if is_generic else facet)
            return found if proved else Likely(found)
    common = library_type(world, unit, "Any_")
    if common and subject is not None and (definitions := _items(world, [common], name, space)):
        return Found(definitions, subject)
    return None


def _of_type(world: World, owner: Definition, name: str, space: int) -> Candidates:
    """Inherent items come first, then those of trait impls, then the traits' defaults."""
    blocks = world.remember(ancestry.parts, world, owner) or [owner]
    if inherent := _items(world, [b for b in blocks if b is owner or not b.bases], name, space):
        return inherent, len(inherent) == 1
    if space == DOT_FIELD:
        return (), False
    found = _items(world, blocks, name, space) or _of_traits(world, [owner], name, space)
    # A sketch may lack a method that would come first, and an impl for it may hold only for some arguments.
    return found, len(found) == 1 and (found[0].unit.is_prelude or not owner.unit.is_prelude)


def _of_library_type(world: World, type_name: str, name: str, space: int) -> tuple[Definition, ...]:
    blocks = [b for b in world.published("rust", EXTENSIONS, type_name) if ancestry.extended(world, b) is None]
    return _items(world, blocks, name, space) or _of_traits(world, blocks, name, space)


def _blanket(world: World, name: str, space: int) -> list[tuple[Value, Definition]]:
    """The items of that name which an `impl<T: Bound> Trait for T` offers, each with its bound."""
    return [
        (declared(world, block), definition)
        for block in world.published("rust", EXTENSIONS, BLANKET)
        for definition in _of_traits(world, [block], name, space)
        if not definition.unit.is_prelude
    ]


def _may_meet(world: World, value: Value, bound: Value) -> bool:
    """Who implements a library's trait cannot be told. A value of unknown type is left to the resolver's guess."""
    own = [trait.type for trait in facets(bound) if type(trait) is Instance and not trait.type.unit.is_prelude]
    known = list(facets(value))
    return bool(known) and all(any(generics.as_ancestor(world, facet, trait) for facet in known) for trait in own)


def _may_be_imported(world: World, unit: Unit, item: Definition) -> bool:
    """An item of one of the repository's traits can be called only where that trait is in scope."""
    trait = parent_of(item)
    if trait is not None and world.touch(trait).kind == "extension":
        trait = next((b.type for b in map(plain, ancestry.bases(world, trait)) if type(b) is Instance), None)
    if trait is None or trait.kind != "trait" or trait.unit.is_prelude:
        return True
    # An import at any depth will do: the key that `children` records covers the name throughout the file.
    return any(world.children(unit, None, name) or name in unit.by_name for name in (trait.name, STAR, "_"))


def _of_traits(world: World, blocks: list[Definition], name: str, space: int) -> tuple[Definition, ...]:
    line = [ancestor for block in blocks for ancestor in ancestry.ancestry(world, block)]
    traits = {a.type: None for a in line if type(a) is Instance and a.type.kind == "trait"}
    found = _items(world, list(traits), name, space)
    return tuple([d for d in found if not d.unit.is_prelude]) or found[:1]


def _items(world: World, blocks: list[Definition], name: str, space: int) -> tuple[Definition, ...]:
    return tuple([d for block in blocks for d in world.children(block.unit, block, name) if _fits(d, space)])


def _fits(definition: Definition, space: int) -> bool:
    if space == DOT_CALL:
        return definition.kind == "method" and not definition.flags & STATIC
    if definition.kind == "field" or space == DOT_FIELD:
        return definition.kind == "field" and space == DOT_FIELD
    return space not in (TYPE, VALUE) or (definition.kind == "type") == (space == TYPE)
