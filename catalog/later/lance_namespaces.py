"""lancedb imports a REST client for Lance's remote catalogs. That takes over a second, and no local table uses it."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGES = ("lance_namespace", "lance_namespace_urllib3_client")


class _Empty:
    """A finder and a loader. Their base classes would cost each command a slow import."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        is_left_out = name.partition(".")[0] in _PACKAGES
        return ModuleSpec(name, self, is_package=True) if is_left_out else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__dict__["__getattr__"] = _placeholder


@cache
def _placeholder(name: str) -> type:
    """lancedb only annotates with these names, inherits from them and catches them."""
    if name.startswith("_"):
        raise AttributeError(name)
    return type(name, (Exception,), {})


def leave_out() -> None:
    """Make that client an empty package. Only for a process that is repolake's own: a user's may need it."""
    sys.meta_path.insert(0, _Empty())
