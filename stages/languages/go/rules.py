"""Go's answers to the resolver."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from repolake.stages.languages.go import operators, packages, selectors
from repolake.stages.languages.go.vocabulary import IMPORT
from repolake.stages.parse.facts import TYPE_KINDS, Definition
from repolake.stages.parse.terms import Row
from repolake.stages.resolve import names
from repolake.stages.resolve.evaluation import declared, instantiate
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import (
    OUTSIDE,
    External,
    Found,
    Instance,
    Known,
    Likely,
    Module,
    Namespace,
    TypeVariable,
    Value,
    likely,
    plain,
)
from repolake.stages.resolve.world import World

_SKETCHED_PACKAGES = ("slices", "maps", "cmp", "sync")


class GoRules(Rules):
    language = "go"
    prelude = Path(__file__).with_name("prelude.stub")
    extensions = True
    shown_kinds: ClassVar = {"newtype": "type"}
    builtins = frozenset(
        {"bool", "byte", "rune", "string", "error", "comparable", "uintptr", "int", "uint", "float32", "float64"}
        | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
        | {"cap", "clear", "close", "complex", "copy", "delete", "imag", "len", "panic", "print", "println", "real"}
        | {"recover", "complex64", "complex128", "nil"}
    )
    library_methods = frozenset({"Error", "String", "Read", "Write", "Close", "Len", "Lock", "Unlock", "Get", "Set"})

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        return world.remember(packages.imported_package, world, packages.folder_of(unit), spec)

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        """The only namespace is the file's own package."""
        return packages.package_member(world, unit, packages.folder_of(unit), namespace.name, name)

    def star_member(self, world: World, unit: Unit, source: Known, name: str, space: int) -> Value:
        if type(source) is Namespace:
            return self.namespace_member(world, unit, source, name, space)
        return self.member(world, unit, source, name, space) if name[:1].isupper() else None

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        if type(subject) is Likely:
            return likely(self.member(world, unit, subject.value, name, space))
        if type(subject) is Module:
            package = world.remember(packages.package_name, world, subject.path) or ""
            return packages.package_member(world, unit, subject.path, package, name)
        if type(subject) is External and not subject.instance:
            sketches = world.prelude(self).children.get((-1, name), ()) if subject.name in _SKETCHED_PACKAGES else ()
            return names.bound(world, sketches, space) or External(name)
        if type(subject) is Found:
            subject = instantiate(world, unit, subject, ())
        if type(subject) is TypeVariable:
            subject = subject.bound
        if type(subject) is Instance:
            return selectors.select(world, unit, subject, name)
        # A library hands back a type of the repository only where it is generic.
        return None if subject is None or (type(subject) is External and subject.arguments) else OUTSIDE

    def unbound(self, world: World, unit: Unit, name: str, space: int) -> Value:
        if name == "any":
            return OUTSIDE
        imported = world.remember(_imported_names, world, unit) or {}
        return imported.get(name) or super().unbound(world, unit, name, space)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        return operators.special(world, unit, term)

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        """An embedded field is named by its type."""
        if chosen.kind == "embedded" and type(embedded := plain(declared(world, chosen))) is Instance:
            chosen = embedded.type
        return super().target(world, unit, found, chosen)

    def implicit_bases(self, world: World, definition: Definition) -> Sequence[Definition]:
        if definition.kind == "interface" or definition.kind not in TYPE_KINDS:
            return ()
        return world.remember(selectors.satisfied, world, definition) or ()

    def imported_files(self, world: World, unit: Unit, value: Known) -> Sequence[str]:
        return packages.sources(world, value.path) if type(value) is Module else []


def _imported_names(world: World, unit: Unit) -> dict[str, Value]:
    imported: dict[str, Value] = {}
    for alias in world.children(unit, None, IMPORT):
        package = declared(world, alias)
        if type(found := plain(package)) is Module:
            imported[world.remember(packages.package_name, world, found.path) or ""] = package
        elif type(found) is External:
            imported.setdefault(found.name, package)
    return imported
