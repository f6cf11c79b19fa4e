"""Constant lookup: the modules around a name, then the ancestors of the innermost, then the top level."""

import posixpath

from repolake.stages.languages.detect import is_test
from repolake.stages.languages.ruby.library import CORE_CLASSES
from repolake.stages.languages.ruby.place import RELATIVE
from repolake.stages.parse.facts import DECLARATION, FUNCTION_KINDS, TYPE_KINDS, Definition
from repolake.stages.resolve import ancestry, names
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import External, Found, Instance, Likely, Value, likely
from repolake.stages.resolve.world import World

_FAMILY = "ruby"


def bare(world: World, unit: Unit, opening: Definition | None, name: str, *, is_base: bool) -> Value:
    around = opening
    while around is not None:
        if value := inside(world, unit, full_name(world, around), name):
            return value
        around = parent_of(around)
    top = inside(world, unit, "", name)
    if opening is None or (is_base and (top or name in CORE_CLASSES)):
        return top or External(name)
    return _inherited(world, unit, reopened(world, opening), name) or top or External(name)


def scoped(world: World, unit: Unit, scope: Value, name: str) -> Value:
    """`scope::name`. A library's module goes by its whole path here, since the repository may add to it."""
    if type(scope) is Likely:
        return likely(scoped(world, unit, scope.value, name))
    if type(scope) is External:
        return inside(world, unit, scope.name, name) or External(f"{scope.name}.{name}")
    if type(scope) is not Found or scope.definitions[0].kind not in TYPE_KINDS:
        return None
    path = full_name(world, scope.definitions[0])
    return inside(world, unit, path, name) or _inherited(world, unit, scope, name) or External(f"{path}.{name}")


def inside(world: World, unit: Unit, container: str, name: str) -> Value:
    """The constant that is defined directly in the module with this full name."""
    definitions = world.remember(_defined, world, container, name)
    if not definitions:
        return None
    if definitions[0].kind in TYPE_KINDS:
        return Found(definitions) if container or name not in CORE_CLASSES else External(name)
    return names.nearest(world, unit, definitions, 0)


def reopened(world: World, opening: Definition) -> Value:
    return inside(world, opening.unit, _container(world, opening), opening.name) or Found((opening,))


def full_name(world: World, definition: Definition) -> str:
    return f"{_container(world, definition)}.{definition.name}".lstrip(".")


def _inherited(world: World, unit: Unit, owner: Value, name: str) -> Value:
    for ancestor in ancestry.ancestry(world, owner.definitions[0])[1:] if type(owner) is Found else ():
        if type(ancestor) is not Instance or ancestor.type.kind not in TYPE_KINDS:
            continue
        if value := inside(world, unit, full_name(world, ancestor.type), name):
            return value
    return None


def _defined(world: World, container: str, name: str) -> tuple[Definition, ...]:
    """A constant's assignments, or the one opening that stands for a class."""
    found = [d for d in world.published(_FAMILY, container, name) if d.kind not in FUNCTION_KINDS]
    found += [d for d in world.published(_FAMILY, RELATIVE, name) if _container(world, d) == container]
    openings = [definition for definition in found if definition.kind in TYPE_KINDS]
    return (min(openings, key=_rank),) if openings else tuple(found)


def _rank(opening: Definition) -> tuple[bool, bool, bool, int, str]:
    path = opening.unit.path
    stem = posixpath.basename(path).removesuffix(".rb").replace("_", "")
    return is_test(path), stem != opening.name.lower(), bool(opening.flags & DECLARATION), path.count("/"), path


def _container(world: World, definition: Definition) -> str:
    if world.touch(definition).home != RELATIVE:
        return definition.home or ""
    return world.remember(_relative_container, world, definition) or ""


def _relative_container(world: World, definition: Definition) -> str:
    """For `class A::B::C`, the full name of `A::B`: `A` lies in the nearest module around that has one."""
    around = parent_of(definition)
    assert around is not None
    qualified, outer = (d.address.rpartition("#")[0] for d in (definition, around))
    written = qualified.removeprefix(f"{outer}.").rpartition(".")[0]
    if not written:
        return full_name(world, around)
    while around is not None:
        path = full_name(world, around)
        if world.remember(_defined, world, path, written.partition(".")[0]):
            return f"{path}.{written}"
        around = parent_of(around)
    return written
