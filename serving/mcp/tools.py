"""The registry as a list of tools: starred operations by themselves, the others behind an `action` argument.

An agent carries the list through every turn, so it is kept small: a first sentence for each tool, a signature for each
action. `describe` tells the rest.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repolake.catalog.errors import UsageError
from repolake.serving.arguments import SHAPING, suggest
from repolake.serving.registry import GROUPS, Operation, operations

# The cap on an answer whose size the caller left open. Clients refuse results much larger than this.
DEFAULT_MAX_TOKENS = 20_000

_USUAL = (*SHAPING, "limit", "offset")

# What a grouped tool is for, with whatever the names of its actions do not tell.
_PURPOSES = {
    "repo": "The checkout and its indexes. describe explains any tool or action",
    "repo_write": "Delete indexes; they are rebuilt on demand",
    "query": "Look up definitions, imports, files and documents",
    "graph": "Analyse the code. diff_impact: what your changes can break, and tests to run; "
    "similar: copies of a symbol; listeners: an event's emitters and handlers",
    "git": "History, blame and diffs. cochanges: files that usually change with one",
    "web": "List a site's URLs, keeping nothing",
    "web_write": "Keep web pages for search_documents, or delete them",
    "memory": "Read memories, topics (workspaces for tasks) and proposals",
    "memory_write": "Change memories, links and topics. Proposals are memories mined from history",
    "comms": "Read messages from other agents. message_get gives a body",
    "comms_write": "Talk to other agents. Those in a room's scope join by themselves",
}


@dataclass(frozen=True)
class Tool:
    """Its operations all read, or none does, so that its annotations are true of each."""

    name: str
    operations: Sequence[Operation]
    is_grouped: bool
    is_brief: bool = True

    @property
    def unlisted(self) -> tuple[str, ...]:
        """Arguments that nearly every operation takes. The server's instructions name them once."""
        if not self.is_brief:
            return ()
        if self.is_grouped:
            return (*SHAPING, "offset")
        return ("format",) if self.operations[0].budget else tuple(SHAPING)

    def route(self, arguments: Mapping[str, Any]) -> tuple[Operation, dict[str, Any]]:
        """The operation that a call of this tool means, and its arguments."""
        # A client that has no schema for a number may send it as text.
        rest = {
            name: int(value) if name in self.unlisted and re.fullmatch(r"[0-9]{1,18}", str(value)) else value
            for name, value in arguments.items()
        }
        if not self.is_grouped:
            return self.operations[0], rest
        action = rest.pop("action", None)
        for operation in self.operations:
            if operation.name == action:
                return operation, rest
        fault = "needs the argument 'action'" if action is None else f"has no action {action!r}"
        raise UsageError(f"{self.name} {fault}; {suggest(str(action), (each.name for each in self.operations))}")

    def definition(self) -> dict[str, Any]:
        """As `tools/list` gives it."""
        first, effects = self.operations[0], {operation.effect for operation in self.operations}
        is_open = any(operation.open_world for operation in self.operations)
        annotations = {"readOnlyHint": effects == {"reads"}, "openWorldHint": is_open}
        if effects != {"reads"}:
            annotations["destructiveHint"] = "deletes" in effects
        if self.is_grouped:
            description = f"{_PURPOSES[self.name]}. Actions: {' '.join(map(_usage, self.operations))}"
            properties, required = _merged_properties(self.operations, self.unlisted), ["action"]
        else:
            description = f"{first.summary}." if self.is_brief else first.description
            properties = _properties(first, self.unlisted)
            required = [name for name, argument in first.arguments.items() if argument.required]
        schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
        return {"name": self.name, "description": description, "inputSchema": schema, "annotations": annotations}


def list_tools(each_alone: bool = False) -> dict[str, Tool]:
    alone, grouped = {}, dict[str, list[Operation]]()
    for operation in operations().values():
        if each_alone or operation.starred:
            alone[operation.name] = Tool(operation.name, [operation], is_grouped=False, is_brief=not each_alone)
        else:
            name = GROUPS[operation.group].tool + ("" if operation.effect == "reads" else "_write")
            grouped.setdefault(name, []).append(operation)
    return alone | {name: Tool(name, members, is_grouped=True) for name, members in grouped.items()}


def _usage(operation: Operation) -> str:
    own = (argument for argument in operation.arguments.values() if argument.name not in _USUAL)
    signature = ",".join(argument.name + ("" if argument.required else "?") for argument in own)
    return f"{operation.name}({signature})"


def _properties(operation: Operation, unlisted: Sequence[str]) -> dict[str, dict[str, Any]]:
    return {
        name: {key: value for key, value in argument.schema().items() if key != "default"}
        for name, argument in operation.arguments.items()
        if name not in unlisted
    }


def _merged_properties(members: Sequence[Operation], unlisted: Sequence[str]) -> dict[str, Any]:
    """One flat schema for several operations. Where they differ on an argument, it says no more than is true of all."""
    action = {"type": "string", "description": "What to do", "enum": [operation.name for operation in members]}
    variants: dict[str, list[dict[str, Any]]] = {}
    for operation in members:
        for name, schema in _properties(operation, unlisted).items():
            variants.setdefault(name, []).append(schema)
    properties = {"action": action}
    for name, schemas in variants.items():
        shared = {key: value for key, value in schemas[0].items() if all(each.get(key) == value for each in schemas)}
        properties[name] = shared | {
            "description": "; or: ".join(dict.fromkeys(each["description"] for each in schemas))
        }
    return properties
