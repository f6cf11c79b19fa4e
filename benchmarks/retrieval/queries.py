"""The repositories, and two kinds of query on each with the files that answer them."""

import subprocess
import tomllib
from pathlib import Path
from typing import NamedTuple

from repolake.stages.languages.detect import PARSED, is_test, language_of

COMMITS = 50  # a repository
_MOST_FILES = 5
_FEWEST_WORDS = 4


class Query(NamedTuple):
    kind: str
    text: str
    answers: frozenset[str]
    # A question is answered by any one of its files; a commit, in full, only by all of them.
    wanted: int


def queries_of(clone: Path) -> tuple[str, list[Query]]:
    """The half that a clone belongs to, and its queries."""
    head = _git(clone, "rev-parse", "HEAD").strip()
    sets = [tomllib.loads(file.read_text()) for file in sorted(Path(__file__).with_name("questions").glob("*.toml"))]
    own = next((each for each in sets if each["commit"] == head), None)
    if own is None:
        known = "".join(f"\n  {each['repository']} at {each['commit']}" for each in sets)
        raise SystemExit(f"{clone} is none of:{known}")
    questions = [Query("questions", text, frozenset(paths), 1) for text, paths in own["questions"].items()]
    return own["half"], questions + _commits(clone)


def _commits(clone: Path) -> list[Query]:
    """The latest small commits that changed code other than tests, and whose files are all still there."""
    queries = []
    for entry in _git(clone, "log", "-1000", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s").split(
        "\0"
    )[1:]:
        subject, *paths = filter(None, entry.split("\n"))
        is_code = any(language_of(path) in PARSED and not is_test(path) for path in paths)
        is_small = len(paths) <= _MOST_FILES and all((clone / path).is_file() for path in paths)
        if is_code and is_small and len(subject.split()) >= _FEWEST_WORDS:
            queries.append(Query("commits", subject, frozenset(paths), len(paths)))
    return queries[:COMMITS]


def _git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=clone, check=True, capture_output=True, text=True).stdout
