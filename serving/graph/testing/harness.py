"""What a test framework connects without a reference: set-up methods to their class, and fixtures to their users."""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.snapshot import Snapshot
from repolake.serving.graph.walk.trace import Link, top_level, tuples
from repolake.serving.lookup.source import declarations_of
from repolake.serving.lookup.symbols import Symbol, innermost, symbols_by_id, symbols_in
from repolake.stages.languages.detect import is_test
from repolake.stages.parse.facts import FUNCTION_KINDS, TYPE_KINDS

_HOOK = re.compile(r"(?:async)?_?(?:set_?up|tear_?down|before|after)|pytest_|TestMain$|init$", re.I)
_FIXTURE = re.compile(r"^\s*@[\w.]*fixture\b", re.MULTILINE)
_FIXTURE_NAME = re.compile(r"""fixture\([^)]*\bname\s*=\s*["'](\w+)""")
_AUTOUSE = re.compile(r"\bautouse\s*=\s*True")

_is_test_path = lru_cache(maxsize=65_536)(is_test)


def in_tests(symbol: Symbol) -> bool:
    return _is_test_path(symbol.path) or is_test_function(symbol)


def is_test_function(symbol: Symbol) -> bool:
    """Python marks a test by its name alone, which means nothing outside the tests."""
    return "test" in (symbol.role, symbol.kind) and (_is_test_path(symbol.path) or not symbol.path.endswith(".py"))


def harness_links(snapshot: Snapshot, level: Sequence[Symbol], used: Container[int]) -> list[Link]:
    """`used` are the symbols of the level that something refers to."""
    support = [each for each in level if each.id > 0 and _is_test_path(each.path) and not _is_case(each)]
    if not support:
        return []
    rows = snapshot.symbols.where("id", [each.id for each in support], ["id", "decorated"])
    decorated = {key for key, is_decorated in tuples(rows) if is_decorated}
    owners = symbols_by_id(snapshot, (each.parent_id for each in support))
    links: list[Link] = []
    for each in support:
        owner = owners.get(each.parent_id or 0)
        around = owner or top_level(each.path)
        if each.id in decorated and (head := _fixture_head(snapshot, each)):
            renamed = _FIXTURE_NAME.search(head)
            name = renamed[1] if renamed else each.name
            takers = [around] if _AUTOUSE.search(head) else _fixture_users(snapshot, each, name)
            links += (Link(each.id, taker, "fixture", "exact") for taker in takers)
        elif each.kind in FUNCTION_KINDS and _HOOK.match(each.name):
            links.append(Link(each.id, around, "setup", "exact"))
        elif owner and (each.id in decorated or each.id not in used):
            # Nothing names it, so it is the framework that reads or runs it, if anything does.
            links.append(Link(each.id, owner, "setup", "likely"))
    return links


def bereft_tests(snapshot: Snapshot, removed: Sequence[Symbol]) -> Iterator[Link]:
    """What may have relied on a set-up method or a fixture that is gone."""
    for each in removed:
        if each.kind in FUNCTION_KINDS and _is_test_path(each.path) and not each.name.startswith("test"):
            if _HOOK.match(each.name):
                yield Link(each.id, top_level(each.path), "setup", "likely")
            elif each.path.endswith(".py") and each.kind == "function":
                yield from (
                    Link(each.id, user, "fixture", "likely") for user in _fixture_users(snapshot, each, each.name)
                )


def files_served_by(snapshot: Snapshot, path: str) -> list[str]:
    """The files whose tests run after a file's top level: its own, and for a conftest.py all below it."""
    folder, name = posixpath.split(path)
    return _python_tests(snapshot, folder) if name == "conftest.py" else [path]


def _is_case(symbol: Symbol) -> bool:
    is_type = symbol.kind in TYPE_KINDS and symbol.parent_id is None
    return is_type or (is_test_function(symbol) and symbol.name != "TestMain")


def _fixture_head(snapshot: Snapshot, symbol: Symbol) -> str | None:
    """The decorators of a pytest fixture; None for anything else."""
    if not symbol.path.endswith(".py"):
        return None
    head = "\n".join(text for line, text in declarations_of(snapshot, [symbol]).items() if line < symbol.line)
    return head if _FIXTURE.search(head) else None


def _fixture_users(snapshot: Snapshot, fixture: Symbol, name: str) -> Iterator[Symbol]:
    """What takes it as a parameter or asks for it in quotes. A module without tests is a plugin, open to all."""
    is_local = any(map(is_test_function, symbols_in(snapshot, fixture.path)))
    is_plugin = not is_local and posixpath.basename(fixture.path) != "conftest.py"
    paths = _python_tests(snapshot, "") if is_plugin else files_served_by(snapshot, fixture.path)
    blocks = snapshot.texts.of_paths(pa.array(paths, pa.string()), ["path", "line", "text"])
    asked = re.compile(rf"""[(,]\s*({name})\s*[,):]|["']({name})["']""")
    outlines: dict[str, list[Symbol]] = {}
    for path, first, text in tuples(blocks.filter(pc.match_substring(blocks["text"], name))):
        symbols = outlines.get(path) or outlines.setdefault(path, symbols_in(snapshot, path))
        # A block may begin in the middle of a list of parameters.
        for match in asked.finditer(f",{text}"):
            line = first + text.count("\n", 0, match.start(match.lastindex or 0))
            if taker := innermost(symbols, line):
                yield top_level(path) if taker.name == "pytestmark" else taker


def _python_tests(snapshot: Snapshot, folder: str) -> list[str]:
    files = snapshot.files.all(["path", "is_test"])
    paths = files["path"].filter(pc.and_(files["is_test"], pc.ends_with(files["path"], ".py")))
    return sorted(paths.filter(pc.starts_with(paths, posixpath.join(folder, ""))).to_pylist())
