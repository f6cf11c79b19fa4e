"""Finding private keys by their armour, whatever the file is called."""

import re

# The header, any `Name: value` lines, then base64: on lines of its own, or inside quotes with escaped line ends.
_KEY = re.compile(
    r"""(PRIVATE KEY(?: BLOCK)?-----(?:\s+[A-Z][\w-]+: [^\n]*)*+)"""
    r"""((?:[\s"'`+,\\]|(?<=\\)[nr]){0,200}+[A-Za-z0-9+/]{40}[\w+/=\s"'`,\\]*+)""",
    re.ASCII,
)
_BASE64 = re.compile(r"(?<!\\)(?:[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+(?=\s|\\|[\"'`]))")


def holds_key(text: str) -> bool:
    return "PRIVATE KEY" in text and _KEY.search(text) is not None


def blank_keys(text: str) -> str:
    """Overwrite each key with asterisks. Positions stay as they are, so the code around it can still be indexed."""
    return _KEY.sub(lambda key: key[1] + _BASE64.sub(lambda run: "*" * len(run[0]), key[2]), text)
