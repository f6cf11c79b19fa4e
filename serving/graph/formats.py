"""A graph as Mermaid, DOT or Obsidian notes. A name is never an identifier there, and is escaped wherever it shows."""

import re
from collections.abc import Sequence

from repolake.serving.answer import Item

_NOT_PLAIN = re.compile(r"[^\w ./-]|(?<![^\W_])_|_(?![^\W_])")
_NOT_FOR_FILES = re.compile(r"[^\w.-]+")
_LONGEST_STEM = 50  # characters, of up to four bytes each


def as_mermaid(nodes: Sequence[Item], edges: Sequence[Item], comments: Sequence[str]) -> str:
    number = {node["id"]: position for position, node in enumerate(nodes)}
    lines = ["flowchart LR", *(f"  %% {comment}" for comment in comments)]
    lines += (f'  n{number[node["id"]]}["{_escaped(node["name"], "#")}"]' for node in nodes)
    lines += (f"  n{number[edge['source']]} --> n{number[edge['target']]}" for edge in edges)
    return "\n".join(lines)


def as_dot(nodes: Sequence[Item], edges: Sequence[Item], comments: Sequence[str]) -> str:
    number = {node["id"]: position for position, node in enumerate(nodes)}
    lines = ["digraph repolake {", *(f"  // {comment}" for comment in comments), "  rankdir=LR;", "  node [shape=box];"]
    lines += (f'  n{number[node["id"]]} [label="{_dot_text(node["name"])}"];' for node in nodes)
    lines += (f"  n{number[edge['source']]} -> n{number[edge['target']]};" for edge in edges)
    return "\n".join([*lines, "}"])


def as_notes(nodes: Sequence[Item], edges: Sequence[Item]) -> dict[str, str]:
    """A Markdown note for each node, by file name. Names are safe and distinct on any file system."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for position, node in enumerate(nodes):
        stem = _NOT_FOR_FILES.sub("-", node["name"])[-_LONGEST_STEM:].strip(".-") or "node"
        stems[node["id"]] = f"{stem} ({position})" if stem.casefold() in taken else stem
        taken.add(stem.casefold())
    links: dict[str, list[str]] = {node["id"]: [] for node in nodes}
    for edge in edges:
        # With its suffix, or a note about `a.py` would be taken for that file.
        links[edge["source"]].append(f"- [[{stems[edge['target']]}.md]]\n")
    return {
        f"{stems[node['id']]}.md": f"# {_escaped(node['name'], '&#')}\n\n"
        f"{node['kind']} at {_escaped(node['path'], '&#')}:{node['line']}\n\n{''.join(links[node['id']])}"
        for node in nodes
    }


def _escaped(name: str, opening: str) -> str:
    """Anything that Markdown, HTML or Mermaid could act on becomes a numbered character."""
    return _NOT_PLAIN.sub(lambda mark: f"{opening}{ord(mark[0])};", name)


def _dot_text(name: str) -> str:
    visible = "".join(each if each.isprintable() else " " for each in name)
    return visible.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
