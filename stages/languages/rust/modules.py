"""The module tree, and what a name means in it. A module is a Module if it is a file, and else its definition."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from repolake.stages.languages.rust.crates import STANDARD, crates_in_reach
from repolake.stages.languages.rust.imports import module_stem
from repolake.stages.languages.rust.vocabulary import BY_PATH, MACRO, MACROS, MODULE_FILES, VALUE
from repolake.stages.parse.facts import EXPORTED, LEXICAL, MEMBER, Definition
from repolake.stages.parse.terms import ANY, METHOD, TYPE, VARIABLE
from repolake.stages.resolve import names
from repolake.stages.resolve.evaluation import declared
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import OUTSIDE, External, Found, Known, Module, Value, likely, plain
from repolake.stages.resolve.world import World

Place = tuple[Unit, Definition | None]  # a module or a block in a file, or the file itself

_STANDARD_MACROS = frozenset(
    {"assert", "assert_eq", "assert_ne", "debug_assert", "panic", "unreachable", "todo", "unimplemented", "matches"}
    | {"print", "println", "eprint", "eprintln", "format", "write", "writeln", "vec", "dbg", "try", "thread_local"}
)


class Imported(Known, frozen=True):
    """A library's item that a module imports by name, and that a search through globs must not pass over."""

    value: External


def module_file(world: World, unit: Unit, spec: str, style: int) -> Value:
    """`a.rs` keeps its modules in `a/`, unless it is the root of a crate or was loaded by `#[path]`."""
    folder, nested = posixpath.dirname(unit.path), unit.path.removesuffix(".rs")
    if style == BY_PATH:
        paths = [posixpath.join(base, spec) for base in (folder, nested)]
    else:
        bases = [folder] if posixpath.basename(nested) in ("mod", "lib", "main") else [nested, folder]
        paths = [posixpath.join(base, spec + suffix) for base in bases for suffix in (".rs", "/mod.rs")]
    return next((Module(path) for path in map(posixpath.normpath, paths) if world.is_file(path)), None)


def _declarations(world: World, stem: str) -> dict[Value, list[Definition]]:
    loaders = defaultdict(list)
    for declaration in world.published("rust", MODULE_FILES, stem):
        loaders[declared(world, declaration)].append(declaration)
    return loaders


def _declaration(world: World, unit: Unit) -> Definition | None:
    """The `mod` that loads a file. Of several, the one nearest to it, and a library's before a program's."""
    loaders = [
        declaration
        for stem in {module_stem(unit.path): None, module_stem(posixpath.basename(unit.path)): None}
        for declaration in (world.remember(_declarations, world, stem) or {}).get(Module(unit.path), ())
        if declaration.unit is not unit
    ]
    return max(loaders, key=lambda d: names.closeness(d.unit.path, unit.path), default=None)


def lineage(world: World, unit: Unit, context: Definition | None) -> list[Place]:
    """The modules around a place, from the innermost to the root of the crate."""
    places: list[Place] = []
    while True:
        while context is not None:
            if world.touch(context).kind == "module":
                places.append((unit, context))
            context = parent_of(context)
        places.append((unit, None))
        declaration = None if unit.is_prelude else world.remember(_declaration, world, unit)
        if declaration is None or (declaration.unit, None) in places:
            return places
        unit, context = declaration.unit, parent_of(declaration)


def _root(world: World, unit: Unit) -> Unit:
    return lineage(world, unit, None)[-1][0]


def crate_root(world: World, unit: Unit) -> Unit:
    return world.remember(_root, world, unit) or unit


def place_of(world: World, value: Value) -> Place | None:
    if type(value) is Module and (unit := world.unit(value.path)):
        return unit, None
    if type(value) is Found and value.definitions[0].kind == "module":
        return value.definitions[0].unit, value.definitions[0]
    return None


def _keyword(world: World, place: Place, name: str) -> Value:
    places = lineage(world, *place)
    chosen = {"self": places[:1], "super": places[1:2], "crate": places[-1:]}[name]
    return next((Module(unit.path) if block is None else Found((block,)) for unit, block in chosen), None)


def name_in(world: World, unit: Unit, context: Definition | None, name: str, space: int) -> Value:
    """What a bare name means: through the blocks around it, its module, the crates in reach and the prelude."""
    if name in ("self", "super", "crate"):
        return _keyword(world, (unit, context), name)
    if space == MACRO and (own := [d for d in world.published("rust", MACROS, name) if d.unit is unit]):
        return _one_of(own)
    crates = {} if unit.is_prelude or space not in (TYPE, ANY) else crates_in_reach(world, unit.path)
    is_crate = name in crates or (name in STANDARD and space in (TYPE, ANY))
    fallback: Value = None
    while True:
        # A glob may not hide a crate, and looking through one for the start of its own path would go in circles.
        if not is_crate or world.children(unit, context, name):
            value = item_in(world, (unit, context), name, space, LEXICAL)
            if value is not None and value is not OUTSIDE:
                return value
            fallback = fallback or value
        if context is None or world.touch(context).kind == "module":
            break
        context = parent_of(context)
        while context is not None and world.touch(context).kind not in ("module", "block"):
            context = parent_of(context)
    if is_crate:
        return crates.get(name, External(name))
    return _from_afar(world, unit, name, space) or (External(name) if fallback else None)


