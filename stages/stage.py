"""What a stage declares. It never sees an executor and never writes the catalog.

A stage's `kind` says what it is a function of, and so how it is called, where it runs and when it runs again:

walk     call(root, settings, known, hints) -> listing. Runs beside the checkout.
read     call(root, settings, listing, known_ids) -> {output: table}. Runs there too, on each changed file.
content  call(batch) -> table with a row for each row, keyed by (content_id, language). Runs in guarded workers,
         once for any content, whatever its path.
corpus   call(context(*inputs))(paths) -> {output: table}. Runs in guarded workers that can see whole tables.
         Its `lookups` output holds the keys that each path looked up, and changes(before, after, paths) gives the
         keys that an edit touched: a path runs again when it changed or when these meet.
"""

import pkgutil
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Kind = Literal["walk", "read", "content", "corpus"]
Name = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z")]
Reference = Annotated[str, Meta(pattern=r"^[\w.]+:[\w.]+\Z")]  # module:attribute


class Resources(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one batch needs while it runs."""

    cpus: Annotated[int, Meta(ge=1)] = 1
    gpus: Annotated[float, Meta(ge=0)] = 0


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: Name
    version: int  # raising it rebuilds every index
    kind: Kind
    call: Reference
    inputs: tuple[Name, ...] = ()
    outputs: tuple[Name, ...]
    resources: Resources = Resources()
    context: Reference | None = None
    changes: Reference | None = None


def load(reference: str | None) -> Any:
    """Import what a stage names. Only the process that runs the stage pays for its imports."""
    assert reference is not None
    return pkgutil.resolve_name(reference)
