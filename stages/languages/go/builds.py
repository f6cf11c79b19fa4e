"""Build constraints: which of the files that define one name is compiled together with a given file."""

import re
from collections.abc import Sequence

from repolake.stages.languages.go.vocabulary import BUILD
from repolake.stages.parse.facts import Definition
from repolake.stages.resolve.unit import Unit
from repolake.stages.resolve.values import Found, Likely, Value
from repolake.stages.resolve.world import World

# The commonest come first, and stand in where a file leaves the choice open.
_UNIXES = (
    "linux",
    "darwin",
    "freebsd",
    "netbsd",
    "openbsd",
    "dragonfly",
    "solaris",
    "illumos",
    "aix",
    "android",
    "ios",
)
_SYSTEMS = (*_UNIXES, "windows", "plan9", "js", "wasip1", "zos", "hurd")
_MACHINES = (
    *("amd64", "arm64", "386", "arm", "wasm", "riscv64", "loong64", "s390x", "sparc64"),
    *("ppc", "ppc64", "ppc64le", "mips", "mipsle", "mips64", "mips64le"),
)
_SUFFIX = re.compile(rf"(?:_({'|'.join(_SYSTEMS)}))?(?:_({'|'.join(_MACHINES)}))?(?:_test)?\.go$")
_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")
_MOST_TOKENS = 400

Constraint = tuple[str, ...]  # the tokens of a `go:build` expression


def note(world: World, unit: Unit, name: str) -> str:
    """The text that a file's walk left under this name."""
    return "".join([unit.terms[definition.type][1] for definition in world.children(unit, None, name)])


def compiled_with(world: World, unit: Unit, definitions: Sequence[Definition]) -> Value:
    """Of definitions with one name, that which `unit` sees. It is only likely if another build would differ."""
    if len(definitions) < 2:
        return Found(tuple(definitions)) if definitions else None
    own = world.remember(_constraint, world, unit) or ()
    constraints = {d: world.remember(_constraint, world, d.unit) or () for d in definitions}
    alike = [d for d in definitions if d.unit is unit] or [d for d in definitions if constraints[d] == own]
    if len(alike) == 1:
        return Found((alike[0],))
    builds = world.remember(_builds, own) or ()
    chosen = {next((d for d in definitions if _holds(constraints[d], tags)), None): None for tags in builds}
    possible = [definition for definition in chosen if definition is not None]
    found = Found((possible[0] if possible else definitions[0],))
    return found if len(possible) == 1 and _is_settled(own, constraints[possible[0]]) else Likely(found)


def is_ignored(world: World, unit: Unit) -> bool:
    return "ignore" in (world.remember(_constraint, world, unit) or ())


def _is_settled(own: Constraint, other: Constraint) -> bool:
    """Whether `other` depends on no tag but those of platforms, which were all tried, and those that `own` fixes."""
    return all(not token[0].isalnum() or token in (*own, *_SYSTEMS, *_MACHINES, "unix") for token in other)


def _constraint(world: World, unit: Unit) -> Constraint:
    lines = note(world, unit, BUILD).splitlines()
    clauses = [line.removeprefix("//go:build") for line in lines if line.startswith("//go:build")]
    clauses = clauses or ["||".join(line.partition("+build")[2].split()).replace(",", "&&") for line in lines]
    if suffix := _SUFFIX.search(unit.path):
        clauses += filter(None, suffix.groups())
    return tuple(_TOKEN.findall("&&".join([f"({clause})" for clause in clauses]))[:_MOST_TOKENS])


def _builds(constraint: Constraint) -> list[frozenset[str]]:
    """Sets of tags under which a file is compiled: with no tags of its own if that will do."""
    named = [token for token in constraint if token[0].isalnum() and token not in (*_SYSTEMS, *_MACHINES, "unix")]
    platforms = [
        frozenset({system, machine, "gc", "cgo", "unix" if system in _UNIXES else system})
        for system in _SYSTEMS
        for machine in _MACHINES
        if machine in _MACHINES[:3] or machine in constraint
    ]
    for flipped in ((), *[(tag,) for tag in named], named):
        if builds := [tags for platform in platforms if _holds(constraint, tags := platform ^ frozenset(flipped))]:
            return builds
    return []


def _holds(constraint: Constraint, tags: frozenset[str]) -> bool:
    """A release tag such as `go1.21` holds unless it is in `tags`."""
    outer: list[tuple[bool, bool, bool]] = []
    earlier, present, negated = False, True, False  # the alternatives so far, and the conjunction being read
    for token in constraint:
        if token == "!":
            negated = not negated
        elif token == "||":
            earlier, present = earlier or present, True
        elif token == "(":
            outer.append((earlier, present, negated))
            earlier, present, negated = False, True, False
        elif token != "&&":
            value = (token in tags) != token.startswith("go1.")
            if token == ")" and outer:
                value = earlier or present
                earlier, present, negated = outer.pop()
            present, negated = present and value != negated, False
    return earlier or present
