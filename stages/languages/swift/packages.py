"""Which module a file belongs to, by the nearest Package.swift. Files outside any package see each other."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from repolake.stages.languages.detect import is_test
from repolake.stages.languages.swift.marks import PRIVATE, TARGET, import_mark
from repolake.stages.parse.facts import Definition
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.world import World

MANIFEST = "Package.swift"
_PARENTS = ("Sources", "Source", "src", "Tests", "Plugins")


class Target(NamedTuple):
    name: str
    folder: str


def targets_named(world: World, name: str) -> list[Target]:
    packages = [posixpath.dirname(path) for path in world.named(MANIFEST)]
    return [target for package in packages for target in _targets(world, package) if target.name == name]


def target_of(world: World, path: str) -> Target | None:
    return world.remember(_target_of_folder, world, posixpath.dirname(path))


def sources(world: World, folder: str) -> Iterator[str]:
    for path in world.inside(folder):
        yield from [path] if path.endswith(".swift") else sources(world, path)


def visible(world: World, unit: Unit, definitions: Sequence[Definition]) -> list[Definition]:
    """Those of the file's own module first, then those of the modules that it imports."""
    own, near, imported = target_of(world, unit.path), [], []
    for definition in definitions:
        other: Unit = definition.unit
        if other is unit or other.is_prelude:
            near.append(definition)
        elif definition.flags & PRIVATE:
            continue
        elif (target := target_of(world, other.path)) is None:
            near += [definition] if own is None and (is_test(unit.path) or not is_test(other.path)) else []
        elif target == own:
            near.append(definition)
        elif world.children(unit, None, import_mark(target.name)):
            imported.append(definition)
    return near + imported


def _target_of_folder(world: World, folder: str) -> Target | None:
    package = folder
    while not world.is_file(posixpath.join(package, MANIFEST)):
        if not package:
            return None
        package = posixpath.dirname(package)
    holding = [t for t in _targets(world, package) if not t.folder or f"{folder}/".startswith(f"{t.folder}/")]
    return max(holding, key=lambda target: len(target.folder), default=None)


def _targets(world: World, package: str) -> list[Target]:
    return world.remember(_read_targets, world, package) or []


def _read_targets(world: World, package: str) -> list[Target]:
    """The targets that state a path, and the folders in the standard layout that none of those covers."""
    manifest, stated = world.unit(posixpath.join(package, MANIFEST)), []
    for target in world.children(manifest, None, TARGET) if manifest else ():
        rows = target.unit.terms
        for path in target.parameters:
            folder = posixpath.normpath(posixpath.join(package, rows[path][1]))
            stated.append(Target(rows[target.type][1], "" if folder == "." else folder))
    folders = [path for parent in _PARENTS for path in world.inside(posixpath.join(package, parent))]
    free = [path for path in folders if not any(f"{path}/".startswith(f"{target.folder}/") for target in stated)]
    return stated + [Target(posixpath.basename(path), path) for path in free if world.is_folder(path)]
