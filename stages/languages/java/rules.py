"""Java's packages, primitives and operators."""

from pathlib import Path
from typing import ClassVar

from repolake.stages.parse.facts import HIDDEN, Definition
from repolake.stages.parse.terms import TYPE, Row
from repolake.stages.resolve import names
from repolake.stages.resolve.evaluation import instantiate, value_of
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import External, Found, Instance, Known, Namespace, Value, plain
from repolake.stages.resolve.world import World

_WIDENING = ("byte", "short", "char", "int", "long", "float", "double")
_BOXES = dict(zip(_WIDENING, ("Byte", "Short", "Character", "Integer", "Long", "Float", "Double"), strict=True))
_PRIMITIVES = {
    name: frozenset({*_WIDENING[max(position + 1, 3) :], _BOXES[name], "Number"})
    for position, name in enumerate(_WIDENING)
} | {"boolean": frozenset({"Boolean"})}


class JavaRules(Rules):
    language = "java"
    prelude = Path(__file__).with_name("prelude.stub")
    root_type = "Object"
    primitives: ClassVar = _PRIMITIVES
    overloads = True

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        """A package, or a type in one: the longest prefix that is a package of the repository decides."""
        steps = spec.split(".")
        for length in range(len(steps), 0, -1):
            if world.has_namespace(unit.family, package := ".".join(steps[:length])):
                value: Value = Namespace(package)
                for step in steps[length:]:
                    value = self.member(world, unit, value, step, TYPE)
                return value
        return External(steps[-1])

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        """Libraries share packages with the repository, if only `com` or `java`.

        Kotlin compiles the top of `Util.kt` into a class `UtilKt`, whose members are the package's.
        """
        found = names.in_namespace(world, unit, namespace, name, space)
        return found or (namespace if name.endswith("Kt") else External(name))

    def star_member(self, world: World, unit: Unit, source: Known, name: str, space: int) -> Value:
        """Packages do not nest: a star brings in types, never other packages."""
        value = super().star_member(world, unit, source, name, space)
        return value if type(plain(value)) is Found or value == source else None

    def unbound(self, world: World, unit: Unit, name: str, space: int) -> Value:
        """A type of the repository would be in the package or imported, so what is left is a library's."""
        return Namespace(name) if world.has_namespace(unit.family, name) else External(name)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        """The type of arithmetic: a string if either side is one, else the wider number."""
        kinds = [_type_name(plain(value_of(world, unit, operand))) for operand in term[3]]
        if "String" in kinds or kinds == ["boolean", "boolean"]:
            return instantiate(world, unit, External("String" if "String" in kinds else "boolean"), ())
        if all(kind in _WIDENING for kind in kinds):
            return External(max(["int", *kinds], key=_WIDENING.index), True)
        return None

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        """An implied accessor leads to its record component, or to its Kotlin property."""
        if chosen.flags & HIDDEN:
            name = chosen.name
            spellings = [name, name[3:4].lower() + name[4:]] if name.startswith(("get", "set")) else [name]
            siblings = [d for spelling in spellings for d in world.children(chosen.unit, parent_of(chosen), spelling)]
            chosen = next((sibling for sibling in siblings if sibling.kind in ("field", "property")), chosen)
        return super().target(world, unit, found, chosen)


def _type_name(value: Value) -> str:
    name = value.type.name if type(value) is Instance else value.name if type(value) is External else ""
    return next((primitive for primitive, box in _BOXES.items() if box == name), name)
