"""The ways in which a reference can reach a symbol: not every one that does has that symbol as its target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from repolake.catalog.snapshot import Snapshot
from repolake.serving.lookup.hierarchy import ancestors, descendants
from repolake.serving.lookup.symbols import Symbol, symbols_by_id, symbols_named
from repolake.stages.languages.detect import language_of

# Where a language has another word for `super`.
_SUPER = {"csharp": "base", "php": "parent"}


@dataclass(frozen=True)
class Route:
    """References to `target` reach the symbol, with at best this `confidence`.

    An `indirect` route goes through another symbol that the reader should be told of: a member that the symbol
    overrides, or a subclass that inherits it as its constructor.
    """

    target: Symbol
    confidence: str = "exact"
    indirect: bool = False
    calls_only: bool = False

    def admits(self, kind: str, receiver: str | None) -> bool:
        """Whether a reference to `target`, of this kind and with this receiver, reaches the symbol."""
        if self.calls_only:
            return kind == "call"
        return not (self.indirect and receiver and self._pinned.fullmatch(receiver))

    @cached_property
    def _pinned(self) -> re.Pattern[str]:
        """Receivers that bind to `target` whatever overrides it: `super`, or the base class by name."""
        word = _SUPER.get(language_of(self.target.path) or "", "super")
        base = self.target.qualified_name.rpartition(".")[0].rpartition(".")[2]
        return re.compile(rf"{word}(?:\([\w, ]*\))?|(?:[\w.:]*[.:])?{re.escape(base)}")


def routes_to(snapshot: Snapshot, declarations: Sequence[Symbol]) -> list[Route]:
    """Every route to one symbol, the direct ones first. No two have the same target."""
    # A call stops at a prototype in another file only when it could not be tied to one definition.
    direct = [Route(each, "exact" if each.path == declarations[0].path else "likely") for each in declarations]
    if declarations[0].is_constructor:
        return direct + _constructions(snapshot, declarations)
    bases = ancestors(snapshot, (symbol.id for symbol in declarations), "overrides")
    symbols = symbols_by_id(snapshot, (base.id for base in bases)) if bases else {}
    return direct + [Route(symbols[base.id], base.confidence, indirect=True) for base in bases if base.id in symbols]


def _constructions(snapshot: Snapshot, declarations: Sequence[Symbol]) -> list[Route]:
    """A construction's target is the class, or a subclass with no constructor of its own."""
    owners = symbols_by_id(snapshot, (symbol.parent_id for symbol in declarations))
    heirs = descendants(snapshot, owners, "inherits")
    symbols = symbols_by_id(snapshot, (heir.id for heir in heirs))
    names = {declarations[0].name, *(symbol.name for symbol in symbols.values())}
    others = [each for each in symbols_named(snapshot, names) if each.is_constructor and each not in declarations]
    has_another = {constructor.parent_id for constructor in others}
    # The class as a target does not say which of its constructors runs.
    routes = {
        owner.id: Route(owner, "likely" if owner.id in has_another else "exact", calls_only=True)
        for owner in owners.values()
    }
    for heir in heirs:
        if heir.through in routes and heir.id in symbols and heir.id not in has_another:
            confidence = heir.confidence if routes[heir.through].confidence == "exact" else "likely"
            routes[heir.id] = Route(symbols[heir.id], confidence, indirect=True, calls_only=True)
    return list(routes.values())
