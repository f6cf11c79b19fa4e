"""Imports a language's folder when a file first needs it."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from repolake.stages.languages.detect import PARSED

if TYPE_CHECKING:
    from repolake.stages.languages.language import Language


@cache
def load_language(name: str) -> "Language":
    language: Language = import_module(f"{__package__}.{PARSED[name]}").LANGUAGES[name]
    return language
