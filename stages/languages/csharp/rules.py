"""C#'s namespaces, usings, partial types and extension methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from repolake.stages.languages.csharp.projects import build_usings, project_of
from repolake.stages.parse.facts import DECLARATION, HIDDEN, STAR, Definition
from repolake.stages.parse.terms import INDEX, ITERATE, METHOD, TYPE, Row
from repolake.stages.resolve import members, names
from repolake.stages.resolve.evaluation import declared, evaluate, value_of
from repolake.stages.resolve.extension_functions import are_rivals, missing_member, with_extensions
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import (
    External,
    Found,
    Function,
    Instance,
    Known,
    Likely,
    Namespace,
    Super,
    Value,
    likely,
)
from repolake.stages.resolve.world import World

GLOBAL_USINGS = "<global usings>"  # the home of such directives
EXTENSION_MEMBERS = "<extension members>"  # follows a namespace's name, as the home of those that it declares
INDEXER = "this[]"
CONVERSION = "<conversion>"  # a hidden member of each type that declares an implicit conversion
# Flags of a member.
EXPLICIT = 1 << 16  # implements an interface explicitly
NEEDS_TYPE_ARGUMENTS = 1 << 17  # its arguments cannot tell them all
FILE_ONLY = 1 << 18  # private to a type that has no other parts
PROJECT, USING, TYPE_ARGUMENTS, OPERATOR = "project", "using", "type arguments", "operator"  # special terms

_WIDENING = ("byte", "short", "char", "int", "uint", "long", "ulong", "float", "double", "decimal")
_PRIMITIVES = {
    name: frozenset({spelt for wider in _WIDENING[at:] if wider != "char" for spelt in (wider, f"{wider}?")})
    for at, name in enumerate(_WIDENING)
} | {"bool": frozenset({"bool?"})}


class Using(Known, frozen=True):
    """A namespace as a using directive brings it in: its types, but not the namespaces in it."""

    name: str


class Project(Known, frozen=True):
    """The global usings of a project."""

    path: str | None


class CSharpRules(Rules):
    language = "csharp"
    prelude = Path(__file__).with_name("prelude.stub")
    root_type = "Object"
    primitives: ClassVar = _PRIMITIVES
    protocols: ClassVar = {ITERATE: "GetEnumerator", INDEX: INDEXER}
    transparent = frozenset({"Expression`1", "Nullable`1"})
    overloads = True
    extensions = True

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        """Libraries share namespaces with the repository, if only `System` or `Microsoft`."""
        if found := _type_in(world, unit, namespace.name, name):
            return found
        inner = f"{namespace.name}.{name}".lstrip(".")
        return Namespace(inner) if world.has_namespace(unit.family, inner) else External(name)

    def star_member(self, world: World, unit: Unit, source: Known, name: str, space: int) -> Value:
        if isinstance(source, Using):
            return _type_in(world, unit, source.name, name)
        if isinstance(source, Project):
            if aliased := _global_usings(world, unit.family, source, name):
                return aliased[0]
            stars = world.remember(_stars_that_may_hold, world, unit.family, source, name) or ()
            return next(filter(None, (self.star_member(world, unit, star, name, space) for star in stars)), None)
        value = super().star_member(world, unit, source, name, space)
        return value if names.is_ours(value) else None

    def unbound(self, world: World, unit: Unit, name: str, space: int) -> Value:
        """A type of the repository would be in a namespace that is in sight, so what is left is a library's."""
        return External(name)

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        if type(subject) is Function and name == "Invoke":
            return subject
        value = self._with_extensions(world, unit, subject, name, space)
        if type(value) is not Found or len(value.definitions) == 1:
            return value
        # An explicit implementation is no member of its class. METHOD is asked for only with type arguments.
        barred = EXPLICIT if space == METHOD else EXPLICIT | NEEDS_TYPE_ARGUMENTS
        kept = [d for d in value.definitions if not d.flags & (barred if d.unit is unit else barred | FILE_ONLY)]
        return Found(tuple(kept), value.receiver) if kept else value

    def _with_extensions(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        own = super().member(world, unit, subject, name, space)
        if space == TYPE or type(subject) in (Likely, Namespace, Found, Super):
            return own
        if type(subject) is External and not subject.instance:
            # A library's static property, such as `TimeSpan.Zero`, cannot be told from a type.
            subject = None if own is None else External("", True)
        visible = world.remember(_visible_extensions, world, unit, name)
        value = with_extensions(world, unit, subject, own, visible) if visible else own
        return value or missing_member(world, unit, subject, name)

    def special(self, world: World, unit: Unit, term: Row) -> Value:
        if term[1] == PROJECT:
            return Project(project_of(world, unit.path))
        if term[1] == USING:
            namespace = evaluate(world, unit, term[2])
            return Using(namespace.name) if type(namespace) is Namespace else None
        operands = tuple([value_of(world, unit, operand) for operand in term[3]])
        if term[1] == TYPE_ARGUMENTS:
            return _applied(evaluate(world, unit, term[2]), operands)
        kinds = [operand.name if type(operand) is External else "" for operand in operands]
        if all(kind in _WIDENING for kind in kinds):
            return External(max(["int", *kinds], key=_WIDENING.index), True)
        return likely(operands[0]) if operands[0] == operands[1] else None

    def target(self, world: World, unit: Unit, found: Found, chosen: Definition) -> Value:
        """An extension's twin leads to the member before it, and a primary constructor to its type."""
        if chosen.flags & HIDDEN and chosen.kind == "constructor":
            owner = parent_of(chosen) or chosen
            chosen = world.touch(chosen.unit.definitions[owner.index - 1] if owner.kind == "extension" else owner)
        elif chosen.flags & HIDDEN and chosen.bases:
            namesakes = world.children(chosen.unit, parent_of(chosen), chosen.name)
            chosen = namesakes[namesakes.index(chosen) - 1]
        return super().target(world, unit, found, chosen)

    def converts(self, world: World, parameter: Value, argument: Value) -> bool:
        ends = [end for end in (parameter, argument) if type(end) is Instance]
        return any(type(members.member(world, end.type.unit, end, CONVERSION, METHOD)) is Found for end in ends)

    def are_rivals(self, world: World, one: Definition, other: Definition) -> bool:
        return are_rivals(world, one, other)


def _declared_in(world: World, family: str, home: str, name: str) -> list[Definition]:
    """Every file asks for its names in much the same namespaces."""
    return world.remember(world.published, family, home, name) or []


def _type_in(world: World, unit: Unit, namespace: str, name: str) -> Value:
    """Of the parts of a partial type, the one with the shortest path stands for all. Projects may repeat a name."""
    types = _declared_in(world, unit.family, namespace, name)
    if len(types) < 2:
        return Found(tuple(types)) if types else None
    own = [d for d in types if project_of(world, d.unit.path) == project_of(world, unit.path)]
    types = own or types
    if all(d.flags & DECLARATION for d in types):
        whole = Found((min(types, key=lambda d: len(d.unit.path)),))
        return whole if len({project_of(world, d.unit.path) for d in types}) == 1 else Likely(whole)
    return names.nearest(world, unit, types, TYPE)


def _stars_that_may_hold(world: World, family: str, project: Project, name: str) -> list[Known]:
    stars = _global_usings(world, family, project, STAR)
    return [star for star in stars if not isinstance(star, Using) or _declared_in(world, family, star.name, name)]


def _global_usings(world: World, family: str, project: Project, alias: str) -> list[Known]:
    """What a project's global usings give this name, which may be STAR."""
    return world.remember(_usings_as, world, family, project, alias) or []


def _usings_as(world: World, family: str, project: Project, alias: str) -> list[Known]:
    written = world.published(family, GLOBAL_USINGS, alias)
    values = [declared(world, d) for d in written if project_of(world, d.unit.path) == project.path]
    for spec, given in build_usings(world, project.path) if project.path else ():
        if (given or STAR) == alias and world.has_namespace(family, spec):
            values.append(Namespace(spec) if given else Using(spec))
        elif (given or STAR) == alias:
            values += [Found((d,)) for d in world.published(family, *spec.rpartition(".")[::2])[:1]]
    return [value for value in dict.fromkeys(values) if value]


def _visible_extensions(world: World, unit: Unit, name: str) -> Sequence[Definition]:
    homes = world.remember(_namespaces_in_sight, world, unit) or ()
    return [d for home in homes for d in _declared_in(world, unit.family, home + EXTENSION_MEMBERS, name)]


def _namespaces_in_sight(world: World, unit: Unit) -> list[str]:
    world.children(unit, None, STAR)  # records the lookup of every star in the file
    sources = [declared(world, star) for star in reversed(unit.by_name.get(STAR, ()))]
    for project in [source for source in sources if isinstance(source, Project)]:
        sources += _global_usings(world, unit.family, project, STAR)
    homes = [
        s.definitions[0].home if isinstance(s, Found) else s.name
        for s in sources
        if isinstance(s, Found | Namespace | Using)
    ]
    return [home for home in dict.fromkeys(homes) if home is not None]


def _applied(callee: Value, arguments: tuple[Value, ...]) -> Value:
    """The overloads that take these type arguments."""
    if type(callee) is Likely:
        return likely(_applied(callee.value, arguments))
    if type(callee) is not Found:
        return callee
    generic = tuple([d for d in callee.definitions if len(d.type_variables) == len(arguments)])
    return Found(generic, callee.receiver, arguments) if generic else None
