"""Swift's modules, and members as its extensions and labels make them."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from repolake.stages.languages.swift import labels, marks, packages
from repolake.stages.parse.facts import CONSTRUCTOR, FUNCTION_KINDS, TYPE_KINDS, Definition
from repolake.stages.parse.terms import ANY, ITERATE, MEMBER, METHOD, TYPE, Row
from repolake.stages.resolve import ancestry, calls, members, names
from repolake.stages.resolve.evaluation import evaluate, instantiate, value_of
from repolake.stages.resolve.names import closeness, is_ours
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


class SwiftRules(Rules):
    language = "swift"
    prelude = Path(__file__).with_name("prelude.stub")
    transparent = frozenset({"Optional"})
    protocols: ClassVar = {ITERATE: "makeIterator"}
    library_methods = frozenset(
        {
            "async",
            "sync",
            "cancel",
            "resume",
            "suspend",
            "lock",
            "unlock",
            "wait",
            "fulfill",
            "encode",
            "decode",
            "data",
        }
        | {"write", "read", "close", "open", "start", "stop", "run", "send", "post", "add", "set", "value", "next"}
    )
    overloads = True
    extensions = True
    separate_statics = True

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        targets = packages.targets_named(world, spec)
        return Module(max(targets, key=lambda t: closeness(t.folder, unit.path)).folder) if targets else External(spec)

    def imported_files(self, world: World, unit: Unit, value: Known) -> Sequence[str]:
        return list(packages.sources(world, value.path)) if type(value) is Module else []

    def module_member(self, world: World, module: Module, name: str, space: int) -> Value:
        inside = [d for d in world.published("swift", "", name) if d.unit.path.startswith(f"{module.path}/")]
        return names.bound(world, inside, space)

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        """A top-level name of the file's module, or else of one that it imports."""
        published = [d for d in world.published(unit.family, "", name) if names.in_space(d, space)]
        seen = packages.visible(world, unit, published)
        if seen and seen[0].kind not in FUNCTION_KINDS:
            own = packages.target_of(world, unit.path)
            seen = [d for d in seen if packages.target_of(world, d.unit.path) == own] or seen
        return names.nearest(world, unit, seen, space)

    def unbound(self, world: World, unit: Unit, name: str, space: int) -> Value:
        if world.children(unit, None, marks.import_mark(name)):
            return self.module(world, unit, name, 0)
        return External(name)

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        """A call may be of a closure, a nested type or a case; and a name that is read, of a function."""
        if type(subject) is Likely:
            return likely(self.member(world, unit, subject.value, name, space))
        value = members.member(world, unit, subject, name, space)
        if is_ours(value) or subject is None:
            return value
        for other, wanted in _other_views(world, unit, subject, space):
            if is_ours(found := members.member(world, unit, other, name, wanted)):
                return found
        return value

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        _, written, subject, _, how = term
        if how < marks.CALLED or how == marks.IMPLICIT:
            return value_of(world, unit, subject)
        callee = evaluate(world, unit, subject)
        operation, name, receiver, _, _ = unit.terms[subject]
        if callee is None and operation == MEMBER and written != marks.ANY_LABELS:
            return labels.guess(world, unit, value_of(world, unit, receiver), name, written)
        for lookup in (subject, *unit.terms[subject][3]) if not is_ours(callee) else ():
            operation, name, _, _, _ = unit.terms[lookup]
            is_librarys = operation == MEMBER and evaluate(world, unit, lookup) is OUTSIDE
            if is_librarys and (guessed := labels.guess_extension(world, unit, name, written)):
                return guessed
        chosen = self._choose(world, unit, plain(callee), term)
        return likely(chosen) if type(callee) is Likely else chosen

    def labels(self, definition: Definition) -> tuple[str, ...]:
        return labels.labels_of(definition)

    def converts(self, world: World, parameter: Value, argument: Value) -> bool:
        """An extension may make a library's type conform to a protocol, and a literal can stand for many types."""
        is_library = type(argument) is External or (type(argument) is Instance and argument.type.unit.is_prelude)
        return (
            is_library
            and type(parameter) is Instance
            and bool(parameter.type.bases or parameter.type.kind == "interface")
        )

    def _choose(self, world: World, unit: Unit, callee: Value, term: Row) -> Value:
        _, written, _, _, how = term
        first = callee.definitions[0] if type(callee) is Found else None
        if type(callee) is Found and first is not None and first.kind not in TYPE_KINDS and first.kind != "type":
            if first.kind == "constant" and first.parameters:
                return labels.as_case(callee, None if written == marks.ANY_LABELS else written.count(":") + 1)
            if any(definition.kind in FUNCTION_KINDS for definition in callee.definitions):
                return self._function(world, unit, callee, term) or _elsewhere(world, callee)
            return callee if labels.is_unlabelled(written) else OUTSIDE
        is_library = type(callee) is External and not callee.instance
        if is_library or (how == marks.APPLIED and (first is not None or type(callee) is Instance)):
            initialisers = plain(self.member(world, unit, instantiate(world, unit, callee, ()), CONSTRUCTOR, METHOD))
            if type(initialisers) is Found:
                return self._function(world, unit, initialisers, term) or callee
        return callee

    def _function(self, world: World, unit: Unit, found: Found, term: Row) -> Value:
        _, written, _, arguments, _ = term
        value = labels.narrow(world, unit, found, term)
        narrowed = plain(value)
        if type(narrowed) is not Found or set(written.split(":")) != {marks.UNLABELLED}:
            return value
        # An extension may overload what a library's type has already; only the argument's type tells them apart.
        name = narrowed.definitions[0].name
        if name != CONSTRUCTOR and not labels.is_common(world, unit, name):
            return value
        given = plain(value_of(world, unit, arguments[0]))
        kept = [
            d
            for d in narrowed.definitions
            if not labels.extends_library(world, d) or (given is not None and given == calls.parameters(world, d)[0])
        ]
        return (
            value if len(kept) == len(narrowed.definitions) else Found(tuple(kept), narrowed.receiver) if kept else None
        )


def _other_views(world: World, unit: Unit, subject: Known, space: int) -> list[tuple[Value, int]]:
    """Where else a member may be: in any space, on the type of an instance, or in an extension of a library's base."""
    wanted = space if space == TYPE else ANY
    views: list[tuple[Value, int]] = [(subject, wanted)] if wanted != space else []
    instance = plain(instantiate(world, unit, subject, ()))
    instance = instance.bound if type(instance) is TypeVariable else instance
    if type(instance) is Instance:
        is_self = type(subject) is TypeVariable
        views.append((Found((instance.type,), subject if is_self else None), wanted))
        views += [(base, wanted) for base in ancestry.ancestry(world, instance.type) if type(base) is External]
    return views


def _elsewhere(world: World, found: Found) -> Value:
    """No function takes these labels. Then a library's does, if the receiver has a base there."""
    receiver = found.receiver.bound if type(found.receiver) is TypeVariable else found.receiver
    if type(receiver) is not Instance:
        return OUTSIDE
    line = ancestry.ancestry(world, receiver.type)
    return (
        OUTSIDE if any(type(a) is External or (type(a) is Instance and a.type.unit.is_prelude) for a in line) else None
    )
