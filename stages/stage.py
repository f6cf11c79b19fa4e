"""What a stage declares. It never sees an executor and never writes the catalog.

A stage's `kind` says what it is a function of, and so how it is called, where it runs and when it runs again:

walk     call(root, settings, known, hints) -> listing. Runs beside the checkout.
read     call(root, settings, listing, known_ids) -> {output: table}. Runs there too, on each changed file.
content  call(batch) -> table with a row for each row, keyed by (content_id, language). Runs in guarded workers,
         once for any content, whatever its path.
corpus   call(context(*inputs))(paths) -> {output: table}. Runs in guarded workers that can see whole tables.
         Its `lookups` output holds the keys that each path looked up, and changes(before, after, paths) gives the
         keys that an edit touched: a path runs again when it changed or when these meet.

Those make the code map. Each of the following makes a later part, and a pipeline has at most one, except of `git`.
A RepolakeError from them says that the stage cannot run at all; any other failure is put down to the row at fault.

git      call(root, settings, inputs, previous outputs) -> {output: table}. Runs beside the checkout when HEAD moves.
extract  call(batch, settings) -> table with a row for each row. Runs in guarded workers, once for any content.
ocr      the same, on the documents in which `extract` found scans. Its row takes the place of that stage's.
chunk    call(settings)(batch) -> {output: table}. Runs in guarded workers, on each file or page whose text changed.
embed    the same, once for any card. The first call loads the model, which the worker then keeps.
"""

import pkgutil
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Kind = Literal["walk", "read", "content", "corpus", "git", "extract", "ocr", "chunk", "embed"]
CODE_MAP: tuple[Kind, ...] = ("walk", "read", "content", "corpus")
Name = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z")]
Reference = Annotated[str, Meta(pattern=r"^[\w.]+:[\w.]+\Z")]  # module:attribute


class Resources(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one batch needs while it runs."""

    cpus: Annotated[int, Meta(ge=1)] = 1
    gpus: Annotated[float, Meta(ge=0)] = 0
    memory_mb: Annotated[int, Meta(ge=0)] = 0  # beyond this its worker is ended; 0 sets no limit
    patience: Annotated[float, Meta(gt=0)] = 1  # a later stage's time limit, in multiples of `file_timeout_s`


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: Name
    version: int  # raising it rebuilds the stage's part of every index
    kind: Kind
    call: Reference
    inputs: tuple[Name, ...] = ()
    outputs: tuple[Name, ...]
    resources: Resources = Resources()
    context: Reference | None = None
    changes: Reference | None = None
    # A later stage runs afresh when one of these settings changes, or identity(settings), which names its model.
    settings: tuple[Name, ...] = ()
    identity: Reference | None = None


def load(reference: str | None) -> Any:
    """Import what a stage names. Only the process that runs the stage pays for its imports."""
    assert reference is not None
    return pkgutil.resolve_name(reference)
