"""Which folder an import path means, and what a package holds."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from repolake.stages.languages.go.builds import compiled_with, is_ignored, note
from repolake.stages.languages.go.vocabulary import PACKAGE
from repolake.stages.parse.facts import Definition
from repolake.stages.resolve.manifests import parse_go_mod, setting
from repolake.stages.resolve.names import closeness
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import External, Likely, Module, Value
from repolake.stages.resolve.world import World

_DECORATION = re.compile(r"(?:[/.]v\d+)$")


def folder_of(unit: Unit) -> str:
    return unit.path.rpartition("/")[0]


def usual_name(spec: str) -> str:
    """The name that a package most likely declares: `yaml` for `gopkg.in/yaml.v3` and for `x/go-yaml/v2`."""
    last = _DECORATION.sub("", spec).rpartition("/")[2]
    return re.sub(r"^go-|[.-]go$|-", "", last)


def imported_package(world: World, folder: str, spec: str) -> Value:
    if spec.startswith("."):
        return _package(world, folder, spec)
    root = next((above for above in _upwards(folder) if world.is_file(posixpath.join(above, "go.mod"))), None)
    manifest = None if root is None else world.manifest(posixpath.join(root, "go.mod"), parse_go_mod)
    modules = world.remember(_modules, world) or {}
    for prefix in _upwards(spec):
        homes = sorted(modules.get(prefix, ()), key=lambda home: (home != root, -closeness(home, folder)))
        if replacement := setting(manifest, "replace", prefix, kind=str):
            homes = [posixpath.join(root or "", replacement)]
        if homes and (package := _package(world, homes[0], spec[len(prefix) :].lstrip("/"))):
            return package
    for above in _upwards(folder):
        if package := _package(world, above, "vendor", spec):
            return package
    if manifest is None:
        return world.remember(_without_module, world, spec)
    return (setting(manifest, "module", kind=str) == "std" and _package(world, root or "", spec)) or External(
        usual_name(spec)
    )


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


def _modules(world: World) -> dict[str, list[str]]:
    homes = defaultdict(list)
    for path in world.named("go.mod"):
        if module := setting(world.manifest(path, parse_go_mod), "module", kind=str):
            homes[module].append(posixpath.dirname(path))
    return homes


def _package(world: World, *steps: str) -> Module | None:
    folder = posixpath.normpath(posixpath.join(*steps))
    folder = "" if folder == "." else folder
    files = world.remember(sources, world, folder)
    return Module(folder) if files else None


def _without_module(world: World, spec: str) -> Value:
    """The tree is a GOPATH, or else one project that lies somewhere along the import path."""
    steps = spec.split("/")
    for path in world.named(steps[-1]):
        is_rooted = f"/{path}".endswith(f"/src/{spec}") or (path == spec and len(steps) > 1 and "." in steps[0])
        if is_rooted and (package := _package(world, path)):
            return package
    if "." in steps[0]:
        top = world.remember(package_name, world, "")
        for length in range(3 if steps[0] in ("github.com", "gitlab.com", "bitbucket.org") else 2, len(steps) + 1):
            if package := _package(world, "", *steps[length:]):
                if usual_name("/".join(steps[:length])) == top:
                    return package
                if package.path:
                    return Likely(package)
    return External(usual_name(spec))


def sources(world: World, folder: str) -> list[str]:
    """The files that an importer of a folder gets."""
    return [path for path in world.inside(folder) if path.endswith(".go") and not path.endswith("_test.go")]


def package_name(world: World, folder: str) -> str:
    """What a folder's files call their package, apart from the programs that may lie among them."""
    units = [unit for path in sources(world, folder) if (unit := world.unit(path)) and not is_ignored(world, unit)]
    names = Counter([note(world, unit, PACKAGE) for unit in units])
    return max(names, key=lambda name: (name not in ("main", ""), names[name]), default="")


def package_member(world: World, unit: Unit, folder: str, package: str, name: str) -> Value:
    return seen_from(world, unit, in_folder(world, folder, package, name))


def seen_from(world: World, unit: Unit, definitions: list[Definition]) -> Value:
    """What a test file defines is there only for the tests beside it."""
    tests = folder_of(unit) if unit.path.endswith("_test.go") else None
    visible = [d for d in definitions if not d.unit.path.endswith("_test.go") or folder_of(d.unit) == tests]
    return compiled_with(world, unit, visible)


def in_folder(world: World, folder: str, home: str, name: str) -> list[Definition]:
    return (world.remember(_by_folder, world, home, name) or {}).get(folder, [])


def _by_folder(world: World, home: str, name: str) -> dict[str, list[Definition]]:
    folders = defaultdict(list)
    for definition in world.published("go", home, name):
        folders[folder_of(definition.unit)].append(definition)
    return folders
