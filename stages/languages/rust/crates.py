"""Cargo: the crates that a file can name, and the library at the root of each."""

import posixpath
from collections.abc import Iterator
from typing import Any

from repolake.stages.resolve.manifests import Manifest, parse_toml, setting
from repolake.stages.resolve.values import External, Module, Value
from repolake.stages.resolve.world import World

STANDARD = frozenset({"std", "core", "alloc", "proc_macro"})
_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def crates_in_reach(world: World, path: str) -> dict[str, Value]:
    """By the names that code uses. One that leads to an unreadable package has no value."""
    package = next(_manifests_above(world, posixpath.dirname(path)), None)
    return {} if package is None else world.remember(_dependencies, world, package[0]) or {}


def _manifests_above(world: World, folder: str) -> Iterator[tuple[str, Manifest | None]]:
    while True:
        if world.is_file(posixpath.join(folder, "Cargo.toml")):
            yield folder, _manifest(world, folder)
        if not folder:
            return
        folder = posixpath.dirname(folder)


def _manifest(world: World, folder: str) -> Manifest | None:
    return world.manifest(posixpath.join(folder, "Cargo.toml"), parse_toml)


def _dependencies(world: World, folder: str) -> dict[str, Value]:
    manifest = _manifest(world, folder)
    workspaces = [(above, m) for above, m in _manifests_above(world, folder) if m and "workspace" in m]
    root, workspace = workspaces[0] if workspaces else (folder, manifest)
    crates: dict[str, Value] = {}
    for key, entry in _entries(manifest):
        base = folder
        if setting(entry, "workspace", kind=bool):
            base, entry = root, setting(workspace, "workspace", "dependencies", key, kind=dict)
        renamed = setting(entry, "package", kind=str)
        if not setting(entry, "path", kind=str):
            base, entry = root, setting(workspace, "patch", "crates-io", renamed or key, kind=dict)
        name = key.replace("-", "_")
        crates[name] = External(name)
        if (place := setting(entry, "path", kind=str)) and not (home := _joined(base, place)).startswith(("..", "/")):
            declared, library = _library(world, home)
            crates[name] = crates[name if renamed else declared] = library
    own, library = _library(world, folder)
    return crates if library is None else {own: library, **crates}


def _entries(manifest: Manifest | None) -> Iterator[tuple[str, Any]]:
    for section in (manifest, *setting(manifest, "target", kind=dict).values()):
        for table in _TABLES:
            yield from setting(section, table, kind=dict).items()


def _library(world: World, folder: str) -> tuple[str, Module | None]:
    manifest = _manifest(world, folder)
    name = setting(manifest, "lib", "name", kind=str) or setting(manifest, "package", "name", kind=str)
    path = _joined(folder, setting(manifest, "lib", "path", kind=str) or "src/lib.rs")
    return name.replace("-", "_"), Module(path) if world.is_file(path) else None


def _joined(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
