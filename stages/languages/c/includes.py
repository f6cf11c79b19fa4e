"""Which file an `#include` means, and which files a file is proved to see."""

import posixpath

from repolake.stages.languages.c.vocabulary import INCLUDE, QUOTED
from repolake.stages.resolve.evaluation import evaluate
from repolake.stages.resolve.names import closeness
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import External, Likely, Module, Value
from repolake.stages.resolve.world import World

# Includes are followed until this many files are in sight. A file depends on each header that was followed, and in a
# kernel all of them would be thousands. What lies beyond is still found by its name, as likely.
MOST_SEEN = 400

_FLAGS = "compile_flags.txt"
_INCLUDE_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
_ROOT_NAMES = ("include", "inc")


def included(world: World, folder: str, spec: str, style: int) -> Value:
    """The file that `spec` means in `folder`: beside it, under a declared or a customary root, or by its ending."""
    spec = posixpath.normpath(spec.replace("\\", "/"))
    namesakes = [path for path in world.named(posixpath.basename(spec)) if path.endswith(spec.rpartition("../")[2])]
    above = _folders_above(folder)
    declared = _declared_roots(world, above) if namesakes else []
    for root in [*[folder] * (style == QUOTED), *declared]:
        if (path := posixpath.normpath(posixpath.join(root, spec))) in namesakes and not world.is_folder(path):
            return Module(path)
    roots = {
        path.removesuffix(spec).rstrip("/"): path
        for path in namesakes
        if f"/{path}".endswith(f"/{spec}") and not world.is_folder(path)
    }
    # `<time.h>` is the system's, whatever else the repository calls so, unless that lies where headers are sought.
    is_bare = style != QUOTED and "/" not in spec
    for parent in above:
        for root in [*[posixpath.join(parent, name) for name in _ROOT_NAMES], *[parent] * (not is_bare)]:
            if root in roots:
                return Module(roots[root])
    paths = [path for root, path in roots.items() if not is_bare or posixpath.basename(root) in _ROOT_NAMES]
    if not paths:
        return External(spec)
    nearest = Module(max(paths, key=lambda path: (closeness(path, f"{folder}/"), -path.count("/"))))
    return nearest if len(paths) == 1 and not is_bare else Likely(nearest)


def _folders_above(folder: str) -> list[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def _declared_roots(world: World, above: list[str]) -> list[str]:
    """The include folders of the nearest compile_flags.txt."""
    present = world.named(_FLAGS)
    for folder in above:
        if (path := posixpath.join(folder, _FLAGS)) in present:
            return [posixpath.join(folder, root) for root in world.manifest(path, _include_folders) or ()]
    return []


def _include_folders(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    return [
        line.removeprefix(flag).strip() or following
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
        for flag in _INCLUDE_FLAGS
        if line.startswith(flag)
    ]


def direct(world: World, unit: Unit) -> frozenset[str]:
    return world.remember(_direct, world, unit) or frozenset()


def _direct(world: World, unit: Unit) -> frozenset[str]:
    values = [evaluate(world, unit, include.type) for include in world.children(unit, None, INCLUDE)]
    return frozenset([value.path for value in values if type(value) is Module])


def seen(world: World, unit: Unit) -> frozenset[str]:
    return world.remember(_seen, world, unit) or frozenset()


def _seen(world: World, unit: Unit) -> frozenset[str]:
    queue = sorted(direct(world, unit))
    paths = set(queue)
    for path in queue:
        if len(paths) >= MOST_SEEN:
            break
        if header := world.unit(path):
            more = direct(world, header) - paths
            queue += sorted(more)
            paths |= more
    return frozenset(paths)
