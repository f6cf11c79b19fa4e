import json
import random

import pytest

from repolake.pipelines.reports import Notice
from repolake.serving.answer import Answer, Page, by_file
from repolake.serving.render import BYTES_PER_TOKEN, render_json, render_text


def random_answer(rng):
    items = [
        {"path": f"f{number // 3}.py", "line": number, "name": rng.choice(["a", "名前", "x" * 40, "y" * 900])}
        for number in range(rng.choice([0, 1, 5, 60]))
    ]
    draw = by_file(lambda item: f"<{item['line']}> {item['name']} </{item['line']}>")
    page = Page.of(items, rng.choice([1, 10, 100]), rng.choice([0, 0, 2]), draw, ())
    notes = ["3 unresolved: `include_unresolved=true`"]
    return Answer("é" * rng.choice([5, 200]), {"about": "z" * rng.choice([1, 300])}, rng.choice([page, None]), notes)


@pytest.mark.parametrize("seed", range(5))
def test_max_tokens_is_a_hard_cap_that_never_hides_a_cut(seed):
    rng = random.Random(seed)
    for _ in range(200):
        answer, cap = random_answer(rng), rng.choice([25, 40, 100, 400, 5000])
        notice = rng.choice([None, Notice("building_index", "the first scan is running " * 3, True)])

        text = render_text(answer, notice, cap)
        assert len(text.encode()) <= cap * BYTES_PER_TOKEN
        assert text == render_text(answer, notice, None) or "cut by max_tokens" in text
        assert text.startswith("[building_index]") == bool(notice)
        if "(cut by max_tokens)" in text and not text.endswith("]"):
            assert f"offset={answer.page.offset + text.count('</')}\n" in text
            assert text.endswith("include_unresolved=true")

        data = render_json(answer, notice, cap)
        body = json.loads(data)
        assert len(data.encode()) <= cap * BYTES_PER_TOKEN
        assert data == render_json(answer, notice, None) or body["truncated"]
        assert ("notice" in body) == bool(notice)
        if "next_offset" in body and "items" in body:
            assert body["next_offset"] == answer.page.offset + len(body["items"])


def test_following_next_offset_under_a_cap_yields_every_row_once():
    items = [{"path": "a.py", "line": number} for number in range(100)]
    seen, offset = [], 0
    while offset is not None:
        body = json.loads(render_json(Answer("", page=Page.of(items, 30, offset, by_file(str), ())), None, 120))
        seen += body["items"]
        offset = body.get("next_offset")
    assert seen == items
