"""Names outside functions and classes: found among the files that publish them, then proved by includes."""

import posixpath
from collections.abc import Sequence

from repolake.stages.languages.c import includes
from repolake.stages.languages.c.library import STANDARD_NAMES
from repolake.stages.languages.c.vocabulary import CONST, FORWARD, MACRO, PERHAPS, TAG
from repolake.stages.languages.detect import is_test
from repolake.stages.parse.facts import DECLARATION, FUNCTION_KINDS, STATIC, TYPE_KINDS, Definition
from repolake.stages.parse.keys import EXTENSIONS
from repolake.stages.parse.terms import TYPE
from repolake.stages.resolve import ancestry, names, overloads
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import Found, Value, likely
from repolake.stages.resolve.world import World

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++")
_LINKED = frozenset({"function", "variable", "constant"})
_VALUES = _LINKED | {"macro", "alias"}
# For each space of names, the kinds that it can mean, the better first.
_KINDS: dict[int, tuple[frozenset[str], ...]] = {
    TAG: (TYPE_KINDS,),
    MACRO: (frozenset({"macro"}),),
    TYPE: (frozenset({"type", "alias"}), TYPE_KINDS, frozenset({"macro"})),
}
_ANY_KINDS = (_VALUES, frozenset({"type"}), TYPE_KINDS)
_CPP_TYPES = (TYPE_KINDS, *_KINDS[TYPE])

ByFile = dict[str, list[Definition]]


def find(world: World, unit: Unit, home: str, name: str, space: int) -> Value:
    """What `name` in the namespace `home` means to `unit`."""
    overloaded = unit.rules.overloads
    ranks = _CPP_TYPES if space == TYPE and overloaded else _KINDS.get(space, _ANY_KINDS)
    world.children(unit, None, name)  # the lookup that `by_name` would not record
    own = _best([d for d in unit.by_name.get(name, ()) if d.home == home], ranks[:2] if space == TYPE else ranks[:1])
    if own and not (overloaded and own[0].kind == "function") and (space != TYPE or own[0].kind in ranks[0]):
        return _meaning(world, own, space)
    files = world.remember(_published, world, unit.family, home, name, ranks)
    if not files:
        return None
    if len(files) == 1 and unit.path in files:
        return _meaning(world, files[unit.path], space)
    paths = files.keys() & includes.direct(world, unit)
    if not paths or (overloaded and len(files) > len(paths) + bool(own)):
        paths = files.keys() & includes.seen(world, unit)
    visible = [d for path in sorted(paths - {unit.path}) for d in files[path]] + files.get(unit.path, [])
    if visible:
        return _meaning(world, _best(visible, ranks), space)
    if space in (TAG, TYPE) and (declared := _declared_type(world, unit, home, name, files)):
        return declared
    if name in STANDARD_NAMES and not home:
        return None
    guesses = world.remember(_reachable, world, unit.family, home, name, ranks, is_test(unit.path))
    if not guesses:
        return None
    nearest = max(guesses, key=lambda path: (names.closeness(path, unit.path), -path.count("/")))
    return likely(_meaning(world, _best(files[nearest], ranks), space))


def _declared_type(world: World, unit: Unit, home: str, name: str, files: ByFile) -> Value:
    """A type that is only declared here is the one of that name, in whichever file it is completed."""
    types = [d for definitions in files.values() for d in definitions if d.kind in TYPE_KINDS]
    if not types:
        return None
    headers = map(world.unit, sorted(includes.direct(world, unit))) if unit.rules.overloads else ()
    for holder in filter(None, (unit, *headers)):
        world.children(holder, None, name)
        if any(d.kind == FORWARD and holder.terms[d.type][1] == home for d in holder.by_name.get(name, ())):
            nearest = Found((max(types, key=lambda d: _nearness(d.unit.path, unit)),))
            return nearest if len(types) == 1 else likely(nearest)
    return None


def _best(definitions: list[Definition], ranks: Sequence[frozenset[str]]) -> list[Definition]:
    for kinds in ranks if definitions else ():
        if fitting := [definition for definition in definitions if definition.kind in kinds]:
            return fitting
    return []


def _published(world: World, family: str, home: str, name: str, ranks: Sequence[frozenset[str]]) -> ByFile:
    files: ByFile = {}
    for definition in world.published(family, home, name):
        if any(definition.kind in kinds for kinds in ranks):
            files.setdefault(definition.unit.path, []).append(definition)
    return files


