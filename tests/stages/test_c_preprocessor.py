"""What C and C++ files show of the directives that their grammars never see."""

import random
from pathlib import Path

from repolake.stages.languages.c.preprocessor import prepare
from tests.stages.inprocess import resolve

FIXTURES = Path(__file__).parents[1] / "fixtures" / "resolution"

HEADER = """#ifndef LIMITS_H
#define LIMITS_H
/* The fewest. */
#define LOW 1
#define MID 0x10
#define HIGH (99)
// Keeps a value in range.
#define CLAMP(x) \\
    bound(x, LOW, HIGH)
#endif
"""


def test_macros_have_their_place_signature_and_doc():
    symbols = resolve({"limits.h": HEADER})["symbols"].to_pylist()
    assert [(s["name"], s["line"], s["signature"], s["doc"], s["role"]) for s in symbols] == [
        ("LIMITS_H", 2, "#define LIMITS_H", None, "implicit"),
        ("LOW", 4, "#define LOW 1", "The fewest.", None),
        ("MID", 5, "#define MID 0x10", None, None),
        ("HIGH", 6, "#define HIGH (99)", None, None),
        ("CLAMP", 8, "#define CLAMP(x)", "Keeps a value in range.", None),
    ]


def test_preparing_moves_no_byte():
    rng = random.Random(0)
    for file in sorted([*FIXTURES.glob("c/*/*.*"), *FIXTURES.glob("cpp/*/*.*")]):
        lines = file.read_bytes().splitlines(keepends=True)
        data = b"".join(rng.choices(lines, k=len(lines)))
        for original, prepared in zip(data, prepare(data), strict=False):
            assert prepared == original or (prepared in b" ;" and original != ord("\n"))
