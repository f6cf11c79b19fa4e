"""The part of a chunk that is worth showing for a query."""

from repolake.serving.answer import clipped
from repolake.serving.search.lanes import Chunk
from repolake.stages.chunk.words import stems


def excerpt(chunk: Chunk, query: str, width: int) -> tuple[int, str]:
    """The line with most words of the query, and the text from there on as one line of about `width` characters."""
    # A stem need not begin its word: that of `query` is `queri`.
    asked = {stem.removesuffix("i") or stem for stem in stems(query)}
    lines = chunk.text.split("\n")
    lowered = chunk.text.lower().split("\n")
    best = max(range(len(lines)), key=lambda row: sum(stem in lowered[row] for stem in asked))
    start = best
    # The row already shows the headings.
    while chunk.kind == "document" and start < len(lines) - 1 and _repeats(lines[start], chunk.name):
        start += 1
    text = " ".join(" ".join(lines[start:]).split())
    first = min((at for stem in asked if (at := text.lower().find(stem)) >= 0), default=0)
    return chunk.line + best, clipped(text, width, first)


def _repeats(line: str, headings: str) -> bool:
    """Whether it is one of the headings, the rule under one, or blank."""
    title = line.strip("#=-~^`* \t")
    return not title or title in headings.split(" > ")
