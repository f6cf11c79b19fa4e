"""The registry as a list of tools: starred operations by themselves, the others behind an `action` argument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repolake.catalog.errors import UsageError
from repolake.serving.arguments import SHAPING, suggest
from repolake.serving.registry import GROUPS, Operation, operations

# The cap on an answer whose size the caller left open. Clients refuse results much larger than this.
DEFAULT_MAX_TOKENS = 20_000

_USUAL = (*SHAPING, "limit", "offset")


@dataclass(frozen=True)
class Tool:
    """Its operations all read, or none does, so that its annotations are true of each."""

    name: str
    operations: Sequence[Operation]
    is_grouped: bool

    def route(self, arguments: Mapping[str, Any]) -> tuple[Operation, dict[str, Any]]:
        """The operation that a call of this tool means, and its arguments."""
        rest = dict(arguments)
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
            description = "\n".join([f"{GROUPS[first.group].summary}. Actions:", *map(_usage, self.operations)])
            properties, required = _merged_properties(self.operations), ["action"]
        else:
            description = first.description
            properties = {name: argument.schema() for name, argument in first.arguments.items()}
            required = [name for name, argument in first.arguments.items() if argument.required]
        schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
        return {"name": self.name, "description": description, "inputSchema": schema, "annotations": annotations}


def list_tools(each_alone: bool = False) -> dict[str, Tool]:
    alone, grouped = {}, dict[str, list[Operation]]()
    for operation in operations().values():
        if each_alone or operation.starred:
            alone[operation.name] = Tool(operation.name, [operation], is_grouped=False)
        else:
            name = GROUPS[operation.group].tool + ("" if operation.effect == "reads" else "_write")
            grouped.setdefault(name, []).append(operation)
    return alone | {name: Tool(name, members, is_grouped=True) for name, members in grouped.items()}


def _usage(operation: Operation) -> str:
    own = (argument for argument in operation.arguments.values() if argument.name not in _USUAL)
    signature = ", ".join(argument.name + ("" if argument.required else "?") for argument in own)
    return f"{operation.name}({signature}): {operation.summary}"


def _merged_properties(members: Sequence[Operation]) -> dict[str, Any]:
    """One flat schema for several operations. Where they differ on an argument, it says no more than is true of all."""
    action = {"type": "string", "description": "What to do", "enum": [operation.name for operation in members]}
    variants: dict[str, list[dict[str, Any]]] = {}
    for operation in members:
        for name, argument in operation.arguments.items():
            variants.setdefault(name, []).append(argument.schema())
    properties = {"action": action}
    for name, schemas in variants.items():
        shared = {key: value for key, value in schemas[0].items() if all(each.get(key) == value for each in schemas)}
        properties[name] = shared | {
            "description": "; or: ".join(dict.fromkeys(each["description"] for each in schemas))
        }
    return properties
