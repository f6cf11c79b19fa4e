"""Operations on the dependencies between files."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta

from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.registry import operation
from repolake.serving.session import Call

FileOrFolder = Annotated[str, Meta(min_length=1, description="A file, folder or glob")]

_COLUMNS = ("path", "line", "imported", "references", "confidence")


@operation("query")
def dependents(call: Call, path: FileOrFolder, limit: Limit = 50, offset: Offset = 0) -> Answer:
    """The files that import a file or folder, or use its symbols."""
    from repolake.serving.lookup.coverage import gaps_in
    from repolake.serving.lookup.imports import dependents_of
    from repolake.serving.lookup.paths import paths_at

    items, gaps = dependents_of(call.snapshot, paths_at(call.snapshot, path)), gaps_in(call.snapshot)

    def draw(files: Sequence[Item]) -> Iterator[str]:
        return (f"{file['path']}:{file['line']}{_marks(file)}" for file in files)

    headline = f"{counted(len(items), 'dependent')} of {path}"
    return Answer(headline, gaps.facts, Page.of(items, limit, offset, draw, _COLUMNS), gaps.notes)


@operation("query")
def dependencies(call: Call, path: FileOrFolder, limit: Limit = 50, offset: Offset = 0) -> Answer:
    """The files that a file or folder imports or uses, and the modules that it takes from outside."""
    from repolake.serving.lookup.imports import dependencies_of
    from repolake.serving.lookup.paths import paths_at

    found = dependencies_of(call.snapshot, paths_at(call.snapshot, path))

    def draw(files: Sequence[Item]) -> Iterator[str]:
        return (f"{file['path']}{_marks(file)}" for file in files)

    headline = f"{counted(len(found.items), 'dependency', 'dependencies')} of {path}"
    notes = [f"{len(found.outside):,} external or unresolved: {', '.join(found.outside)}"] if found.outside else []
    return Answer(headline, {"outside": found.outside}, Page.of(found.items, limit, offset, draw, _COLUMNS), notes)


def _marks(file: Item) -> str:
    marks = [counted(file["references"], "ref")] if file["references"] else []
    if not file["imported"]:
        marks.append("likely" if file["confidence"] == "likely" else "no direct import")
    return f" ({', '.join(marks)})" if marks else ""
