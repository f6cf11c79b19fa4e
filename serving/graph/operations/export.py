"""The graph in the formats of other programs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.serving.answer import Answer, counted
from repolake.serving.arguments import EVERYTHING, Limit, PathFilter, SymbolAddress
from repolake.serving.graph.formats import as_dot, as_mermaid, as_notes
from repolake.serving.graph.operations.calls import Direction, call_walks
from repolake.serving.graph.operations.rows import Depth
from repolake.serving.graph.operations.structure import Level
from repolake.serving.registry import operation
from repolake.serving.render import to_json
from repolake.serving.session import Call

# As many as a picture, or an agent's context, holds well.
_FEW_NODES = 50
_MOST_MERMAID_EDGES = 500  # Mermaid draws no more by default


@operation("graph", positional="to")
def export_graph(
    call: Call,
    to: Annotated[Literal["mermaid", "dot", "json", "obsidian"], Meta(description="The format")] = "mermaid",
    level: Level = "files",
    path: PathFilter | None = None,
    symbol: SymbolAddress | None = None,
    direction: Direction = "both",
    depth: Depth = 2,
    limit: Limit | None = None,
    output: Annotated[str, Meta(min_length=1, description="New folder for obsidian notes; not over MCP")] | None = None,
) -> Answer:
    """The graph of files or calls as Mermaid, DOT, JSON or Obsidian notes. With `symbol`, the calls around it.
    `limit` keeps the most central nodes: 50 for Mermaid and over MCP, otherwise all."""
    from repolake.serving.graph.whole.extract import of_files, of_symbols, of_walks
    from repolake.serving.lookup.addresses import find_symbol
    from repolake.serving.lookup.coverage import gaps_in
    from repolake.serving.lookup.paths import scope_of

    if output and call.session.limited:
        raise UsageError("no files are written over MCP: leave out 'output', or use the command line")
    if output and to != "obsidian":
        raise UsageError("'output' is for obsidian; redirect the other formats to a file")
    if symbol and path:
        raise UsageError("export_graph takes 'symbol' or 'path', not both")
    snapshot = call.snapshot
    limit = limit or (_FEW_NODES if to == "mermaid" or call.session.limited else EVERYTHING)
    if symbol:
        graph = of_walks(call_walks(snapshot, find_symbol(snapshot, symbol), direction, depth), limit)
    else:
        graph = (of_files if level == "files" else of_symbols)(snapshot, scope_of(snapshot, path, None), limit)

    nodes, edges, gaps = graph.nodes, graph.edges, gaps_in(snapshot)
    comments = list(gaps.notes)
    if len(nodes) < graph.total_nodes:
        comments.append(f"{len(nodes):,} of {graph.total_nodes:,} nodes; raise limit for more")
    if to == "mermaid" and len(edges) > _MOST_MERMAID_EDGES:
        comments.append(f"the {_MOST_MERMAID_EDGES} heaviest of {len(edges):,} edges; dot and json have all")
        edges = sorted(edges, key=lambda edge: -edge["weight"])[:_MOST_MERMAID_EDGES]
    facts = {"total_nodes": graph.total_nodes, "nodes_left_out": graph.total_nodes - len(nodes), **gaps.facts}
    if to == "json":
        document = facts | {"nodes": nodes, "edges": edges}
        return Answer(to_json(document), document)
    if to != "obsidian":
        text = (as_mermaid if to == "mermaid" else as_dot)(nodes, edges, comments)
        return Answer(text, facts | {"content": text})
    notes = as_notes(nodes, edges)
    if output:
        _write(notes, Path(output))
        return Answer(
            f"wrote {counted(len(notes), 'note')} to {output}", facts | {"written": len(notes)}, notes=comments
        )
    text = "\n".join(f"==> {name} <==\n{note}" for name, note in notes.items())
    return Answer(text, facts | {"notes": [{"path": n, "content": c} for n, c in notes.items()]}, notes=comments)


def _write(notes: Mapping[str, str], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise RepolakeError(f"{folder} is not empty, and nothing is overwritten")
        for name, note in notes.items():
            (folder / name).write_text(note, encoding="utf-8")
    except (OSError, ValueError) as error:
        raise RepolakeError(f"cannot write to {folder}: {getattr(error, 'strerror', error)}") from None
