"""Rust's answers to the resolver."""

from collections.abc import Sequence
from pathlib import Path

from repolake.stages.languages.rust import methods, modules, operators
from repolake.stages.languages.rust.crates import crates_in_reach
from repolake.stages.languages.rust.vocabulary import CRATE, DOT_CALL, DOT_FIELD, MACRO
from repolake.stages.parse.facts import FUNCTION_KINDS, MEMBER, Definition
from repolake.stages.parse.terms import ANY, TYPE, Row
from repolake.stages.resolve import names
from repolake.stages.resolve.evaluation import held, instantiate, library_type
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import OUTSIDE, External, Found, Known, Likely, Value, likely, plain
from repolake.stages.resolve.world import World


class RustRules(Rules):
    language = "rust"
    prelude = Path(__file__).with_name("prelude.stub")
    extensions = True
    overrides_by_block = True
    builtins = frozenset(
        {"Option", "Result", "Vec", "String", "Box", "Default", "Clone", "Copy", "Send", "Sync", "Sized", "Drop", "Eq"}
        | {"Fn", "FnMut", "FnOnce", "From", "Into", "TryFrom", "TryInto", "AsRef", "AsMut", "ToString", "ToOwned"}
        | {"Iterator", "IntoIterator", "FromIterator", "Extend", "DoubleEndedIterator", "ExactSizeIterator", "Ord"}
        | {"PartialEq", "PartialOrd", "Unpin", "None", "drop", "size_of", "str", "char", "bool", "f32", "f64"}
        | {f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128, "size")}
    )
    library_methods = frozenset(
        {"len", "is_empty", "contains", "push", "clear", "fmt", "eq", "cmp", "hash", "read", "write", "flush", "kind"}
        | {"send", "join", "load", "store", "path", "start", "end", "new", "poll", "finish", "extend", "starts_with"}
    )

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        if style != CRATE:
            return modules.module_file(world, unit, spec, style)
        crates = crates_in_reach(world, unit.path)
        if spec in crates:
            return crates[spec]
        # In the 2015 edition `::name` starts at the root of the crate.
        root = modules.crate_root(world, unit)
        own = [d for d in world.children(root, None, spec) if d.kind != "alias"]
        return names.bound(world, own, ANY) or External(spec)

    def star_member(self, world: World, unit: Unit, source: Known, name: str, space: int) -> Value:
        if type(source) is Likely:
            return likely(self.star_member(world, unit, source.value, name, space))
        module = held(world, source)
        if place := modules.place_of(world, module):
            return modules.glob_member(world, unit, place, name, space)
        if type(module) is Found:
            enum = module.definitions[0]
            return names.in_scope(world, enum.unit, enum, name, space, MEMBER)
        return None

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        if type(subject) is Likely:
            return likely(self.member(world, unit, subject.value, name, space))
        if space not in (DOT_CALL, DOT_FIELD) and (place := modules.place_of(world, subject)):
            return world.remember(modules.module_member, world, place, name, space)
        if type(subject) is Found and (variant := subject.definitions[0]).kind in FUNCTION_KINDS:
            return names.in_scope(world, variant.unit, variant, name, space, MEMBER) or OUTSIDE
        if type(subject) is External and not subject.instance and not self._is_type(world, unit, subject.name):
            return _in_library_module(world, unit, subject, name, space)
        value = methods.member(world, unit, instantiate(world, unit, subject, ()), name, space)
        return External(name) if value is OUTSIDE and space in (TYPE, ANY) else value

    def _is_type(self, world: World, unit: Unit, name: str) -> bool:
        """`str` and `char` are modules too, whose functions are just as external."""
        return name[:1].isupper() or (name in self.builtins and library_type(world, unit, name) is None)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        return operators.special(world, unit, term)

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        return super().target(world, unit, found, found.definitions[0] if chosen.kind == "method" else chosen)

    def imported_files(self, world: World, unit: Unit, value: Known) -> Sequence[str]:
        is_module = type(value) is Found and all(d.kind == "module" for d in value.definitions)
        return super().imported_files(world, unit, (is_module and plain(held(world, value))) or value)


def _in_library_module(world: World, unit: Unit, module: External, name: str, space: int) -> Value:
    """The prelude sketches `mem::take` as `mem_take`."""
    sketches = () if space == MACRO else world.prelude(unit.rules).children.get((-1, f"{module.name}_{name}"), ())
    return names.bound(world, sketches, ANY) or External(name)
