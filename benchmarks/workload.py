"""Questions and edits drawn, with a fixed seed, from the repository under test."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

from benchmarks.programs import Program

_FUNCTIONS = {
    "python": "def {}():\n    return 1\n",
    "go": "func {}() {{}}\n",
    "rust": "fn {}() {{}}\n",
    "java": "class {} {{}}\n",
    "c": "void {}(void) {{}}\n",
    "javascript": "function {}() {{}}\n",
    "typescript": "function {}() {{}}\n",
}
# Names that one symbol has, so that both programs are asked the same question.
_CALLED = """
select any_value(name) as name from symbols where kind in ('function', 'method')
and name in (select name from symbols group by name having count(*) = 1)
and id in (select target_id from refs where kind = 'call') group by id order by 1
"""
_FILES = """
select f.path, f.language, count(i.path) as importers from files f left join imports i on i.target_path = f.path
where f.path in (select path from symbols) and not f.is_test group by f.path, f.language, f.size order by importers, f.size, f.path
"""


@dataclass(frozen=True)
class Workload:
    names: list[str]
    patterns: list[str]
    languages: dict[str, str]  # of the files that can be edited, from the least imported to the most
    leaf: str
    hub: str

    def add_function(self, root: Path, path: str, name: str) -> None:
        with (root / path).open("a") as file:
            file.write("\n\n" + _FUNCTIONS[self.languages[path]].format(name))


def draw(repolake: Program, count: int = 101) -> Workload:
    def rows(query: str) -> list[dict]:
        return json.loads(repolake.output("sql", query, "--json"))["items"]

    rng = random.Random(0)
    called = [row["name"] for row in rows(_CALLED)]
    names = rng.sample(called, min(count, len(called)))
    patterns = [rf"\b{re.escape(name)}\s*\(" if position % 2 else name for position, name in enumerate(names[:21])]
    files = [row for row in rows(_FILES) if row["language"] in _FUNCTIONS]
    languages = {row["path"]: row["language"] for row in files}
    return Workload(names, patterns, languages, leaf=files[len(files) // 4]["path"], hub=files[-1]["path"])
