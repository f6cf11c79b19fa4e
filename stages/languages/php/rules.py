"""PHP's namespaces and included files."""

import posixpath
from typing import ClassVar

from repolake.stages.languages.php.expressions import BESIDE
from repolake.stages.parse.facts import DECLARATION
from repolake.stages.parse.terms import INDEX, ITERATE
from repolake.stages.resolve import names
from repolake.stages.resolve.rules import Rules
from repolake.stages.resolve.unit import Unit, parent_of
from repolake.stages.resolve.values import External, Found, Module, Namespace, Super, Value, likely
from repolake.stages.resolve.world import World


class PhpRules(Rules):
    language = "php"
    protocols: ClassVar = {ITERATE: "getIterator", INDEX: "offsetGet"}
    library_methods = frozenset(
        {"getMessage", "getCode", "getPrevious", "getFile", "getLine", "getTrace", "getName", "getValue", "getPath"}
        | {"count", "current", "key", "next", "rewind", "valid", "getIterator", "format", "modify", "add", "diff"}
        | {"prepare", "execute", "query", "fetch", "open", "close", "get", "set", "has", "invoke", "isDir", "isFile"}
        | {"expects", "method", "with", "will", "willReturn"}
    )

    def module(self, world: World, unit: Unit, spec: str, style: int) -> Value:
        """A bare path is sought beside the file; failing that, the working folder is likely the root."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(unit.path), spec))
        if world.is_file(beside):
            return Module(beside)
        from_root = posixpath.normpath(spec)
        return likely(Module(from_root)) if style != BESIDE and world.is_file(from_root) else External(spec)

    def member(self, world: World, unit: Unit, subject: Value, name: str, space: int) -> Value:
        """A trait's methods replace inherited ones, unless they are abstract."""
        value = super().member(world, unit, subject, name, space)
        if type(value) is not Found or value.receiver is None or not value.definitions[0].flags & DECLARATION:
            return value
        owner = parent_of(value.definitions[0])
        if owner is None or world.touch(owner).kind != "trait":
            return value
        inherited = super().member(world, unit, Super(value.receiver, owner), name, space)
        return inherited if names.is_ours(inherited) else value

    def namespace_member(self, world: World, unit: Unit, namespace: Namespace, name: str, space: int) -> Value:
        """Names are spelt in full, so what the repository does not define is a library's."""
        return names.in_namespace(world, unit, namespace, name, space) or External(name)