def _reachable(
    world: World, family: str, home: str, name: str, ranks: Sequence[frozenset[str]], from_test: bool
) -> list[str]:
    """The files that could give a name to one that is not seen to include them: headers, else what is linked."""
    files = world.remember(_published, world, family, home, name, ranks) or {}
    paths = [path for path in files if from_test or not is_test(path)]
    headers = [path for path in paths if not path.endswith(_SOURCES)]
    return headers or [p for p in paths if any(d.kind in _LINKED and not d.flags & STATIC for d in files[p])]


def _meaning(world: World, definitions: list[Definition], space: int) -> Value:
    """Overloads and prototypes stand together. Other rivals come from branches of an `#if`, so the first is likely."""
    if len(definitions) > 1:
        functions = [definition for definition in definitions if definition.kind == "function"]
        real = functions or [d for d in definitions if d.kind != "alias" and not d.flags & DECLARATION]
        if functions or len(real) < 2:
            sure = not functions or all(d.kind != "macro" for d in definitions)
            value = names.bound(world, real or definitions, 0)
            return value if sure and space != PERHAPS else likely(value)
        return likely(Found((real[0],)))
    value = names.bound(world, definitions, 0)
    return likely(value) if space == PERHAPS else value


def defined(world: World, unit: Unit, declared: Definition) -> Value:
    """Where a reference from `unit` leads: to the definition, if the repository has one, and else to `declared`."""
    if declared.kind == "macro" or declared.kind in TYPE_KINDS:
        return Found((declared,))
    bodies = world.remember(_bodies, world, declared) or [declared]
    if len(bodies) > 1:
        bodies = (
            [body for body in bodies if body.unit is unit]
            or [body for body in bodies if body.unit is declared.unit]
            or [body for body in bodies if not is_test(body.unit.path)]
            or bodies
        )
    if len(bodies) == 1:
        return Found((bodies[0],))
    return likely(Found((max(bodies, key=lambda body: _nearness(body.unit.path, unit, declared.unit)),)))


def _nearness(path: str, *units: Unit) -> tuple[int, ...]:
    same_stem = posixpath.splitext(path)[0] == posixpath.splitext(units[-1].path)[0]
    return same_stem, *[names.closeness(path, unit.path) for unit in units]


def _bodies(world: World, declared: Definition) -> list[Definition]:
    """The definitions that the compiler or the linker could take for a declaration."""
    unit: Unit = declared.unit
    if declared.home is None:
        namesakes = _members(world, declared)
    else:
        world.children(unit, None, declared.name)
        namesakes = [d for d in unit.by_name[declared.name] if d.home == declared.home]
        if all(d.flags & DECLARATION for d in _matching(world, declared, namesakes)):
            namesakes = _linked(world, declared, declared.home)
    return [d for d in _matching(world, declared, namesakes) if not d.flags & DECLARATION]


def _linked(world: World, declared: Definition, home: str) -> list[Definition]:
    family, name = declared.unit.family, declared.name
    if declared.flags & STATIC:
        return [d for d in world.published(family, home, name) if not d.unit.path.endswith(_SOURCES)]
    # `void space::f() {}` is read as a method of `space`, since the text alone cannot tell.
    blocks = world.published(family, EXTENSIONS, home.rpartition(".")[2]) if home else []
    qualified = [d for b in blocks if ancestry.extended(world, b) is None for d in world.children(b.unit, b, name)]
    return [d for d in world.published(family, home, name) if not d.flags & STATIC] + qualified


def _members(world: World, declared: Definition) -> list[Definition]:
    parent = parent_of(declared)
    owner = parent and ancestry.extended(world, world.touch(parent))
    if parent is None or owner is None or not declared.flags & DECLARATION:
        return list(world.children(declared.unit, parent, declared.name))
    return [d for part in ancestry.parts(world, owner) for d in world.children(part.unit, part, declared.name)]


def _matching(world: World, declared: Definition, namesakes: list[Definition]) -> list[Definition]:
    if declared.kind not in FUNCTION_KINDS:
        kinds = {declared.kind} if declared.kind == "type" else {"variable", "constant", "field"}
        return [d for d in namesakes if d.kind in kinds]
    functions = [d for d in namesakes if d.kind in FUNCTION_KINDS and d.kind != "macro"]
    if not declared.unit.rules.overloads:
        return functions
    wanted = overloads.erased(world, declared)
    return [
        d
        for d in functions
        if not d.unit.rules.overloads
        or ((d.flags ^ declared.flags) & CONST == 0 and overloads.erased(world, d) == wanted)
    ]
