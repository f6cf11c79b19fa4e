"""Parsers for the manifests that resolution reads. Each raises ValueError for text that it cannot read."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

Manifest = dict[str, Any]

_STRING_OR_NOISE = re.compile(
    r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n|/\*.*?\*/)*+[}\]])', re.DOTALL
)


def parse_json(text: str) -> Manifest:
    """JSON with comments and trailing commas, as tsconfig allows. An empty file is an empty manifest."""
    bare = _STRING_OR_NOISE.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    parsed = json.loads(bare) if bare.strip() else {}
    if not isinstance(parsed, dict):
        raise ValueError("the top level is not an object")
    return parsed


def parse_toml(text: str) -> Manifest:
    return tomllib.loads(text)


def parse_go_mod(text: str) -> Manifest:
    module = re.search(r'^\s*module[\s("]+([^\s"()]+)', text, re.MULTILINE)
    if module is None:
        raise ValueError("it has no module line")
    replaced = re.findall(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\.\S*)", text, re.MULTILINE)
    return {"module": module[1], "replace": dict(replaced)}


_PARSERS: dict[str, Callable[[str], Manifest]] = {"json": parse_json, "toml": parse_toml, "mod": parse_go_mod}


def setting(manifest: object, *keys: str, kind: type) -> Any:
    """A nested value of a manifest, or an empty `kind` where it is missing or of another type."""
    for key in keys:
        manifest = manifest.get(key) if isinstance(manifest, dict) else None
    return manifest if isinstance(manifest, kind) else kind()


def manifest_problem(path: str, text: str) -> str | None:
    parse = _PARSERS.get(path.rpartition(".")[2])
    try:
        if parse is not None:
            parse(text)
    except (ValueError, RecursionError) as error:
        return f"cannot be read, so imports that depend on it stay unresolved: {error}"
    return None
