"""The reference, one operation at a time, for agents whose list of tools has only the signatures."""

from typing import Annotated

from msgspec import Meta

from repolake.catalog.errors import UsageError
from repolake.serving.answer import Answer
from repolake.serving.arguments import suggest
from repolake.serving.registry import operation, operations
from repolake.serving.session import Call


@operation()
def describe(call: Call, name: Annotated[str, Meta(description="An operation")]) -> Answer:
    """What an operation does, and its arguments."""
    if name not in operations():
        raise UsageError(f"there is no operation {name!r}; {suggest(name, operations())}")
    found = operations()[name]
    arguments = [{"name": each.name, "required": each.required, **each.schema()} for each in found.arguments.values()]
    lines = [f"{name}: {found.description}"]
    for each in arguments:
        need = ", required" if each["required"] else f", default {each['default']}" if "default" in each else ""
        lines.append(f"  {each['name']} ({'|'.join(each.get('enum', [each['type']]))}{need}): {each['description']}")
    return Answer("\n".join(lines), {"name": name, "description": found.description, "arguments": arguments})