def _from_afar(world: World, unit: Unit, name: str, space: int) -> Value:
    root = crate_root(world, unit)
    if space == MACRO:
        return _macro_in_reach(world, root, name)
    if space == VALUE and (
        sketch := names.bound(world, world.prelude(unit.rules).children.get((-1, name), ()), METHOD)
    ):
        return sketch
    # An `extern crate` at the root is seen everywhere; in the 2015 edition, so is a module there.
    if space != VALUE and name.islower() and root is not unit and world.children(root, None, name):
        return item_in(world, (root, None), name, TYPE, LEXICAL)
    return (space == ANY and _macro_of(world, root, name)) or unit.rules.unbound(world, unit, name, space)


def module_member(world: World, place: Place, name: str, space: int) -> Value:
    """`module::name`. The compiler has checked that it may be seen."""
    if name in ("self", "super"):
        return _keyword(world, place, name)
    value = item_in(world, place, name, space, LEXICAL)
    if space in (MACRO, ANY) and not names.is_ours(value):
        value = _macro_of(world, crate_root(world, place[0]), name) or value
    return External(name) if value is OUTSIDE else value


def glob_member(world: World, unit: Unit, place: Place, name: str, space: int) -> Value:
    """A glob brings in private items only from the modules around it."""
    is_around = place[0] is unit or place in (world.remember(lineage, world, unit, None) or ())
    value = names.in_scope(world, *place, name, space, LEXICAL if is_around else MEMBER)
    return Imported(value) if type(value) is External else value


def item_in(world: World, place: Place, name: str, space: int, seen: int) -> Value:
    """One name can be a module and a function at once, and an import brings in both."""
    if space == MACRO:
        value = plain(_in_space(world, place, name, METHOD, seen))
        return value if type(value) is not Found or value.definitions[0].kind == "macro" else None
    if space == TYPE:
        return _in_space(world, place, name, TYPE, seen)
    function, other = _in_space(world, place, name, METHOD, seen), _in_space(world, place, name, VARIABLE, seen)
    if space == ANY and type(function) is Found and type(other) is Found:
        return Found((*other.definitions, *function.definitions))
    return function if names.is_ours(function) else other or function


def _in_space(world: World, place: Place, name: str, space: int, seen: int) -> Value:
    value = names.in_scope(world, *place, name, space, seen)
    if type(value) is Imported:
        return value.value
    if type(value) is not Found:
        return value
    # Several of one name are for different `cfg`s, and may yet be one thing.
    imports = [d for d in world.children(*place, name) if d.kind == "alias"]
    meanings = {names.narrowed(declared(world, d), space) for d in imports} - {None} if len(imports) > 1 else ()
    files = {(d.kind == "module" and declared(world, d)) or d: d for d in reversed(value.definitions)}
    found = _one_of(sorted(files.values(), key=value.definitions.index))
    return likely(found) if len(meanings) > 1 else found


def _one_of(definitions: Sequence[Definition]) -> Value:
    found = Found((definitions[0],))
    return found if len(definitions) == 1 else likely(found)


def _macros_by_crate(world: World, name: str) -> dict[str, list[Definition]]:
    crates = defaultdict(list)
    for macro in world.published("rust", MACROS, name):
        crates[crate_root(world, macro.unit).path].append(macro)
    return crates


def _macro_of(world: World, root: Unit, name: str) -> Value:
    macros = (world.remember(_macros_by_crate, world, name) or {}).get(root.path)
    return _one_of([macro for macro in macros if macro.flags & EXPORTED] or macros) if macros else None


def _macro_in_reach(world: World, root: Unit, name: str) -> Value:
    """`#[macro_use]` carries a macro through its crate, and into those that depend on it."""
    own = _macro_of(world, root, name)
    if own is not None:
        return likely(own) if name in _STANDARD_MACROS else own
    by_crate = world.remember(_macros_by_crate, world, name) or {}
    for crate in crates_in_reach(world, root.path).values() if by_crate and name not in _STANDARD_MACROS else ():
        if type(crate) is Module and (macros := [m for m in by_crate.get(crate.path, ()) if m.flags & EXPORTED]):
            return likely(_one_of(macros))
    return External(name)
